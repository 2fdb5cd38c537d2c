"""The entry points of a site: its robots.txt, or else the usual addresses."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from sitemapkit.fetch.source import PASSING_STATUSES, Request, Source
from sitemapkit.fetch.throttle import Throttle
from sitemapkit.options import Options
from sitemapkit.protocol import addresses
from sitemapkit.protocol.addresses import Address
from sitemapkit.protocol.defects import Defect, UnreadableError
from sitemapkit.read.document import Document
from sitemapkit.read.robots import parse_robots
from sitemapkit.walk.loading import document_of
from sitemapkit.walk.site import Fetched, RobotsFile, Site
from sitemapkit.walk.sitemap import Sitemap
from sitemapkit.walk.targets import Remote
from sitemapkit.wording import printable

USUAL_NAMES = (
    "sitemap.xml",
    "sitemap_index.xml",
    "sitemap-index.xml",
    "wp-sitemap.xml",
    "sitemap.xml.gz",
    "sitemap.txt",
)


class Preloaded(NamedTuple):
    fetched: Fetched
    document: Document | None = None


@dataclass
class Start:
    """Where the walk of one target begins."""

    site: Site
    roots: list[Sitemap] = field(default_factory=list)
    preloaded: dict[Sitemap, Preloaded] = field(default_factory=dict)
    """What discovery has fetched already, so that no address is requested twice."""
    is_robots: bool = False
    """Whether the target itself is a robots.txt."""
    doubts: list[str] = field(default_factory=list)
    """The usual addresses that failed for a passing reason, and so may hold a sitemap."""

    def add(self, sitemap: Sitemap, preloaded: Preloaded | None = None) -> Sitemap:
        self.roots.append(sitemap)
        if preloaded:
            self.preloaded[sitemap] = preloaded
        return sitemap


def remote_site(target: Remote, options: Options, throttle: Throttle) -> tuple[Site, Address]:
    """Nothing is requested yet. The address is the public one, where `--map` gives one."""
    from sitemapkit.fetch.http import HttpSource, public_address

    if target.credentials and not options.auth:
        options = replace(options, auth=target.credentials)
    address = public_address(target.address, options)
    source: Source = target.source or HttpSource(address, options, throttle)
    if options.cache is not None and target.source is None:
        from sitemapkit.fetch.cache import CachedSource

        source = CachedSource(source, address, options)
    name = target.name if address == target.address else str(address)
    return Site(name, source, options, address.origin), address


def discover_remote(site: Site, address: Address) -> Start:
    start = Start(site, is_robots=address.path == "/robots.txt")
    if address.target == "/" or start.is_robots:
        file = site.read_robots(Address(address.origin, "/robots.txt"))
        if _moves_site(address, file):
            site.origin = file.address.origin
        site.adopt_robots(file)
        add_entry_points(start, file, Address(site.origin or "", "/"))
        return start
    fetched = site.follow(Request(address), lambda _: True)
    site.origin = fetched.address.origin
    document = open_or_note(fetched, site.options)
    if document and document.kind == "robots":
        start.is_robots = True
        file = RobotsFile(fetched.address, parse_robots(document.data), found=True)
        add_entry_points(start, file, Address(site.origin, "/"))
    else:
        if fetched.error and fetched.error.defect.rule == "html-response":
            message = f"{fetched.error}; give the sitemap's own URL, or the site's root"
            fetched.error = UnreadableError("html-response", message, "html")
        start.add(Sitemap(site.name, site, address), Preloaded(fetched, document))
    return start


def open_or_note(fetched: Fetched, options: Options) -> Document | None:
    """The document, or None with the reason noted in `fetched`."""
    if fetched.refused or fetched.over_limit:
        return None
    try:
        return document_of(fetched, options.max_size)
    except UnreadableError as error:
        fetched.error = error
        return None


def add_entry_points(start: Start, file: RobotsFile, base: Address) -> None:
    site = start.site
    named = {d.address(file.address) or d.url: d.url for d in file.robots.sitemaps}
    for address, written in named.items():
        if isinstance(address, str):
            sitemap = start.add(Sitemap(written, site, None, declared=True))
            sitemap.mark_skipped("unusable", "robots.txt names something that is no http(s) URL")
            continue
        shown = written if addresses.has_scheme(written) or not site.origin else str(address)
        elsewhere = site.origin is not None and not site.includes(address.origin)
        url = addresses.without_credentials(shown)
        start.add(Sitemap(url, site, address, declared=True, vouched=elsewhere))
    if file.doubt and not named:
        start.doubts.append(f"/robots.txt: {file.doubt}")
    problems = [] if named or start.is_robots else _add_guesses(start, base)
    if file.failure and (start.roots or start.is_robots):
        # It may name sitemaps that no guess finds.
        unread = start.add(Sitemap(str(file.address), site, None, kind="robots"))
        unread.mark_failed(Defect("robots-unreachable", file.failure, lossy=True))
    elif not start.roots:
        robots = file.failure or file.doubt or ("names none" if file.found else "absent")
        tried = (
            ""
            if start.is_robots
            else f"; {problems[0] if problems else 'the usual addresses hold none'}"
        )
        message = f"no sitemap found (robots.txt: {robots}{tried})"
        start.add(Sitemap(site.name, site, None)).mark_failed(
            Defect("no-sitemap-found", message, lossy=True)
        )


def _moves_site(typed: Address, file: RobotsFile) -> bool:
    """Whether a redirect of robots.txt is the whole site's, and not that one file's."""
    if addresses.is_twin(typed.origin, file.address.origin):
        return True
    declared = (addresses.parse(declaration.url) for declaration in file.robots.sitemaps)
    stays = any(address and address.origin == typed.origin for address in declared)
    return file.address.path == "/robots.txt" and not stays


def _add_guesses(start: Start, base: Address) -> list[str]:
    """Returns what went wrong with the guesses, where it says more than "not here"."""
    site = start.site
    guesses = [Address(base.origin, base.path + name) for name in USUAL_NAMES]

    def fetch(guess: Address) -> Fetched:
        def may_request(hop: Address) -> bool:
            moved = hop.path == guess.path and addresses.is_twin(base.origin, hop.origin)
            return hop not in guesses and hop.path != "/" and (site.includes(hop.origin) or moved)

        return site.follow(Request(guess), may_request)

    with ThreadPoolExecutor(len(guesses)) as pool:
        try:
            results = list(pool.map(fetch, guesses))
        except BaseException:
            site.source.close()
            raise
    problems: list[str] = []
    contents: list[bytes] = []
    for fetched in results:
        document = open_or_note(fetched, site.options)
        defect = fetched.error.defect if fetched.error else None
        # A file that is there but damaged is the site's sitemap all the same.
        damaged = defect and defect.rule in ("bad-gzip", "file-too-large", "wrong-encoding")
        if document and (document.kind == "robots" or document.data in contents):
            continue
        if document or damaged:
            if not start.roots and not site.folder and not site.includes(fetched.address.origin):
                site.origin = fetched.address.origin
            contents.append(document.data if document else b"")
            fetched.redirects = []
            path = site.folder and not site.origin and site.folder.locate(fetched.address)
            sitemap = Sitemap(
                printable(str(path or fetched.address)), site, fetched.address, guessed=True
            )
            start.add(sitemap, Preloaded(fetched, document))
        elif fetched.refused and not site.includes(fetched.refused.origin):
            problems.append(
                f"{fetched.address.path} redirects to {fetched.refused}; see --allow-host"
            )
        elif defect and defect.rule in ("fetch-failed", "http-error") and defect.value != "404":
            problems.append(f"{fetched.address.path}: {defect}")
            if defect.rule == "fetch-failed" or int(defect.value or 0) in PASSING_STATUSES:
                start.doubts.append(problems[-1])
    return problems
