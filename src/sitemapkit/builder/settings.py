"""What the user asked of a build."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args
from zoneinfo import ZoneInfo

import polars as pl

from sitemapkit.builder import columns as known_columns
from sitemapkit.errors import UsageError
from sitemapkit.options import Options
from sitemapkit.protocol import limits
from sitemapkit.protocol.addresses import Address

DateOrder = Literal["dmy", "mdy", "ymd"]


@dataclass(frozen=True)
class Settings:
    """The keyword arguments of `build` that concern its rows."""

    base: Address | None
    site: Address | None
    reading: Options
    split_by: Sequence[str]
    max_urls: int
    columns: Mapping[str, str]
    date_order: DateOrder | None
    timezone: str | None
    encoding: str | None
    query: str | None = field(repr=False)
    git_dates: bool
    clean_urls: bool
    skip_invalid: bool

    def __post_init__(self) -> None:
        if not isinstance(self.max_urls, int) or not 1 <= self.max_urls <= limits.MAX_ENTRIES:
            raise UsageError(f"--max-urls takes 1 to {limits.MAX_ENTRIES:,}, not {self.max_urls!r}")
        if self.date_order not in (None, *get_args(DateOrder)):
            raise UsageError(f"--date-order takes dmy, mdy or ymd, not {self.date_order!r}")
        if unknown := sorted(self.columns.keys() - set(known_columns.FIELDS)):
            fields = ", ".join(known_columns.FIELDS)
            raise UsageError(f"--column takes FIELD=HEADER; {unknown[0]!r} is not one of {fields}")
        try:
            if self.timezone is not None:
                pl.Series(dtype=pl.Datetime).dt.replace_time_zone(ZoneInfo(self.timezone).key)
        except (KeyError, ValueError, OSError, pl.exceptions.PolarsError):
            raise UsageError(
                f"--timezone takes a name such as Europe/Berlin or UTC, not {self.timezone!r}"
            ) from None
        try:
            b"\0\0\0\0".decode(self.encoding or "ascii")
        except (LookupError, ValueError):
            raise UsageError(f"--encoding: there is no encoding {self.encoding!r}") from None
