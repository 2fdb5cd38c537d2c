"""Local targets: a folder, a file, or bytes. No connection is opened for any of them."""

from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

from sitemapkit.fetch.folder import Folder, read_file
from sitemapkit.fetch.source import Request, Response
from sitemapkit.options import Options
from sitemapkit.protocol import addresses
from sitemapkit.protocol.addresses import Address
from sitemapkit.protocol.defects import UnreadableError, too_large
from sitemapkit.read.batch import Batch
from sitemapkit.read.document import Document
from sitemapkit.read.opening import pieces
from sitemapkit.read.robots import parse_robots
from sitemapkit.walk.discovery import USUAL_NAMES, Preloaded, Start, add_entry_points, open_or_note
from sitemapkit.walk.site import Fetched, RobotsFile, Site
from sitemapkit.walk.sitemap import Sitemap
from sitemapkit.walk.targets import Content, base_address
from sitemapkit.wording import printable

# Stands in for an unknown address, so that relative children resolve as they do on the web.
UNKNOWN_BASE = Address("http://folder.invalid", "/")
_SAMPLE = 200


def discover_folder(root: Path, options: Options) -> Start:
    unplaced = _site(printable(str(root)), root, None, options, whole=True)
    base = base_address(options.base_url) if options.base_url else _folder_base(root, unplaced)
    site = _site(printable(str(root)), root, base, options, whole=True)
    base = base or UNKNOWN_BASE
    file = site.read_robots(Address(base.origin, base.path + "robots.txt"))
    site.adopt_robots(file)
    start = Start(site)
    declared = (d.address(file.address) for d in file.robots.sitemaps)
    if file.robots.sitemaps and not any(a and a.origin == base.origin for a in declared):
        # They are published elsewhere, as on a CDN or from a staging build: look here too.
        add_entry_points(start, RobotsFile(file.address, found=True), base)
        start.roots = [sitemap for sitemap in start.roots if sitemap.address]
    add_entry_points(start, file, base)
    return start


def discover_file(target: Path | Content | None, options: Options) -> Start:
    path = target if isinstance(target, Path) else None
    name = target.name if isinstance(target, Content) else str(path or "(standard input)")
    name = printable(name)
    fetched = Fetched(UNKNOWN_BASE)
    try:
        body = target.data if isinstance(target, Content) else read_file(path, options.max_size)
        if len(body) > options.max_size:
            raise too_large(options.max_size)
        fetched.response = Response(None, body)
    except UnreadableError as error:
        fetched.error = error
    document = open_or_note(fetched, options)
    root = path.parent if path and path.is_file() else None
    base = base_address(options.base_url) if options.base_url else None
    if base is None and root and document and document.kind in ("sitemapindex", "robots"):
        base = infer_base(root, _listed(document), itself=path)
    site = _site(name, root, base, options, whole=False)
    site.file = path
    base = base or UNKNOWN_BASE
    file_name = quote(path.name, errors="surrogateescape") if path else "-"
    fetched.address = Address(base.origin, base.path + file_name)
    start = Start(site)
    if document and document.kind == "robots":
        start.is_robots = True
        add_entry_points(
            start, RobotsFile(fetched.address, parse_robots(document.data), True), base
        )
    else:
        start.add(Sitemap(name, site, fetched.address, path=path), Preloaded(fetched, document))
    return start


def infer_base(root: Path, listed: list[Address], itself: Path | None = None) -> Address | None:
    """The one address under which most of the listed URLs are files in the folder.

    It must hold all the URLs of its origin, so a file's name alone never places it.
    """
    own = itself.resolve() if itself else None
    scores: dict[Address, int] = {}
    for origin in dict.fromkeys(address.origin for address in listed):
        on_origin = [address for address in listed if address.origin == origin]
        for base in _common_folders(on_origin):
            folder = Folder(root, base, 0)
            found = (folder.locate(address) for address in on_origin if not address.query)
            scores[base] = sum(path not in (None, own) for path in found)
    best = [base for base, score in scores.items() if score == max(scores.values()) > 0]
    return best[0] if len(best) == 1 else None


def _common_folders(listed: list[Address]) -> Iterable[Address]:
    path = listed[0].path
    prefixes = (path[: index + 1] for index, character in enumerate(path) if character == "/")
    return (
        Address(listed[0].origin, prefix)
        for prefix in prefixes
        if all(f"{address.path}/".startswith(prefix) for address in listed)
    )


def _folder_base(root: Path, unplaced: Site) -> Address | None:
    robots = unplaced.read_robots(Address(UNKNOWN_BASE.origin, "/robots.txt")).robots
    declared = _addresses(declaration.url for declaration in robots.sitemaps)
    listed: list[Address] = []
    for name in USUAL_NAMES:
        fetched = unplaced.follow(Request(Address(UNKNOWN_BASE.origin, f"/{name}")), bool)
        if document := open_or_note(fetched, unplaced.options):
            listed = _listed(document)
            break
    inferred = infer_base(root, declared)
    hosts = {address.host.removeprefix("www.") for address in listed}
    if inferred and (not listed or inferred.host.removeprefix("www.") in hosts):
        return inferred
    origins = {address.origin for address in listed or declared}
    only_root = Address(origins.pop(), "/") if len(origins) == 1 else None
    base = infer_base(root, listed)
    if base and base.path != "/" and _is_site_root(root, base, listed, unplaced.options):
        return Address(base.origin, "/")
    return base or inferred or only_root


def _is_site_root(root: Path, base: Address, listed: list[Address], options: Options) -> bool:
    """A folder with a home page, whose sitemaps list pages above `base`, cannot lie at `base`."""
    if not any((root / name).is_file() for name in ("index.html", "robots.txt")):
        return False
    placed = _site("", root, base, options, whole=True)
    children = (open_or_note(placed.follow(Request(a), bool), options) for a in listed[:3])
    pages = [page for child in children if child for page in _listed(child)]
    return any(p.origin == base.origin and not f"{p}/".startswith(str(base)) for p in pages)


def _listed(document: Document) -> list[Address]:
    """A sample of the full URLs in a file."""
    if document.kind == "robots":
        return _addresses(declaration.url for declaration in parse_robots(document.data).sitemaps)
    copy = Document(document.data, document.kind, document.size, [], start=document.start)
    piece = next(pieces(copy), None)
    urls = Batch([piece]).links["loc"].drop_nulls() if piece else None
    return [] if urls is None else _addresses(urls.gather_every(len(urls) // _SAMPLE + 1))


def _addresses(urls: Iterable[str]) -> list[Address]:
    return [address for url in urls if (address := addresses.parse(url))]


def _site(
    name: str, root: Path | None, base: Address | None, options: Options, whole: bool
) -> Site:
    folder = Folder(root, base or UNKNOWN_BASE, options.max_size)
    return Site(name, folder, options, base.origin if base else None, folder, whole)
