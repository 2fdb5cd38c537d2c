"""The sitemaps that a flat index should list, out of those that exist already."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import NamedTuple

import polars as pl

from sitemapkit.builder import baseline, dates, locations, xml
from sitemapkit.builder.names import index as index_name
from sitemapkit.builder.sources.html_folder import files_under, url_path
from sitemapkit.builder.sources.tree import refuse_incomplete
from sitemapkit.errors import UsageError
from sitemapkit.fetch.folder import Folder
from sitemapkit.options import Options
from sitemapkit.protocol import addresses
from sitemapkit.protocol.addresses import Address
from sitemapkit.protocol.dates import instant
from sitemapkit.walk import local, targets
from sitemapkit.walk.sitemap import ProgressCallback, Sitemap
from sitemapkit.walk.walker import Walk

_PAGE_KINDS = ("urlset", "text", "rss", "atom")


class Dropped(NamedTuple):
    url: str
    reason: str


@dataclass
class Flattening:
    options: Options
    progress: ProgressCallback | None
    output: Path | None
    children: dict[Address, list[str | None]] = field(default_factory=dict)
    """Each with the dates that indexes give it."""
    dropped: list[Dropped] = field(default_factory=list)
    digests: dict[str, str] = field(default_factory=dict)
    """Of the dated children on disk, by URL. They let the next run trust the dates of this one."""

    def add(self, target: targets.Target) -> None:
        place = targets.classify(target)
        if isinstance(place, Path) and place.is_dir():
            self._add_folder(place)
            return
        files = self._walk([target], replace(self.options, follow=True))
        refuse_incomplete([s for s in files if not s.complete and not _why_dead(s)])
        for sitemap in files:
            if reason := _why_dead(sitemap) or (sitemap.skip == "repeat" and "a duplicate"):
                self.dropped.append(Dropped(sitemap.url, reason))
            elif sitemap.kind in _PAGE_KINDS:
                if sitemap.public_address is None:
                    raise UsageError(f"Give --base-url: the address of {sitemap.url} is unknown")
                self._keep(sitemap, sitemap.public_address, [sitemap.lastmod])
            self.dropped += [Dropped(listing.url, "a duplicate") for listing, _ in sitemap.repeats]

    def dated(self) -> dict[str, str | None]:
        """The URL of each child, with the latest valid date that it was listed under."""
        urls = pl.Series([str(address) for address in self.children], dtype=pl.String)
        claims = pl.Series(list(self.children.values()), dtype=pl.List(pl.String))
        rows = pl.DataFrame({"url": locations.full_urls(urls, None, True), "date": claims})
        rows = rows.explode("date")
        rows = rows.with_columns(dates.w3c(dates.without_doubtful(rows["date"]), None, None))
        latest = pl.col("date").sort_by(instant(pl.col("date"))).last()
        return dict(rows.group_by("url", maintain_order=True).agg(latest).iter_rows())

    def scope_warnings(self) -> list[str]:
        """Where the index must be published for Google to read all of its children."""
        origins = sorted({address.origin for address in self.children})
        if len(origins) > 1:
            return [f"The sitemaps are on {', '.join(origins)}: verify each in Search Console"]
        if self.options.base_url:
            base = str(targets.base_address(self.options.base_url))
            if outside := [a for a in self.children if not str(a).startswith(base)]:
                return [f"{outside[0]} is not under {base}: publish the index above every child"]
        return []

    def _walk(self, given: Sequence[targets.Target], options: Options) -> list[Sitemap]:
        with Walk(given, options, self.progress) as walk:
            for _ in walk.read(lambda _: None):
                pass
        return walk.sitemaps

    def _keep(self, sitemap: Sitemap, address: Address, claims: list[str | None]) -> None:
        if self.output and sitemap.path and sitemap.path.resolve() == self.output.resolve():
            raise UsageError(f"{self.output} lists pages, which an index in its place would lose")
        if address in self.children:
            self.dropped.append(Dropped(str(address), "a duplicate"))
        self.children.setdefault(address, []).extend(claims or [None])
        if sitemap.path and (any(claims) or self._earlier_dates):
            url, digest = str(address), baseline.digest(baseline.content_of(sitemap.path) or b"")
            self.digests[url] = digest
            self.children[address].append(self._earlier_dates.get((url, digest)))

    @cached_property
    def _earlier_dates(self) -> dict[tuple[str, str], str]:
        contents = self._earlier_output.values()
        return {key: date for content in contents for key, date in xml.sealed(content).items()}

    @cached_property
    def _earlier_output(self) -> dict[Path, bytes]:
        """Its dates hold only for the children that have not changed since."""
        return own_indexes(self.output.resolve()) if self.output else {}

    def _add_folder(self, root: Path) -> None:
        """Every sitemap in it, listed or not. Its indexes only lend their dates."""
        base = self._address_of(root)
        found = files_under(root, (".xml", ".xml.gz", ".txt", ".txt.gz"))
        names = [n for n in found if ".txt" not in n or "sitemap" in n.rpartition("/")[2].lower()]
        names = [name for name in names if (root / name).resolve() not in self._earlier_output]
        if not names:
            return
        alone = replace(self.options, follow=False, base_url=None)
        files = self._walk([root / name for name in names], alone)
        roots = {sitemap.path: sitemap for sitemap in files if sitemap.path}
        # Each alone, since one walk keeps only the first listing of a child.
        indexes = (path for path, sitemap in roots.items() if sitemap.kind == "sitemapindex")
        listed = [child for path in indexes for child in self._walk([path], alone)]
        claims = self._claims(listed, root, Folder(root, base, 0))
        unread = []
        for name in names:
            sitemap = roots.get(root / name)
            if sitemap is None:
                continue
            path, address = (
                (root / name).resolve(),
                Address(base.origin, base.path + url_path(name)),
            )
            is_meant = sitemap.kind in ("urlset", "sitemapindex") or path in claims
            if not (is_meant or "sitemap" in path.name.lower()):
                continue
            if not sitemap.complete:
                unread.append(sitemap)
            elif name.endswith(".gz") and _is_copy(path):
                self.dropped.append(Dropped(str(address), "a compressed copy"))
            elif sitemap.kind in _PAGE_KINDS:
                self._keep(sitemap, address, claims.get(path, []))
        refuse_incomplete(unread)

    def _claims(
        self, files: list[Sitemap], root: Path, folder: Folder
    ) -> dict[Path, list[str | None]]:
        claims: dict[Path, list[str | None]] = {}
        for child in files:
            if child.parent and child.parent.path:
                above = url_path(child.parent.path.relative_to(root).as_posix())
                index = Address(folder.base.origin, folder.base.path + above)
                address = addresses.parse(child.url, index)
                if address and not address.query and (path := folder.locate(address)):
                    claims.setdefault(path, []).append(child.lastmod)
                else:
                    self.dropped.append(Dropped(child.url, "not in the folder"))
        return claims

    def _address_of(self, root: Path) -> Address:
        folder = local.discover_folder(root, self.options).site.folder
        if folder is None or folder.base == local.UNKNOWN_BASE:
            raise UsageError(f"Give --base-url: the public address of {root}")
        return folder.base


def own_indexes(first: Path) -> dict[Path, bytes]:
    """What an earlier run wrote to this file, and to the numbered ones after it."""
    found = {}
    for number in count(1):
        path = first.parent / index_name(number, first.name)
        content = baseline.content_of(path) or b""
        if xml.author(content) != "index":
            break
        found[path] = content
    return found


def _why_dead(sitemap: Sitemap) -> str | None:
    if sitemap.parent is None and not sitemap.declared:
        return None
    if sitemap.http_status in baseline.GONE:
        return f"HTTP {sitemap.http_status}"
    return "not in the folder" if sitemap.cause == "not in the folder" else None


def _is_copy(zipped: Path) -> bool:
    plain = baseline.content_of(zipped.with_suffix(""))
    return bool(plain) and plain == baseline.content_of(zipped)
