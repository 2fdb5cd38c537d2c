"""The work on one site. It runs on a thread or on a cluster's worker, and may run twice."""

import json
import os
import threading
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from sitemapkit.api.sites_parts import SiteResult, part_metadata, stored_result
from sitemapkit.api.urls import Urls
from sitemapkit.audit.policy import Policy
from sitemapkit.audit.run import audited
from sitemapkit.compare.snapshot import File
from sitemapkit.errors import SitemapkitError
from sitemapkit.extract.selection import Selection
from sitemapkit.fetch.throttle import Throttle
from sitemapkit.files import DiscardError, atomic_write
from sitemapkit.options import Options
from sitemapkit.protocol.addresses import without_credentials
from sitemapkit.protocol.schema import PAGES
from sitemapkit.report.tables import write_table
from sitemapkit.walk.sitemap import Sitemap
from sitemapkit.walk.walker import Walk

_ROWS = pl.Schema({**PAGES, "target": pl.String()})
_throttles = threading.Lock()


@dataclass(frozen=True)
class Job:
    folder: Path
    options: Options
    run: str = field(default_factory=lambda: os.urandom(8).hex(), kw_only=True)

    def __call__(
        self, target: str, blank: SiteResult, cancel: threading.Event | None = None
    ) -> SiteResult:
        """`blank` names the target without its credentials, and its part."""
        path = self.folder / blank.part
        earlier = stored_result(path, self.description())
        if earlier and earlier.complete:
            return replace(earlier, reused=False)
        with _throttles:
            throttle = _throttle(self.run, self.options.concurrency, self.options.rate)
        walk = Walk([target], self.options, None, cancel, throttle)
        with walk, atomic_write(path) as stream:
            result = self._write(walk, blank, stream)
            # A second try that went worse must not cost what the first one found.
            if earlier and not result.complete and result.urls < earlier.urls:
                result = replace(earlier, reused=False)
                raise DiscardError
        return result

    def description(self) -> dict[str, Any]:
        """The settings that decide what a part holds, as JSON gives them back."""
        names = ("children", "follow", "allow_hosts", "base_url")
        settings = self._settings() | {name: getattr(self.options, name) for name in names}
        settings["base_url"] = settings["base_url"] and without_credentials(settings["base_url"])
        # A staging site's parts must not pass for those of the live one.
        pairs = (list(map(without_credentials, pair)) for pair in self.options.url_map.items())
        settings["map"] = sorted(pairs) or None
        return dict(json.loads(json.dumps(settings, default=sorted)))

    def _settings(self) -> dict[str, Any]:
        raise NotImplementedError

    def _write(self, walk: Walk, blank: SiteResult, stream: BinaryIO) -> SiteResult:
        raise NotImplementedError


@dataclass(frozen=True)
class UrlsJob(Job):
    selection: Selection
    keep_duplicates: bool

    def _settings(self) -> dict[str, Any]:
        return {"command": "urls", "keep_duplicates": self.keep_duplicates} | asdict(self.selection)

    def _write(self, walk: Walk, blank: SiteResult, stream: BinaryIO) -> SiteResult:
        pages = Urls(lambda: walk, self.options, self.selection, self.keep_duplicates)

        def result() -> SiteResult:
            return _summed(blank, pages.sitemaps, pages.count)

        def metadata() -> dict[str, str]:
            return pages.manifest.to_metadata() | part_metadata(result(), self.description())

        frames = (frame.with_columns(target=pl.lit(blank.target)) for frame in pages.frames())
        write_table(frames, _ROWS, "parquet", stream, metadata)
        return result()


@dataclass(frozen=True)
class CheckJob(Job):
    policy: Policy

    def _settings(self) -> dict[str, Any]:
        return {"command": "check"} | asdict(self.policy)

    def _write(self, walk: Walk, blank: SiteResult, stream: BinaryIO) -> SiteResult:
        outcome = audited(walk, self.policy)
        result = replace(
            _summed(blank, outcome.sitemaps, outcome.url_count),
            verdict=outcome.verdict,
            errors=outcome.counts["errors"],
            warnings=outcome.counts["warnings"],
        )
        if walk.cancel.is_set():
            # Every file may have been read, and yet not every page requested.
            result = replace(result, complete=False, cause="cancelled")
        findings = outcome.to_polars().with_columns(target=pl.lit(blank.target))
        metadata = partial(part_metadata, result, self.description(), rules=outcome.rules)
        write_table([findings], findings.schema, "parquet", stream, metadata)
        return result


def failed(blank: SiteResult, error: BaseException) -> SiteResult:
    is_ours = isinstance(error, SitemapkitError)
    return replace(blank, cause=str(error) if is_ours else f"{type(error).__name__}: {error}")


def _summed(blank: SiteResult, sitemaps: Sequence[Sitemap], urls: int) -> SiteResult:
    lost = next((File.of(sitemap) for sitemap in sitemaps if not sitemap.complete), None)
    cause = lost and (f"{lost.url}: {lost.cause}" if lost.url != blank.target else lost.cause)
    read = sum(sitemap.was_read for sitemap in sitemaps)
    return replace(blank, complete=lost is None, sitemaps=read, urls=urls, cause=cause or None)


@lru_cache(maxsize=8)
def _throttle(run: str, concurrency: int, rate: float | None) -> Throttle:
    """One for all of a run's sites in this process, which may share a CDN."""
    return Throttle(concurrency, rate)
