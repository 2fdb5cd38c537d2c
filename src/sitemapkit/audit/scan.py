"""A batch as the rules see it: what several of them need is worked out once."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import Any, TypeVar

import polars as pl

from sitemapkit.protocol import values
from sitemapkit.read.batch import Batch
from sitemapkit.read.blocks import Blocks
from sitemapkit.walk.sitemap import Sitemap

Shared = TypeVar("Shared")


class Scan:
    def __init__(self, batch: Batch, files: Sequence[Sitemap], now: datetime) -> None:
        self.batch = batch
        self.sitemaps = [files[document.number] for document in batch.documents]
        self.now = now
        self._shared: dict[object, Any] = {}

    def shared(self, work: Callable[["Scan"], Shared]) -> Shared:
        """What `work` makes of this batch, for whichever rule asks first."""
        if work not in self._shared:
            self._shared[work] = work(self)
        result: Shared = self._shared[work]
        return result

    @property
    def odd_links(self) -> pl.DataFrame:
        """The links that are anything but a clean URL. `value` is as written; see `fault`."""
        return self.shared(_odd_links)

    @property
    def full_links(self) -> pl.DataFrame:
        """The links that were written as a full URL that a crawler can use."""
        return self.shared(_full_links)

    def field(self, name: str) -> pl.DataFrame:
        """The batch's `field`, or no rows at no cost."""
        return self.batch.field(name) if name in self.batch.names else _NO_FIELDS

    def blocks(self, prefix: str) -> Iterator[Blocks]:
        """The blocks of one extension, if the batch has any."""
        if f"{prefix}:{prefix}" in self.batch.names:
            if prefix not in self._shared:
                self._shared[prefix] = Blocks(self.batch, prefix)
            yield self._shared[prefix]

    def files_of(self, rows: pl.DataFrame) -> pl.Series:
        return self.batch.slots["file"].gather(rows["slot"])

    def is_well_formed(self, rows: pl.DataFrame) -> pl.Series:
        """False in a repaired file, whose odd structure is the defect that was reported."""
        repaired = [
            document.number
            for document in self.batch.documents
            if document.cut or any(defect.rule == "malformed-xml" for defect in document.defects)
        ]
        return ~self.files_of(rows).is_in(repaired)

    def page_of(self, rows: pl.DataFrame) -> pl.Series:
        """The `loc` of the entry that each row lies in."""
        return self.shared(_loc_by_slot).gather(rows["slot"]).alias("page")

    def grouped(
        self, links: pl.DataFrame, key: Callable[[Sitemap], Shared | None]
    ) -> Iterator[tuple[Shared, pl.DataFrame]]:
        """The links of the files that have the same key, for each key but None."""
        groups: dict[Shared, list[int]] = {}
        for sitemap in self.sitemaps:
            if (found := key(sitemap)) is not None:
                groups.setdefault(found, []).append(sitemap.number)
        for found, numbers in groups.items():
            everything = len(numbers) == len(self.sitemaps)
            yield found, links if everything else links.filter(pl.col("file").is_in(numbers))


_NO_FIELDS = pl.DataFrame(schema={"slot": pl.UInt32, "token": pl.UInt32, "value": pl.String})
_IS_CLEAN = values.is_clean_url(pl.col("written")) & pl.col("state").is_null()
_FAULT = (
    pl.when(pl.col("state").is_not_null())
    .then("state")
    .when(pl.col("written") == "")
    .then(pl.lit("empty"))
    .when(pl.col("loc").is_null())
    .then(pl.lit("invalid"))
    .otherwise(values.url_fault(pl.col("written")))
)


def _odd_links(scan: Scan) -> pl.DataFrame:
    odd = scan.batch.links.filter(~_IS_CLEAN)
    if odd.is_empty():
        return odd
    return odd.with_columns(value="written", fault=_FAULT)


def _full_links(scan: Scan) -> pl.DataFrame:
    links, odd = scan.batch.links, scan.odd_links
    if odd.is_empty():
        return links
    unusable = odd.filter(~pl.col("fault").is_in(["unescaped", "too-long"]))["token"]
    return links.filter(~pl.col("token").is_in(unusable.implode())) if len(unusable) else links


def _loc_by_slot(scan: Scan) -> pl.Series:
    return scan.batch.by_slot(scan.batch.links, "loc")
