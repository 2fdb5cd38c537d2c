"""Google's view of a property's sitemaps, beside ours."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

from sitemapkit.engines.properties import Property
from sitemapkit.engines.search_console import Record
from sitemapkit.protocol import addresses
from sitemapkit.walk.sitemap import Sitemap, in_tree_order

ONLY_SUBMITTED = (
    "Search Console lists only what was submitted. A sitemap that Google found in robots.txt "
    "alone is never listed, although Google reads it."
)


@dataclass(frozen=True)
class Row:
    url: str
    parent: str | None
    google: Record | None
    """None for a child that Google does not list."""
    urls: int | None
    """Our count, for an index that of all its children. None if we did not read it."""
    problem: str | None
    """Why our count is missing or short, or is that of another address."""


@dataclass(frozen=True)
class Standing:
    property: str
    rows: Sequence[Row]
    """Each submitted sitemap followed by its children."""
    submitted_twice: Mapping[str, str]
    """Each child that was also submitted by itself, with its index."""
    only_in_robots: Sequence[str]
    complete: bool
    """False if a file that we tried to count could not be read in full."""
    request: str
    """The call that lists them."""

    @classmethod
    def of(
        cls,
        site: Property,
        request: str,
        submitted: Sequence[Record],
        children: Mapping[str, Sequence[Record]],
        ours: Sequence[Sitemap] | None,
        declared: Sequence[str],
    ) -> Self:
        """`ours` is None if nothing was to be read."""
        read = {_key(sitemap.url): sitemap for sitemap in ours or ()}
        # Two submitted addresses may redirect to one file.
        read = {sitemap.address: sitemap for sitemap in ours or ()} | read

        def row(url: str, parent: str | None, record: Record | None) -> Row:
            if sitemap := read.get(_key(url)):
                count, problem = _count(sitemap)
                if sitemap.redirects and sitemap.address != _key(url):
                    problem = problem or f"redirects to {sitemap.address}"
                return Row(url, parent, record, count, problem)
            absent = "not in the index now" if parent else _why_unread(url, site)
            index = read.get(_key(parent)) if parent else None
            was_sought = ours is not None and (parent is None or (index and index.was_read))
            return Row(url, parent, record, None, absent if was_sought else None)

        def rows() -> Iterator[Row]:
            for record in submitted:
                yield row(record.url, None, record)
                listed = {_key(child.url): child for child in children.get(record.url, ())}
                index = read.get(_key(record.url))
                for child in index.children if index else ():
                    yield row(child.url, record.url, listed.pop(_key(child.url), None))
                yield from (row(child.url, record.url, child) for child in listed.values())

        table = list(rows())
        tops, known = {_key(r.url) for r in submitted}, {_key(r.url) for r in table}
        twice = {r.url: r.parent for r in table if r.parent and _key(r.url) in tops}
        unsubmitted = [url for url in declared if _key(url) not in known]
        complete = all(sitemap.complete for sitemap in ours or ())
        return cls(site.name, table, twice, unsubmitted, complete, request)

    def to_dict(self) -> dict[str, Any]:
        return {
            "property": self.property,
            "complete": self.complete,
            "sitemaps": [asdict(row) for row in self.rows],
            "submitted_twice": dict(self.submitted_twice),
            "only_in_robots": list(self.only_in_robots),
            "note": ONLY_SUBMITTED,
        }


def _key(url: str) -> object:
    return addresses.parse(url) or url


def _why_unread(url: str, site: Property) -> str:
    """The walk leaves out a target that leads to a file which it has already."""
    is_inside = (address := addresses.parse(url)) and site.holds(address)
    return "redirects to another sitemap in this list" if is_inside else "outside the property"


def _count(sitemap: Sitemap) -> tuple[int | None, str | None]:
    if not sitemap.was_read:
        return None, sitemap.cause
    files = list(in_tree_order([sitemap]))
    count = sum(file.entries for file in files if file.kind != "sitemapindex")
    is_whole = all(file.complete for file in files)
    return count, sitemap.cause or (None if is_whole else "some children were not read")
