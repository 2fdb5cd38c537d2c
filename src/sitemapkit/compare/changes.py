"""The second pass: the verdict on each page whose rows are not the same on both sides."""

from collections.abc import Sequence

import polars as pl

from sitemapkit.compare.doubt import Doubt
from sitemapkit.compare.values import block_meanings, differs
from sitemapkit.protocol.schema import EXTENSIONS, PAGES
from sitemapkit.protocol.vocabulary import PAGE_FIELDS

KINDS = ("added", "removed", "changed", "unknown")
SIDES = ("old", "new")
FIELDS = tuple(PAGE_FIELDS[1:])
CHANGES = pl.Schema(
    {
        **dict.fromkeys(("change", "loc"), pl.String()),
        **{f"{side}_{name}": PAGES[name] for name in (*FIELDS, "sitemap") for side in SIDES},
        **dict.fromkeys(("fields", "reason"), pl.String()),
        **{f"{side}_{name}": PAGES[name] for name in EXTENSIONS for side in SIDES},
    }
)


def judge(old: pl.DataFrame, new: pl.DataFrame, doubts: Sequence[Doubt]) -> pl.DataFrame:
    """A row for each page, by `loc`. `change` is null where it is only spelled differently.

    `own_change` says whether the difference is known to lie in the file that the row names.
    """
    old_doubt, new_doubt = doubts
    extensions = [name for name in EXTENSIONS if name in old.columns]
    pages = _pages(old, "old", extensions, new_doubt).join(
        _pages(new, "new", extensions, old_doubt), "loc", how="full", coalesce=True
    )
    in_old, in_new = (pl.col(f"{side}_sitemap").is_not_null() for side in SIDES)
    fields = pl.col("fields")
    # Or every dated page would have changed since a list that `urls` printed.
    is_comparable = old_doubt.has_loc_alone(pl.col("old_sitemap")) == new_doubt.has_loc_alone(
        pl.col("new_sitemap")
    )
    pages = pages.hstack([_changed_fields(pages, in_old & in_new & is_comparable, extensions)])
    stayed = pl.col("old_sitemap") == pl.col("new_sitemap")
    # A page's own fields come from its first listing, and its extensions from them all.
    own_fields_changed = stayed & fields.str.contains_any(list(FIELDS))
    has_missed_listing = pl.col("old_missed") | pl.col("new_missed")
    reason = (
        pl.when(~in_new)
        .then(new_doubt.reason(pl.col("old_sitemap")))
        .when(~in_old)
        .then(old_doubt.reason(pl.col("new_sitemap")))
        .when(fields.is_not_null() & has_missed_listing & ~own_fields_changed)
        .then(pl.lit("one of its listings was read on one side alone"))
    )
    change = (
        pl.when(pl.col("reason").is_not_null())
        .then(pl.lit("unknown"))
        .when(~in_new)
        .then(pl.lit("removed"))
        .when(~in_old)
        .then(pl.lit("added"))
        .when(fields.is_not_null())
        .then(pl.lit("changed"))
    )
    listed_once = (pl.col("old_listings") == 1) & (pl.col("new_listings") == 1)
    own_change = ~in_old | ~in_new | own_fields_changed | (stayed & listed_once)
    return pages.with_columns(reason=reason).with_columns(change=change, own_change=own_change)


def _pages(rows: pl.DataFrame, side: str, extensions: list[str], other: Doubt) -> pl.DataFrame:
    rows = rows.with_columns(missed=other.missed_row())
    pages = rows.drop(extensions).with_columns(listings=pl.lit(1, pl.UInt32))
    if rows["loc"].n_unique() < len(rows):
        pages = pages.group_by("loc").agg(
            pl.col(*FIELDS, "sitemap").first(), pl.col("missed").any(), listings=pl.len()
        )
    for name in extensions:
        blocks = rows.select("loc", name).drop_nulls().explode(name).drop_nulls()
        blocks = blocks.with_columns(block_meanings(blocks[name]).alias("meaning"))
        gathered = (
            blocks.unique(["loc", "meaning"], keep="first", maintain_order=True)
            .group_by("loc")
            .agg(name, pl.col("meaning").sort().alias(f"{name}_meaning"))
        )
        pages = pages.join(gathered, "loc", how="left")
    return pages.select("loc", pl.exclude("loc").name.prefix(f"{side}_"))


def _changed_fields(pages: pl.DataFrame, in_both: pl.Expr, extensions: list[str]) -> pl.Series:
    """The names of the fields that differ, with spaces between; null if there are none."""
    tests = {}
    for name in FIELDS:
        old, new = pl.col(f"old_{name}"), pl.col(f"new_{name}")
        # Parsing is dear, so it is kept for values whose text differs.
        suspects = pages.select(in_both & old.ne_missing(new)).to_series()
        verdicts = pages.select(old, new).filter(suspects).select(differs(name, old, new))
        tests[name] = pl.lit(suspects.scatter(suspects.arg_true(), verdicts.to_series()))
    for name in extensions:
        old, new = pl.col(f"old_{name}_meaning"), pl.col(f"new_{name}_meaning")
        tests[name] = in_both & old.ne_missing(new)
    names = (pl.when(test).then(pl.lit(name)) for name, test in tests.items())
    text = pl.concat_str(names, separator=" ", ignore_nulls=True)
    return pages.select(fields=pl.when(text != "").then(text)).to_series()
