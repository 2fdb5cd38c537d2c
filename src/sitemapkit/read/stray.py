"""Text that stands between the elements of a sitemap, where no value is looked for."""

import polars as pl

from sitemapkit.read import markup

_NOTHING = pl.DataFrame(schema={"token": pl.UInt32, "value": pl.String})


def stray_text(tokens: pl.DataFrame, elements: pl.DataFrame, least_bytes: int) -> pl.DataFrame:
    """`token` and `value` of the text that lies directly in a root or in an entry."""
    suspect = tokens["text"].str.len_bytes().rechunk() >= least_bytes
    opens = tokens["opens"].rechunk()
    # The start tags that a value follows, and not the text after `<empty/>`.
    valued = (
        suspect.filter(opens)
        & elements["leaf"]
        & (elements["level"] > 0)
        & (elements["text"] != "")
    )
    if suspect.sum() == valued.sum():
        return _NOTHING
    suspect.scatter(elements["token"].filter(valued), False)
    distinct = tokens["text"].filter(suspect).unique()
    written = distinct.filter(markup.values(distinct).str.contains(rf"[^\s\ufeff{markup.LOST}]"))
    if written.is_empty():
        return _NOTHING
    closes_itself = tokens["tag"].str.ends_with("/")
    depth = ((opens & ~closes_itself).cast(pl.Int32) - (~opens).cast(pl.Int32)).cum_sum()
    found = (suspect & (depth <= 2) & tokens["text"].is_in(written.implode())).arg_true()
    return pl.DataFrame({"token": found, "value": markup.values(tokens["text"][found])})
