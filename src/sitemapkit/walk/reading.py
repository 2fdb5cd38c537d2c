"""Gather the pieces of documents into batches, and keep of each what the walk needs."""

from collections.abc import Callable, Iterable, Iterator
from typing import Generic, NamedTuple, TypeVar

import polars as pl

from sitemapkit.read.batch import Batch, is_feed
from sitemapkit.read.document import PIECE_BYTES, Piece

Digest = TypeVar("Digest")


class ChildLink(NamedTuple):
    file: int
    url: str
    lastmod: str | None
    line: int
    entry: int | None
    lastmod_line: int | None


class Tally(NamedTuple):
    file: int
    usable: int
    unusable: int
    withheld: bool


class BatchResult(NamedTuple, Generic[Digest]):
    digest: Digest
    tallies: list[Tally]
    children: list[ChildLink]


def read_batches(
    pieces: Iterable[Piece], digest: Callable[[Batch], Digest]
) -> Iterator[BatchResult[Digest]]:
    group: list[Piece] = []
    size = 0
    for piece in pieces:
        if group and is_feed(piece) != is_feed(group[0]):
            yield _read(group, digest)
            group, size = [], 0
        group.append(piece)
        size += len(piece.body)
        if size >= PIECE_BYTES:
            yield _read(group, digest)
            group, size = [], 0
    if group:
        yield _read(group, digest)


def _read(pieces: list[Piece], digest: Callable[[Batch], Digest]) -> BatchResult[Digest]:
    batch = Batch(pieces)
    return BatchResult(digest(batch), _tallies(batch.links), _children(batch))


def _tallies(links: pl.DataFrame) -> list[Tally]:
    if not links["loc"].has_nulls():
        runs = links["file"].rle().struct.unnest()
        return [Tally(file, count, 0, False) for count, file in runs.iter_rows()]
    loc = pl.col("loc")
    totals = links.group_by("file").agg(
        usable=loc.count(), unusable=loc.null_count(), withheld=(pl.col("state") == "markup").any()
    )
    return [Tally(*row) for row in totals.iter_rows()]


def _children(batch: Batch) -> list[ChildLink]:
    if not batch.links["lists_child"].any():
        return []
    rows = batch.located(batch.links.filter("lists_child", pl.col("loc").is_not_null()))
    dates = batch.field("lastmod")
    rows = rows.with_columns(
        batch.first_values("lastmod", rows["slot"]),
        lastmod_line=batch.lines(batch.by_slot(dates, "token").gather(rows["slot"])),
    )
    return [ChildLink(*row) for row in rows.rename({"loc": "url"})[ChildLink._fields].iter_rows()]
