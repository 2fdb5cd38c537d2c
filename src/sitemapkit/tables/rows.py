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


def first_not_below(ascending: pl.Series, values: pl.Series) -> pl.Series:
    """`Series.search_sorted`, which would start the streaming engine."""
    search = pl.first().search_sorted(pl.lit(values), side="left")
    return ascending.to_frame().select_seq(search).to_series()


def constant(value: object, length: int, dtype: type[pl.DataType], name: str = "") -> pl.Series:
    return pl.Series(name, [value], dtype).new_from_index(0, length)


def spread(values: pl.Series, positions: pl.Series, length: int) -> pl.Series:
    """A column of nulls, with the values at these positions."""
    source = constant(None, length, pl.UInt32)
    return values.gather(source.scatter(positions, pl.int_range(len(values), eager=True)))


def equals_previous(column: pl.Series) -> pl.Series:
    """For each value but the first: whether it is the same as the one before."""
    return column[1:] == column[:-1]
