"""The rows of `protocol.schema.PAGES`: made from a batch, and thinned to one a page."""

from collections.abc import Sequence

import polars as pl

from sitemapkit.extract.selection import Selection
from sitemapkit.protocol.schema import EXTENSIONS, PAGES
from sitemapkit.protocol.vocabulary import PAGE_FIELDS
from sitemapkit.read.batch import Batch
from sitemapkit.read.blocks import extension_columns
from sitemapkit.tables.seen import Seen
from sitemapkit.walk.sitemap import Sitemap


def page_rows(
    batch: Batch,
    files: Sequence[Sitemap],
    columns: Sequence[str] = tuple(PAGES),
    selection: Selection | None = None,
    with_children: bool = False,
) -> pl.DataFrame:
    """Only the wanted columns are worked out."""
    rows = batch.links.drop_nulls("loc") if with_children else batch.pages
    rows = rows["loc", "slot", "file"]
    if selection and selection.by_url is not None:
        rows = rows.filter(selection.by_url)
    if selection and selection.by_date is not None:
        rows = rows.with_columns(batch.first_values("lastmod", rows["slot"]))
        rows = rows.filter(selection.by_date)
    found = [batch.first_values(name, rows["slot"]) for name in PAGE_FIELDS[1:] if name in columns]
    if "sitemap" in columns:
        numbers = [document.number for document in batch.documents]
        urls = [files[number].url for number in numbers]
        found.append(
            rows["file"].replace_strict(numbers, urls, return_dtype=pl.String).alias("sitemap")
        )
    if not EXTENSIONS.keys().isdisjoint(columns):
        found += extension_columns(batch, rows["slot"])
    return rows.with_columns(found)[list(columns)]


class Deduplicator:
    """Keeps each page's first row, and any later one that brings other extensions."""

    def __init__(self) -> None:
        self.dropped = 0
        self._pages = Seen()
        self._extended = Seen()

    @property
    def distinct_pages(self) -> int:
        return self._pages.count

    def thinned(self, rows: pl.DataFrame) -> pl.DataFrame:
        if rows.is_empty():
            return rows
        keep = self._pages.add(rows["loc"]).is_null()
        present = [c for c in EXTENSIONS if c in rows.columns and rows[c].null_count() < len(rows)]
        if present:
            extended = rows.select(pl.any_horizontal(pl.col(present).is_not_null())).to_series()
            keys = rows.filter(extended).select(
                pl.concat_str(
                    "loc",
                    *(
                        pl.when(pl.col(name).is_not_null()).then(
                            pl.struct(name).struct.json_encode()
                        )
                        for name in present
                    ),
                    ignore_nulls=True,
                )
            )
            adds = self._extended.add(keys.to_series()).is_null()
            keep.scatter(extended.arg_true().filter(adds), True)
        if keep.all():
            return rows
        self.dropped += len(rows) - int(keep.sum())
        return rows.filter(keep)

    def close(self) -> None:
        self._pages.close()
        self._extended.close()
