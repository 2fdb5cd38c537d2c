"""Single columns of a source, as tidy text."""

import unicodedata
from functools import partial

import polars as pl

from sitemapkit.builder import dates
from sitemapkit.builder.sources.records import text_column
from sitemapkit.errors import UsageError
from sitemapkit.protocol import values
from sitemapkit.protocol.schema import EXTENSIONS
from sitemapkit.tables.text import map_distinct, rewrite_where

_BLANKS = " \t\r\n\u00a0\u200b\u202f\u3000\ufeff"
_NO_VALUE = ("", "-", "N/A", "n/a", "#N/A", "NA", "NaT", "<NA>", r"\N", *values.PLACEHOLDERS)


def cleaned(column: pl.Series, name: str, source: str) -> pl.Series:
    """Trimmed, and null where a cell is empty. `name` is a field, or `key` and a key."""
    if column.dtype.is_nested() and name in EXTENSIONS:
        return column
    if column.dtype.is_nested():
        raise UsageError(f"{source}: the column {column.name!r} holds lists or objects")
    if column.dtype != pl.String:
        column = _as_text(column)
    if name in ("changefreq", "priority") or name.startswith("key "):
        tidy = partial(_cleaned_value, is_key=name.startswith("key "))
        is_tidy = all(tidy(value) == value for value in column.unique().drop_nulls())
        return column if is_tidy else map_distinct(column, tidy)
    # Few values need it, and this test costs less than the copy.
    padded = column.str.contains(f"^[{_BLANKS}']|^.{{0,9}}$") | column.str.contains(f"[{_BLANKS}]$")
    blank = ("",) if name == "loc" else _NO_VALUE
    return rewrite_where(
        column,
        padded,
        # A spreadsheet's export guards a cell with an apostrophe.
        lambda text: text.str.strip_chars(_BLANKS).str.strip_prefix("'").replace(blank, None),
    )


def _cleaned_value(value: str, is_key: bool) -> str | None:
    value = unicodedata.normalize("NFC", value.strip(_BLANKS))
    return value or None if is_key or value not in _NO_VALUE else None


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype in (pl.Object, pl.Binary, pl.Duration):
        return text_column(column.name, column.to_list())
    if column.dtype.is_float():
        column = column.fill_nan(None).round(6)
    return dates.typed_as_text(column)


def mended(column: pl.Series, name: str) -> pl.Series:
    """Null where the value is invalid. These columns hold few distinct values."""
    distinct = column.drop_nulls().unique()
    value = pl.first()
    if name == "changefreq":
        value = value.str.to_lowercase()
        is_valid = values.is_changefreq(value)
    else:
        value = value.str.normalize("NFKC").str.strip_prefix("'").str.replace(",", ".")
        number = value.str.strip_suffix("%").str.strip_chars().cast(pl.Float64, strict=False)
        number = pl.when(value.str.ends_with("%")).then(number / 100).otherwise(number)
        value = pl.when(values.is_priority(value)).then(value).otherwise(number.round(4).cast(str))
        is_valid = values.is_priority(value)
    valid = distinct.to_frame().select(pl.when(is_valid).then(value)).to_series()
    return column if valid.equals(distinct) else column.replace(distinct, valid)
