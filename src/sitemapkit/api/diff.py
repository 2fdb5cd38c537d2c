"""`diff`: what changed between two states of a site."""

import os
import threading
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, BinaryIO

import click
import polars as pl

from sitemapkit.api.urls import Urls, urls
from sitemapkit.compare.changes import CHANGES
from sitemapkit.compare.comparison import Comparison
from sitemapkit.compare.doubt import matching_files
from sitemapkit.compare.limit import RemovalLimit
from sitemapkit.compare.snapshot import Side, is_snapshot, open_snapshot
from sitemapkit.errors import UsageError
from sitemapkit.extract.selection import Selection
from sitemapkit.files import atomic_write, refuse_to_replace
from sitemapkit.options import Options
from sitemapkit.protocol.schema import PAGES
from sitemapkit.report.diff_text import diff_lines
from sitemapkit.report.formats import DIFF_FORMATS, choose_format
from sitemapkit.report.tables import write_table
from sitemapkit.tables.spill import Spill
from sitemapkit.walk.sitemap import ProgressCallback, local_files
from sitemapkit.walk.targets import Content, Served, Target, classify, flatten

Targets = Target | Sequence[Target]
"""One side: a snapshot, or the targets that are read together."""

_EXPORTS = (".csv", ".json", ".jsonl", ".xlsx")


class Diff(Comparison):
    """What `diff` found. `ok` is the answer for a gate, and `to_polars` gives the rows."""

    def __repr__(self) -> str:
        return f"<Diff {self.summary}>"

    def __str__(self) -> str:
        return click.unstyle("\n".join(diff_lines(self, everything=False)))

    def write(self, file: str | os.PathLike[str] | BinaryIO, format: str | None = None) -> None:
        """A path is written atomically. Without a format, its extension picks it."""
        if isinstance(file, str | os.PathLike):
            format = choose_format(DIFF_FORMATS, format, file)
            refuse_to_replace(file, self.paths)
            with atomic_write(file) as stream:
                self.write(stream, format)
        elif (format := choose_format(DIFF_FORMATS, format)) == "text":
            file.write(f"{self}\n".encode())
        else:
            write_table(self.frames(), CHANGES, format, file)


def diff(
    old: Targets,
    new: Targets,
    *,
    max_removed: int | str | None = None,
    include: str | Sequence[str] = (),
    exclude: str | Sequence[str] = (),
    progress: ProgressCallback | None = None,
    cancel: threading.Event | None = None,
    **options: Any,
) -> Diff:
    """Compare two targets or snapshots. A snapshot is a Parquet file that `urls` wrote.

    A file that cannot be read never raises: the pages that it may hold are `unknown`.
    """
    limit = None if max_removed is None else RemovalLimit.of(max_removed)
    children = Options.of(options).children
    by_url = Selection.of(include, exclude, None, True).by_url
    targets = [_targets(side) for side in (old, new)]
    if all("-" in side for side in targets):
        raise UsageError("Only one side can be standard input")
    # Both are opened before either is read, so that a mistake in the second costs no wait.
    opened = [
        _snapshot(side) or urls(side, progress=progress, cancel=cancel, **options)
        for side in targets
    ]
    with ExitStack() as stack:
        sides = [_read(side, stack) if isinstance(side, Urls) else side for side in opened]
        before, after = (side._replace(wanted=by_url) for side in sides)
        # A mistyped pattern would compare nothing, and so pass any --max-removed.
        manifests = [side.manifest for side in sides]
        if children and not any(m.lost or matching_files(m, children) for m in manifests):
            raise UsageError("--children matches no sitemap on either side")
        try:
            return Diff(before, after, children, limit)
        except (pl.exceptions.ComputeError, pl.exceptions.ColumnNotFoundError) as error:
            if all(isinstance(side, Urls) for side in opened):
                raise
            cause = str(error).partition("\n")[0]
            raise UsageError(f"A snapshot is damaged: {cause}") from error


def _targets(side: Targets) -> list[Target]:
    # What `urls` returns is iterable too, and its pages would be requested as sitemaps.
    if not isinstance(side, os.PathLike | Content | Served | Sequence) or not (
        targets := flatten([side])
    ):
        raise UsageError("Each side of a diff is a snapshot, a target or a list of targets")
    return targets


def _snapshot(targets: list[Target]) -> Side | None:
    snapshots = list(filter(None, map(_opened, targets)))
    if snapshots and len(targets) > 1:
        raise UsageError("A snapshot is a whole side: give it without other targets")
    return snapshots[0] if snapshots else None


def _opened(target: Target) -> Side | None:
    path = classify(target)
    if not isinstance(path, Path):
        return None
    if is_snapshot(path):
        return open_snapshot(path)
    if path.suffix.lower() in _EXPORTS and path.is_file():
        raise UsageError(
            f"{path} does not say which files were read, so it cannot be compared. "
            "Save a snapshot with: sitemapkit urls TARGET -o FILE.parquet"
        )
    return None


def _read(pages: Urls, stack: ExitStack) -> Side:
    spill = stack.enter_context(closing(Spill(PAGES)))
    for frame in pages.frames():
        spill.add(frame)
    return Side(spill.scan(), pages.manifest, list(local_files(pages.sitemaps)))
