"""Bring the output folder up to date, touching only what differs."""

import os
import time
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, NamedTuple

import deflate

from sitemapkit.builder import baseline, journal, names, xml
from sitemapkit.builder.baseline import Baseline
from sitemapkit.builder.partition import Children
from sitemapkit.builder.stage import Stage
from sitemapkit.errors import UsageError
from sitemapkit.protocol.addresses import Address

Status = Literal["added", "changed", "kept", "removed"]

_WORKERS = min(max(os.cpu_count() or 1, 2), 4)
# Sitemaps come out about an eighth larger than at level 6, in under half the time. Unlike isal,
# libdeflate gives the same bytes on every processor.
_GZIP_LEVEL = 1


class File(NamedTuple):
    name: str
    status: Status
    """Against the baseline: the output folder, or `previous`."""
    entries: int = 0
    bytes: int = 0
    """Uncompressed."""
    lastmod: str | None = None
    """What the index says of a child."""


def fixed_time() -> str | None:
    """`SOURCE_DATE_EPOCH`, as a lastmod."""
    epoch = os.environ.get("SOURCE_DATE_EPOCH", "").strip()
    if epoch and not (epoch.isascii() and epoch.isdigit() and len(epoch) <= 11):
        raise UsageError(f"SOURCE_DATE_EPOCH must be the seconds since 1970, not {epoch!r}")
    return _lastmod(int(epoch)) if epoch else None


def _lastmod(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class Publication:
    """`children`, `indexes`, then `commit`. Without a stage it is a dry run."""

    def __init__(
        self, folder: Path, stage: Stage | None, previous: Baseline | None, force: bool
    ) -> None:
        self.standing = baseline.in_folder(folder)
        self.baseline = previous or self.standing
        self._folder = folder
        self._stage = stage
        self._force = force
        self._journal = journal.read(folder)
        self._drafted: set[str] = set()
        self._refuse_foreign(names.INDEX, baseline.content_of(folder / names.INDEX))
        self._now = fixed_time() or self._clock()

    def children(self, bundles: Iterable[Children], gzip: bool) -> Iterator[File]:
        def publish(bundle: Children) -> list[File]:
            return [
                self._child(names.child(part.group, part.label, gzip), *rendered)
                for part, rendered in zip(bundle.parts, xml.urlsets(bundle.rows), strict=True)
            ]

        pending: deque[Future[list[File]]] = deque()
        with ThreadPoolExecutor(_WORKERS) as pool:
            for bundle in bundles:
                pending.append(pool.submit(publish, bundle))
                if len(pending) > _WORKERS:
                    yield from pending.popleft().result()
            for future in pending:
                yield from future.result()

    def indexes(self, children: list[File], base: Address) -> list[File]:
        dates = {f"{base}{child.name}": child.lastmod for child in children}
        files = []
        for number, content in enumerate(xml.indexes(dates, "build"), 1):
            name = names.index(number)
            same = self._draft_if_new(name, content)
            if self.baseline is not self.standing:
                same = self.baseline.digests.get(name) == baseline.digest(content)
            status = _status(name in self.baseline.indexes, same)
            files.append(File(name, status, content.count(b"<sitemap>"), len(content)))
        return files

    def commit(self, files: list[File]) -> list[File]:
        """Returns the files that are no longer part of the site."""
        current = {file.name for file in files}
        known = self._journal.owned | {*self.standing.dates, *self.standing.indexes}
        stale = [name for name in sorted(known - current) if self._is_ours(name)]
        if self._stage and (self._drafted or stale or self._journal.owned or self._journal.dates):
            self._journal.owned = {*stale, *self._drafted, *(known & current)}
            self._stage.draft(journal.NAME, self._journal.to_bytes())
            self._stage.move_in([journal.NAME])
            self._stage.move_in(sorted(filter(names.is_child, self._drafted)))
            # In this order `sitemap.xml` comes last, and a stale index goes before its children.
            self._stage.move_in(sorted(filter(names.is_index, self._drafted)))
            self._stage.remove(sorted(stale, key=names.is_child))
            self._stage.remove([journal.NAME])
        gone = {*stale, *self.baseline.dates, *self.baseline.indexes} - current
        left = (gone & known) - set(stale) if self.baseline is self.standing else set()
        return [File(name, "removed") for name in sorted(gone - left)]

    def _child(self, name: str, entries: int, content: bytes) -> File:
        same = self._draft_if_new(name, content)
        date = listed = self.baseline.dates.get(name)
        if self.baseline is not self.standing:
            same = self.baseline.digests.get(name) == baseline.digest(content)
        elif same and name in self._journal.dates:
            date = self._journal.dates[name].get(baseline.digest(content), listed)
        if not (same and date):
            date = self._now
        if name in self._drafted or date != self.standing.dates.get(name):
            self._journal.dates.setdefault(name, {})[baseline.digest(content)] = date
        status = _status(name in self.baseline.dates, same and date == listed)
        return File(name, status, entries, len(content), date)

    def _draft_if_new(self, name: str, content: bytes) -> bool:
        """Returns whether the folder has this content already."""
        standing = baseline.content_of(self._folder / name)
        if standing == content:
            return True
        self._refuse_foreign(name, standing)
        self._drafted.add(name)
        if self._stage:
            zipped = name.endswith(".gz")
            self._stage.draft(
                name, deflate.gzip_compress(content, _GZIP_LEVEL) if zipped else content
            )
        return False

    def _refuse_foreign(self, name: str, content: bytes | None) -> None:
        path = self._folder / name
        if path.is_dir():
            raise UsageError(f"Cannot write {path}: it is a folder")
        if content is not None and xml.author(content) != "build" and not self._force:
            raise UsageError(f"{path} was not written by sitemapkit build. --force replaces it")

    def _is_ours(self, name: str) -> bool:
        return xml.author(baseline.content_of(self._folder / name) or b"") == "build"

    def _clock(self) -> str:
        """A child that changes twice within a second must not keep its date."""
        now = time.time()
        if self._stage and _lastmod(now) in self.baseline.dates.values():
            time.sleep(1 - now % 1)
            now = int(now) + 1
        return _lastmod(now)


def _status(existed: bool, same: bool) -> Status:
    return "added" if not existed else "kept" if same else "changed"
