"""Every page of the run so far, and the file in which each was first met."""

import polars as pl

from sitemapkit.audit.scan import Scan
from sitemapkit.tables.seen import Seen

_MEDIA = ("image:image", "video:video", "news:news")
_MEDIA_MIXES = 2 ** len(_MEDIA)


def listed_pages(scan: Scan) -> pl.DataFrame:
    """`loc`, `file`, `entry`, `token`, and `media`: a bit for each kind that the entry has."""
    batch, pages = scan.batch, scan.batch.pages
    media = pl.zeros(len(batch.slots), pl.UInt32, eager=True)
    for bit, name in enumerate(_MEDIA):
        if name in batch.names:
            slots = batch.elements["slot"].filter(batch.elements["name"] == name)
            media += pl.zeros(len(media), pl.UInt32, eager=True).scatter(slots, 2**bit)
    return pages["loc", "file", "entry", "token"].hstack([media[pages["slot"]].alias("media")])


class PageRegister:
    def __init__(self) -> None:
        self._pages = Seen()
        self._in_later_files = Seen()
        self._with_other_media = Seen()

    @property
    def count(self) -> int:
        return self._pages.count

    def add(self, pages: pl.DataFrame) -> pl.Series:
        """Null for each of the `listed_pages` that is new."""
        return self._pages.add(pages["loc"], pages["file"] * _MEDIA_MIXES + pages["media"])

    def repeats(self, pages: pl.DataFrame, marks: pl.Series) -> pl.DataFrame:
        """The pages that `add` had met before, each with the `earlier` file that it repeats.

        That is its own file if it is there twice, and null if this entry brings other media.
        """
        file, first = pl.col("file"), pl.col("earlier")
        rows = pages.with_columns(earlier=marks // _MEDIA_MIXES, first_media=marks % _MEDIA_MIXES)
        rows = rows.drop_nulls("earlier")
        later = rows.filter(first != file)
        if later.is_empty():
            return rows
        keys = later.select(pl.concat_str(file, "loc", separator=" ")).to_series()
        again = self._in_later_files.add(keys).is_not_null()
        later = later.with_columns(earlier=pl.when(again).then(file).otherwise(first))
        differs = (first != file) & (pl.col("media") != pl.col("first_media"))
        others = later.filter(differs)
        keys = others.select(pl.concat_str("media", "loc", separator=" ")).to_series()
        others = others.with_columns(earlier=self._with_other_media.add(keys, others["file"]))
        parts = [rows.filter(first == file), later.filter(~differs), others]
        return pl.concat(parts).sort("file", "entry")

    def first_files(self, urls: pl.Series) -> pl.Series:
        """Null for a URL that no file lists."""
        files: pl.Series = self._pages.marks(urls) // _MEDIA_MIXES
        return files

    def close(self) -> None:
        for seen in (self._pages, self._in_later_files, self._with_other_media):
            seen.close()
