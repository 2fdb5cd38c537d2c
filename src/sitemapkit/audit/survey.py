"""What is known of the whole tree, for the rules that look across files."""

from collections.abc import Iterator
from datetime import datetime
from functools import cached_property

import polars as pl

from sitemapkit.audit.register import PageRegister
from sitemapkit.tables.spill import Spill
from sitemapkit.walk.site import Site
from sitemapkit.walk.sitemap import Sitemap
from sitemapkit.walk.walker import Walk


class Survey:
    def __init__(self, walk: Walk, now: datetime) -> None:
        self.walk = walk
        self.files = walk.files
        self.now = now
        self.pages = PageRegister()
        self._gathered: dict[object, Spill] = {}

    def keep(self, gather: object, rows: pl.DataFrame) -> None:
        if gather not in self._gathered:
            self._gathered[gather] = Spill(rows.schema)
        self._gathered[gather].add(rows)

    def gathered(self, gather: object) -> Iterator[pl.LazyFrame]:
        """All that this function kept, in order, if it kept anything."""
        if gather in self._gathered and self._gathered[gather].rows:
            yield self._gathered[gather].scan()

    @cached_property
    def sites(self) -> dict[Site, list[Sitemap]]:
        """The files of each target that has any of its own."""
        sites: dict[Site, list[Sitemap]] = {}
        for sitemap in self.files:
            sites.setdefault(sitemap.site, []).append(sitemap)
        return sites

    def saw_whole(self, site: Site) -> bool:
        """Whether every sitemap of the site was read, so that an absence means something."""
        files = self.sites[site]
        if not site.has_robots or site.robots().failure or not all(map(is_accounted_for, files)):
            return False
        known = {address for s in files for address in (s.address, s.requested)}
        top = files[0]
        is_entry_point = top.kind == "sitemapindex" or top.guessed or top.requested in site.declared
        return is_entry_point and site.declared.keys() <= known

    def close(self) -> None:
        self.pages.close()
        for spill in self._gathered.values():
            spill.close()


def is_accounted_for(sitemap: Sitemap) -> bool:
    """Read whole, here or at another place in the tree."""
    return sitemap.status == "read" or sitemap.skip == "repeat"
