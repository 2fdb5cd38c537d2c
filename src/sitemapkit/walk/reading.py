"""Gather the pieces of documents into batches, and keep of each what the walk needs."""

from collections.abc import Callable, Iterable, Iterator
from typing import Generic, NamedTuple, TypeVar

import polars as pl

from sitemapkit.read.batch import Batch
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


class BatchResult(NamedTuple, Generic[Digest]):
    digest: Digest
    tallies: list[Tally]
    children: list[ChildLink]
    withheld: dict[int, str]
    """For each file that holds URLs in a form that cannot be taken: what that form is."""


def read_batches(
    pieces: Iterable[Piece], digest: Callable[[Batch], Digest]
) -> Iterator[BatchResult[Digest]]:
    group: list[Piece] = []
    size = 0
    for piece in pieces:
        is_other_kind = group and piece.root.is_feed != group[0].root.is_feed
        if is_other_kind or (group and size + len(piece.body) > PIECE_BYTES):
            yield _read(group, digest)
            group, size = [], 0
        group.append(piece)
        size += len(piece.body)
        if size >= PIECE_BYTES // 2 and len(group) == 1:
            yield _read(group, digest)
            group, size = [], 0
    if group:
        yield _read(group, digest)


def _read(pieces: list[Piece], digest: Callable[[Batch], Digest]) -> BatchResult[Digest]:
    batch = Batch(pieces)
    return BatchResult(digest(batch), _tallies(batch.links), _children(batch), _withheld(batch))


def _tallies(links: pl.DataFrame) -> list[Tally]:
    if not links["loc"].has_nulls():
        runs = links["file"].rle().struct.unnest()
        return [Tally(file, count, 0) for count, file in runs.iter_rows()]
    loc = pl.col("loc")
    totals = links.group_by("file").agg(usable=loc.count(), unusable=loc.null_count())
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


def _withheld(batch: Batch) -> dict[int, str]:
    links, causes = batch.links, {}
    if len(stray := batch.stray_text(len("http://a.bc/"))):
        files = batch.slots["file"][stray["slot"].filter(stray["value"].str.contains("https?://"))]
        causes = dict.fromkeys(files.unique(), "URLs stand outside any <loc>")
    if links["state"].count():
        files = links["file"].filter(links["state"] == "markup")
        causes |= dict.fromkeys(files.unique(), "a <loc> holds markup, not a URL")
    return causes
