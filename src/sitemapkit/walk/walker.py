"""The traversal: every file of every target, in index order."""

import os
import re
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Generic, Self

from sitemapkit.errors import UsageError
from sitemapkit.fetch.throttle import Throttle
from sitemapkit.options import Options
from sitemapkit.read.batch import Batch
from sitemapkit.read.document import PIECE_BYTES, Document, Piece
from sitemapkit.read.opening import pieces
from sitemapkit.walk import discovery, loading, local, targets
from sitemapkit.walk.discovery import Preloaded, Start
from sitemapkit.walk.prefetch import Prefetcher, Rank
from sitemapkit.walk.reading import BatchResult, Digest, read_batches
from sitemapkit.walk.registry import Registry
from sitemapkit.walk.site import Site
from sitemapkit.walk.sitemap import Progress, ProgressCallback, Sitemap, in_tree_order
from sitemapkit.walk.targets import Remote, Target

# How long small files wait for more to fill their batch, and how soon a cancel is noticed.
_PATIENCE_SECONDS = 0.1
# A file this large is worth a batch of its own, on the thread that fetched it.
_LARGE_BYTES = PIECE_BYTES // 3
# A small file that waits for its batch holds about this much beside its content.
_OVERHEAD_BYTES = 4096
_CHILD_TAG = re.compile(rb"[<:](?i:sitemap)[\s>]")


@dataclass
class _Loaded(Generic[Digest]):
    sitemap: Sitemap
    document: Document | None = None
    pieces: list[Piece] = field(default_factory=list)
    results: list[BatchResult[Digest]] | None = None
    """None while its pieces wait for a batch."""


class Walk:
    """One run over some targets. Use it as a context manager, and `read` once."""

    def __init__(
        self,
        given: Iterable[Target | Iterable[Target]],
        options: Options,
        progress: ProgressCallback | None = None,
        cancel: threading.Event | None = None,
        throttle: Throttle | None = None,
    ) -> None:
        self._targets = [targets.classify(target) for target in targets.flatten(given)]
        if not self._targets:
            raise UsageError("Give at least one target: a URL, a domain, a folder or a file")
        self.options = options
        self.starts: list[Start] = []
        self.cancel = cancel or threading.Event()
        self._registry = Registry(options)
        self.files = self._registry.files
        """Indexed by the `file` column of a batch."""
        self._progress = progress
        self._throttle = throttle or Throttle(options.concurrency, options.rate)
        self._sites: list[Site] = []
        self._preloaded: dict[Sitemap, Preloaded] = {}
        # Inflated files are what takes memory, so no more are open than can be worked on.
        self._cores = threading.Semaphore(min(os.cpu_count() or 1, 4))
        self._closed = threading.Event()
        self._done: set[Sitemap] = set()
        self._urls = 0
        if cancel:
            threading.Thread(target=self._close_on_cancel, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    @property
    def sitemaps(self) -> list[Sitemap]:
        """Each index followed by what it lists."""
        return list(in_tree_order(self._registry.roots))

    @property
    def complete(self) -> bool:
        return bool(self.files) and all(sitemap.complete for sitemap in self.files)

    def read(self, digest: Callable[[Batch], Digest]) -> Iterator[Digest]:
        """What `digest` makes of each batch, in order. It is called on several threads."""
        self._discover()
        prefetcher = Prefetcher(partial(self._load, digest), self.options.concurrency)
        try:
            yield from self._traverse(prefetcher, digest)
        except BaseException:
            self._close()
            raise
        finally:
            prefetcher.close(seconds=2)
        for sitemap in self.files:
            if sitemap not in self._done and sitemap.skip is None:
                sitemap.mark_skipped("cancelled", "cancelled")
                sitemap.defects.clear()

    def _discover(self) -> None:
        finder = Prefetcher[int, Start](
            lambda n: (self._start(self._targets[n]), 0), self.options.concurrency
        )
        numbers = list(range(len(self._targets)))
        finder.add([((number,), number) for number in numbers])
        try:
            for number in numbers:
                while not finder.wait(number, _PATIENCE_SECONDS):
                    pass
                self.starts.append(finder.take(number))
        finally:
            finder.close()
        for start in self.starts:
            for root in start.roots:
                if start.is_robots and not self.options.follow and root.declared:
                    root.mark_skipped("asked", "--no-follow")
                preloaded = start.preloaded.pop(root, None)
                if self._registry.add_root(root, preloaded.fetched.address if preloaded else None):
                    self._preloaded |= {root: preloaded} if preloaded else {}

    def _start(self, target: Remote | Path | targets.Content | None) -> Start:
        if isinstance(target, Remote):
            site, address = discovery.remote_site(target, self.options, self._throttle)
            self._sites.append(site)
            if self._closed.is_set() or self.cancel.is_set():
                site.source.close()
            return discovery.discover_remote(site, address)
        if isinstance(target, Path) and target.is_dir():
            return local.discover_folder(target, self.options)
        return local.discover_file(target, self.options)

    def _traverse(
        self, prefetcher: Prefetcher[Sitemap, _Loaded[Digest]], digest: Callable[[Batch], Digest]
    ) -> Iterator[Digest]:
        stack: list[tuple[Rank, Sitemap]] = []
        taken: set[Sitemap] = set()
        waiting: list[_Loaded[Digest]] = []
        waiting_bytes = 0

        def push(rank: Rank, sitemaps: list[Sitemap]) -> None:
            ranked = [((*rank, place), sitemap) for place, sitemap in enumerate(sitemaps)]
            stack.extend(reversed(ranked))
            prefetcher.add([item for item in ranked if item[1] not in taken])

        def flush() -> Iterator[Digest]:
            nonlocal waiting, waiting_bytes
            group, waiting, waiting_bytes = waiting, [], 0
            results = list(read_batches((p for loaded in group for p in loaded.pieces), digest))
            self._finish(group, results)
            return (result.digest for result in results)

        push((), self._registry.roots)
        while stack and not self.cancel.is_set():
            rank, sitemap = stack[-1]
            if sitemap not in taken and not prefetcher.wait(sitemap, _PATIENCE_SECONDS):
                yield from flush()
                continue
            stack.pop()
            if sitemap in taken or self.cancel.is_set():
                continue
            taken.add(sitemap)
            loaded = prefetcher.take(sitemap)
            if loaded.results is None:
                waiting.append(loaded)
                waiting_bytes += sitemap.bytes + _OVERHEAD_BYTES
                if waiting_bytes >= PIECE_BYTES:
                    yield from flush()
                continue
            yield from flush()
            links = [link for result in loaded.results for link in result.children]
            push(rank, self._registry.add_children(sitemap, links) if links else [])
            self._finish([loaded], loaded.results)
            yield from (result.digest for result in loaded.results)
        yield from flush()

    def _load(
        self, digest: Callable[[Batch], Digest], sitemap: Sitemap
    ) -> tuple[_Loaded[Digest], int]:
        if sitemap.status != "pending" or sitemap.address is None:
            return _Loaded(sitemap), 0
        if sitemap in self._preloaded:
            fetched, document = self._preloaded.pop(sitemap)
        else:
            claim = partial(self._registry.claim, sitemap)
            fetched = loading.fetch(sitemap, sitemap.address, lambda hop: claim(hop) is sitemap)
            document = None
        if fetched.refused and loading.in_scope(sitemap, fetched.refused):
            holder = self._registry.claim(sitemap, fetched.refused)
            if sitemap.parent and sitemap.listing:
                sitemap.parent.repeats.append((sitemap.listing, holder))
        with self._cores:
            document = None if self._closed.is_set() else loading.settle(sitemap, fetched, document)
            del fetched
            if document is None:
                return _Loaded(sitemap), 0
            if document.size < _LARGE_BYTES and not _may_list_children(document):
                return _Loaded(sitemap, document, list(pieces(document))), 2 * document.size
            results = list(read_batches(pieces(document), digest))
            document.data = b""
            return _Loaded(sitemap, document, results=results), document.size

    def _finish(self, group: list[_Loaded[Digest]], results: list[BatchResult[Digest]]) -> None:
        withheld = set()
        for tally in (tally for result in results for tally in result.tallies):
            self.files[tally.file].entries += tally.usable
            self.files[tally.file].unusable += tally.unusable
            if tally.withheld:
                withheld.add(tally.file)
        for loaded in group:
            sitemap = loaded.sitemap
            if loaded.document:
                _conclude(sitemap, loaded.document, sitemap.number in withheld)
            self._done.add(sitemap)
            self._urls += sitemap.entries if sitemap.kind != "sitemapindex" else 0
            if self._progress:
                self._progress(Progress(sitemap, len(self._done), len(self.files), self._urls))

    def _close_on_cancel(self) -> None:
        while not self._closed.is_set():
            if self.cancel.wait(_PATIENCE_SECONDS):
                self._close()

    def _close(self) -> None:
        self._closed.set()
        for site in self._sites:
            site.source.close()


def _may_list_children(document: Document) -> bool:
    """Children are queued before the next file is, so such a file cannot wait for a batch."""
    return document.kind == "sitemapindex" or _CHILD_TAG.search(document.data) is not None


def _conclude(sitemap: Sitemap, document: Document, withheld: bool) -> None:
    sitemap.defects, sitemap.written_entries = document.defects, document.entries_read
    sitemap.extensions = document.extensions
    loss = next((defect for defect in document.defects if defect.lossy), None)
    damage = next((defect for defect in document.defects if defect.rule == "malformed-xml"), None)
    if not sitemap.entries and (fatal := loss or damage):
        sitemap.status, sitemap.cause = "failed", str(fatal)
    elif loss or withheld:
        sitemap.status, sitemap.cause = "partial", str(loss or "a <loc> holds markup, not a URL")
    else:
        sitemap.status = "read"
