"""What the image, video and news rules share: the demands of `protocol.extensions`, as hits."""

from collections.abc import Iterator

import polars as pl

from sitemapkit.audit.rule import Hits
from sitemapkit.audit.scan import Scan
from sitemapkit.protocol.extensions import DEMANDS, REQUIRED
from sitemapkit.read.blocks import Blocks
from sitemapkit.read.markup import LOST

_VALUE = pl.col("value")


def lacking(blocks: Blocks, *fields: str) -> pl.Series:
    """For each block: whether none of these fields has a value in it."""
    lacks = pl.repeat(True, len(blocks.heads), eager=True)
    for field in fields:
        rows = blocks.named(field)
        lacks.scatter(rows["block"].filter((rows["value"] != "") | ~rows["leaf"]), False)
    return lacks


def missing_fields(scan: Scan, prefix: str) -> Iterator[Hits]:
    for blocks in scan.blocks(prefix):
        needs = {fields: lacking(blocks, *fields) for fields in REQUIRED[prefix]}
        if prefix == "news":
            # Its two fields go missing with it, which is one defect.
            whole = needs["publication",] = lacking(blocks, "publication")
            needs["name",] &= ~whole
            needs["language",] &= ~whole
        for fields, lacks in needs.items():
            if lacks.any():
                names = " or ".join(f"{prefix}:{field}" for field in fields)
                rows = blocks.heads.filter(lacks).with_columns(value=pl.lit(names))
                yield Hits(rows, f"the {prefix} block has no {names}")


def invalid_values(scan: Scan, prefix: str) -> Iterator[Hits]:
    required = {field for fields in REQUIRED[prefix] for field in fields}
    for blocks in scan.blocks(prefix):
        for name, demand in DEMANDS.items():
            if name in blocks.names and name.startswith(prefix):
                field = name.partition(":")[2]
                rows = blocks.named(field).filter(~demand.holds(_VALUE).fill_null(False))
                if len(rows):
                    judged_elsewhere = _VALUE.str.contains(LOST) | (
                        (_VALUE == "") & (field in required)
                    )
                    yield Hits(rows.filter(~judged_elsewhere), f"{name} must be {demand.wording}")


def past_the_limit(rows: pl.DataFrame, owner: str, limit: int) -> pl.DataFrame:
    """For each owner with too many rows, the first that is one too many; `value` is their count."""
    if len(rows) <= limit or not (rows[owner] == rows[owner].shift(limit)).any():
        return rows.clear()
    counted = rows.with_columns(value=pl.len().over(owner).cast(pl.String))
    return counted.filter(pl.int_range(pl.len()).over(owner) == limit)
