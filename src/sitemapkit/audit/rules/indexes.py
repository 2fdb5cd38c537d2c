"""What an index lists, and what only an index may list."""

import os
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from sitemapkit.audit import examples as ex
from sitemapkit.audit.rule import Fault, Hits, Rule
from sitemapkit.audit.scan import Scan
from sitemapkit.audit.survey import Survey, is_accounted_for
from sitemapkit.read.opening import kind_of_file
from sitemapkit.walk.sitemap import Sitemap
from sitemapkit.wording import counted

_FLAT = ex.with_child(ex.urlset())


def _listing(*entries: str) -> ex.Example:
    return ex.Example({"/sitemap.xml": ex.index(*entries), "/posts.xml": ex.urlset()})


NESTED_INDEX = Rule(
    "nested-index",
    "error",
    "Google",
    search_console=("Incorrect sitemap index format: Nested sitemap indexes", "Nested indexing"),
    reason="Google does not read an index that another index lists, nor any of its children.",
    fix="List the sitemaps themselves in one flat index; `sitemapkit index` writes it.",
    bad=ex.Example(
        {
            "/sitemap.xml": ex.index(ex.child("/blog.xml")),
            "/blog.xml": ex.index(ex.child("/posts.xml")),
            "/posts.xml": ex.urlset(),
        }
    ),
    good=_FLAT,
)


@NESTED_INDEX.in_file
def _nested(sitemap: Sitemap) -> Iterator[Fault]:
    if sitemap.parent and sitemap.kind == "sitemapindex":
        yield Fault.in_listing(sitemap, "this child is an index itself")


INDEX_CYCLE = Rule(
    "index-cycle",
    "error",
    "Google",
    search_console=("Incorrect sitemap index format: Nested sitemap indexes",),
    reason="The index lists itself, directly or through another index.",
    fix="Leave the index out of the files that the generator collects.",
    bad=_listing(ex.child("/posts.xml"), ex.child("/sitemap.xml")),
    good=ex.Example(
        {
            "/sitemap.xml": ex.index(ex.child("/sitemap.xml?page=1")),
            "/sitemap.xml?page=1": ex.urlset(),
        }
    ),
)


def _repeats(index: Sitemap, cyclic: bool) -> Iterator[tuple[Fault, Sitemap]]:
    above = {index, *index.ancestors()} if index.repeats else ()
    for listing, holder in sorted(index.repeats, key=lambda repeat: repeat[0].entry or 0):
        if (holder in above) == cyclic:
            yield Fault(index, "", listing.url, listing.line, listing.entry), holder


@INDEX_CYCLE.in_file
def _cycles(index: Sitemap) -> Iterator[Fault]:
    for fault, holder in _repeats(index, cyclic=True):
        which = "itself" if holder is index else "an index that leads to it"
        yield fault._replace(message=f"the index lists {which}")


URL_IN_INDEX = Rule(
    "url-in-index",
    "error",
    "protocol",
    search_console=("Invalid XML tag",),
    reason="An index holds only <sitemap> entries.",
    fix="Move pages to a <urlset> that the index lists. If these are sitemaps, rename the tag.",
    bad=_listing(ex.child("/posts.xml"), ex.url(f"{ex.SITE}/about")),
    good=_FLAT,
)


def _misfiled(scan: Scan, in_index: bool, message: str) -> Iterator[Hits]:
    slots, links = scan.batch.slots, scan.batch.links
    wrong = (slots["in_index"] == in_index) & (slots["lists_child"] != in_index)
    if wrong.any():
        yield Hits(links.filter(wrong.gather(links["slot"])).with_columns(value="written"), message)


@URL_IN_INDEX.in_entries
def _pages_in_an_index(scan: Scan) -> Iterator[Hits]:
    return _misfiled(scan, True, "a <url> inside <sitemapindex>")


SITEMAP_IN_URLSET = Rule(
    "sitemap-in-urlset",
    "error",
    "protocol",
    search_console=("Invalid XML tag",),
    reason="A <urlset> holds only <url> entries.",
    fix="List sitemaps in a file whose root is <sitemapindex>.",
    bad=ex.Example({"/sitemap.xml": ex.urlset(ex.child("/posts.xml")), "/posts.xml": ex.urlset()}),
    good=_FLAT,
)


@SITEMAP_IN_URLSET.in_entries
def _children_in_a_urlset(scan: Scan) -> Iterator[Hits]:
    return _misfiled(scan, False, "a <sitemap> inside <urlset>")


CHILD_MISSING = Rule(
    "child-missing",
    "error",
    "protocol",
    search_console=("HTTP error",),
    reason="The folder has no file for this sitemap, so it will answer 404 once deployed.",
    fix="Write the file in the build, or take it out of the index. If the folder is not the "
    "site's root, give --base-url.",
    bad=ex.Example({"/sitemap.xml": ex.index(ex.child("/posts.xml"))}, "."),
    good=ex.Example(_FLAT.files, "."),
    at_listing=True,
)

PAGE_TAG_IN_INDEX = Rule(
    "page-tag-in-index",
    "warning",
    "protocol",
    search_console=("Invalid XML tag",),
    reason="An entry of an index has only <loc> and <lastmod>.",
    fix="Remove <changefreq> and <priority> from the index.",
    bad=_listing(ex.child("/posts.xml", "<changefreq>daily</changefreq>")),
    good=_listing(ex.child("/posts.xml", "<lastmod>2026-10-15</lastmod>")),
)


@PAGE_TAG_IN_INDEX.in_entries
def _page_tags(scan: Scan) -> Iterator[Hits]:
    lists_child = scan.batch.slots["lists_child"]
    for name in ("changefreq", "priority") if lists_child.any() else ():
        rows = scan.field(name)
        yield Hits(rows.filter(lists_child.gather(rows["slot"])), f"<{name}> is for pages alone")


DUPLICATE_CHILD = Rule(
    "duplicate-child",
    "warning",
    "advice",
    reason="The sitemap is listed more than once, which often means that another is missing.",
    fix="List each sitemap once.",
    bad=_listing(ex.child("/posts.xml"), ex.child("/posts.xml")),
    good=_FLAT,
)


@DUPLICATE_CHILD.in_file
def _listed_again(index: Sitemap) -> Iterator[Fault]:
    for fault, holder in _repeats(index, cyclic=False):
        where = "this index" if holder.parent is index else (holder.parent or holder).url
        alias = f", as {holder.url}" if holder.url != fault.value else ""
        yield fault._replace(message=f"also listed in {where}{alias}")


URLSET_LISTS_SITEMAPS = Rule(
    "urlset-lists-sitemaps",
    "warning",
    "advice",
    reason="Sitemaps in <url> entries are taken for pages: the URLs inside them are never read.",
    fix="Use <sitemapindex> as the root and <sitemap> for each entry.",
    bad=ex.entry(loc=f"{ex.SITE}/post-sitemap.xml"),
    good=ex.entry(loc=f"{ex.SITE}/locations.kml"),
)


def _xml_pages(scan: Scan) -> pl.DataFrame | None:
    pages, loc = scan.batch.pages, pl.col("loc")
    if not (maybe := pages["loc"].str.contains(".xml", literal=True)).any():
        return None
    rows = pages.filter(maybe).filter(loc.str.contains(r"\.xml(?:\.gz)?(?:\?|$)"))
    rows = rows.with_columns(named=loc.str.contains(r"//[^/]*/.*(?i:sitemap)"))
    firsts = rows.group_by("file", "named").agg(
        pl.col("slot", "token", "loc").first(), count=pl.len()
    )
    return scan.batch.located(firsts).sort("token")


@URLSET_LISTS_SITEMAPS.in_tree(_xml_pages)
def _index_with_the_wrong_root(survey: Survey) -> Iterator[Fault]:
    for parts in survey.gathered(_xml_pages):
        first = pl.col("loc", "line", "entry").get(pl.col("named").arg_max())
        named = pl.col("count").filter("named").sum().alias("named")
        rows = parts.group_by("file", maintain_order=True).agg(first, pl.col("count").sum(), named)
        for file, loc, line, entry, count, by_name in rows.collect(engine="in-memory").iter_rows():
            sitemap = survey.files[file]
            suspects = count if count == sitemap.entries else by_name
            if suspects and sitemap.kind == "urlset":
                seem = counted(
                    suspects, "entry seems to be a sitemap", "entries seem to be sitemaps"
                )
                yield Fault(sitemap, seem, loc, line, entry)


UNLISTED_SITEMAP = Rule(
    "unlisted-sitemap",
    "note",
    "advice",
    reason="The folder holds a sitemap that no index and no robots.txt names.",
    fix="List it, or delete it if an earlier build left it behind.",
    bad=ex.Example({**_FLAT.files, "/old.xml": ex.urlset()}, "."),
    good=ex.Example({**_FLAT.files, "/feed.xml": ex.raw("<rss><channel/></rss>")}, "."),
)


@UNLISTED_SITEMAP.in_tree()
def _lying_in_the_folder(survey: Survey) -> Iterator[Fault]:
    listed = {sitemap.path for sitemap in survey.files}
    for site, files in survey.sites.items():
        root = site.folder.root if site.folder and site.whole else None
        # Any file that was not read may be an index, and may list the rest.
        known = (is_accounted_for(s) or (s.status == "failed" and not s.path) for s in files)
        for path in _xml_files(root) if root and all(known) else ():
            # Servers send `a.xml.gz` for `a.xml` to clients that take gzip.
            if not {path, path.with_suffix("")} & listed and kind_of_file(path) in _XML_KINDS:
                name = path.relative_to(root or path).as_posix()
                yield Fault(files[0], "lies in the folder, but nothing lists it", name)


_XML_KINDS = ("urlset", "sitemapindex")


def _xml_files(root: Path) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = sorted(s for s in subfolders if s != "node_modules" and s[0] != ".")
        paths = (Path(folder, n) for n in sorted(names) if n.lower().endswith((".xml", ".xml.gz")))
        yield from (path for path in paths if path.is_file() and not path.is_symlink())
