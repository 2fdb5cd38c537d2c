"""One row for each page, whatever the order in which its rows came."""

import polars as pl

from sitemapkit.builder import xml
from sitemapkit.protocol import dates, limits

_BLOCKS = pl.col("blocks")
_FIELDS = ("lastmod", "changefreq", "priority")


def merged(rows: pl.DataFrame) -> pl.DataFrame:
    """The newest row gives the group and each field that it has; all rows give their blocks."""
    hashes = rows["hash"].sort()
    shared = hashes[1:].filter(hashes[1:] == hashes[:-1])
    suspect = rows["hash"].is_in(shared.implode())
    # Among a million URLs, about a hundred share a hash by chance.
    if rows["loc"].filter(suspect).is_unique().all():
        return rows
    repeated = rows.filter(suspect).sort(
        dates.instant(pl.col("lastmod")),
        "lastmod",
        "group",
        "priority",
        "changefreq",
        "blocks",
        descending=[True, True, False, True, False, False],
        nulls_last=True,
    )
    pages = repeated.group_by("loc").agg(
        pl.col("hash", "group").first(),
        pl.col(_FIELDS).drop_nulls().first(),
        _BLOCKS.drop_nulls().unique(maintain_order=True),
    )
    several = _BLOCKS.list.len() > 1
    single = pages.filter(~several).with_columns(_BLOCKS.list.first())
    parts = [rows.filter(~suspect), single, _with_blocks_joined(pages.filter(several))]
    return pl.concat((part.select(rows.columns) for part in parts), rechunk=True)


def overloaded() -> pl.Expr:
    """Why a page, with the blocks of all its rows, fits no sitemap. Null for one that fits."""
    images = _BLOCKS.str.count_matches(xml.IMAGE_START, literal=True)
    return (
        pl.when(images > limits.MAX_IMAGES)
        .then(pl.lit(f"more than {limits.MAX_IMAGES:,} images"))
        .when(xml.entry_bytes() > xml.room_for_entries())
        .then(pl.lit("larger than a whole sitemap may be"))
    )


def _with_blocks_joined(pages: pl.DataFrame) -> pl.DataFrame:
    """Each block once. An entry may hold one news block, which the newest row gives."""
    lines = pages.select("loc", _BLOCKS.list.join("\n").str.split("\n")).explode("blocks")
    kind = pl.when(_BLOCKS.str.starts_with(xml.NEWS_START)).then(pl.lit("")).otherwise(_BLOCKS)
    lines = lines.filter(pl.struct("loc", kind=kind).is_first_distinct())
    joined = lines.group_by("loc").agg(_BLOCKS).with_columns(_BLOCKS.list.join("\n"))
    return pages.drop("blocks").join(joined, "loc")
