"""URLs as people give them, made full and percent-encoded once."""

from functools import partial
from urllib.parse import quote

import polars as pl

from sitemapkit.protocol import addresses, values
from sitemapkit.protocol.addresses import Address
from sitemapkit.protocol.limits import MAX_URL_LENGTH
from sitemapkit.tables.text import map_distinct, replace_matches, rewrite_where

_URL = pl.col("url")
# Controls are left as they are, to be refused: they mean a damaged cell, not an address.
_TO_ENCODE = r"[^A-Za-z0-9._~!$&'()*+,;=:@/?#%\x00-\x1f\x7f-\x9f\x{FFFD}-]"
_PATH_LIKE = r"^(?:\./)?[^\s/.#?:][^\s/.:]*(?:/|\.(?i:html?|php|aspx?|pdf|jpe?g|png|webp)\b)"
_IS_FINISHED = values.is_clean_url(_URL) & ~_URL.str.contains("#.*#")
# The protocol's schema wants 12 characters.
_SHORTEST = 12


def are_finished(urls: pl.Series) -> pl.Series:
    return _of(urls, _IS_FINISHED)


def full_urls(urls: pl.Series, site: Address | None, rooted_only: bool) -> pl.Series:
    """What cannot be mended comes back unclean, for `why_unusable` to explain.

    With `rooted_only`, a path without its first slash could start in two places, and is left.
    """
    unclean = ~are_finished(urls)
    return rewrite_where(urls, unclean, partial(_mended, site=site, rooted_only=rooted_only))


def with_usual_origins(urls: pl.Series) -> pl.Series:
    """Scheme and host in lower case and punycode, without a default port."""
    written = _of(urls, values.written_origin(_URL))
    usual = map_distinct(written, lambda o: None if "@" in o else addresses.origin_of(o))
    respelled = usual + urls.str.strip_prefix(written)
    short = (respelled == usual) & (respelled.str.len_bytes() < _SHORTEST)
    return rewrite_where(respelled, short, lambda url: url + "/").fill_null(urls)


def why_unusable(url: pl.Expr, has_site: bool) -> pl.Expr:
    fault = values.url_fault(url)
    relative = "not a full URL, nor a path that starts with /"
    return (
        pl.when(url.is_null())
        .then(pl.lit("the URL is missing"))
        .when(values.is_placeholder(url))
        .then(pl.lit("a placeholder, not a URL"))
        .when(fault == "relative")
        .then(pl.lit(relative if has_site else "not a full URL; a path needs --base-url"))
        .when(fault == "too-long")
        .then(pl.lit(f"the URL has more than {MAX_URL_LENGTH:,} characters once encoded"))
        .when(url.str.contains(r"^[^/]*//[^/?#]*@"))
        .then(pl.lit("the URL holds credentials"))
        .when(url.str.contains(r"[\x00-\x1f\x7f-\x9f\x{FFFD}]"))
        .then(pl.lit("the URL holds a line break, a control or a damaged character"))
        .when(fault.is_not_null())
        .then(pl.lit("not a valid http(s) URL"))
    )


def _of(urls: pl.Series, expression: pl.Expr) -> pl.Series:
    return urls.to_frame("url").select(expression).to_series()


def _mended(urls: pl.Series, site: Address | None, rooted_only: bool) -> pl.Series:
    if site:
        urls = rewrite_where(
            urls, _of(urls, values.is_relative(_URL)), lambda u: _joined(u, site, rooted_only)
        )
    is_full = urls.str.contains("^(?i:https?|ftp)://")
    return rewrite_where(urls, is_full & ~are_finished(urls), _encoded)


def _joined(paths: pl.Series, site: Address, rooted_only: bool) -> pl.Series:
    scheme = site.origin.partition("//")[0]
    host = pl.escape_regex(site.authority.removeprefix("www."))
    is_path = _URL.str.contains(_PATH_LIKE) & (_URL.str.to_lowercase() != "n/a")
    joined = (
        pl.when(_URL.str.starts_with("//"))
        .then(scheme + _URL)
        .when(_URL.str.starts_with("/"))
        .then(site.origin + _URL)
        .when(_URL.str.contains(rf"(?i)^(?:www\.)?{host}(?:[/?]|$)"))
        .then(f"{scheme}//" + _URL)
        .when(is_path & (not rooted_only))
        .then(str(site) + _URL.str.strip_prefix("./"))
        .otherwise(_URL)
    )
    return _of(paths, joined)


def _encoded(urls: pl.Series) -> pl.Series:
    origin = _of(urls, values.written_origin(_URL))
    rest = urls.str.strip_prefix(origin)
    rest = rewrite_where(rest, rest.str.contains("%", literal=True), _with_stray_percents_encoded)
    rest = replace_matches(rest, _TO_ENCODE, quote)
    rest = rewrite_where(rest, rest.str.contains("#.*#"), lambda r: map_distinct(r, _one_fragment))
    return map_distinct(origin, lambda o: o if o.isascii() else addresses.origin_of(o) or o) + rest


def _with_stray_percents_encoded(text: pl.Series) -> pl.Series:
    """Encode every %, then restore those that began an escape: Polars has no look-ahead."""
    encoded = text.str.replace_all("%", "%25", literal=True)
    return encoded.str.replace_all("%25([0-9A-Fa-f]{2})", "%${1}")


def _one_fragment(rest: str) -> str:
    before, _, fragment = rest.partition("#")
    return f"{before}#{fragment.replace('#', '%23')}"
