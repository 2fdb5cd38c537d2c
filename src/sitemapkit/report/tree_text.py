"""The tree of files as text, readable at five files and at fifty thousand."""

from collections import Counter
from collections.abc import Iterator, Sequence

from click import style

from sitemapkit.walk.sitemap import Sitemap
from sitemapkit.wording import byte_size, counted, printable, shortened

STATUS_COLOURS = {"read": "green", "partial": "yellow", "failed": "red", "skipped": "yellow"}

_NAME_WIDTH = 64
# Of an index with more children than this, only the first few of each outcome are shown.
_MOST_CHILDREN = 40
_OF_EACH_OUTCOME = 10

_Row = tuple[str, Sitemap | None]


def tree_lines(sitemaps: Sequence[Sitemap], condensed: bool) -> Iterator[str]:
    roots = [sitemap for sitemap in sitemaps if sitemap.parent is None]
    rows = list(_rows(roots, None, condensed))
    width = min(max((len(name) for name, sitemap in rows if sitemap), default=0), _NAME_WIDTH)
    heading = f"{'SITEMAP':{width}}  {'STATUS':7}  {'ENTRIES':>7}  {'SIZE':>9}  LASTMOD"
    yield style(heading, dim=True)
    for name, sitemap in rows:
        yield _line(name, sitemap, width) if sitemap else style(name, dim=True)


def short_name(sitemap: Sitemap) -> str:
    """A child's URL from its index's folder on."""
    base = sitemap.parent.public_address if sitemap.parent else None
    return printable((base and sitemap.url.removeprefix(base.directory)) or sitemap.url)


def _rows(sitemaps: Sequence[Sitemap], indent: str | None, condensed: bool) -> Iterator[_Row]:
    shown, hidden = list(sitemaps), list[Sitemap]()
    if condensed and len(sitemaps) > _MOST_CHILDREN:
        shown, seen = [], Counter[object]()
        for sitemap in sitemaps:
            seen[outcome := (sitemap.status, sitemap.skip, bool(sitemap.children))] += 1
            (shown if seen[outcome] <= _OF_EACH_OUTCOME else hidden).append(sitemap)
    for sitemap in shown:
        last = sitemap is shown[-1] and not hidden
        branch = "" if indent is None else indent + ("└─ " if last else "├─ ")
        yield branch + shortened(short_name(sitemap), 2 * _NAME_WIDTH), sitemap
        below = "" if indent is None else indent + ("   " if last else "│  ")
        yield from _rows(sitemap.children, below, condensed)
    if hidden:
        statuses = Counter(sitemap.status for sitemap in hidden)
        outcomes = ", ".join(f"{count:,} {status}" for status, count in statuses.items())
        entries = counted(sum(sitemap.entries for sitemap in hidden), "entry", "entries")
        branch = "" if indent is None else indent + "└─ "
        yield f"{branch}… {len(hidden):,} more: {outcomes}; {entries} (--all lists them)", None


def _line(name: str, sitemap: Sitemap, width: int) -> str:
    colour = None if sitemap.skip == "asked" else STATUS_COLOURS.get(sitemap.status)
    entries, size = f"{sitemap.entries:,}", byte_size(sitemap.bytes)
    if not sitemap.was_read:
        entries = size = "-"
    lastmod = printable(shortened(sitemap.lastmod or "-", 32))
    status = style(f"{sitemap.status:7}", fg=colour)
    line = f"{name:{width}}  {status}  {entries:>7}  {size:>9}  {lastmod}"
    if sitemap.cause:
        line += "  " + style(printable(shortened(sitemap.cause)), fg=colour)
    return line
