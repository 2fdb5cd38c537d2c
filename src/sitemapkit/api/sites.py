"""`urls_many` and `check_many`: a site a task, and a Parquet part for each."""

import os
import threading
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

import polars as pl

from sitemapkit.api.sites_jobs import CheckJob, UrlsJob
from sitemapkit.api.sites_parts import SiteResult as SiteResult
from sitemapkit.api.sites_run import SiteProgress, Targets, absolute, run_sites
from sitemapkit.audit.policy import Policy
from sitemapkit.errors import UsageError
from sitemapkit.extract.selection import Selection
from sitemapkit.options import Options
from sitemapkit.wording import counted

_SUMMARY = pl.Schema(
    dict.fromkeys(("target", "part"), pl.String())
    | {"complete": pl.Boolean(), "verdict": pl.String()}
    | dict.fromkeys(("sitemaps", "urls", "errors", "warnings"), pl.Int64())
    | {"cause": pl.String()}
)


@dataclass(frozen=True, repr=False)
class Sites:
    """How each target went, in the order given. The rows are in `folder`."""

    folder: Path
    results: Sequence[SiteResult]

    def __repr__(self) -> str:
        return f"<Sites {self.summary}>"

    @property
    def complete(self) -> bool:
        return all(result.complete for result in self.results)

    @property
    def ok(self) -> bool:
        """Complete, and for a check passed: the command exits with 0."""
        return all(result.ok for result in self.results)

    @property
    def summary(self) -> str:
        results = self.results
        text = f"{counted(len(results), 'site')}, {counted(sum(r.urls for r in results), 'URL')}"
        if reused := sum(result.reused for result in results):
            text += f"; {reused:,} kept from an earlier run"
        if failing := sum(result.verdict == "fail" for result in results):
            text += f"; {failing:,} failed the check"
        if lacking := sum(not result.complete for result in results):
            text += f". INCOMPLETE: {counted(lacking, 'site')} left for a rerun"
        return text

    def to_polars(self) -> pl.DataFrame:
        """A row for each target."""
        return pl.DataFrame([asdict(result) for result in self.results], _SUMMARY)

    def scan(self) -> pl.LazyFrame:
        """The pages or the findings of all the targets, with a `target` column."""
        parts = [path for r in self.results if (path := self.folder / r.part).exists()]
        if not parts:
            raise UsageError(f"No part was written to {self.folder}")
        return pl.scan_parquet(parts, glob=False, hive_partitioning=False)


def urls_many(
    targets: Targets,
    folder: str | os.PathLike[str],
    *,
    keep_duplicates: bool = False,
    include: str | Sequence[str] = (),
    exclude: str | Sequence[str] = (),
    since: str | date | None = None,
    undated: bool = True,
    cluster: Any = None,
    sites_at_once: int | None = None,
    progress: SiteProgress | None = None,
    cancel: threading.Event | None = None,
    **options: Any,
) -> Sites:
    """`urls` for each target by itself. Those that `folder` holds in full are not read again.

    `cluster` is the address of a Dask scheduler, or a `distributed.Client` or cluster.
    """
    selection = Selection.of(include, exclude, since, undated)
    job = UrlsJob(absolute(folder), _options(options), selection, keep_duplicates)
    return Sites(job.folder, run_sites(job, targets, cluster, sites_at_once, progress, cancel))


def check_many(
    targets: Targets,
    folder: str | os.PathLike[str],
    *,
    ignore: str | Sequence[str] = (),
    severity: Mapping[str, str] | None = None,
    fail_on: str = "error",
    pages: int | str | None = None,
    all_findings: bool = False,
    cluster: Any = None,
    sites_at_once: int | None = None,
    progress: SiteProgress | None = None,
    cancel: threading.Event | None = None,
    **options: Any,
) -> Sites:
    """`check` for each target by itself; otherwise as `urls_many`. A part holds the findings."""
    policy = Policy.of(ignore, severity or {}, fail_on, pages, all_findings)
    job = CheckJob(absolute(folder), _options(options), policy)
    return Sites(job.folder, run_sites(job, targets, cluster, sites_at_once, progress, cancel))


def _options(given: Mapping[str, Any]) -> Options:
    options = Options.of(given)
    return replace(options, cache=absolute(options.cache)) if options.cache else options
