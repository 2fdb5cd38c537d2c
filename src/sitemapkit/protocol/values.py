"""The one definition of a valid `loc`, `changefreq` and `priority`, as column expressions."""

import polars as pl

from sitemapkit.protocol.limits import MAX_URL_LENGTH

CHANGEFREQS = ("always", "hourly", "daily", "weekly", "monthly", "yearly", "never")
PLACEHOLDERS = tuple(
    spelling
    for word in ("None", "null", "undefined", "NaN", "nil")
    for spelling in {word, word.lower(), word.upper(), word.title()}
)

_PORT = r"(?::(?:[0-9]{1,4}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))?"
_IPV6 = r"\[[0-9A-Fa-f:.]+\]"
_ALLOWED = r"A-Za-z0-9._~!$&'()*+,;=:@/?#\-"
_NON_ASCII = r"\x{A0}-\x{10FFFF}"
# RFC 3986 wants these encoded too, but browsers send them raw and crawlers accept them.
_TOLERATED = r"\[\]{}|^`" + _NON_ASCII


def _url_pattern(host_extra: str, rest_extra: str) -> str:
    label = f"[A-Za-z0-9_{host_extra}-]+"
    userinfo = r"(?:[A-Za-z0-9._~%:-]+@)?"
    rest = f"(?:[/?#](?:[{_ALLOWED}{rest_extra}]|%[0-9A-Fa-f]{{2}})*)?"
    return rf"^(?i-u:https?)://{userinfo}(?:{label}(?:\.{label})*\.?|{_IPV6}){_PORT}{rest}$"


def is_clean_url(url: pl.Expr) -> pl.Expr:
    """Full, percent-encoded and short enough: `url_fault` is null exactly for these."""
    return url.str.contains(_url_pattern("", "")) & (url.str.len_bytes() <= MAX_URL_LENGTH)


def is_readable_url(url: pl.Expr) -> pl.Expr:
    """Full, and at worst in need of percent-encoding that a crawler would add."""
    return url.str.contains(_url_pattern(_NON_ASCII, _TOLERATED))


def is_placeholder(url: pl.Expr) -> pl.Expr:
    """What a template prints for a missing value."""
    return url.is_in(PLACEHOLDERS)


def is_relative(url: pl.Expr) -> pl.Expr:
    """Without a scheme, and not a botched attempt at one such as `https//`."""
    return ~url.str.contains(r"^(?:[A-Za-z][A-Za-z0-9+.-]*:|(?i-u:https?)//|:|[^/?#]*://)")


def url_fault(url: pl.Expr) -> pl.Expr:
    """The gravest fault of a URL: `invalid`, `relative`, `too-long`, `unescaped` or null."""
    return (
        pl.when(is_placeholder(url))
        .then(pl.lit("invalid"))
        .when(is_relative(url))
        .then(pl.lit("relative"))
        .when(~is_readable_url(url))
        .then(pl.lit("invalid"))
        .when(url.str.len_chars() > MAX_URL_LENGTH)
        .then(pl.lit("too-long"))
        .when(~is_clean_url(url))
        .then(pl.lit("unescaped"))
    )


def written_origin(url: pl.Expr) -> pl.Expr:
    """A full URL up to its path, as written. `addresses.origin_of` makes it comparable."""
    parts = url.str.splitn("/", 4)
    authority = parts.struct[2].str.splitn("?", 2).struct[0].str.splitn("#", 2).struct[0]
    return parts.struct[0] + "//" + authority


def path_and_query(url: pl.Expr) -> pl.Expr:
    """What a request for a full URL would ask for."""
    rest = url.str.strip_prefix(written_origin(url)).str.splitn("#", 2).struct[0]
    return "/" + rest.str.strip_prefix("/")


def is_changefreq(value: pl.Expr) -> pl.Expr:
    return value.is_in(CHANGEFREQS)


def is_priority(value: pl.Expr) -> pl.Expr:
    """An XSD decimal from 0 to 1."""
    return value.str.contains(r"^\+?(?:0+(?:\.[0-9]*)?|\.[0-9]+|0*1(?:\.0*)?)$")
