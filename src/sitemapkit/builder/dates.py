"""Dates as people and programs spell them, brought into the W3C's form."""

import re
import unicodedata
from datetime import date
from functools import lru_cache, partial

import polars as pl

from sitemapkit.builder.settings import DateOrder
from sitemapkit.errors import UsageError
from sitemapkit.protocol import dates
from sitemapkit.tables.text import map_distinct, rewrite_where

_TIME = (
    r"(?i)^(?<day>.*?)(?:T|,?\s+(?:at\s+)?)(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d))?"
    r"(?:[.,]\d+)?\s*(?:(?<half>[ap])\.?m\.?)?\s*(?<zone>[a-z]*(?:[+-][\d:]+)?)$"
)
_YEAR_LAST = r"^(\d\d?)(?:[./-] ?| )(\d\d?)(?:[./-] ?| )(\d{4}|\d\d)(?:\D|$)"
_UP_TO_12 = "(?:0?[1-9]|1[0-2])"
_YEAR_FIRST = re.compile(
    r"(\d{4}) ?[./年년-] ?(\d\d?) ?[./月월-] ?(\d\d?)(?:[.日일Z]|[+-]\d\d:\d\d)?"
    r"|(\d{4})(\d\d)(\d\d)"
)
_OFFSET = re.compile(r"(?:UTC|GMT)?([+-])(\d\d?):?(\d\d)?")
# English, German, French, Spanish, Italian, Portuguese and Dutch. Any clear beginning will do.
_MONTHS = (
    "january januar janner janvier enero gennaio janeiro januari",
    "february februar fevrier febrero febbraio fevereiro februari",
    "march marz mrz mars marzo marco maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dicembre dezembro",
)
_EXCEL_EPOCH_DAYS = 25_569
_SECONDS = "%Y-%m-%dT%H:%M:%S"
_VALUE = pl.col("value")


class OrderSurvey:
    """Whether one column puts the day, the month or a short year first."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._proofs: dict[DateOrder, str] = {}
        self._doubt: str | None = None
        self._may_begin_with_year = True
        self._year_doubt: str | None = None

    @property
    def order(self) -> DateOrder | None:
        return next(iter(self._proofs), None)

    @property
    def in_doubt(self) -> bool:
        return bool(self._year_doubt or (self._doubt and not self._proofs))

    def observe(self, values: pl.Series, places: pl.Expr, rows: pl.DataFrame) -> None:
        """`places` names each of `rows`, for a message."""
        if not (wanted := values.str.contains(_YEAR_LAST)).any():
            return
        parts = _VALUE.str.extract_groups(_YEAR_LAST).struct
        rows = rows.with_columns(value=values).filter(wanted)
        first, second = pl.col("first"), pl.col("second")
        rows = rows.with_columns(
            first=parts[0].cast(pl.Int8, strict=False), second=parts[1].cast(pl.Int8, strict=False)
        )

        def example(test: pl.Expr) -> str | None:
            found = rows.filter(test).head(1).select(pl.format("{} ({})", _VALUE, places))
            return str(found.item()) if len(found) else None

        tests: dict[DateOrder, pl.Expr] = {
            "dmy": first.is_between(13, 31) & second.is_between(1, 12),
            "mdy": second.is_between(13, 31) & first.is_between(1, 12),
        }
        for order, test in tests.items():
            if order not in self._proofs and (proof := example(test)):
                self._proofs[order] = proof
        either = first.is_between(1, 12) & second.is_between(1, 12) & (first != second)
        self._doubt = self._doubt or example(either)
        self._may_begin_with_year &= rows.select(_may_begin_with_year(_VALUE).all()).item()
        if self._may_begin_with_year:
            self._year_doubt = self._year_doubt or example(_may_be_recent_year_first(_VALUE))
        else:
            self._year_doubt = None
        if len(self._proofs) > 1:
            raise UsageError(
                f"{self._source}: the day comes first in {self._proofs['dmy']} but second in "
                f"{self._proofs['mdy']}. Correct one, or choose with --date-order dmy or mdy"
            )

    def refusal(self) -> UsageError:
        example = self._year_doubt or self._doubt
        other = "ymd if the year" if self._year_doubt else "mdy if the month"
        return UsageError(
            f"{self._source}: the date {example} is ambiguous, and no other settles it. "
            f"Give --date-order dmy if the day comes first, or --date-order {other} does"
        )


def _may_begin_with_year(value: pl.Expr) -> pl.Expr:
    """As `26-10-15` is written in Sweden or Japan. No lastmod lies in a year to come."""
    has_the_form = value.str.contains(rf"^\d\d[./ -]+{_UP_TO_12}[./ -]+(?:[0-2]\d|3[01])(?:\D|$)")
    return has_the_form & (value.str.head(2) <= f"{date.today():%y}")


def _may_be_recent_year_first(value: pl.Expr) -> pl.Expr:
    ends_differ = value.str.head(2) != value.str.extract(_YEAR_LAST, 3)
    return _may_begin_with_year(value) & (value >= "20") & ends_differ


def without_doubtful(values: pl.Series) -> pl.Series:
    """Null for each value whose day could be taken for its month or its year."""
    swappable = _VALUE.str.contains(rf"^{_UP_TO_12}[./ -]+{_UP_TO_12}[./ -]")
    doubtful = swappable | _may_be_recent_year_first(_VALUE)
    return values.set(values.to_frame("value").select(doubtful.fill_null(False)).to_series(), None)


def typed_as_text(column: pl.Series) -> pl.Series:
    if isinstance(column.dtype, pl.Datetime):
        return column.dt.to_string(_SECONDS + "%:z" * bool(column.dtype.time_zone))
    return column.cast(pl.String)


def _is_finished(value: pl.Expr) -> pl.Expr:
    """W3C Datetime, but for the form without seconds, which the protocol's schema refuses."""
    return dates.is_w3c(value) & ~value.str.contains(r"^.{16}[Z+-]")


def w3c(values: pl.Series, order: DateOrder | None, timezone: str | None) -> pl.Series:
    """Null where a value is no date."""
    odd = ~values.to_frame("value").select(_is_finished(_VALUE)).to_series()
    return rewrite_where(values, odd, partial(_respelled, order=order, timezone=timezone))


def _respelled(values: pl.Series, order: DateOrder | None, timezone: str | None) -> pl.Series:
    values = rewrite_where(values, values.str.contains(r"^\d+(?:[.,]\d+)?$"), _from_numbers)
    parts = values.str.extract_groups(_TIME).struct.unnest()
    parts = parts.with_columns(
        day=map_distinct(parts["day"].fill_null(values), partial(_day, order=order)),
        zone=map_distinct(parts["zone"], _zone),
    )
    hour, half = pl.col("hour").cast(pl.Int32, strict=False), pl.col("half").str.to_lowercase()
    hour = (
        pl.when(half.is_null() | (hour > 12)).then(hour).otherwise(hour % 12 + 12 * (half == "p"))
    )
    second = pl.col("second").fill_null("00")
    parts = parts.with_columns(
        local=pl.format("{}T{}:{}:{}", "day", hour.cast(pl.String).str.zfill(2), "minute", second)
    )
    local = pl.col("local")
    zoneless = pl.when(dates.lacks_only_zone(local)).then("day")
    if timezone:
        placed = local.str.to_datetime(_SECONDS, strict=False).dt.replace_time_zone(
            timezone, ambiguous="latest", non_existent="null"
        )
        # A time that the change to summer time skipped still has its day.
        zoneless = pl.coalesce(placed.dt.to_string(_SECONDS + "%:z"), zoneless)  # type: ignore[assignment]
    written = parts.select(
        value=pl.when(pl.col("hour").is_null())
        .then("day")
        .when(pl.col("zone") == "")
        .then(zoneless)
        .otherwise(local + pl.col("zone"))
    )
    return written.select(pl.when(dates.is_w3c(_VALUE)).then(_VALUE)).to_series()


def _from_numbers(values: pl.Series) -> pl.Series:
    """Excel's count of days, or Unix time in seconds or milliseconds."""
    number = _VALUE.str.replace(",", ".").cast(pl.Float64, strict=False)

    def since_1970(seconds: pl.Expr, form: str) -> pl.Expr:
        bounded = seconds.clip(0, 5e9).round().cast(pl.Int64)
        return pl.from_epoch(bounded, "s").dt.to_string(form)

    excel = (number - _EXCEL_EPOCH_DAYS) * 86_400
    is_excel = number.is_between(_EXCEL_EPOCH_DAYS, 73_050)
    spelled = (
        pl.when(is_excel & (number == number.floor()))
        .then(since_1970(excel, "%Y-%m-%d"))
        .when(is_excel)
        .then(since_1970(excel, _SECONDS))
        .when(number.is_between(5e8, 2e9))
        .then(since_1970(number, _SECONDS + "Z"))
        .when(number.is_between(5e11, 2e12))
        .then(since_1970(number // 1000, _SECONDS + "Z"))
        .otherwise(_VALUE)
    )
    return values.to_frame("value").select(spelled).to_series()


def _zone(text: str) -> str | None:
    """Empty if there is none, or only a name such as CST, which several zones share."""
    if text.upper() in ("Z", "UT", "UTC", "GMT"):
        return "Z"
    if offset := _OFFSET.fullmatch(text.upper()):
        return f"{offset[1]}{int(offset[2]):02}:{offset[3] or '00'}"
    return "" if re.fullmatch("(?:[A-Z]{2,4}T|ME[S]?Z)?", text) else None


@lru_cache(maxsize=65_536)
def _day(text: str, order: DateOrder | None) -> str | None:
    text = unicodedata.normalize("NFKC", text)
    if found := _YEAR_FIRST.fullmatch(text):
        year, month, day = filter(None, found.groups())
    elif order == "ymd" and not re.search("[A-Za-z]", text):
        if not (found := _YEAR_FIRST.fullmatch(_in_full(text[:2]) + text[2:])):
            return None
        year, month, day = filter(None, found.groups())
    elif found := re.fullmatch(_YEAR_LAST, text.removesuffix(".")):
        day, month, year = found.groups()
        if order == "mdy" or (order is None and int(month) > 12):
            day, month = month, day
    else:
        numbers = re.findall(r"\d+", text)
        letters = unicodedata.normalize("NFKD", text.lower()).encode("ascii", "ignore").decode()
        # The last, because a weekday such as the Spanish `mar` may come before it.
        months = [number for word in re.findall("[a-z]{3,}", letters) if (number := _month(word))]
        if len(numbers) != 2 or not months or max(map(len, numbers)) > 4:
            return None
        day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
        month = str(months[-1])
    return f"{_in_full(year)}-{int(month):02}-{int(day):02}"


def _in_full(year: str) -> str:
    return ("19" if year >= "70" else "20") + year if len(year) == 2 else year


def _month(word: str) -> int | None:
    found = [n for n, names in enumerate(_MONTHS, 1) if f" {word}" in f" {names}"]
    return found[0] if len(found) == 1 else None
