"""Which URLs a file may list, given where it lies."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from sitemapkit.audit import examples as ex
from sitemapkit.audit.rule import Fault, Hits, Rule
from sitemapkit.audit.scan import Scan
from sitemapkit.audit.survey import Survey
from sitemapkit.protocol import addresses
from sitemapkit.tables import urls
from sitemapkit.walk.site import Site
from sitemapkit.walk.sitemap import Sitemap
from sitemapkit.wording import counted

_ORIGIN = pl.col("origin")


class _Reach(NamedTuple):
    """What the files in one directory may list."""

    site: Site
    origin: str
    directory: str
    vouched: bool

    def admits(self, origin: str) -> bool:
        if self.vouched:
            return self.site.includes(origin) or addresses.is_twin(self.origin, origin)
        return self.site.includes(origin)


def _reach(sitemap: Sitemap) -> _Reach | None:
    site, address = sitemap.site, sitemap.public_address
    if address is None or site.origin is None:
        return None
    if sitemap.vouched or address.origin != site.origin:
        return _Reach(site, site.origin, f"{site.origin}/", sitemap.vouched)
    return _Reach(site, address.origin, address.directory, False)


def _strays(scan: Scan) -> list[tuple[_Reach, pl.DataFrame]]:
    """The pages whose text does not start with their file's directory, with their `origin`."""
    strays = []
    for reach, links in scan.grouped(scan.full_links, _reach):
        inside = links["loc"].str.starts_with(reach.directory) | links["lists_child"]
        if not inside.all():
            rows = links.filter(~inside)
            origins = urls.origins(rows["loc"], reach.origin)
            strays.append((reach, rows.with_columns(value="loc", origin=origins)))
    return strays


URL_OTHER_SITE = Rule(
    "url-other-site",
    "error",
    "protocol",
    search_console=("URL not allowed", "Path mismatch: Missing www", "Path mismatch: Includes www"),
    reason="A sitemap may list only URLs with its own scheme, host and port.",
    fix="Use the site's canonical origin throughout. If you control both hosts, pass --allow-host; "
    "for a staging host, --map; for a sitemap on a CDN, check the site whose robots.txt names it.",
    bad=ex.entry(loc="https://www.example.com/page"),
    good=ex.entry(loc="https://EXAMPLE.com:443/page"),
    needs="address",
)


@URL_OTHER_SITE.in_entries
def _on_another_site(scan: Scan) -> Iterator[Hits]:
    for reach, rows in scan.shared(_strays):
        others = [
            origin for origin in rows["origin"].drop_nulls().unique() if not reach.admits(origin)
        ]
        if others:
            message = pl.format("on {}, but the sitemap is for {}", _ORIGIN, pl.lit(reach.origin))
            yield Hits(rows.filter(_ORIGIN.is_in(others)), message)


CHILD_OTHER_SITE = Rule(
    "child-other-site",
    "error",
    "protocol",
    search_console=("URL not allowed",),
    reason="An index may list only sitemaps on its own site. This child was not requested.",
    fix="Move the child to the index's site, or name it in robots.txt. If you have verified both "
    "hosts in Search Console, pass --allow-host.",
    bad=ex.alone(ex.index(ex.child("https://cdn.example.com/posts.xml"))),
    good=ex.with_child(ex.urlset()),
    needs="address",
)


@CHILD_OTHER_SITE.in_file
def _child_on_another_site(sitemap: Sitemap) -> Iterator[Fault]:
    if sitemap.skip == "other-site":
        yield Fault.in_listing(sitemap, str(sitemap.cause))


def _in_maps(path: str) -> ex.Example:
    files = {
        "/maps/sitemap.xml": ex.index(ex.child(path)),
        path: ex.urlset(ex.url(f"{ex.SITE}/maps/a")),
    }
    return ex.Example(files, f"{ex.SITE}/maps/sitemap.xml")


CHILD_OUTSIDE_DIRECTORY = Rule(
    "child-outside-directory",
    "error",
    "Google",
    search_console=("URL not allowed",),
    reason="Google reads only the children in the index's directory or deeper.",
    fix="Move the index to the site's root, or the child below the index.",
    bad=_in_maps("/posts.xml"),
    good=_in_maps("/maps/posts.xml"),
    needs="address",
)


@CHILD_OUTSIDE_DIRECTORY.in_file
def _child_outside(sitemap: Sitemap) -> Iterator[Fault]:
    index, listed = sitemap.parent and sitemap.parent.public_address, sitemap.requested
    if index and listed and listed.origin == index.origin:
        directory = index.directory
        if not str(listed).startswith(directory):
            yield Fault.in_listing(sitemap, f"outside the index's directory, {directory}")


def _listed_in_blog(loc: str) -> ex.Example:
    return ex.Example({"/blog/sitemap.xml": ex.urlset(ex.url(loc))}, f"{ex.SITE}/blog/sitemap.xml")


URL_OUTSIDE_DIRECTORY = Rule(
    "url-outside-directory",
    "warning",
    "protocol",
    search_console=("URL not allowed",),
    reason="A sitemap covers only its own directory, unless it is submitted in Search Console.",
    fix="Move the sitemap to the site's root, or submit it or its index in Search Console.",
    bad=_listed_in_blog(f"{ex.SITE}/shop/shoes"),
    good=_listed_in_blog(f"{ex.SITE}/blog"),
    needs="address",
)


@URL_OUTSIDE_DIRECTORY.in_entries
def _outside_the_directory(scan: Scan) -> Iterator[Hits]:
    for reach, rows in scan.shared(_strays):
        folder = reach.directory.removeprefix(reach.origin)
        if folder != "/":
            rows = rows.filter(reach.origin == _ORIGIN)
            paths = urls.comparable_paths(urls.paths(rows["loc"], reach.origin))
            folder = urls.comparable_path(folder)
            inside = paths.str.starts_with(folder) | (paths == folder[:-1])
            yield Hits(rows.filter(~inside), f"outside the sitemap's directory, {reach.directory}")


def _folder_on(origin: str) -> ex.Example:
    return ex.Example({"/sitemap.xml": ex.urlset(ex.url(f"{origin}/page"))}, ".")


DEVELOPMENT_HOST = Rule(
    "development-host",
    "warning",
    "advice",
    reason="The folder was built for a development server. Deployed, all its URLs are on another "
    "site.",
    fix="Build with the production base URL. Give that as --base-url to make this an error.",
    bad=_folder_on("http://localhost:1313"),
    good=_folder_on(ex.SITE),
)


@DEVELOPMENT_HOST.in_tree()
def _built_for_this_machine(survey: Survey) -> Iterator[Fault]:
    for site, files in survey.sites.items():
        inferred = site.folder and site.whole and not site.options.base_url
        if inferred and re.match(
            r"https?://(?:localhost|127\.[\d.]+|0\.0\.0\.0)(?::|$)", site.origin or ""
        ):
            yield Fault(files[0], f"its URLs are on {site.origin}", site.origin)


def _local_file(second: str) -> ex.Example:
    return ex.Example({"/sitemap.xml": ex.urlset(ex.url(), ex.url(second))}, "sitemap.xml")


MIXED_HOSTS = Rule(
    "mixed-hosts",
    "warning",
    "protocol",
    search_console=("URL not allowed",),
    reason="The file lists several sites, so wherever it is published, some URLs are out of scope.",
    fix="Use one scheme and host throughout. Give --base-url to learn which URLs are affected.",
    bad=_local_file("http://example.com/other"),
    good=_local_file(f"{ex.SITE}/other"),
)


def _origins_of_unplaced(scan: Scan) -> pl.DataFrame | None:
    for _, links in scan.grouped(scan.full_links, lambda s: None if s.site.origin else True):
        if len(links):
            origins = urls.origins(links["loc"], addresses.origin_of(links["loc"][0]) or "")
            groups = (
                links.with_columns(origin=origins).drop_nulls("origin").group_by("file", "origin")
            )
            firsts = groups.agg(pl.col("slot", "token", "loc").first(), count=pl.len())
            return scan.batch.located(firsts).sort("token")
    return None


@MIXED_HOSTS.in_tree(_origins_of_unplaced)
def _in_the_minority(survey: Survey) -> Iterator[Fault]:
    for parts in survey.gathered(_origins_of_unplaced):
        groups = parts.group_by("file", "origin", maintain_order=True)
        rows = groups.agg(pl.col("loc", "line", "entry").first(), pl.col("count").sum())
        rows = rows.with_columns(usual=_ORIGIN.get(pl.col("count").arg_max()).over("file"))
        odd = rows.filter(pl.col("usual") != _ORIGIN).collect(engine="in-memory")
        for file, origin, loc, line, entry, count, usual in odd.iter_rows():
            if not survey.files[file].site.is_allowed_host(origin):
                message = f"{counted(count, 'URL')} on {origin}, in a file for {usual}"
                yield Fault(survey.files[file], message, loc, line, entry)
