"""Whether robots.txt leads to the sitemaps and lets Googlebot fetch what they list."""

from collections.abc import Iterator

import polars as pl

from sitemapkit.audit import examples as ex
from sitemapkit.audit.rule import Fault, Hits, Rule
from sitemapkit.audit.scan import Scan
from sitemapkit.audit.survey import Survey
from sitemapkit.protocol import addresses
from sitemapkit.tables import urls
from sitemapkit.walk.site import Site
from sitemapkit.walk.sitemap import Sitemap

_DECLARED = f"Sitemap: {ex.SITE}/sitemap.xml"


def _with_robots(robots: str | ex.File) -> ex.Example:
    file = ex.raw(robots) if isinstance(robots, str) else robots
    return ex.Example({"/robots.txt": file, "/sitemap.xml": ex.urlset()})


def _blocked(site: Site, rows: pl.DataFrame) -> Iterator[Hits]:
    """Those of the rows whose `loc` is disallowed by a robots.txt that the site may request."""
    if not site.options.allow_hosts and not site.robots().robots.blocks_anything:
        return
    for origin, part in urls.by_origin(rows, site.origin or ""):
        if site.may_request(origin):
            rule = site.robots(origin).robots.blocking_rule(urls.paths(part["loc"], origin))
            blocked = part.with_columns(value="loc", by=rule).drop_nulls("by")
            yield Hits(blocked, pl.format("Googlebot may not fetch it: {}", "by"))


BLOCKED_BY_ROBOTS = Rule(
    "blocked-by-robots",
    "error",
    "Google",
    search_console=("Sitemap contains URLs which are blocked by robots.txt", "Couldn't fetch"),
    reason="Googlebot does not fetch a sitemap or a page that robots.txt disallows.",
    fix="Allow the URL in robots.txt, or leave it out of the sitemap.",
    bad=_with_robots(f"User-agent: *\nDisallow: /pa\n{_DECLARED}"),
    good=_with_robots(f"User-agent: *\nDisallow: /pa\nAllow: /page$\n{_DECLARED}"),
    needs="robots",
)


@BLOCKED_BY_ROBOTS.in_entries
def _blocked_entries(scan: Scan) -> Iterator[Hits]:
    for site, links in scan.grouped(
        scan.full_links, lambda s: s.site if s.site.has_robots else None
    ):
        yield from _blocked(site, links)


@BLOCKED_BY_ROBOTS.in_tree()
def _blocked_entry_points(survey: Survey) -> Iterator[Hits]:
    for site, files in survey.sites.items():
        roots = [(s.number, str(s.address)) for s in files if s.parent is None and s.address]
        if site.has_robots and roots:
            rows = pl.DataFrame(roots, ["file", "loc"], orient="row")
            yield from _blocked(site, rows.with_columns(line=None, entry=None))


ROBOTS_UNREACHABLE = Rule(
    "robots-unreachable",
    "error",
    "Google",
    search_console=("Couldn't fetch",),
    reason="While robots.txt gives a 5xx, a 429 or no answer, crawlers fetch nothing from the "
    "site.",
    fix="Make /robots.txt answer 200, or 404 if there is none.",
    bad=_with_robots(ex.answer(503)),
    good=_with_robots(ex.answer(403)),
    needs="robots",
)


def _entry_points(survey: Survey) -> Iterator[tuple[Site, list[Sitemap]]]:
    for site, files in survey.sites.items():
        roots = [sitemap for sitemap in files if sitemap.parent is None and sitemap.was_read]
        if site.has_robots and roots and not survey.walk.cancel.is_set():
            yield site, roots


@ROBOTS_UNREACHABLE.in_tree()
def _unreachable(survey: Survey) -> Iterator[Fault]:
    for site, roots in _entry_points(survey):
        file = site.robots()
        # Where discovery needed it, it is a failed file of the tree already.
        if file.failure and not any(sitemap.kind == "robots" for sitemap in survey.sites[site]):
            yield Fault(roots[0], f"robots.txt: {file.failure}", str(file.address))


NOT_IN_ROBOTS = Rule(
    "not-in-robots",
    "warning",
    "protocol",
    reason="Search engines to which you have not submitted the sitemap find it only in robots.txt, "
    "by a full URL within the first 500 KiB.",
    fix="Add a line near the top of robots.txt: Sitemap: and the full URL of the index.",
    bad=_with_robots("Sitemap: /sitemap.xml"),
    good=_with_robots(_DECLARED),
    needs="robots",
)


@NOT_IN_ROBOTS.in_tree()
def _undeclared(survey: Survey) -> Iterator[Fault]:
    for site, roots in _entry_points(survey):
        for root in roots if not site.robots().failure else ():
            if problem := _why_undeclared(site, root):
                yield Fault(root, problem, str(root.address))


def _why_undeclared(site: Site, root: Sitemap) -> str | None:
    file = site.robots()
    known_as = {root.address, *(hop.source for hop in root.redirects)}
    lines = [line for address in known_as for line in site.declared.get(address, ())]
    if any(addresses.has_scheme(line.url) and not line.late for line in lines):
        return None
    if lines:
        how = "past the first 500 KiB" if lines[0].late else "by a relative URL"
        return f"robots.txt names it {how} (line {lines[0].line:,})"
    if file.doubt:
        return f"robots.txt gives {file.doubt}"
    if not file.found:
        return "the site has no robots.txt"
    if not file.robots.sitemaps:
        return "robots.txt names no sitemap"
    # A urlset may be the child of an index that robots.txt does name.
    if root.kind == "sitemapindex":
        return f"robots.txt names {file.robots.sitemaps[0].url}, but not this index"
    return None


def _declaring(*paths: str) -> ex.Example:
    robots = ex.raw("\n".join(f"Sitemap: {ex.SITE}{path}" for path in paths))
    return ex.Example({"/robots.txt": robots, **ex.with_child(ex.urlset()).files})


CHILD_IN_ROBOTS = Rule(
    "child-in-robots",
    "note",
    "advice",
    reason="The index leads to this sitemap already, and a second list of children goes stale.",
    fix="Name only the index in robots.txt.",
    bad=_declaring("/sitemap.xml", "/posts.xml"),
    good=_declaring("/sitemap.xml"),
    needs="robots",
)


@CHILD_IN_ROBOTS.in_file
def _declared_twice(sitemap: Sitemap) -> Iterator[Fault]:
    listed = sitemap.requested
    if sitemap.parent and listed and not sitemap.vouched and sitemap.site.declares(listed):
        yield Fault.in_listing(sitemap, "robots.txt names this child too")
