"""The line on which each token of a batch stands."""

import polars as pl

from sitemapkit.caching import cached_property
from sitemapkit.tables.rows import spread


class Lines:
    """Counted when the first is asked for, which in a faultless batch is never.

    `roots` is the token at which each piece begins, and `first_lines` its line in its file.
    """

    def __init__(self, tokens: pl.DataFrame, roots: pl.Series, first_lines: list[int]) -> None:
        self._tokens = tokens
        self._roots = roots
        self._first_lines = first_lines

    def __call__(self, tokens: pl.Series) -> pl.Series:
        return self._of_every_token.gather(tokens).alias("line")

    @cached_property
    def _of_every_token(self) -> pl.Series:
        in_tags, breaks = (
            column.str.count_matches("\n", literal=True) for column in self._tokens["tag", "text"]
        )
        breaks += in_tags
        before = (breaks.cum_sum() - breaks).cast(pl.Int32)
        roots = self._roots
        shifts = pl.Series(self._first_lines, dtype=pl.Int32) - before.gather(roots)
        before += (
            shifts[0] if len(shifts) == 1 else spread(shifts, roots, len(before)).forward_fill()
        )
        lines: pl.Series = before.cast(pl.UInt32).rechunk()
        return lines
