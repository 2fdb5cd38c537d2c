"""Operations on columns of text that several parts of the package need."""

import re
from collections.abc import Callable, Sequence

import polars as pl

from sitemapkit.errors import UsageError
from sitemapkit.tables.rows import constant


def rewrite_where(
    column: pl.Series, wanted: pl.Series, rewrite: Callable[[pl.Series], pl.Series]
) -> pl.Series:
    """Apply a costly `rewrite` to the rows that need it alone."""
    if not wanted.any():
        return column
    if wanted.all(ignore_nulls=False):
        return rewrite(column).alias(column.name)
    wanted = wanted.fill_null(False)
    position = (wanted.cum_sum().cast(pl.Int32) - 1).clip(0)
    return (
        rewrite(column.filter(wanted)).gather(position).zip_with(wanted, column).alias(column.name)
    )


def starts_with(column: pl.Series, prefix: str) -> pl.Series:
    """Comparisons, which unlike `str.starts_with` need no other thread."""
    if all_start_with(column, prefix):
        return constant(True, len(column), pl.Boolean)
    return (column >= prefix) & (column < prefix[:-1] + chr(ord(prefix[-1]) + 1))


def all_start_with(column: pl.Series, prefix: str) -> bool:
    """They do if the least and the greatest do."""
    return not column.has_nulls() and all(
        isinstance(end := find(), str) and end.startswith(prefix)
        for find in (column.min, column.max)
    )


def joined(column: pl.Series, separator: str = "") -> bytes:
    """The values as one run of UTF-8, in which a byte is found far sooner than row by row."""
    text: bytes = column.str.join(separator).cast(pl.Binary).item()
    return text


def map_distinct(column: pl.Series, function: Callable[[str], str | None]) -> pl.Series:
    """Apply a Python function once to each distinct value."""
    distinct = column.drop_nulls().unique()
    if distinct.is_empty():
        return column
    mapped = pl.Series([function(value) for value in distinct.to_list()], dtype=pl.String)
    return column.replace_strict(distinct, mapped, default=None, return_dtype=pl.String)


def replace_matches(column: pl.Series, pattern: str, function: Callable[[str], str]) -> pl.Series:
    """Replace what the pattern matches, with one call of the function for each distinct match."""
    found = column.str.extract_all(pattern).explode().drop_nulls().unique().to_list()
    return column.str.replace_many({match: function(match) for match in found}) if found else column


def any_pattern(patterns: Sequence[str], option: str) -> str:
    """One regular expression for the user's. One that starts with `*` is a wildcard pattern."""
    expressions = []
    for pattern in patterns:
        if pattern.startswith("*"):
            pattern = ".*".join(map(pl.escape_regex, pattern.split("*"))) + "$"
        try:
            pl.select(pl.lit("").str.contains(pattern))
        except pl.exceptions.PolarsError as error:
            reason = re.search(r"^error: (.*)", str(error), re.MULTILINE)
            raise UsageError(
                f"{option} {pattern!r} is no regular expression: {reason[1] if reason else error}"
            ) from error
        expressions.append(f"(?:{pattern})")
    return "|".join(expressions)


def compacted(rows: pl.DataFrame) -> pl.DataFrame:
    """A copy of the text, since a few rows would otherwise keep their whole batch in memory."""
    nested = [c for c in rows.get_columns() if c.dtype.is_nested() and c.count()]
    if nested:
        # The oldest form of Arrow has no views into shared buffers.
        copy = pl.DataFrame(nested).write_ipc(None, compat_level=pl.CompatLevel.oldest())
        rows = rows.with_columns(pl.read_ipc(copy.getvalue()))
    return rows.with_columns(pl.col(pl.String) + "")
