"""A folder with one Parquet part for each target. The format is in docs/many-sites.md."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from sitemapkit.errors import UsageError

_KEY = "sitemapkit.part"
_VERSION = 1
_DRAFT = re.compile(r"\.(.+\.parquet)\.[0-9a-f]+\.tmp")


@dataclass(frozen=True)
class SiteResult:
    target: str
    part: str
    """The name of its file in the folder."""
    complete: bool = False
    verdict: str | None = None
    """`pass` or `fail`, for a check."""
    sitemaps: int = 0
    urls: int = 0
    errors: int | None = None
    warnings: int | None = None
    cause: str | None = None
    """The first reason why it is incomplete."""
    reused: bool = field(default=False, compare=False)
    """Whether an earlier run had completed it."""

    @property
    def ok(self) -> bool:
        return self.complete and self.verdict != "fail"


def part_name(target: str) -> str:
    label = re.sub(r"[^a-z0-9.]+", "-", target.lower().rpartition("://")[2])[:60].strip("-.")
    digest = hashlib.sha256(target.encode(errors="surrogateescape")).hexdigest()
    return f"{label or 'site'}-{digest[:16]}.parquet"


def part_metadata(result: SiteResult, job: Mapping[str, Any], **more: Any) -> dict[str, str]:
    values = {name: value for name, value in asdict(result).items() if name != "reused"}
    return {_KEY: json.dumps({"version": _VERSION, "job": job, "result": values, **more})}


def stored_result(path: Path, job: Mapping[str, Any]) -> SiteResult | None:
    """None if the part is absent or damaged. Raises for one that another job wrote."""
    try:
        with path.open("rb") as stream:
            record = json.loads(pl.read_parquet_metadata(stream)[_KEY])
        if record["version"] > _VERSION:
            raise UsageError(f"{path} was written by a later sitemapkit: upgrade to carry on")
        if other := [name for name in job if record["job"].get(name) != job[name]]:
            raise UsageError(
                f"{path.parent} holds the parts of a run with another {other[0]!r} setting. "
                "Give a new folder, or the same settings"
            )
        return SiteResult(**record["result"], reused=True)
    except (pl.exceptions.PolarsError, OSError, ValueError, KeyError, TypeError):
        return None


def remove_drafts(folder: Path, parts: Iterable[str]) -> None:
    """A process that is killed leaves the file that it was writing."""
    names = set(parts)
    for path in folder.glob(".*.tmp"):
        if (draft := _DRAFT.fullmatch(path.name)) and draft[1] in names:
            path.unlink(missing_ok=True)
