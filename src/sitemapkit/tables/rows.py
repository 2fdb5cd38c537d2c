"""Taking rows on the calling thread.

A DataFrame hands each column to Polars' pool of threads, and on a batch the handing over costs
more than the work.
"""

import polars as pl


def rows_where(frame: pl.DataFrame, wanted: pl.Series) -> pl.DataFrame:
    if wanted.all(ignore_nulls=False):
        return frame
    return pl.DataFrame([column.filter(wanted).rechunk() for column in frame.get_columns()])


def rows_at(frame: pl.DataFrame, positions: pl.Series) -> pl.DataFrame:
    return pl.DataFrame([column[positions] for column in frame.get_columns()])


def constant(value: object, length: int, dtype: type[pl.DataType], name: str = "") -> pl.Series:
    return pl.Series(name, [value], dtype).new_from_index(0, length)


def equals_previous(column: pl.Series) -> pl.Series:
    """For each value but the first: whether it is the same as the one before."""
    return column[1:] == column[:-1]
