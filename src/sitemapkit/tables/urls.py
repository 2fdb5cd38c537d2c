"""Columns of full URLs, taken apart. Most lie on one origin, which is the cheap case."""

import re
from collections.abc import Iterator
from urllib.parse import quote

import polars as pl

from sitemapkit.protocol import values
from sitemapkit.protocol.addresses import PRINTABLE_ASCII, origin_of
from sitemapkit.tables.rows import constant
from sitemapkit.tables.text import all_start_with, map_distinct, replace_matches, rewrite_where

_UNRESERVED = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~"
_URL = pl.col("url")
_WRITTEN_ORIGIN, _PATH = values.written_origin(_URL), values.path_and_query(_URL)


def origins(urls: pl.Series, usual: str) -> pl.Series:
    """Each URL's origin, in the form in which origins are compared."""

    def parsed(_: pl.Series) -> pl.Series:
        written = urls.filter(unusual).to_frame("url").select(_WRITTEN_ORIGIN).to_series()
        return map_distinct(written, origin_of)

    unusual = ~urls.str.starts_with(f"{usual}/")
    return rewrite_where(constant(usual, len(urls), pl.String, "origin"), unusual, parsed)


def paths(urls: pl.Series, usual: str) -> pl.Series:
    """Each URL's path and query."""
    unusual = ~urls.str.starts_with(f"{usual}/") | urls.str.contains("#", literal=True)
    return rewrite_where(
        urls.str.strip_prefix(usual),
        unusual,
        lambda _: urls.filter(unusual).to_frame("url").select(_PATH).to_series(),
    )


def by_origin(rows: pl.DataFrame, usual: str) -> Iterator[tuple[str, pl.DataFrame]]:
    """The rows for each origin that their `loc` has."""
    if all_start_with(rows["loc"], f"{usual}/"):
        yield usual, rows
        return
    placed = rows.with_columns(origins(rows["loc"], usual)).drop_nulls("origin")
    for (origin,), part in placed.partition_by("origin", as_dict=True, include_key=False).items():
        yield origin, part


def comparable_path(path: str) -> str:
    """With the one spelling of each percent-escape that RFC 3986 prefers."""
    return re.sub("%[0-9A-Fa-f]{2}", _escape, quote(path, PRINTABLE_ASCII))


def comparable_paths(paths: pl.Series) -> pl.Series:
    """`comparable_path` for a column: it is called on the few distinct escapes and characters."""

    def respelled(odd: pl.Series) -> pl.Series:
        return replace_matches(odd, r"%[0-9A-Fa-f]{2}|[^!-~]", comparable_path)

    needless = "%(?:2[DE]|3[0-9]|[46][1-9A-F]|[57][0-9A]|5F|7E)"
    odd = f"[^!-~]|{needless}|%(?:[a-f][0-9A-Fa-f]|[0-9A-F][a-f])"
    maybe = paths.str.contains("%", literal=True) | (paths.str.len_chars() != paths.str.len_bytes())
    return rewrite_where(
        paths, maybe, lambda few: rewrite_where(few, few.str.contains(odd), respelled)
    )


def _escape(code: re.Match[str]) -> str:
    character = chr(int(code[0][1:], 16))
    return character if character in _UNRESERVED else code[0].upper()
