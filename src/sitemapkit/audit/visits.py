"""`--pages`: choose listed pages and request them."""

import threading
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import polars as pl

from sitemapkit.audit.scan import Scan
from sitemapkit.fetch.source import Request, Response
from sitemapkit.protocol import addresses, values
from sitemapkit.protocol.addresses import Address
from sitemapkit.protocol.defects import UnreadableError
from sitemapkit.read.page import PAGE_BYTES, PageSignals, has_whole_head, page_signals
from sitemapkit.tables import urls
from sitemapkit.walk.prefetch import PATIENCE_SECONDS, Prefetcher
from sitemapkit.walk.site import Site
from sitemapkit.walk.sitemap import Sitemap

PageCount = int | Literal["all"]

# Pages are queued this many at a time, and the queue is topped up before it runs dry.
_QUEUED = 2_000


class ListedPage(NamedTuple):
    number: int
    url: str
    file: int
    entry: int | None
    line: int | None


class Visit(NamedTuple):
    page: ListedPage
    address: Address
    response: Response | None = None
    error: UnreadableError | None = None
    signals: PageSignals = PageSignals()


def can_visit(site: Site) -> bool:
    """A file that is given alone has no pages beside it, and opens no connection."""
    return site.whole and site.origin is not None


def visitable(scan: Scan) -> pl.Series:
    """For each page of the batch: whether it is in scope and robots.txt allows it."""
    pages = scan.batch.pages
    tokens = [pages["token"].clear()]
    for site, rows in scan.grouped(pages, lambda s: s.site if can_visit(s.site) else None):
        rows = rows.filter(values.is_readable_url(pl.col("loc")))
        for origin, part in urls.by_origin(rows, site.origin or ""):
            if not site.may_request(origin):
                continue
            paths = urls.paths(part["loc"], origin)
            wanted = paths.str.starts_with(site.folder.base.path if site.folder else "/")
            if site.has_robots:
                file = site.robots(origin)
                wanted &= file.robots.blocking_rule(paths).is_null() & (file.failure is None)
            tokens.append(part["token"].filter(wanted))
    return pages["token"].is_in(pl.concat(tokens).implode())


def sample(pages: pl.LazyFrame, count: PageCount) -> pl.LazyFrame:
    """An equal share of each file, evenly spaced, so that every run picks the same pages."""
    pages = pages.with_row_index("number").select("number", "loc", "file", "entry", "line")
    if count == "all":
        return pages
    spans = pages.group_by("file").agg(pl.col("number").min(), pl.len()).sort("len", "number")
    files = spans.collect().select("number", "len").rows()
    if count < len(files):
        files = [sorted(files)[place] for place in _spaced(count, len(files))]
    chosen: list[int] = []
    for done, (start, size) in enumerate(files):
        share = min(size, (count - len(chosen)) // (len(files) - done))
        chosen += (start + place for place in _spaced(share, size))
    return pages.filter(pl.col("number").is_in(chosen))


def _spaced(count: int, among: int) -> Iterator[int]:
    return ((2 * step + 1) * among // (2 * count) for step in range(count))


def visit_all(
    pages: pl.LazyFrame, files: Sequence[Sitemap], threads: int, cancel: threading.Event
) -> Iterator[Visit]:
    fetcher = Prefetcher[ListedPage, Visit](lambda page: (_visit(page, files), 0), threads)
    queued: list[ListedPage] = []

    def finish(waiting: list[ListedPage]) -> Iterator[Visit]:
        for page in waiting:
            while not (cancel.is_set() or fetcher.wait(page, PATIENCE_SECONDS)):
                pass
            if cancel.is_set():
                return
            yield fetcher.take(page)

    try:
        for part in pages.collect_batches(chunk_size=_QUEUED):
            earlier, queued = queued, [ListedPage(*row) for row in part.iter_rows()]
            fetcher.add([((page.number,), page) for page in queued])
            yield from finish(earlier)
            if cancel.is_set():
                return
        yield from finish(queued)
    finally:
        fetcher.close()


def _visit(page: ListedPage, files: Sequence[Sitemap]) -> Visit:
    address = addresses.parse(page.url)
    if address is None:
        return Visit(page, Address("", "/"), error=UnreadableError("invalid-url", "is no URL"))
    try:
        request = Request(address, is_page=True, keep_bytes=PAGE_BYTES)
        response = files[page.file].site.source.fetch(request)
        if response.cut and not has_whole_head(response.body, response.headers):
            raise UnreadableError("fetch-failed", response.cut)
        signals = page_signals(response.body, response.headers) if response.ok else PageSignals()
    except UnreadableError as error:
        return Visit(page, address, error=error)
    response.body = b""
    return Visit(page, address, response, None, signals)
