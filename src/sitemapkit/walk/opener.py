"""The work on a file ahead of its turn: fetch, inflate and, if it is large, read."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Generic

from sitemapkit.read.batch import Batch
from sitemapkit.read.document import PIECE_BYTES, Document
from sitemapkit.read.opening import pieces
from sitemapkit.walk import loading
from sitemapkit.walk.discovery import Preloaded
from sitemapkit.walk.reading import BatchResult, Digest, read_batches
from sitemapkit.walk.registry import Registry
from sitemapkit.walk.site import Fetched
from sitemapkit.walk.sitemap import Sitemap

_CORES = min(os.cpu_count() or 1, 4)
# A file this large is worth a batch of its own.
_LARGE_BYTES = PIECE_BYTES // 3
# A body this small is not worth handing to another thread.
_LIGHT_BYTES = 128 * 1024


@dataclass
class Opened(Generic[Digest]):
    sitemap: Sitemap
    document: Document | None = None
    results: list[BatchResult[Digest]] | None = None
    """None while it waits for a batch."""


class Opener(Generic[Digest]):
    def __init__(
        self,
        registry: Registry,
        preloaded: dict[Sitemap, Preloaded],
        digest: Callable[[Batch], Digest],
        closed: threading.Event,
    ) -> None:
        self._registry = registry
        self._preloaded = preloaded
        self._digest = digest
        self._closed = closed
        # Allocators keep memory for each thread, so few threads do the work that takes much.
        self._readers = ThreadPoolExecutor(_CORES)
        self._inflating = threading.Semaphore(_CORES)

    def __call__(self, sitemap: Sitemap) -> tuple[Opened[Digest], int]:
        """Also returns about how many bytes the result holds."""
        if sitemap.status != "pending" or sitemap.address is None:
            return Opened(sitemap), 0
        claim = partial(self._registry.claim, sitemap)
        if sitemap in self._preloaded:
            fetched, document = self._preloaded.pop(sitemap)
        else:
            fetched = loading.fetch(sitemap, sitemap.address, lambda hop: claim(hop) is sitemap)
            document = None
        refused, parent = fetched.refused, sitemap.parent
        # Within the scope, a hop is refused only because another file has that address.
        if refused and parent and sitemap.listing and loading.in_scope(sitemap, refused):
            parent.repeats.append((sitemap.listing, claim(refused)))
        body = fetched.response.body if fetched.response else b""
        if len(body) >= _LIGHT_BYTES:
            return self._readers.submit(self._open, sitemap, fetched, document).result()
        with self._inflating if body.startswith(b"\x1f") else nullcontext():
            return self._open(sitemap, fetched, document)

    def close(self) -> None:
        self._readers.shutdown(wait=False, cancel_futures=True)

    def _open(
        self, sitemap: Sitemap, fetched: Fetched, document: Document | None
    ) -> tuple[Opened[Digest], int]:
        document = None if self._closed.is_set() else loading.settle(sitemap, fetched, document)
        if document is None:
            return Opened(sitemap), 0
        # Whatever may list sitemaps is read at once, so that they are queued in order.
        if document.size < _LARGE_BYTES and not _may_list_sitemaps(document):
            return Opened(sitemap, document), document.size
        results = list(read_batches(pieces(document), self._digest))
        document.data = b""
        return Opened(sitemap, document, results=results), document.size


def _may_list_sitemaps(document: Document) -> bool:
    return document.kind == "sitemapindex" or b"itemap>" in document.data
