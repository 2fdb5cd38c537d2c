"""The tree as it grows. Each address has one file in it, however often it is listed."""

import threading
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import polars as pl

from sitemapkit.options import Options
from sitemapkit.protocol import addresses
from sitemapkit.protocol.addresses import Address
from sitemapkit.protocol.defects import Defect
from sitemapkit.protocol.limits import MAX_ENTRIES
from sitemapkit.tables.text import any_pattern
from sitemapkit.walk.loading import LEFT_OUT
from sitemapkit.walk.reading import ChildLink
from sitemapkit.walk.scope import reason_to_skip
from sitemapkit.walk.site import Site
from sitemapkit.walk.sitemap import Listing, Sitemap


class Registry:
    def __init__(self, options: Options, wanted: Callable[[Sitemap], bool] | None) -> None:
        self.files: list[Sitemap] = []
        """By `number`."""
        self._options = options
        self._pattern = any_pattern(options.children, "--children")
        self._is_wanted = wanted
        self._chosen: set[Sitemap] = set()
        self._claims: dict[Path | tuple[Path | Site | None, Address], Sitemap] = {}
        self._admitted = Counter[Site]()
        self._lock = threading.Lock()

    @property
    def roots(self) -> list[Sitemap]:
        return [sitemap for sitemap in self.files if sitemap.parent is None]

    def claim(self, sitemap: Sitemap, address: Address) -> Sitemap:
        """The file that has this address: `sitemap`, unless another had it first."""
        folder = sitemap.site.folder
        place = (folder.root or sitemap.site) if folder else None
        # One file may be given by its path and also listed by its URL, as with `*.xml`.
        path = folder.locate(address) if folder and not address.query else None
        with self._lock:
            return self._claims.setdefault(path or (place, address), sitemap)

    def add_root(self, sitemap: Sitemap, fetched_from: Address | None) -> bool:
        """`fetched_from` is its final address, if discovery has fetched it. False for a repeat."""
        for address in filter(None, (fetched_from, sitemap.address)):
            if self.claim(sitemap, address) is not sitemap:
                return False
        self._admit(sitemap, fetched_from is None and sitemap.status == "pending")
        if sitemap.declared and not self._are_wanted(sitemap, [sitemap.url])[0]:
            _leave_out(sitemap, may_be_index=True)
        return True

    def add_children(self, index: Sitemap, links: list[ChildLink]) -> list[Sitemap]:
        """The files that this index adds to the tree, or takes over from robots.txt."""
        for done, (link, wanted) in enumerate(
            zip(links, self._are_wanted(index, [link.url for link in links]), strict=True)
        ):
            if self._admitted[index.site] > self._options.max_files + MAX_ENTRIES:
                self._add_remainder(index, links[done:])
                break
            listing = Listing(
                addresses.without_credentials(link.url), link.line, link.entry, link.lastmod_line
            )
            address = addresses.parse(link.url, index.address)
            child = Sitemap(listing.url, index.site, address, index, link.lastmod, listing)
            holder = self.claim(child, address) if address else child
            if holder is child:
                self._admit(child, True)
                if self._is_wanted and child.status == "pending" and not self._is_wanted(child):
                    child.mark_skipped("asked", "not checked yet")
                if wanted:
                    self._chosen.add(child)
                else:
                    _leave_out(child, may_be_index="index" in link.url.rpartition("/")[2].lower())
            elif holder.parent is None and holder is not index and holder not in index.ancestors():
                holder.parent, holder.lastmod, holder.listing = index, link.lastmod, listing
            else:
                index.repeats.append((listing, holder))
                continue
            index.children.append(holder)
        return index.children

    def settle_repeats(self) -> None:
        """A child that redirects to another file is covered only if that one is read for it."""
        chains = {s: self._chain(s) for s in self.files if s.skip == "repeat"}
        for sitemap, (*passed, last) in chains.items():
            if last in passed and sitemap.parent:
                sitemap.skip = None
                sitemap.mark_failed(Defect("fetch-failed", "redirects in a loop", lossy=True))
                repeats = sitemap.parent.repeats
                repeats[:] = [repeat for repeat in repeats if repeat[0] is not sitemap.listing]
            elif last.skip == "asked" or last in sitemap.ancestors():
                sitemap.mark_skipped("redirect", f"redirects to {last.url}")

    def _chain(self, sitemap: Sitemap) -> list[Sitemap]:
        chain = [sitemap]
        while chain[-1].skip == "repeat" and chain[-1] not in chain[:-1]:
            chain.append(self.claim(chain[-1], chain[-1].redirects[-1].destination))
        return chain

    def _add_remainder(self, index: Sitemap, links: list[ChildLink]) -> None:
        """Far past the limit one file stands for the rest, or nested indexes would fill memory."""
        rest = Sitemap(addresses.without_credentials(links[0].url), index.site, None, index)
        self._admit(rest, False)
        rest.mark_skipped(
            "limit", f"past --max-files, as are {len(links) - 1:,} more of this index"
        )
        index.children.append(rest)

    def _are_wanted(self, index: Sitemap, urls: list[str]) -> list[bool]:
        if not self._pattern or index in self._chosen:
            return [True] * len(urls)
        return pl.Series(urls).str.contains(self._pattern).to_list()

    def _admit(self, sitemap: Sitemap, may_skip: bool) -> None:
        sitemap.number = len(self.files)
        self.files.append(sitemap)
        self._admitted[sitemap.site] += 1
        if may_skip and (reason := reason_to_skip(sitemap)):
            sitemap.mark_skipped(*reason)
        elif may_skip and self._admitted[sitemap.site] > self._options.max_files:
            sitemap.mark_skipped("limit", f"past --max-files {self._options.max_files:,}")


def _leave_out(sitemap: Sitemap, may_be_index: bool) -> None:
    if sitemap.status == "pending" and may_be_index:
        sitemap.only_if_index = True
    elif sitemap.status == "pending" or sitemap.skip == "not-local":
        sitemap.mark_skipped("asked", LEFT_OUT)
