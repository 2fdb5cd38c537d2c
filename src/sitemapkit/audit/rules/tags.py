"""Which tags an entry has, and its `changefreq` and `priority`."""

from collections.abc import Iterator

import polars as pl

from sitemapkit.audit import examples as ex
from sitemapkit.audit.rule import Hits, Rule
from sitemapkit.audit.scan import Scan
from sitemapkit.protocol import schema, values
from sitemapkit.protocol.vocabulary import ELEMENTS, PAGE_FIELDS, PUBLICATION_FIELDS
from sitemapkit.read import markup

_NAME, _LEVEL, _VALUE = pl.col("name"), pl.col("level"), pl.col("value")
_IMAGE = f"<image:image><image:loc>{ex.SITE}/a.jpg</image:loc>{{}}</image:image>"


def _failing(scan: Scan, field: str, test: pl.Expr) -> pl.DataFrame:
    """These fields have few distinct values. In an index they are `page-tag-in-index`."""
    rows = scan.field(field)
    wrong = rows["value"].unique().to_frame().filter(~test).to_series() if len(rows) else ()
    if not len(wrong):
        return rows.clear()
    of_page = ~scan.batch.slots["lists_child"].gather(rows["slot"])
    return rows.filter(of_page, _VALUE.is_in(pl.Series(wrong).implode()))


INVALID_CHANGEFREQ = Rule(
    "invalid-changefreq",
    "error",
    "protocol",
    search_console=("Invalid tag value",),
    reason="changefreq is one of seven words, in lower case.",
    fix=f"Use one of {', '.join(values.CHANGEFREQS)}, or drop the tag: Google and Bing ignore it.",
    bad=ex.entry("<changefreq>Daily</changefreq>"),
    good=ex.entry("<changefreq>daily</changefreq>"),
)
_IS_CHANGEFREQ = values.is_changefreq(_VALUE)


@INVALID_CHANGEFREQ.in_entries
def _changefreq(scan: Scan) -> Iterator[Hits]:
    yield Hits(_failing(scan, "changefreq", _IS_CHANGEFREQ), "not a value of changefreq")


INVALID_PRIORITY = Rule(
    "invalid-priority",
    "error",
    "protocol",
    search_console=("Invalid tag value",),
    reason="priority is a decimal from 0.0 to 1.0, written with a point.",
    fix="Write it as 0.8, whatever the locale, or drop the tag: Google and Bing ignore it.",
    bad=ex.entry("<priority>0,8</priority>"),
    good=ex.entry("<priority>.8</priority>"),
)
_IS_PRIORITY = values.is_priority(_VALUE)


@INVALID_PRIORITY.in_entries
def _priority(scan: Scan) -> Iterator[Hits]:
    yield Hits(_failing(scan, "priority", _IS_PRIORITY), "not a number from 0.0 to 1.0")


REPEATED_TAG = Rule(
    "repeated-tag",
    "error",
    "protocol",
    search_console=("Invalid XML: too many tags",),
    reason="Most tags may occur once in an entry, or once in its image, video or news block.",
    fix="Keep one of them. Each URL needs an entry of its own.",
    bad=ex.entry("<lastmod>2026-10-14</lastmod><lastmod>2026-10-15</lastmod>"),
    good=ex.entry(_IMAGE.format("") * 2),
)


def _after_the_first(rows: pl.DataFrame, owner: str) -> pl.DataFrame:
    again = rows[owner] == rows[owner].shift()
    return rows.filter(again) if again.any() else rows.clear()


@REPEATED_TAG.in_entries
def _repeated(scan: Scan) -> Iterator[Hits]:
    links = _after_the_first(scan.batch.links, "slot")
    if len(links):
        yield Hits(links.with_columns(value="written"), "a second <loc> in the entry")
    for name in (*PAGE_FIELDS[1:], "news:news"):
        yield Hits(_after_the_first(scan.field(name), "slot"), f"a second <{name}> in the entry")
    for prefix, fields in schema.SINGLES.items():
        for blocks in scan.blocks(prefix):
            for field in (*fields, "publication"):
                if (name := f"{prefix}:{field}") in blocks.names:
                    rows = _after_the_first(blocks.named(field), "block")
                    yield Hits(rows, f"a second <{name}> in the block")


WRONG_TAG_CASE = Rule(
    "wrong-tag-case",
    "error",
    "protocol",
    search_console=("Invalid XML tag", "Missing XML tag"),
    reason="XML names are case-sensitive, so a search engine does not know <LOC> or <lastMod>.",
    fix="Write every tag in lower case.",
    bad=ex.entry("<lastMod>2026-10-15</lastMod>"),
    good=ex.entry("<lastmod>2026-10-15</lastmod>"),
    once_a_value=True,
)


@WRONG_TAG_CASE.in_entries
def _miscased(scan: Scan) -> Iterator[Hits]:
    if scan.batch.elements["miscased"].any():
        rows = scan.batch.elements.filter("miscased", _LEVEL >= 0)
        rows = rows.with_columns(value=markup.tag_names(rows["tag"]))
        yield Hits(rows, pl.format("should be <{}>", _NAME))


UNKNOWN_TAG = Rule(
    "unknown-tag",
    "warning",
    "protocol",
    search_console=("Invalid XML tag",),
    reason="The format has no such tag at this place. Google skips it, and Yandex calls it an "
    "error.",
    fix="Correct its spelling or its place, remove it, or give it a namespace of its own.",
    bad=ex.entry("<title>Page</title>"),
    good=ex.entry('<title xmlns="https://example.com/ns">Page</title>'),
)


def _level_of(name: str) -> int:
    prefix, _, local = name.rpartition(":")
    if not prefix:
        return -1 if local in ("urlset", "sitemapindex") else int(local in PAGE_FIELDS)
    if local in (prefix, "link"):
        return 1
    return 3 if prefix == "news" and local in PUBLICATION_FIELDS else 2


_LEVELS = pl.Series([_level_of(name) for name in ELEMENTS], dtype=pl.Int32)
# Yoast writes these two, and Google lets them pass.
_TOLERATED = ("video:width", "video:height")


@UNKNOWN_TAG.in_entries
def _unknown_or_misplaced(scan: Scan) -> Iterator[Hits]:
    elements = scan.batch.elements
    odd = _LEVELS.gather(elements["name"].to_physical()).ne_missing(elements["level"])
    if not odd.any():
        return
    # What lies inside an unknown or a foreign element is that element's own business.
    in_known = pl.when(_LEVEL <= 1).then(_NAME.is_in([f"{p}:{p}" for p in schema.SINGLES]))
    in_entry = scan.batch.slots["entry"].is_not_null().gather(elements["slot"])
    placed = (_LEVEL == 0) | (in_entry & (_LEVEL == 1))
    if elements["level"].max() != 1:
        placed |= (_LEVEL == 2) & in_known.fill_null(
            pl.when(_LEVEL <= 1).then(False)
        ).forward_fill()
    rows = elements.filter(odd, placed, _NAME.ne_missing("loc") | (_LEVEL > 0))
    rows = rows.with_columns(value=markup.tag_names(rows["label"]))
    ours = _VALUE.str.contains("^(?:(?:image|video|news):)?[^:]*$") & ~_VALUE.is_in(_TOLERATED)
    problem = pl.when(_NAME.is_null()).then(pl.lit("is no tag of the format"))
    message = pl.format("<{}> {}", _VALUE, problem.otherwise(pl.lit("does not belong here")))
    yield Hits(rows.filter(ours), message)


MISPLACED_ENTRY = Rule(
    "misplaced-entry",
    "error",
    "protocol",
    search_console=("Invalid XML tag",),
    reason="An entry counts only directly inside the root, not inside another entry or a wrapper.",
    fix="Close each entry before the next begins, and remove any element around them.",
    bad=ex.entry(ex.url(f"{ex.SITE}/other")),
    good=ex.alone(ex.urlset(ex.url(), ex.url(f"{ex.SITE}/other"))),
    once_a_value=True,
)


@MISPLACED_ENTRY.in_entries
def _nested(scan: Scan) -> Iterator[Hits]:
    if len(scan.batch.nested):
        rows = scan.batch.elements.filter(pl.col("token").is_in(scan.batch.nested.implode()))
        rows = rows.filter(scan.is_well_formed(rows)).with_columns(value=_NAME.cast(pl.String))
        yield Hits(rows, pl.format("a <{}> inside another element", _VALUE))


STRAY_TEXT = Rule(
    "stray-text",
    "error",
    "protocol",
    reason="The root and its entries hold elements alone. A URL in loose text is never read.",
    fix="Join the entries with nothing between them, and do not let the template escape them.",
    bad=ex.alone(ex.urlset(ex.url() + ",", ex.url(f"{ex.SITE}/other"))),
    good=ex.alone(ex.urlset(ex.url() + "<!-- , -->", ex.url(f"{ex.SITE}/other"))),
    once_a_value=True,
)


@STRAY_TEXT.in_entries
def _between_elements(scan: Scan) -> Iterator[Hits]:
    if len(rows := scan.batch.stray_text(1)):
        rows = rows.filter(scan.is_well_formed(rows)).with_columns(_VALUE.str.head(200))
        yield Hits(rows, "text between the elements")


DEPRECATED_TAG = Rule(
    "deprecated-tag",
    "note",
    "Google",
    reason="Google no longer reads this tag or attribute. It does no harm beyond its bytes.",
    fix="Leave it out when convenient.",
    bad=ex.entry(_IMAGE.format("<image:title>Shoes</image:title>")),
    good=ex.entry(_IMAGE.format("")),
    once_a_value=True,
)
_DEPRECATED = {
    "image": ("caption", "geo_location", "title", "license"),
    "video": ("category", "gallery_loc", "price", "tvshow"),
    "news": ("access", "genres", "keywords", "stock_tickers"),
}


@DEPRECATED_TAG.in_entries
def _deprecated(scan: Scan) -> Iterator[Hits]:
    for prefix, fields in _DEPRECATED.items():
        for blocks in scan.blocks(prefix):
            uses = {
                f"{prefix}:{f}": blocks.named(f) for f in fields if f"{prefix}:{f}" in blocks.names
            }
            for attribute in ("autoplay", "allow_embed") if prefix == "video" else ():
                has_it = pl.col("tag").str.contains(rf"\s{attribute}\s*=")
                uses[f"video:player_loc@{attribute}"] = blocks.named("player_loc").filter(has_it)
            for name, rows in uses.items():
                firsts = rows.filter(scan.files_of(rows).is_first_distinct())
                yield Hits(firsts.with_columns(value=pl.lit(name)), "Google no longer reads it")
