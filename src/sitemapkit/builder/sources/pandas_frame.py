"""A pandas DataFrame, read through its own methods so that pandas is no dependency."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from sitemapkit.builder import columns
from sitemapkit.builder.sources import table
from sitemapkit.builder.sources.records import text_column


def as_polars(frame: Any) -> Iterator[pl.DataFrame]:
    """A named index counts as a column. Of a header with several levels, the first names it."""
    index, labels = frame.index, frame.columns.get_level_values(0)
    named = [(label, frame.iloc[:, place]) for place, label in enumerate(labels)]
    named += [
        (name, index.get_level_values(level).to_series())
        for level, name in enumerate(index.names)
        if name is not None and name not in labels
    ]
    headers = table.distinct_headers([str(label) for label, _ in named])
    cells = [_as_given(header, column) for header, (_, column) in zip(headers, named, strict=True)]
    for start in range(0, len(frame), table.BATCH_ROWS):
        yield pl.DataFrame(
            [
                text_column(header, column.iloc[start : start + table.BATCH_ROWS].tolist())
                for header, column in zip(headers, cells, strict=True)
            ]
        )


def _as_given(header: str, column: Any) -> Any:
    """One missing value makes floats of a column of whole numbers, and 1.0 names another file."""
    is_widened = column.dtype.kind == "f" and column.hasnans and (column.dropna() % 1 == 0).all()
    return column.convert_dtypes() if is_widened and columns.plain(header) != "priority" else column
