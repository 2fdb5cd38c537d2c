"""The line on which each token of a batch stands."""

import polars as pl

from sitemapkit.tables.rows import first_not_below


class Lines:
    """Counted when the first is asked for, or by `count`.

    `roots` is the token at which each piece begins, and `first_lines` its line in its file.
    """

    def __init__(self, tokens: pl.DataFrame, roots: pl.Series, first_lines: list[int]) -> None:
        self._tokens: pl.DataFrame | None = tokens
        self._roots = roots
        self._first_lines = pl.Series("line", first_lines, pl.UInt32)
        self._breaks_before = roots.clear()

    def __call__(self, tokens: pl.Series) -> pl.Series:
        self.count()
        is_one = len(self._roots) == 1
        pieces = slice(1) if is_one else first_not_below(self._roots, tokens + 1) - 1
        at_roots = self._breaks_before[self._roots[pieces]]
        return (self._breaks_before[tokens] - at_roots + self._first_lines[pieces]).alias("line")

    def count(self) -> None:
        """Afterwards it holds four bytes a token, and none of the batch's text."""
        if self._tokens is not None:
            in_tags, in_texts = (
                column.str.count_matches("\n", literal=True)
                for column in self._tokens["tag", "text"]
            )
            breaks = (in_tags + in_texts).rechunk()
            self._breaks_before, self._tokens = breaks.cum_sum() - breaks, None
