"""`--split-by`: the group of each row, in the words that name its files."""

from collections.abc import Mapping, Sequence
from urllib.parse import unquote

import polars as pl

from sitemapkit.builder import columns, names
from sitemapkit.protocol import dates, extensions, values
from sitemapkit.tables.rows import constant
from sitemapkit.tables.text import map_distinct

DERIVED = ("section", "lang", "year", "month")


def key_columns(headers: Sequence[str], keys: Sequence[str], source: str) -> dict[str, str]:
    """The header of each key that is a column. A column wins over a derived key of its name."""
    found = {key: columns.find(headers, [columns.plain(key)], source) for key in keys}
    return {key: header for key, header in found.items() if header}


def group_of(
    rows: pl.DataFrame, keys: Sequence[str], given: Mapping[str, pl.Series], below: str
) -> pl.Series:
    """`rows` has `loc`, `lastmod` and `language`. Sections are counted from the path `below`."""
    if not keys:
        return constant(names.UNSPLIT, len(rows), pl.String)
    derived = [key.lower() for key in keys if key not in given]
    words = [
        map_distinct(given[key] if key in given else _derived(rows, key.lower(), below), names.word)
        .fill_null(names.NO_VALUE)
        .alias(str(number))
        for number, key in enumerate(keys)
        # A month names its year already.
        if key in given or key.lower() != "year" or "month" not in derived
    ]
    return pl.DataFrame(words).select(pl.concat_str(pl.all(), separator="_")).to_series()


def _derived(rows: pl.DataFrame, key: str, below: str) -> pl.Series:
    lastmod = pl.col("lastmod")
    if key in ("year", "month"):
        length = len("2026" if key == "year" else "2026-10")
        return rows.select(
            pl.when(dates.is_w3c(lastmod)).then(lastmod.str.head(length))
        ).to_series()
    if key not in DERIVED:
        return constant(None, len(rows), pl.String)
    path = values.path_and_query(pl.col("loc")).str.strip_prefix(below).str.strip_prefix("/")
    segments = rows.select(path.str.extract("^([^/?]*)")).to_series()
    if key == "section":
        return map_distinct(segments, lambda segment: unquote(segment) or "home")
    own = rows["language"].str.to_lowercase()
    return own.fill_null(map_distinct(segments, _language))


def _language(segment: str) -> str | None:
    code = segment.lower().replace("_", "-")
    return code if code != "x-default" and extensions.hreflang_fault(code) is None else None
