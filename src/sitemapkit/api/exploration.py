"""A check that grows: first the index, then the children that are asked for.

Each step walks the whole tree again, from the recording where it can. So no address is
requested twice, and the rules across files see everything that has been read.
"""

import threading
from collections.abc import Callable, Collection
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property, lru_cache

import polars as pl

from sitemapkit.api.page_table import PageTable, Part, part_of
from sitemapkit.api.recording import CANCELLED, Recorder, Recording
from sitemapkit.audit.catalogue import RULES
from sitemapkit.audit.outcome import Outcome
from sitemapkit.audit.policy import Policy
from sitemapkit.audit.run import Audit, Digest
from sitemapkit.errors import UsageError
from sitemapkit.fetch.source import Request, Response, Source
from sitemapkit.options import Options
from sitemapkit.protocol.addresses import Address
from sitemapkit.protocol.defects import UnreadableError
from sitemapkit.read.batch import Batch
from sitemapkit.read.opening import open_document
from sitemapkit.report.html_excerpts import source_text
from sitemapkit.report.html_views import is_waiting
from sitemapkit.walk.sitemap import Progress, Sitemap
from sitemapkit.walk.targets import Content, Served
from sitemapkit.walk.walker import Walk
from sitemapkit.wording import byte_size

MOST_URLS = 5_000_000
MOST_RECORDED_BYTES = 2 * 1024**3

_DECODING = threading.Lock()
_UPLOAD = Address("", "/")
_WITHOUT_ROBOTS = Policy(frozenset(rule.id for rule in RULES.values() if rule.needs == "robots"))


@dataclass(eq=False)
class Snapshot:
    """All that one step found. It never changes, so any thread may read it."""

    outcome: Outcome
    pages: PageTable
    at: datetime = field(default_factory=lambda: datetime.now(UTC))

    @cached_property
    def by_url(self) -> dict[str, Sitemap]:
        return {sitemap.url: sitemap for sitemap in reversed(self.outcome.sitemaps)}

    @cached_property
    def findings(self) -> pl.DataFrame:
        return self.outcome.to_polars()

    @property
    def attempted(self) -> set[Address | None]:
        return {s.requested for s in self.outcome.sitemaps if s.status != "skipped" or s.redirects}


class Exploration:
    """Of a file in memory, or of an address and a way to open a source for each step."""

    def __init__(
        self,
        target: Content | Address,
        options: Options,
        open_source: Callable[[], Source] | None = None,
        any_page: bool = False,
    ) -> None:
        """With `any_page`, an address that turns out to be no sitemap stands for its site."""
        self.name = target.name if isinstance(target, Content) else str(target)
        self.snapshot: Snapshot | None = None
        self.progress: Progress | None = None
        self.notice: str | None = None
        """Why the last step stopped early."""
        self._options = options
        self._open_source = open_source
        self._any_page = any_page
        self._recording = Recording()
        self._cancel = threading.Event()
        self._recorder: Recorder | None = None
        self._address = _UPLOAD if isinstance(target, Content) else target
        if isinstance(target, Content):
            self._recording.keep(_UPLOAD, Response(None, target.data))

    def step(self, children: Collection[str] | None = ()) -> Callable[[], None]:
        """The work of reading these children too, or all for None. `stop` applies from now.

        A child that was requested before is requested again.
        """
        known = self.snapshot.by_url if self.snapshot else {}
        if unknown := [url for url in children or () if url not in known]:
            raise UsageError(f"No sitemap of this check has the URL {unknown[0]}")
        chosen = [known[url] for url in children or ()]
        if self._open_source:
            for sitemap in chosen:
                self._recording.forget([sitemap.address, *(r.source for r in sitemap.redirects)])
        return self._prepared(None if children is None else {s.requested for s in chosen})

    def step_afresh(self) -> Callable[[], None]:
        """As `step`, but all that was read is forgotten and requested again."""
        if self._open_source is None:
            raise UsageError("An uploaded file cannot be read again: upload it anew")
        wanted: set[Address | None] | None = set()
        if self.snapshot:
            is_partial = any(map(is_waiting, self.snapshot.outcome.sitemaps))
            wanted = self.snapshot.attempted if is_partial else None
        self.snapshot = None
        self._recording.clear()
        return self._prepared(wanted)

    def stop(self, notice: str = "Cancelled. What was read until then is kept.") -> None:
        if not self._cancel.is_set():
            self.notice = notice
            self._cancel.set()
        if recorder := self._recorder:
            recorder.close()

    def text_of(self, sitemap: Sitemap) -> bytes:
        """The file as its line numbers count it, or nothing if it gave no bytes."""
        address = sitemap.address if self._open_source else None if sitemap.parent else _UPLOAD
        with _DECODING:
            return _text(self._recording, address, sitemap) if address else b""

    @property
    def recorded_bytes(self) -> int:
        return self._recording.size

    def close(self) -> None:
        self.stop()
        self._recording.close()
        _text.cache_clear()
        if self.snapshot:
            self.snapshot.pages.close()

    def _prepared(self, wanted: set[Address | None] | None) -> Callable[[], None]:
        self._cancel, self.progress, self.notice = threading.Event(), None, None
        return lambda: self._take_step(wanted)

    def _take_step(self, wanted: set[Address | None] | None) -> None:
        if self._open_source:
            self._recorder = Recorder(self._recording, self._open_source(), self._mind_the_disk)
            if self._cancel.is_set():
                self._recorder.close()
            if self._any_page:
                self._settle_address(self._recorder)
        snapshot = self._walk(wanted, self._cancel, Policy())
        if self._cancel.is_set():
            self._keep_what_was_read(snapshot)
        else:
            self.snapshot = snapshot

    def _keep_what_was_read(self, stopped: Snapshot) -> None:
        """The recorder is closed by now, so another walk makes no request."""
        read = stopped.attempted | (self.snapshot.attempted if self.snapshot else set())
        sites = {sitemap.site for sitemap in stopped.outcome.sitemaps}
        lacks_robots = any(
            site.has_robots and site.robots().failure == CANCELLED.message for site in sites
        )
        # It may have stopped short of files that an earlier step read.
        if lacks_robots or read != stopped.attempted:
            stopped = self._walk(read, None, _WITHOUT_ROBOTS if lacks_robots else Policy())
        # Stopped before its first file, it has found nothing, and no fault either.
        if any(sitemap.was_read for sitemap in stopped.outcome.sitemaps):
            self.snapshot = stopped

    def _walk(
        self, wanted: set[Address | None] | None, cancel: threading.Event | None, policy: Policy
    ) -> Snapshot:
        def is_wanted(child: Sitemap) -> bool:
            recorded = child.address in self._recording
            if cancel is None:
                return recorded and child.address in (wanted or ())
            return recorded or wanted is None or child.address in wanted

        target: Served | Content
        if self._recorder:
            target = Served(str(self._address), self._recorder)
        else:
            target = Content(self._recording.answer(_UPLOAD).body, self.name)
        with (
            Walk([target], self._options, self._note, cancel, wanted=is_wanted) as walk,
            closing(Audit(walk, policy)) as audit,
        ):
            pages = PageTable(walk.files)

            def digest(batch: Batch) -> tuple[Digest, Part]:
                return audit.digest(batch), part_of(batch)

            for findings, part in walk.read(digest):
                audit.take(findings)
                pages.add(part)
            outcome = audit.conclude()
        pages.finish(outcome.url_count)
        return Snapshot(outcome, pages)

    def _settle_address(self, source: Source) -> None:
        self._any_page = False
        if self._address.path.endswith((".xml", ".gz")):
            return
        try:
            open_document(source.fetch(Request(self._address)).body, self._options.max_size)
        except UnreadableError:
            self._address = Address(self._address.origin, "/")
            self.name = str(self._address)

    def _note(self, progress: Progress) -> None:
        self.progress = progress
        if progress.urls > MOST_URLS and progress.files_done < progress.files_known:
            self._stop_at(f"{MOST_URLS:,} URLs")

    def _mind_the_disk(self) -> None:
        if self._recording.size > MOST_RECORDED_BYTES:
            self._stop_at(f"{byte_size(MOST_RECORDED_BYTES)} of files")

    def _stop_at(self, limit: str) -> None:
        self.stop(f"Stopped: the app keeps up to {limit} a check. `sitemapkit check` reads more.")


# One for the whole process: findings come file by file, and a text may be very large.
@lru_cache(maxsize=1)
def _text(recording: Recording, address: Address, sitemap: Sitemap) -> bytes:
    try:
        response = recording.answer(address)
        coding = response.headers.get("content-encoding", "")
        return source_text(response.body, coding, sitemap.site.options.max_size)
    except UnreadableError:
        return b""
