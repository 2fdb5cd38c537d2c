"""The first pass: drop the rows that both sides have, word for word.

Two states of a site are mostly alike and in much the same order, so a window that slides over
both finds nearly all of them. What it misses is only left for the second pass.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl

from sitemapkit.compare.snapshot import Side
from sitemapkit.protocol.schema import EXTENSIONS
from sitemapkit.tables.rows import equals_previous, rows_at, rows_where

_WINDOW_ROWS = 120_000
_EXTENDED_WINDOW_ROWS = 40_000


class Sifted(NamedTuple):
    old: pl.DataFrame
    new: pl.DataFrame
    """Each has the rows that remain to be compared."""
    same: pl.DataFrame
    """The `old` and the `new` sitemap of each page that has not changed."""


class _Window:
    def __init__(self, side: Side, columns: Sequence[str], size: int) -> None:
        self.rows = side.rows.select(columns).collect_schema().to_frame()
        self.remaining = side.manifest.rows
        self._size = size
        self._batches = side.parts(columns, size)

    def fill(self) -> None:
        while len(self.rows) < self._size // 2 and (more := next(self._batches, None)) is not None:
            self.rows = pl.concat([self.rows, more])

    def advance(self, count: int, settled: pl.Series) -> pl.DataFrame:
        """The first `count` rows, without those at the `settled` positions."""
        passed, self.rows = self.rows[:count], self.rows[count:]
        self.remaining -= count
        return rows_where(passed, pl.repeat(True, count, eager=True).scatter(settled, False))


def sift(old: Side, new: Side, columns: Sequence[str]) -> Iterator[Sifted]:
    size = _WINDOW_ROWS if EXTENSIONS.keys().isdisjoint(columns) else _EXTENDED_WINDOW_ROWS
    repeated = pl.concat([_repeated(old), _repeated(new)]).sort()
    left, right = _Window(old, columns, size), _Window(new, columns, size)
    while True:
        left.fill()
        right.fill()
        if left.rows.is_empty() and right.rows.is_empty():
            return
        pairs = _places(left.rows, "old", repeated).join(
            _places(right.rows, "new", repeated), "loc"
        )
        old_count, new_count = _steps(left, right, pairs)
        pairs = pairs.drop("loc")
        before, after = (
            rows_at(left.rows.drop("loc"), pairs["old"]),
            rows_at(right.rows.drop("loc"), pairs["new"]),
        )
        is_same = pl.repeat(True, len(pairs), eager=True)
        for name in before.drop("sitemap").columns:
            is_same &= before[name].eq_missing(after[name])
        pairs = rows_where(pairs, is_same)
        same = pl.DataFrame({"old": before["sitemap"], "new": after["sitemap"]})
        yield Sifted(
            left.advance(old_count, pairs["old"]),
            right.advance(new_count, pairs["new"]),
            rows_where(same, is_same),
        )


def _places(rows: pl.DataFrame, name: str, repeated: pl.Series) -> pl.DataFrame:
    places = rows.select("loc").with_row_index(name)
    if repeated.is_empty():
        return places
    hashes = places["loc"].hash()
    return places.filter(repeated[repeated.search_sorted(hashes) % len(repeated)] != hashes)


def _steps(left: _Window, right: _Window, pairs: pl.DataFrame) -> tuple[int, int]:
    """Rows after the last pair wait for the next window, which keeps the two sides in step."""
    if len(pairs):
        old, new = pairs.select(pl.col("old", "new").max() + 1).row(0)
        return old, new
    if right.rows.is_empty() or (len(left.rows) and left.remaining > right.remaining):
        return len(left.rows), 0
    return 0, len(right.rows)


def _repeated(side: Side) -> pl.Series:
    """Hashes of the pages that have several rows, which must be compared together.

    A page that only shares a hash with one of them takes the slow way to the same result.
    """
    if side.manifest.pages == side.manifest.rows:
        return pl.Series("loc", dtype=pl.UInt64)
    hashes = side.rows.select(pl.col("loc").hash()).collect().to_series().sort()
    return hashes[1:].filter(equals_previous(hashes))
