"""W3C Datetime, which neither the XSD nor `datetime.fromisoformat` can stand in for."""

import polars as pl

_YEAR = r"(?:[1-9][0-9]{3})"
_LEAP_YEAR = r"(?:[1-9][0-9](?:0[48]|[2468][048]|[13579][26])|(?:[2468][048]|[13579][26])00)"
_MONTH = r"(?:0[1-9]|1[0-2])"
_MONTH_AND_DAY = (
    rf"(?:{_MONTH}-(?:0[1-9]|1[0-9]|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)"
)
_DATE = rf"(?:{_YEAR}-{_MONTH_AND_DAY}|{_LEAP_YEAR}-02-29)"
_HOURS_MINUTES = r"(?:[01][0-9]|2[0-3]):[0-5][0-9]"
_TIME = rf"T{_HOURS_MINUTES}(?::[0-5][0-9](?:\.[0-9]+)?)?"
_ZONE = rf"(?:Z|[+-]{_HOURS_MINUTES})"

DATE_LENGTH = len("2026-10-15")


def is_w3c(value: pl.Expr) -> pl.Expr:
    """Any of the six forms, naming a day that exists."""
    return value.str.contains(rf"^(?:{_YEAR}(?:-{_MONTH})?|{_DATE}(?:{_TIME}{_ZONE})?)$")


def is_full_date(value: pl.Expr) -> pl.Expr:
    """Forms 3 to 6: the ones that give the day."""
    return is_w3c(value) & (value.str.len_bytes() >= DATE_LENGTH)


def lacks_only_zone(value: pl.Expr) -> pl.Expr:
    return value.str.contains(rf"^{_DATE}{_TIME}$")


def instant(value: pl.Expr) -> pl.Expr:
    """When a W3C value begins, in UTC; one without a time counts from midnight UTC."""
    length = value.str.len_bytes()
    padded = (
        pl.when(length <= DATE_LENGTH)
        .then(value + pl.lit("0000-01-01T00:00:00Z").str.slice(length))
        .when(value.str.slice(16, 1) != ":")
        .then(value.str.head(16) + ":00" + value.str.slice(16))
        .otherwise(value)
    )
    return padded.str.to_datetime("%+", time_unit="us", time_zone="UTC", strict=False)
