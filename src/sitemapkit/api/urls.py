"""`urls`: every page of a target."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from datetime import date
from functools import partial
from typing import Any, BinaryIO

import polars as pl

from sitemapkit.compare.snapshot import File, Manifest
from sitemapkit.errors import SitemapkitError, UsageError
from sitemapkit.extract.rows import Deduplicator, page_rows
from sitemapkit.extract.selection import Selection
from sitemapkit.files import DiscardError, atomic_write, refuse_to_replace
from sitemapkit.options import Options
from sitemapkit.protocol.schema import EXTENSIONS, PAGES
from sitemapkit.report.formats import TABLE_FORMATS, choose_format
from sitemapkit.report.tables import write_table
from sitemapkit.walk import targets as target_kinds
from sitemapkit.walk.sitemap import ProgressCallback, Sitemap, local_files
from sitemapkit.walk.targets import Target
from sitemapkit.walk.walker import Walk


class Urls:
    """The pages of some targets. Each way of taking them reads the targets afresh.

    Afterwards, `complete` says whether any are missing, and `sitemaps` says why.
    """

    def __init__(
        self,
        new_walk: Callable[[], Walk],
        options: Options,
        selection: Selection,
        keep_duplicates: bool,
    ) -> None:
        self.options = options
        self.selection = selection
        self.keep_duplicates = keep_duplicates
        self.count = 0
        """The rows given so far."""
        self.duplicates = 0
        """The rows left out so far as repeats."""
        self._new_walk = new_walk
        self._walk: Walk | None = None
        self._pages: int | None = None
        self._extensions: set[str] = set()

    def __iter__(self) -> Iterator[str]:
        for frame in self.frames(["loc"]):
            yield from frame["loc"].to_list()

    def frames(self, columns: Sequence[str] = tuple(PAGES)) -> Iterator[pl.DataFrame]:
        """The table in parts, as it is read. Fewer columns take less time."""
        if unknown := set(columns) - set(PAGES):
            raise UsageError(f"Unknown column {unknown.pop()!r}; known: {', '.join(PAGES)}")
        self.count = self.duplicates = 0
        self._pages, self._extensions = None, set()
        self._walk = walk = self._new_walk()
        rows = partial(
            page_rows,
            files=walk.files,
            columns=list(dict.fromkeys(["loc", *columns])),
            selection=self.selection,
            with_children=not self.options.follow,
        )
        with walk, closing(Deduplicator()) as deduplicator:
            for frame in map(pl.concat, walk.read_groups(rows)):
                kept = frame if self.keep_duplicates else deduplicator.thinned(frame)
                self.count, self.duplicates = self.count + len(kept), deduplicator.dropped
                self._extensions.update(
                    name for name in EXTENSIONS if name in columns and kept[name].count()
                )
                yield kept.select(columns)
            self._pages = None if self.keep_duplicates else deduplicator.distinct_pages
        if not self.options.follow and len(declared := self._declared_rows(walk)):
            self._pages = None
            self.count += len(declared)
            yield declared.select(columns)

    def to_polars(self) -> pl.DataFrame:
        return pl.concat([PAGES.to_frame(), *self.frames()])

    def write(self, file: str | os.PathLike[str] | BinaryIO, format: str | None = None) -> None:
        """A path is written atomically, and left alone if nothing could be read.

        A Parquet file is a snapshot, which `diff` can compare.
        """
        if not isinstance(file, str | os.PathLike):
            self._write(file, choose_format(TABLE_FORMATS, format))
            return
        format = choose_format(TABLE_FORMATS, format, file)
        with atomic_write(file) as stream:
            self._write(stream, format)
            refuse_to_replace(file, local_files(self.sitemaps))
            if self.nothing_read:
                raise DiscardError

    @property
    def sitemaps(self) -> list[Sitemap]:
        return self._started().sitemaps

    @property
    def complete(self) -> bool:
        """False if a file failed, was cut short or was skipped without being left out."""
        return self._started().complete

    @property
    def manifest(self) -> Manifest:
        """What was read and what was left out, as a snapshot records it."""
        walk = self._started()
        guesses = (File.guess(s.site.origin, doubt) for s in walk.starts for doubt in s.doubts)
        return Manifest(
            [*map(File.of, walk.sitemaps), *guesses],
            sorted({start.site.origin for start in walk.starts if start.site.origin}),
            self.selection,
            self.options.children,
            self.options.follow,
            self.count,
            self._pages,
            [name for name in EXTENSIONS if name in self._extensions],
        )

    @property
    def nothing_read(self) -> bool:
        pages_read = any(s.was_read and s.kind != "sitemapindex" for s in self._started().files)
        return not (self.complete or self.count or pages_read)

    def _started(self) -> Walk:
        if self._walk is None:
            raise SitemapkitError("Nothing has been read yet: take the URLs first")
        return self._walk

    def _write(self, stream: BinaryIO, format: str) -> None:
        frames = self.frames(["loc"] if format == "txt" else tuple(PAGES))
        write_table(frames, PAGES, format, stream, lambda: self.manifest.to_metadata())

    def _declared_rows(self, walk: Walk) -> pl.DataFrame:
        """With `follow=False`, the entries of a robots.txt are the sitemaps that it names."""
        listed = [
            {"loc": root.url, "sitemap": start.site.name}
            for start in walk.starts
            for root in start.roots
            if root.skip == "asked"
        ]
        rows = pl.DataFrame(listed, PAGES)
        return rows if self.selection.by_url is None else rows.filter(self.selection.by_url)


def urls(
    *targets: Target | Iterable[Target],
    keep_duplicates: bool = False,
    include: str | Sequence[str] = (),
    exclude: str | Sequence[str] = (),
    since: str | date | None = None,
    undated: bool = True,
    progress: ProgressCallback | None = None,
    cancel: threading.Event | None = None,
    **options: Any,
) -> Urls:
    """Every page URL of the targets, once, in index order.

    Iterate over the result for a stream of strings, or call its `to_polars`, `frames` or
    `write`. One failed child never raises: look at the result's `complete` afterwards.
    """
    given, settings = target_kinds.flatten(targets), Options.of(options)
    for target in given:
        target_kinds.classify(target)
    selection = Selection.of(include, exclude, since, undated)
    return Urls(
        partial(Walk, given, settings, progress, cancel), settings, selection, keep_duplicates
    )
