"""What a build did."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from sitemapkit.builder import names
from sitemapkit.builder.faults import InvalidRow
from sitemapkit.builder.publish import File, Status


class BuildProgress(NamedTuple):
    """Given to a progress callback after each batch of rows, and after each child."""

    step: Literal["reading", "writing"]
    rows: int
    """Read so far."""
    urls: int
    """Written so far, or found to be written already."""


ProgressCallback = Callable[[BuildProgress], None]


@dataclass(repr=False)
class Build:
    folder: Path
    url: str
    """Of the index: the address to submit."""
    files: list[File]
    """The children, the indexes, then the files that were removed."""
    urls: int
    duplicates: int
    """The rows that were merged into another of the same URL."""
    invalid: int
    invalid_rows: list[InvalidRow]
    """The first 1,000 of those that `skip_invalid` left out."""
    repaired: int
    repairs: list[InvalidRow]
    """The first 1,000 unusable values that pages of an existing sitemap were relieved of."""
    left_out: dict[str, int]
    """What a source holds that belongs in no sitemap, counted by reason."""
    unused_columns: list[str]
    has_baseline: bool
    """If not, every child is dated now."""
    robots: Status | None
    warnings: list[str]
    dry_run: bool

    def __repr__(self) -> str:
        return f"<Build {self.url}: {self.urls:,} URLs in {len(self.children):,} children>"

    @property
    def children(self) -> list[File]:
        return [f for f in self.files if f.status != "removed" and names.is_child(f.name)]

    @property
    def added(self) -> list[str]:
        return self._named("added")

    @property
    def changed(self) -> list[str]:
        return self._named("changed")

    @property
    def kept(self) -> list[str]:
        return self._named("kept")

    @property
    def removed(self) -> list[str]:
        return self._named("removed")

    def to_dict(self) -> dict[str, Any]:
        lists = {"files": self.files, "invalid_rows": self.invalid_rows, "repairs": self.repairs}
        rows = {name: [row._asdict() for row in each] for name, each in lists.items()}  # type: ignore[attr-defined]
        return {**asdict(self), "folder": str(self.folder), **rows}

    def _named(self, status: Status) -> list[str]:
        return [file.name for file in self.files if file.status == status]
