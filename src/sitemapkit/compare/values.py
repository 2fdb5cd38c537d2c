"""When two spellings of a value mean the same."""

import polars as pl

from sitemapkit.protocol import dates

_DATES = ("publication_date", "expiration_date")


def meaning(field: str, value: pl.Expr) -> pl.Expr:
    """One text for all the spellings of a valid value; any other value stays as written."""
    if field == "changefreq":
        return value.str.to_lowercase()
    if field == "priority":
        parsed = value.cast(pl.Float64, strict=False)
    else:
        parsed = dates.instant(pl.when(dates.is_w3c(value)).then(value)).dt.epoch("us")
    return pl.coalesce("=" + parsed.cast(pl.String), "'" + value)


def differs(field: str, old: pl.Expr, new: pl.Expr) -> pl.Expr:
    return meaning(field, old).ne_missing(meaning(field, new))


def block_meanings(blocks: pl.Series) -> pl.Series:
    """A text for each image, video, news item or alternate."""
    block = pl.col(blocks.name)
    present = [name for name in _DATES if name in blocks.struct.fields]
    if present:
        block = block.struct.with_fields(meaning(n, pl.field(n)).alias(n) for n in present)
    return blocks.to_frame().select(block.struct.json_encode()).to_series()
