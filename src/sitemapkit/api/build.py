"""`build`: split sitemaps and their index."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import polars as pl

from sitemapkit.builder.faults import InvalidRowsError
from sitemapkit.builder.outcome import Build, BuildProgress, ProgressCallback
from sitemapkit.builder.run import Destination, Run
from sitemapkit.builder.settings import DateOrder, Settings
from sitemapkit.builder.sources.database import is_database_url
from sitemapkit.builder.sources.kinds import Source
from sitemapkit.errors import UsageError
from sitemapkit.options import Options
from sitemapkit.protocol.limits import MAX_ENTRIES
from sitemapkit.walk.targets import Target, base_address

if TYPE_CHECKING:
    from sitemapkit.api.urls import Urls

__all__ = ["Build", "BuildProgress", "InvalidRowsError", "build"]


def build(
    *sources: Source,
    output: str | os.PathLike[str],
    base_url: str | None = None,
    site_url: str | None = None,
    split_by: str | Sequence[str] = (),
    gzip: bool = False,
    max_urls: int = MAX_ENTRIES,
    previous: Target | None = None,
    robots: str | os.PathLike[str] | None = None,
    skip_invalid: bool = False,
    dry_run: bool = False,
    force: bool = False,
    columns: Mapping[str, str] | None = None,
    date_order: DateOrder | None = None,
    timezone: str | None = None,
    encoding: str | None = None,
    query: str | None = None,
    git_dates: bool = False,
    clean_urls: bool = False,
    progress: ProgressCallback | None = None,
    **options: Any,
) -> Build:
    """Write the pages of the sources to the folder `output`, as children and `sitemap.xml`.

    A string or a path names a file, a folder, a sitemap or a database. A DataFrame, the result
    of `urls`, or any other iterable holds the rows themselves: URLs, mappings or tuples.
    `base_url` is the public address of `output`. Bad input raises a `UsageError`, which for
    invalid rows is an `InvalidRowsError`, and changes nothing.
    """
    if not sources:
        raise UsageError("Give at least one source: a file, a folder, a URL or the rows themselves")
    if query and not any(isinstance(s, str) and is_database_url(s) for s in sources):
        raise UsageError("--query needs a database URL as a source, such as sqlite:///site.db")
    keys = ",".join([split_by] if isinstance(split_by, str) else split_by).split(",")
    settings = Settings(
        base=base_address(base_url) if base_url else None,
        site=base_address(site_url) if site_url else None,
        reading=Options.of(options),
        split_by=list(dict.fromkeys(filter(None, map(str.strip, keys)))),
        max_urls=max_urls,
        columns=columns or {},
        date_order=date_order,
        timezone=timezone,
        encoding=encoding,
        query=query,
        git_dates=git_dates,
        clean_urls=clean_urls,
        skip_invalid=skip_invalid,
    )
    robots_path = None if robots is None else Path(robots)
    destination = Destination(Path(output), gzip, previous, robots_path, force, dry_run)
    given = [_whole_rows(cast("Urls", s)) if hasattr(type(s), "frames") else s for s in sources]
    return Run(settings, destination, progress).build(given)


def _whole_rows(pages: "Urls") -> Iterator[pl.DataFrame]:
    """Iterating over the result of `urls` would give the URLs alone, and hide a failed child."""
    from sitemapkit.builder.sources.tree import refuse_incomplete

    yield from pages.frames()
    refuse_incomplete([sitemap for sitemap in pages.sitemaps if not sitemap.complete])
