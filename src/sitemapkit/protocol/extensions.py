"""The one definition of a valid image, video, news block and hreflang code."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import polars as pl

from sitemapkit.protocol import dates, values

# Each tuple is satisfied by any one of its fields.
REQUIRED = {
    "image": (("loc",),),
    "video": (("thumbnail_loc",), ("title",), ("description",), ("content_loc", "player_loc")),
    "news": (("name",), ("language",), ("publication_date",), ("title",)),
}
RELATIONSHIPS = ("allow", "deny")


class Demand(NamedTuple):
    """What a value must be: in words, and as a test of a column."""

    wording: str
    holds: Callable[[pl.Expr], pl.Expr]


@cache
def _languages() -> frozenset[str]:
    import pycountry

    return frozenset(
        code
        for language in pycountry.languages
        for form in ("alpha_2", "alpha_3", "bibliographic")
        if (code := getattr(language, form, None))
    )


@cache
def _regions() -> frozenset[str]:
    import pycountry

    return frozenset(country.alpha_2.lower() for country in pycountry.countries)


@cache
def _scripts() -> frozenset[str]:
    import pycountry

    return frozenset(script.alpha_4.lower() for script in pycountry.scripts)


def hreflang_fault(code: str) -> str | None:
    """Why Google would ignore this code, or None if it is valid."""
    if code.lower() == "x-default":
        return None
    if "_" in code:
        return "its parts must be joined by a hyphen"
    language, *rest = code.lower().split("-")
    if len(language) != 2 or language not in _languages():
        return f"'{language}' is not an ISO 639-1 language"
    if rest and rest[0] in _scripts():
        del rest[0]
    if rest == ["uk"]:
        return "the region code of the United Kingdom is GB"
    if len(rest) > 1 or (rest and rest[0] not in _regions()):
        return f"'{'-'.join(rest)}' is not an ISO 3166-1 alpha-2 region"
    return None


def shares_domain(url: pl.Expr, page: pl.Expr) -> pl.Expr:
    """Whether one host is the other or lies under it, as an uploader's info page must."""
    hosts = (values.written_origin(each).str.to_lowercase() for each in (url, page))
    first, second = ("." + host.str.replace_all(r"^[^/]*//(?:www\.)?|:\d+$", "") for host in hosts)
    return first.str.ends_with(second) | second.str.ends_with(first)


def _each_distinct(test: Callable[[str], bool]) -> Callable[[pl.Expr], pl.Expr]:
    """Lift a test of one code to a column, which holds few distinct ones."""

    def passing(column: pl.Series) -> pl.Series:
        return column.is_in([code for code in column.drop_nulls().unique() if test(code)])

    return lambda value: value.map_batches(passing, pl.Boolean, is_elementwise=True)


def _is_media_url(value: pl.Expr) -> pl.Expr:
    # Google takes media over FTP too, and encodes the spaces that file names often have.
    as_http = value.str.replace("ftp://", "http://", literal=True)
    return values.is_readable_url(as_http.str.replace_all(" ", "%20", literal=True))


def _is_number(pattern: str, lowest: float, highest: float) -> Callable[[pl.Expr], pl.Expr]:
    return lambda value: (
        value.str.contains(pattern)
        & value.cast(pl.Float64, strict=False).is_between(lowest, highest)
    )


def _at_most(length: int) -> Demand:
    return Demand(f"at most {length:,} characters", lambda value: value.str.len_chars() <= length)


_INTEGER = r"^\+?[0-9]+$"
_MEDIA_URL = Demand("a full, valid URL", _is_media_url)
_DATE = Demand("a W3C date, with a zone if it has a time", dates.is_full_date)
_FLAG = Demand("yes or no", lambda value: value.is_in(["yes", "Yes", "YES", "no", "No", "NO"]))

HREFLANG = Demand(
    "a language, with an optional script and region, or x-default",
    _each_distinct(lambda code: hreflang_fault(code) is None),
)
DEMANDS = {
    "image:loc": _MEDIA_URL,
    "video:thumbnail_loc": _MEDIA_URL,
    "video:content_loc": _MEDIA_URL,
    "video:player_loc": _MEDIA_URL,
    "video:description": _at_most(2048),
    "video:uploader": _at_most(255),
    "video:duration": Demand("1 to 28,800 seconds", _is_number(_INTEGER, 1, 28_800)),
    "video:rating": Demand("0.0 to 5.0", _is_number(r"^\+?[0-9.]+$", 0, 5)),
    "video:view_count": Demand("a whole number", lambda value: value.str.contains(_INTEGER)),
    "video:publication_date": _DATE,
    "video:expiration_date": _DATE,
    "video:family_friendly": _FLAG,
    "video:requires_subscription": _FLAG,
    "video:live": _FLAG,
    "video:restriction": Demand(
        "ISO 3166 country codes, separated by spaces",
        _each_distinct(lambda codes: set(codes.lower().split()) <= _regions()),
    ),
    "video:platform": Demand(
        "web, mobile or tv, separated by spaces",
        lambda value: value.str.contains(r"^(?:web|mobile|tv)(?:\s+(?:web|mobile|tv))*$"),
    ),
    "news:language": Demand(
        "an ISO 639 code of two or three letters, zh-cn or zh-tw",
        _each_distinct(lambda code: code.lower() in _languages() | {"zh-cn", "zh-tw"}),
    ),
    "news:publication_date": _DATE,
}
