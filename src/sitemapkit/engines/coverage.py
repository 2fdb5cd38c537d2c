"""Which changes an IndexNow key may announce.

A host that a sitemap merely names is left out: asking it for the key file would tell it the key.
"""

from collections.abc import Iterator

import polars as pl

from sitemapkit.compare.comparison import Comparison
from sitemapkit.errors import UsageError
from sitemapkit.options import Options
from sitemapkit.protocol import values
from sitemapkit.protocol.addresses import Address, is_on_host
from sitemapkit.tables.urls import origins, paths

_IS_VALID = values.is_readable_url(pl.col("loc"))


class Coverage:
    """Gives frames of `loc`, `origin` and `host`, as often as it is iterated."""

    def __init__(self, changes: Comparison, key_file: Address | None, options: Options) -> None:
        self._changes = changes
        self._key_file = key_file
        sites = [key_file.origin] if key_file else [*changes.new.sites, *changes.old.sites]
        self._usual = sites[0] if sites else ""
        met = {origin for frame in self._certain() for origin in frame["origin"].unique()}
        hosts = {_host(origin) for origin in sites}
        if not hosts and not options.allow_hosts:
            hosts = {_host(origin) for origin in met}
            if len(hosts) > 1:
                raise UsageError(
                    "The changed pages are on several hosts: say which is yours with --base-url"
                )
        allowed = () if key_file else options.allow_hosts
        self._hosts = {
            origin: _host(origin)
            for origin in met
            if _host(origin) in hosts or is_on_host(origin, allowed)
        }

    @property
    def bound(self) -> str:
        """Why a valid URL may be left out. `--allow-host` does not widen a key file's folder."""
        return "outside the folder of --key-location" if self._key_file else "see --allow-host"

    def __iter__(self) -> Iterator[pl.DataFrame]:
        for frame in self._certain():
            if self._key_file:
                folder = self._key_file.directory.removeprefix(self._key_file.origin)
                frame = frame.filter(paths(frame["loc"], self._usual).str.starts_with(folder))
            host = pl.col("origin").replace_strict(
                self._hosts, default=None, return_dtype=pl.String
            )
            yield frame.with_columns(host=host).drop_nulls("host")

    def invalid(self) -> int:
        """How many changes have no URL that an engine would take."""
        return int(self._rows().filter(~_IS_VALID).select(pl.len()).collect().item())

    def _rows(self) -> pl.LazyFrame:
        return self._changes.scan().filter(pl.col("change") != "unknown").select("loc")

    def _certain(self) -> Iterator[pl.DataFrame]:
        for frame in self._rows().filter(_IS_VALID).collect_batches():
            yield frame.with_columns(origins(frame["loc"], self._usual)).drop_nulls("origin")


def _host(origin: str) -> str:
    return Address(origin, "/").authority
