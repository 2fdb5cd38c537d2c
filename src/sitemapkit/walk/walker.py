"""The traversal: every file of every target, in index order."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Self

from sitemapkit.errors import UsageError
from sitemapkit.fetch.throttle import Throttle
from sitemapkit.options import Options
from sitemapkit.read.batch import Batch
from sitemapkit.read.document import PIECE_BYTES, Document
from sitemapkit.read.opening import pieces_of_all
from sitemapkit.walk import discovery, local, targets
from sitemapkit.walk.discovery import Preloaded, Start
from sitemapkit.walk.opener import Opened, Opener
from sitemapkit.walk.prefetch import PATIENCE_SECONDS, Prefetcher, Rank
from sitemapkit.walk.reading import BatchResult, ChildLink, Digest, read_batches
from sitemapkit.walk.registry import Registry
from sitemapkit.walk.site import Site
from sitemapkit.walk.sitemap import Progress, ProgressCallback, Sitemap, in_tree_order
from sitemapkit.walk.targets import Remote, Target

# A small file that waits for its batch holds about this much beside its content.
_OVERHEAD_BYTES = 4096


class Walk:
    """One run over some targets. Use it as a context manager, and `read` once.

    A child that `wanted` refuses is left for a later run.
    """

    def __init__(
        self,
        given: Iterable[Target | Iterable[Target]],
        options: Options,
        progress: ProgressCallback | None = None,
        cancel: threading.Event | None = None,
        throttle: Throttle | None = None,
        wanted: Callable[[Sitemap], bool] | None = None,
    ) -> None:
        self._targets = [targets.classify(target) for target in targets.flatten(given)]
        if not self._targets:
            raise UsageError("Give at least one target: a URL, a domain, a folder or a file")
        self.options = options
        self.starts: list[Start] = []
        self.cancel = cancel or threading.Event()
        self._registry = Registry(options, wanted)
        self.files = self._registry.files
        """Indexed by the `file` column of a batch."""
        self._progress = progress
        self._throttle = throttle or Throttle(options.concurrency, options.rate)
        self._sites: list[Site] = []
        self._preloaded: dict[Sitemap, Preloaded] = {}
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
        for group in self.read_groups(digest):
            yield from group

    def read_groups(self, digest: Callable[[Batch], Digest]) -> Iterator[list[Digest]]:
        """As `read`, with the digests that are ready together in one list."""
        self._discover()
        with closing(Opener(self._registry, self._preloaded, digest, self._closed)) as opener:
            prefetcher = Prefetcher(opener, self.options.concurrency)
            try:
                yield from filter(None, self._traverse(prefetcher, digest))
            except BaseException:
                self._close()
                raise
            finally:
                prefetcher.close(seconds=2)
        self._registry.settle_repeats()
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
                while not finder.wait(number, PATIENCE_SECONDS):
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
        self, prefetcher: Prefetcher[Sitemap, Opened[Digest]], digest: Callable[[Batch], Digest]
    ) -> Iterator[list[Digest]]:
        stack: list[Sitemap] = []
        ranks: dict[Sitemap, Rank] = {}
        taken: set[Sitemap] = set()
        waiting: list[Opened[Digest]] = []
        waiting_bytes = 0

        def push(rank: Rank, sitemaps: list[Sitemap]) -> None:
            fresh = {s: (*rank, place) for place, s in enumerate(sitemaps) if s not in taken}
            ranks.update(fresh)
            stack.extend(reversed(fresh))
            prefetcher.add([(place, sitemap) for sitemap, place in fresh.items()])

        def finish(group: list[Opened[Digest]], results: list[BatchResult[Digest]]) -> list[Digest]:
            listed: dict[int, list[ChildLink]] = {}
            for link in (link for result in results for link in result.children):
                listed.setdefault(link.file, []).append(link)
            for index, links in ((self.files[file], links) for file, links in listed.items()):
                push(ranks[index], self._registry.add_children(index, links))
            self._finish(group, results)
            return [result.digest for result in results]

        def flush() -> list[Digest]:
            nonlocal waiting, waiting_bytes
            if not waiting:
                return []
            group, waiting, waiting_bytes = waiting, [], 0
            parts = pieces_of_all([each.document for each in group if each.document])
            return finish(group, list(read_batches(parts, digest)))

        push((), self._registry.roots)
        while (stack or waiting) and not self.cancel.is_set():
            if stack and stack[-1] in taken:
                stack.pop()
            elif not stack or not prefetcher.wait(stack[-1], PATIENCE_SECONDS):
                yield flush()
            elif not self.cancel.is_set():
                taken.add(stack[-1])
                opened = prefetcher.take(stack.pop())
                if opened.results is not None:
                    yield flush()
                    yield finish([opened], opened.results)
                    continue
                if waiting_bytes + opened.sitemap.bytes > PIECE_BYTES:
                    yield flush()
                waiting.append(opened)
                waiting_bytes += opened.sitemap.bytes + _OVERHEAD_BYTES
        yield flush()

    def _finish(self, group: list[Opened[Digest]], results: list[BatchResult[Digest]]) -> None:
        withheld = {file: why for result in results for file, why in result.withheld.items()}
        for tally in (tally for result in results for tally in result.tallies):
            self.files[tally.file].entries += tally.usable
            self.files[tally.file].unusable += tally.unusable
        for opened in group:
            sitemap = opened.sitemap
            if opened.document:
                _conclude(sitemap, opened.document, withheld.get(sitemap.number))
            self._done.add(sitemap)
            self._urls += sitemap.entries if sitemap.kind != "sitemapindex" else 0
            if self._progress:
                self._progress(Progress(sitemap, len(self._done), len(self.files), self._urls))

    def _close_on_cancel(self) -> None:
        while not self._closed.is_set():
            if self.cancel.wait(PATIENCE_SECONDS):
                self._close()

    def _close(self) -> None:
        self._closed.set()
        for site in self._sites:
            site.source.close()


def _conclude(sitemap: Sitemap, document: Document, withheld: str | None) -> None:
    sitemap.defects, sitemap.written_entries = document.defects, document.entries_read
    sitemap.extensions = document.extensions
    loss = next((defect for defect in document.defects if defect.lossy), None)
    damage = next((defect for defect in document.defects if defect.rule == "malformed-xml"), None)
    if not sitemap.entries and (fatal := loss or damage):
        sitemap.status, sitemap.cause = "failed", str(fatal)
    elif loss or withheld:
        sitemap.status, sitemap.cause = "partial", str(loss or withheld)
    else:
        sitemap.status = "read"
