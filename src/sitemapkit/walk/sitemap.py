"""One file of the tree, and what became of it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from sitemapkit.protocol.addresses import Address
from sitemapkit.protocol.defects import Defect
from sitemapkit.walk.site import Redirect, Site

Status = Literal["pending", "read", "partial", "failed", "skipped"]
Skip = Literal[
    "asked", "repeat", "other-site", "not-local", "unusable", "redirect", "limit", "cancelled"
]


class Listing(NamedTuple):
    """Where an index names a child."""

    url: str
    line: int | None = None
    entry: int | None = None
    lastmod_line: int | None = None


@dataclass(eq=False, repr=False)
class Sitemap:
    url: str
    """As it was listed or typed."""
    site: Site
    address: Address | None
    """Where it was read in the end, after any redirects."""
    parent: "Sitemap | None" = None
    lastmod: str | None = None
    """What its index says."""
    listing: Listing | None = None
    declared: bool = False
    """Whether robots.txt names it."""
    vouched: bool = False
    """Whether it lies on another host on the strength of robots.txt."""
    guessed: bool = False
    only_if_index: bool = False
    """`--children` does not ask for it, but may for something that it lists."""
    number: int = 0
    """Its value in the `file` column of tables."""
    status: Status = "pending"
    cause: str | None = None
    """Why it is not `read`."""
    skip: Skip | None = None
    kind: str | None = None
    http_status: int | None = None
    entries: int = 0
    """The URLs that it gave."""
    unusable: int = 0
    """The entries that gave none."""
    written_entries: int = 0
    extensions: frozenset[str] = frozenset()
    """Those that its root declares: `image`, `video`, `news` or `xhtml`."""
    bytes: int = 0
    """Uncompressed."""
    path: Path | None = None
    redirects: list[Redirect] = field(default_factory=list)
    defects: list[Defect] = field(default_factory=list)
    children: "list[Sitemap]" = field(default_factory=list)
    repeats: "list[tuple[Listing, Sitemap]]" = field(default_factory=list)
    """Its listings of files that were in the tree already."""

    def __repr__(self) -> str:
        return f"<Sitemap {self.url} {self.status}, {self.entries} entries>"

    @property
    def complete(self) -> bool:
        """Whether nothing is missing from it that the user did not leave out."""
        return self.status == "read" or self.skip in ("asked", "repeat")

    @property
    def was_read(self) -> bool:
        return self.status in ("read", "partial")

    @property
    def public_address(self) -> Address | None:
        """None for a local file whose place on the web is unknown."""
        return self.address if self.site.origin else None

    @property
    def requested(self) -> Address | None:
        return self.redirects[0].source if self.redirects else self.address

    def ancestors(self) -> "Iterator[Sitemap]":
        sitemap = self
        while sitemap.parent:
            sitemap = sitemap.parent
            yield sitemap

    @property
    def depth(self) -> int:
        return sum(1 for _ in self.ancestors())

    def mark_skipped(self, skip: Skip, cause: str) -> None:
        self.status, self.skip, self.cause = "skipped", skip, cause

    def mark_failed(self, defect: Defect) -> None:
        self.status, self.cause = "failed", str(defect)
        self.defects.append(defect)

    def to_dict(self) -> dict[str, Any]:
        return {
            "url": self.url,
            "parent": self.parent and self.parent.url,
            "kind": self.kind,
            "status": self.status,
            "http_status": self.http_status,
            "entries": self.entries,
            "bytes": self.bytes,
            "lastmod": self.lastmod,
            "cause": self.cause,
            "final_url": str(self.redirects[-1].destination) if self.redirects else None,
        }


class Progress(NamedTuple):
    """Given to a progress callback each time a file is done with."""

    sitemap: Sitemap
    files_done: int
    files_known: int
    urls: int
    """Entries read so far from files other than indexes, repeats included."""


ProgressCallback = Callable[[Progress], None]


def in_tree_order(roots: Sequence[Sitemap]) -> Iterator[Sitemap]:
    stack = list(reversed(roots))
    while stack:
        sitemap = stack.pop()
        yield sitemap
        stack.extend(reversed(sitemap.children))


def local_files(sitemaps: Sequence[Sitemap]) -> Iterator[Path | None]:
    """What was read from disk for these, which includes the robots.txt that named them."""
    yield from (sitemap.path for sitemap in sitemaps)
    for site in {sitemap.site for sitemap in sitemaps}:
        root = site.folder.root if site.folder and site.whole else None
        yield root / "robots.txt" if root else site.file
