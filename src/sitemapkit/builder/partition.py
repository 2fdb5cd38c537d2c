"""Which rows share a child.

A group that is too large for one file is halved by the first bit of each URL's hash, a half that
is too large by the second bit, and so on. A child thus depends on no row outside its own part.
"""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from html import unescape
from typing import NamedTuple

import polars as pl
from isal.isal_zlib import crc32

from sitemapkit.builder import merging, xml
from sitemapkit.builder.faults import MOST_KEPT, Faults, InvalidRow
from sitemapkit.builder.shelves import Shelves
from sitemapkit.protocol import limits
from sitemapkit.tables.text import compacted, rewrite_where

_BITS = 32
_SHELF_BITS = 6
_SHELVES = 1 << _SHELF_BITS
# About this much is merged and split at once.
_BUCKET_BYTES = 40 * 1024 * 1024
_RENDERED_ROWS = 10_000
_HASHED_ROWS = 4096
_WEIGHTS = ("count", "bytes", "news")


class Part(NamedTuple):
    """The rows of a group whose hashes begin with the same `depth` bits, `prefix`."""

    group: str
    depth: int = 0
    prefix: int = 0
    overflow: int = 0
    """Counts the files for URLs whose whole hashes are equal, if one cannot hold them."""

    @property
    def label(self) -> str:
        """Its number in the tree: the halves of part n are 2n and 2n + 1, and the whole is 1."""
        number = 1 << self.depth | self.prefix
        return "" if number == 1 else f"{number}-{self.overflow}" if self.overflow else str(number)


class Children(NamedTuple):
    """One large child, or many small ones: for those, each Polars call costs more than its work."""

    parts: list[Part]
    rows: pl.DataFrame
    """With `child`, the place of each row's part in `parts`."""


def stable_hash(urls: pl.Series) -> pl.Series:
    """CRC-32 times 2654435761, modulo 2**32. It decides what is published, so it never changes."""
    sums: list[int] = []
    # A few at a time, so that their memory is used again and other threads get the GIL.
    for start in range(0, len(urls), _HASHED_ROWS):
        sums += map(crc32, urls.slice(start, _HASHED_ROWS).cast(pl.Binary).to_list())
    return (pl.Series(sums, dtype=pl.UInt64) * 2_654_435_761 & 0xFFFF_FFFF).cast(pl.UInt32)


class Partition:
    """`add` every row, then take the `children`. Memory holds one range of hashes at a time."""

    def __init__(self, max_urls: int) -> None:
        self.duplicates = 0
        self.overloaded = Faults()
        self._limits = (max_urls, xml.room_for_entries(), limits.MAX_NEWS)
        self._by_hash = Shelves()
        self._worker = ThreadPoolExecutor(1)
        self._shelving: deque[Future[None]] = deque()

    def add(self, rows: pl.DataFrame) -> None:
        """The work is done on another thread, while the caller reads on."""
        self._wait(leaving=1)
        if len(rows):
            self._shelving.append(self._worker.submit(self._shelve, rows))

    def children(self) -> Iterator[Children]:
        self._wait(leaving=0)
        depth = min((self._by_hash.bytes // _BUCKET_BYTES).bit_length(), _SHELF_BITS)
        width = _SHELVES >> depth
        totals = []
        with closing(Shelves()) as parked:
            for bucket in range(1 << depth):
                found = list(self._by_hash.take(range(bucket * width, (bucket + 1) * width)))
                if not found:
                    continue
                rows = self._pages(pl.concat(found, rechunk=True))
                del found
                weights = _weights(rows)
                total = weights.group_by("group").agg(pl.min("hash"), pl.sum(*_WEIGHTS))
                totals.append(compacted(total))
                # A group that fits this bucket may share its file with the neighbouring buckets.
                fitting, final = [], []
                for part, positions in self._parts(weights, depth, bucket):
                    if depth and part.depth == depth:
                        fitting.append(part.group)
                    else:
                        final.append((part, positions))
                yield from _bundled(rows, final)
                if fitting:
                    rows = rows.filter(pl.col("group").is_in(fitting))
                    racks = rows["group"].replace_strict({g: _rack(g) for g in fitting})
                    parked.add(rows, racks + bucket)
            self._by_hash.close()
            if parked.bytes:
                yield from self._across_buckets(pl.concat(totals), depth, parked)

    def close(self) -> None:
        self._worker.shutdown()
        self._by_hash.close()

    def _wait(self, leaving: int) -> None:
        while len(self._shelving) > leaving:
            self._shelving.popleft().result()

    def _shelve(self, rows: pl.DataFrame) -> None:
        """From here on `loc` is escaped, so that its size is known."""
        loc, hashes = rows["loc"], stable_hash(rows["loc"])
        escaped = rewrite_where(
            loc,
            loc.str.contains("[&']"),
            lambda urls: urls.to_frame().select(xml.escaped(pl.first())).to_series(),
        )
        rows = rows.with_columns(escaped, hash=hashes)
        self._by_hash.add(rows, hashes // (1 << _BITS - _SHELF_BITS))

    def _pages(self, rows: pl.DataFrame) -> pl.DataFrame:
        pages = merging.merged(rows)
        self.duplicates += len(rows) - len(pages)
        if pages["blocks"].count():
            why = pages.select(merging.overloaded()).to_series()
            faulty = pages.select("loc", why=why).drop_nulls("why")
            first = faulty.head(MOST_KEPT).iter_rows()
            self.overloaded.add(
                len(faulty), [InvalidRow(unescape(loc), reason, None) for loc, reason in first]
            )
            pages = pages.filter(why.is_null())
        return pages

    def _across_buckets(
        self, totals: pl.DataFrame, depth: int, parked: Shelves
    ) -> Iterator[Children]:
        """A bucket's totals stand for its rows here, so halving stops at the bucket."""
        together: dict[tuple[int, int, int], list[str]] = defaultdict(list)
        for part, _ in self._parts(totals, 0, 0, deepest=depth):
            together[_rack(part.group), part.depth, part.prefix].append(part.group)
        for (rack, own_depth, prefix), groups in together.items():
            first, count = rack + (prefix << depth - own_depth), 1 << depth - own_depth
            wanted = pl.col("group").is_in(groups)
            rows = pl.concat(f.filter(wanted) for f in parked.take(range(first, first + count)))
            members = rows.with_row_index().group_by("group").agg("index")
            parts = (Part(group, own_depth, prefix) for group in members["group"])
            yield from _bundled(rows, list(zip(parts, members["index"], strict=True)))

    def _parts(
        self, weights: pl.DataFrame, depth: int, prefix: int, deepest: int = _BITS
    ) -> Iterator[tuple[Part, pl.Series]]:
        """The parts below one prefix, each with the positions of its rows."""
        if weights.is_empty():
            return
        weights = weights.with_row_index("position")
        is_single = (weights["group"] == weights["group"][0]).all()
        weights = weights.sort("hash") if is_single else weights.sort("group", "hash")
        hashes, positions = weights["hash"], weights["position"]
        sums = [pl.concat([pl.Series([0]), weights[w].cast(pl.Int64).cum_sum()]) for w in _WEIGHTS]

        def fits(start: int, end: int) -> bool:
            return all(
                s[end] - s[start] <= most for s, most in zip(sums, self._limits, strict=True)
            )

        # Not recursive: a closure that names itself would keep the rows until the next collection.
        def halved(whole: Part, first: int, last: int) -> Iterator[tuple[Part, pl.Series]]:
            spans = [(whole, first, last)]
            while spans:
                part, start, end = spans.pop()
                if start == end:
                    continue
                if fits(start, end):
                    yield part, positions[start:end]
                elif part.depth < deepest:
                    lower = part._replace(depth=part.depth + 1, prefix=part.prefix * 2)
                    upper = lower._replace(prefix=lower.prefix + 1)
                    middle = bisect_left(hashes, upper.prefix << _BITS - upper.depth, start, end)
                    spans += [(upper, middle, end), (lower, start, middle)]
                elif "loc" in weights.columns:
                    in_order = weights[start:end].sort("loc")["position"]
                    for number in range(end - start):
                        yield part._replace(overflow=number + 1), in_order[number : number + 1]

        start = 0
        for length, group in weights["group"].rle().struct.unnest().iter_rows():
            yield from halved(Part(group, depth, prefix), start, start + length)
            start += length


def _bundled(rows: pl.DataFrame, parts: list[tuple[Part, pl.Series]]) -> Iterator[Children]:
    start = count = 0
    for end, (_, own) in enumerate(parts, 1):
        count += len(own)
        if count >= _RENDERED_ROWS or end == len(parts):
            bundle, positions = zip(*parts[start:end], strict=True)
            sizes = pl.Series(map(len, positions), dtype=pl.UInt32)
            child = pl.int_range(len(bundle), eager=True).repeat_by(sizes).explode()
            yield Children(list(bundle), rows[pl.concat(positions)].with_columns(child=child))
            start, count = end, 0


def _weights(rows: pl.DataFrame) -> pl.DataFrame:
    news = pl.col("blocks").str.contains(xml.NEWS_START, literal=True).fill_null(False)
    return rows.select(
        "group", "hash", "loc", count=1, bytes=xml.entry_bytes().cast(pl.Int64), news=news
    )


def _rack(group: str) -> int:
    """The first of the shelves, one for each bucket, on which a group is parked."""
    return crc32(group.encode()) % _SHELVES * _SHELVES
