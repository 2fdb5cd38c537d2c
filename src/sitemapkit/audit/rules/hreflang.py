"""Language alternates: `xhtml:link` with `hreflang`."""

from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from sitemapkit.audit import examples as ex
from sitemapkit.audit.rule import Hits, Rule
from sitemapkit.audit.scan import Scan
from sitemapkit.audit.survey import Survey
from sitemapkit.protocol import addresses, extensions, values
from sitemapkit.read.blocks import alternates
from sitemapkit.read.markup import LOST
from sitemapkit.tables.text import map_distinct, rewrite_where
from sitemapkit.tables.urls import comparable_paths

_CODE, _HREF, _SLOT = pl.col("hreflang"), pl.col("href"), pl.col("slot")
_EN, _DE = f"{ex.SITE}/en", f"{ex.SITE}/de"
# Links are compared in parts of about this many, which bounds the memory.
_LINKS_AT_ONCE = 3_000_000


class _Links(NamedTuple):
    broken: pl.DataFrame
    coded: pl.DataFrame
    """All that have a code."""
    usable: pl.DataFrame
    """With the `page` of their entry, and hashes of both ends: `source` and `target`."""


def _links(scan: Scan) -> Iterator[_Links]:
    if "xhtml:link" in scan.batch.names:
        yield scan.shared(_sorted_links)


def _sorted_links(scan: Scan) -> _Links:
    rows = alternates(scan.batch)
    alternate = pl.col("rel").eq_missing("alternate")
    if not rows.select(alternate.all()).item():
        alternate = pl.col("rel").str.to_lowercase().eq_missing("alternate")
    if rows["hreflang"].has_nulls():
        # Without a code it may be another kind of link: to an app, or a mobile or AMP page.
        to_a_page = alternate & _HREF.str.starts_with("http") & pl.col("media").is_null()
        rows = rows.filter(_CODE.is_not_null() | to_a_page)
    sound = alternate & _CODE.is_not_null() & values.is_readable_url(_HREF).fill_null(False)
    is_sound = rows.select(sound).to_series()
    usable = rows if is_sound.all() else rows.filter(is_sound)
    pages = scan.shared(_pages_by_slot)
    usable = usable.with_columns(
        page=pages.gather(usable["slot"]),
        source=pages.hash().gather(usable["slot"]),
        target=_comparable(usable["href"]).hash(),
    )
    broken = rows.filter(~is_sound).filter(~_HREF.str.contains(LOST).fill_null(False))
    return _Links(broken, rows.drop_nulls("hreflang"), usable.drop_nulls("page"))


def _pages_by_slot(scan: Scan) -> pl.Series:
    return _comparable(scan.batch.by_slot(scan.batch.pages, "loc"))


def _comparable(urls: pl.Series) -> pl.Series:
    """`https://example.com` and `https://example.com/` are one page, as are `é` and `%c3%a9`."""
    bare = ~urls.str.slice(len("https://")).str.contains("/", literal=True)
    return comparable_paths(rewrite_where(urls, bare, lambda origins: origins + "/"))


def _page(loc: str, **hrefs: str) -> str:
    links = (
        f'\n  <xhtml:link rel="alternate" hreflang="{code.replace("_", "-")}" href="{href}"/>'
        for code, href in hrefs.items()
    )
    return ex.url(loc, "".join(links))


_MUTUAL = ex.alone(ex.urlset(_page(_EN, en=_EN, de=_DE), _page(_DE, en=_EN, de=_DE)))

HREFLANG_INVALID_CODE = Rule(
    "hreflang-invalid-code",
    "error",
    "Google",
    search_console=("Invalid attribute value",),
    reason="Google ignores an alternate whose code it does not support.",
    fix="Use an ISO 639-1 language, then optionally a script and an ISO 3166-1 alpha-2 region, "
    "joined by hyphens; or x-default.",
    bad=ex.alone(ex.urlset(_page(_EN, en_UK=_EN))),
    good=ex.alone(ex.urlset(_page(_EN, en_gb=_EN))),
)


@HREFLANG_INVALID_CODE.in_entries
def _invalid_code(scan: Scan) -> Iterator[Hits]:
    for links in _links(scan):
        faults = {
            code: extensions.hreflang_fault(code) for code in links.coded["hreflang"].unique()
        }
        if faults := {code: fault for code, fault in faults.items() if fault}:
            rows = links.coded.filter(_CODE.is_in(list(faults))).with_columns(value=_CODE)
            yield Hits(rows, _CODE.replace_strict(faults))


HREFLANG_INVALID_LINK = Rule(
    "hreflang-invalid-link",
    "error",
    "Google",
    search_console=("Missing XML attribute", "Invalid attribute value"),
    reason='An alternate needs rel="alternate", an hreflang, and an href that is a full URL.',
    fix="Give all three attributes, and start the href with https://.",
    bad=ex.alone(ex.urlset(_page(_EN, en=_EN, de="/de"))),
    good=_MUTUAL,
)

_WHY_BROKEN = (
    pl.when(_CODE.is_null())
    .then(pl.lit("the link has no hreflang"))
    .when(_HREF.is_null())
    .then(pl.lit("the link has no href"))
    .when(values.is_readable_url(_HREF))
    .then(pl.lit('the link lacks rel="alternate"'))
    .otherwise(pl.lit("the href is not a full, valid URL"))
)


@HREFLANG_INVALID_LINK.in_entries
def _invalid_link(scan: Scan) -> Iterator[Hits]:
    for links in _links(scan):
        yield Hits(links.broken.with_columns(value=_HREF), _WHY_BROKEN)


HREFLANG_NO_SELF = Rule(
    "hreflang-no-self",
    "warning",
    "Google",
    reason="Each version of a page must list every version, itself included.",
    fix="Add a link with the page's own language and exactly its <loc>.",
    bad=ex.alone(ex.urlset(_page(_EN, de=_DE), _page(_DE, en=_EN, de=_DE))),
    good=_MUTUAL,
)


@HREFLANG_NO_SELF.in_entries
def _without_itself(scan: Scan) -> Iterator[Hits]:
    for links in _links(scan):
        rows = links.usable
        lacking = pl.repeat(False, len(scan.batch.slots), eager=True).scatter(rows["slot"], True)
        lacking.scatter(rows["slot"].filter(rows["source"] == rows["target"]), False)
        if lacking.any():
            # A link that is broken, or that the file's end cut off, may be the one.
            lacking.scatter(pl.concat([links.broken["slot"], scan.batch.cut_slots]), False)
            pages = scan.full_links.filter(lacking.gather(scan.full_links["slot"]))
            yield Hits(pages.with_columns(value="loc"), "its alternates do not include itself")


HREFLANG_NO_RETURN_LINK = Rule(
    "hreflang-no-return-link",
    "warning",
    "Google",
    reason="Google ignores a pair of alternates unless each names the other. An alternate that "
    "may be listed in a file that was not read is not judged.",
    fix="Give every version an entry with the same full set of links.",
    bad=ex.alone(ex.urlset(_page(_EN, en=_EN, de=_DE), _page(_DE, de=_DE))),
    good=_MUTUAL,
)


def _pair(source: str, target: str) -> pl.Expr:
    # A collision of 64-bit hashes could hide a finding, but could never make one.
    return pl.col(source).hash() ^ pl.col(target)


def _outgoing(scan: Scan) -> pl.DataFrame:
    rows = scan.shared(_sorted_links).usable.filter(pl.col("source") != pl.col("target"))
    return rows.with_columns(pair=_pair("source", "target"), back=_pair("target", "source"))


def _pairs(scan: Scan) -> pl.DataFrame | None:
    return scan.shared(_outgoing).select("pair") if "xhtml:link" in scan.batch.names else None


def _unanswered_in_batch(scan: Scan) -> pl.DataFrame | None:
    if "xhtml:link" not in scan.batch.names:
        return None
    rows = scan.shared(_outgoing)
    rows = rows.filter(~pl.col("back").is_in(rows["pair"].implode()))
    rows = scan.batch.located(rows.filter(pl.col("pair").is_first_distinct()))
    return rows.select("back", "file", "line", "entry", value="href")


def _uncertain_pages(scan: Scan) -> pl.DataFrame | None:
    """Those whose return link may be one that is broken, or that the file's end cut off."""
    slots = [scan.batch.cut_slots, *(links.broken["slot"] for links in _links(scan))]
    if not any(map(len, slots)):
        return None
    return scan.shared(_pages_by_slot).gather(pl.concat(slots).unique()).hash().to_frame("target")


@HREFLANG_NO_RETURN_LINK.in_tree(_pairs, _unanswered_in_batch, _uncertain_pages)
def _one_way(survey: Survey) -> Iterator[Hits]:
    whole = [site.origin for site in survey.sites if survey.saw_whole(site)]
    uncertain = [pages.collect()["target"] for pages in survey.gathered(_uncertain_pages)]
    for rows in _unanswered(survey):
        urls = _comparable(rows["value"])
        listed = survey.pages.first_files(rows["value"]).is_not_null()
        written = urls.to_frame().select(values.written_origin(pl.first())).to_series()
        is_root = urls == written + "/"
        for spelling in (urls, written) if is_root.any() else ():
            listed |= is_root & survey.pages.first_files(spelling).is_not_null()
        on_whole_site = map_distinct(written, addresses.origin_of).is_in(whole).fill_null(False)
        rows = rows.with_columns(listed=listed, target=urls.hash()).filter(listed | on_whole_site)
        for pages in uncertain:
            rows = rows.filter(~pl.col("target").is_in(pages.implode()))
        yield Hits(rows.filter("listed"), "this alternate does not link back")
        yield Hits(rows.filter(~pl.col("listed")), "this alternate has no entry to link back from")


def _unanswered(survey: Survey) -> Iterator[pl.DataFrame]:
    back = pl.col("back")
    for suspects, pairs in zip(
        survey.gathered(_unanswered_in_batch), survey.gathered(_pairs), strict=False
    ):
        parts = pairs.select(pl.len()).collect().item() // _LINKS_AT_ONCE + 1
        missing = pl.concat(
            suspects.select(back)
            .with_row_index()
            .filter(back % parts == part)
            .join(pairs.select(back="pair").filter(back % parts == part), "back", "anti")
            .collect()["index"]
            for part in range(parts)
        ).sort()
        start = 0
        for rows in suspects.collect_batches(chunk_size=200_000) if len(missing) else ():
            first, last = (missing.search_sorted(at, "left") for at in (start, start + len(rows)))
            if last > first:
                yield rows[missing[first:last] - start]
            start += len(rows)


HREFLANG_CONFLICT = Rule(
    "hreflang-conflict",
    "warning",
    "Google",
    reason="One language is given two different URLs, so a search engine cannot choose.",
    fix="Give each code one URL in an entry. Tell regional versions apart by their region.",
    bad=ex.alone(ex.urlset(_page(_EN, en=_EN, EN="https://example.org/en"))),
    good=ex.alone(ex.urlset(_page(_EN, en=_EN, x_default=_EN))),
)


@HREFLANG_CONFLICT.in_entries
def _two_urls_for_a_code(scan: Scan) -> Iterator[Hits]:
    for links in _links(scan):
        codes = links.usable["hreflang"]
        if any(code != code.lower() for code in codes.unique()):
            codes = codes.str.to_lowercase()
        rows = links.usable.with_columns(key=codes.hash() ^ _SLOT.cast(pl.UInt64))
        if rows["key"].n_unique() < len(rows):
            rows = rows.unique(["key", "target"], keep="first", maintain_order=True)
            rows = rows.filter(~pl.col("key").is_first_distinct()).with_columns(value=_HREF)
            yield Hits(rows, pl.format("a second URL for {}", _CODE))
