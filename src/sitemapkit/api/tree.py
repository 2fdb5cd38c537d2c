"""`tree`: the files of a target, without their pages."""

import json
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import polars as pl

from sitemapkit.options import Options
from sitemapkit.walk.sitemap import ProgressCallback, Sitemap
from sitemapkit.walk.targets import Target
from sitemapkit.walk.walker import Walk

_NUMBERS = ("http_status", "entries", "bytes")


@dataclass
class Tree:
    sitemaps: list[Sitemap]
    """Each index followed by what it lists."""
    complete: bool

    @property
    def roots(self) -> list[Sitemap]:
        return [sitemap for sitemap in self.sitemaps if sitemap.parent is None]

    def to_dict(self) -> dict[str, Any]:
        return {"complete": self.complete, "sitemaps": [s.to_dict() for s in self.sitemaps]}

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=1)

    def to_polars(self) -> pl.DataFrame:
        rows = [sitemap.to_dict() for sitemap in self.sitemaps]
        return pl.DataFrame(rows, {n: pl.Int64 if n in _NUMBERS else pl.String for n in rows[0]})


def tree(
    *targets: Target | Iterable[Target],
    progress: ProgressCallback | None = None,
    cancel: threading.Event | None = None,
    **options: Any,
) -> Tree:
    """Read every file of the targets, and return each one's status, entries and size."""
    with Walk(targets, Options.of(options), progress, cancel) as walk:
        for _ in walk.read(lambda _: None):
            pass
    return Tree(walk.sitemaps, walk.complete)
