"""RSS items and Atom entries, relabelled as the entries of a sitemap."""

import re
from email.utils import parsedate_to_datetime

import polars as pl

from sitemapkit.protocol.dates import is_w3c
from sitemapkit.read import markup
from sitemapkit.read.elements import NAME, ROOT_LEVEL, with_entries_lifted
from sitemapkit.tables.text import map_distinct, rewrite_where

# The first that an entry has is taken.
_DATE_ELEMENTS = ("updated", "modified", "pubdate", "published", "issued")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_DATE = pl.col("date").str
# Nearly every feed writes `Thu, 15 Oct 2026 14:30:00 +0200`, whose parts have fixed places.
_USUAL_AS_W3C = pl.when(_DATE.contains(r"^\w{3}, \d\d \w{3} \d{4} [\d:]{8} [+-]\d{4}$")).then(
    pl.format(
        "{}-{}-{}T{}{}:{}",
        _DATE.slice(12, 4),
        _DATE.slice(8, 3).str.replace_many(list(_MONTHS), [f"{n:02}" for n in range(1, 13)]),
        *(_DATE.slice(*span) for span in ((5, 2), (17, 8), (26, 3), (29, 2))),
    )
)


def as_sitemap_elements(table: pl.DataFrame) -> pl.DataFrame:
    label, level, text = pl.col("label"), pl.col("level"), pl.col("text")
    tags = table["label"]
    names = rewrite_where(tags, tags.str.contains(r"[\s/]"), markup.tag_names)
    table = table.with_columns(label=names.str.to_lowercase())
    is_entry = label.is_in(["item", "entry"])
    table = with_entries_lifted(table, is_entry & (level <= 1))
    table = table.with_columns(
        slot=(level <= 0).cum_sum(), in_entry=pl.when(level <= 0).then(is_entry).forward_fill()
    )
    fields = table.filter(pl.col("in_entry") & (level == 1))
    links = fields.filter(label.is_in(["link", "guid"]))
    written = markup.attributes(links["tag"])
    href = written.str.splitn(' href="', 2).struct[1].str.split_exact('"', 0).struct[0]
    links = links.with_columns(
        text=pl.coalesce(href, text), relation=markup.attribute(written, "rel")
    ).filter(
        pl.col("relation").fill_null("alternate").is_in(["alternate", ""]),
        text.str.contains(r"\S"),
        (label == "link") | text.str.contains(r"^\s*https?://"),
    )
    links = links.sort(label == "guid", maintain_order=True).unique("slot", keep="first")
    dates = fields.filter(label.is_in(_DATE_ELEMENTS), text.str.contains(r"\S"))
    dates = dates.sort(label.cast(pl.Enum(_DATE_ELEMENTS)), maintain_order=True)
    dates = dates.unique("slot", keep="first")
    dates = dates.with_columns(
        text=rewrite_where(dates["text"], dates["label"] == "pubdate", _as_w3c_column)
    )
    frame = table.filter((level == ROOT_LEVEL) | (is_entry & (level == 0)))
    named = ((frame.with_columns(text=pl.lit("")), "url"), (links, "loc"), (dates, "lastmod"))
    return pl.concat(
        rows.select("token", "level", "text", "leaf").with_columns(
            tag=pl.lit(name), label=pl.lit(name), name=pl.lit(name, NAME), miscased=False
        )
        for rows, name in named
    ).sort("token")


def _as_w3c_column(dates: pl.Series) -> pl.Series:
    usual = (
        dates.str.replace("GMT", "+0000", literal=True)
        .to_frame("date")
        .select(_USUAL_AS_W3C)
        .to_series()
    )
    usual = usual.set(
        ~usual.to_frame("w3c").select(is_w3c(pl.col("w3c"))).to_series().fill_null(False), None
    )
    unusual = usual.is_null()
    return rewrite_where(usual, unusual, lambda _: map_distinct(dates.filter(unusual), _as_w3c))


def _as_w3c(written: str) -> str:
    """An RFC 822 date in the sitemap's form. Any other stays as written."""
    try:
        moment = parsedate_to_datetime(written)
    except (ValueError, OverflowError):
        return written
    if moment.tzinfo:
        return moment.isoformat()
    return f"{moment.isoformat()}+00:00" if re.search(r"-0000\s*$", written) else written
