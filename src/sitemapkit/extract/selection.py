"""Which pages the user asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cached_property

import polars as pl

from sitemapkit.errors import UsageError
from sitemapkit.protocol import dates
from sitemapkit.tables.text import any_pattern


@dataclass(frozen=True)
class Selection:
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    since: str | None = None
    """A W3C date or time."""
    undated: bool = True
    """Whether `since` keeps the pages that cannot be shown to be older."""

    @classmethod
    def of(
        cls,
        include: str | Sequence[str],
        exclude: str | Sequence[str],
        since: str | date | None,
        undated: bool,
    ) -> "Selection":
        selection = cls(_as_tuple(include), _as_tuple(exclude), _as_w3c(since), undated)
        if not undated and since is None:
            raise UsageError("--drop-undated needs --since")
        _ = selection.by_url
        return selection

    @cached_property
    def by_url(self) -> pl.Expr | None:
        """True for each `loc` that the patterns let through; None if there are none."""
        loc, tests = pl.col("loc"), []
        if self.include:
            tests.append(loc.str.contains(any_pattern(self.include, "--include")))
        if self.exclude:
            tests.append(~loc.str.contains(any_pattern(self.exclude, "--exclude")))
        return pl.all_horizontal(tests) if tests else None

    @cached_property
    def by_date(self) -> pl.Expr | None:
        """True for each `lastmod` that may be as late as `since`; None without one."""
        if self.since is None:
            return None
        lastmod, since = pl.col("lastmod"), pl.lit(self.since)
        # Days are compared as written: a date alone has no zone to convert.
        on_or_after = lastmod.str.head(dates.DATE_LENGTH) >= since.str.head(
            lastmod.str.len_bytes().clip(0, dates.DATE_LENGTH)
        )
        if len(self.since) > dates.DATE_LENGTH:
            timed = dates.is_w3c(lastmod) & (lastmod.str.len_bytes() > dates.DATE_LENGTH)
            later = dates.instant(lastmod) >= dates.instant(since)
            on_or_after = pl.when(timed).then(later).otherwise(on_or_after)
        dated = dates.is_w3c(lastmod) | dates.is_w3c(lastmod.str.head(dates.DATE_LENGTH))
        return pl.when(dated).then(on_or_after).otherwise(self.undated)


def _as_tuple(patterns: str | Sequence[str] | None) -> tuple[str, ...]:
    given = (
        tuple(patterns or ()) if isinstance(patterns, list | tuple | set | None) else (patterns,)
    )
    return tuple(str(getattr(pattern, "pattern", pattern)) for pattern in given)


def _as_w3c(since: str | date | None) -> str | None:
    if since is not None and not isinstance(since, date):
        since = str(since)
        if pl.select(dates.is_w3c(pl.lit(since.strip()))).item():
            return since.strip()
        try:
            since = datetime.fromisoformat(since.strip())
        except ValueError:
            raise UsageError(
                f"--since takes a date such as 2026-10-15 or 2026-10-15T14:30:00Z, not {since!r}"
            ) from None
    if isinstance(since, datetime) and since.tzinfo is None:
        since = since.replace(tzinfo=UTC)
    return since.isoformat() if since else None
