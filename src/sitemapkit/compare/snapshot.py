"""What a snapshot records beside its rows. The format is in docs/diff.md."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import polars as pl

from sitemapkit.errors import UsageError
from sitemapkit.extract.selection import Selection
from sitemapkit.walk.sitemap import Sitemap

_KEY = "sitemapkit.snapshot"
_VERSION = 1


class File(NamedTuple):
    """A file of the tree, as the rows' `sitemap` column names it."""

    url: str
    parent: str | None
    kind: str | None
    status: str
    skip: str | None
    cause: str | None
    lastmod: str | None
    entries: int

    @classmethod
    def of(cls, sitemap: Sitemap) -> Self:
        # The query of a redirect's destination may be a session's token.
        cause = sitemap.cause and re.sub(r"\?\S+", "", sitemap.cause)
        values: dict[str, Any] = sitemap.to_dict() | {"skip": sitemap.skip, "cause": cause}
        return cls(*(values[name] for name in cls._fields))

    @classmethod
    def guess(cls, origin: str | None, doubt: str) -> Self:
        """A usual address that failed for a passing reason. It may hold nothing at all."""
        path, _, cause = doubt.partition(": ")
        return cls(f"{origin or ''}{path}", None, None, "failed", "guess", cause, None, 0)

    @property
    def name(self) -> str:
        """All that a file of a folder and the same file of a live site are sure to share."""
        return self.url.rpartition("/")[2]

    @property
    def is_lost(self) -> bool:
        """Whether URLs may be missing from it that the user did not leave out."""
        return self.status != "read" and self.skip not in ("asked", "repeat", "guess")


@dataclass(frozen=True)
class Manifest:
    files: Sequence[File]
    """Each index followed by what it lists."""
    sites: Sequence[str]
    """The origins of the targets, where they are known."""
    selection: Selection
    children: Sequence[str]
    follow: bool
    rows: int
    pages: int | None
    """How many of the rows are distinct; None if they were not counted."""
    extensions: Sequence[str]
    """The extension columns that hold anything."""

    @property
    def lost(self) -> list[File]:
        return [file for file in self.files if file.is_lost]

    def beside(self, other: "Manifest") -> Self:
        """A failed guess is a loss if the other side found a sitemap under that name.

        So is a refused robots.txt, if the other side has an entry point that this one lacks.
        """
        found = {file.name for file in other.files if file.kind}
        own = {file.name for file in self.files if file.kind}
        if any(f.kind and f.parent is None and f.name not in own for f in other.files):
            found.add("robots.txt")
        files = [
            file._replace(skip=None) if file.skip == "guess" and file.name in found else file
            for file in self.files
        ]
        return replace(self, files=files)

    def to_metadata(self) -> dict[str, str]:
        filters = asdict(self.selection) | {"children": list(self.children), "follow": self.follow}
        record = {
            "version": _VERSION,
            "complete": not self.lost,
            "sites": self.sites,
            "filters": filters,
            "rows": self.rows,
            "pages": self.pages,
            "extensions": self.extensions,
            "sitemaps": [file._asdict() for file in self.files],
        }
        return {_KEY: json.dumps(record)}

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Self:
        filters = record["filters"]
        return cls(
            [File(*(file[name] for name in File._fields)) for file in record["sitemaps"]],
            record["sites"],
            Selection.of(*(filters[name] for name in ("include", "exclude", "since", "undated"))),
            tuple(filters["children"]),
            filters["follow"],
            record["rows"],
            record["pages"],
            record["extensions"],
        )


class Side(NamedTuple):
    """One state of a site. `rows` has the columns of `protocol.schema.PAGES`."""

    rows: pl.LazyFrame
    manifest: Manifest
    paths: Sequence[Path | None]
    """The local files that it was read from."""
    wanted: pl.Expr | None = None
    """Which rows to compare, if not all."""

    def parts(self, columns: Sequence[str], size: int) -> Iterator[pl.DataFrame]:
        """By slices, since a stream of batches reads far ahead and holds it all."""
        for start in range(0, self.manifest.rows, size):
            part = self.rows.select(columns).slice(start, size).collect()
            yield part if self.wanted is None else part.filter(self.wanted)


def is_snapshot(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        return stream.read(4) == b"PAR1" or path.suffix.lower() == ".parquet"


def open_snapshot(path: Path) -> Side:
    advice = "Save one with: sitemapkit urls TARGET -o FILE.parquet"
    try:
        with path.open("rb") as stream:
            text = pl.read_parquet_metadata(stream).get(_KEY)
        if text is None:
            raise UsageError(f"{path} is no snapshot: it does not say what was read. {advice}")
        record = json.loads(text)
        if record["version"] > _VERSION:
            raise UsageError(f"{path} is a snapshot of a later sitemapkit: upgrade to read it")
        manifest = Manifest.from_record(record)
        rows = pl.scan_parquet(path, glob=False, hive_partitioning=False)
        count = rows.select(pl.len()).collect().item()
    except (pl.exceptions.PolarsError, OSError, ValueError, KeyError, TypeError) as error:
        raise UsageError(f"{path} is damaged, or is no snapshot. {advice}") from error
    if count != manifest.rows:
        raise UsageError(f"{path} has been edited: it held {manifest.rows:,} rows. {advice}")
    return Side(rows, manifest, [path])
