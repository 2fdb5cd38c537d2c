"""The pre-submission checklist. A line passes only on what was really looked at."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

from sitemapkit.audit.survey import is_accounted_for
from sitemapkit.walk.sitemap import Sitemap
from sitemapkit.wording import counted


class ChecklistLine(NamedTuple):
    id: str
    title: str
    status: Literal["passed", "failed", "not checked"]
    detail: str | None


def _unread_children(sitemaps: Sequence[Sitemap]) -> str | None:
    if unread := sum(not (s.was_read or is_accounted_for(s)) for s in sitemaps):
        return f"{counted(unread, 'file was', 'files were')} not read"
    if any(not s.site.whole and s.parent is None and not s.children for s in sitemaps):
        return "the file was checked alone"
    return None


def _unrequested_children(sitemaps: Sequence[Sitemap]) -> str | None:
    alone = not all(sitemap.site.whole for sitemap in sitemaps)
    return _unread_children(sitemaps) or ("local files were not requested" if alone else None)


class _Item(NamedTuple):
    id: str
    title: str
    rules: str
    gap: Callable[[Sequence[Sitemap]], str | None] = lambda _: None


_ITEMS = (
    _Item(
        "root",
        "Well-formed, with the right root and namespace",
        "not-a-sitemap malformed-xml wrong-encoding wrong-namespace wrong-tag-case "
        "url-in-index sitemap-in-urlset urlset-lists-sitemaps misplaced-entry stray-text",
    ),
    _Item(
        "urls", "Every URL is full and valid", "missing-loc relative-url invalid-url url-too-long"
    ),
    _Item(
        "limits", "Within 50,000 entries and 50 MB", "too-many-entries file-too-large too-many-news"
    ),
    _Item("nesting", "No index lists an index", "nested-index index-cycle", _unread_children),
    _Item(
        "scope",
        "Same site and directory",
        "url-other-site child-other-site child-outside-directory url-outside-directory mixed-hosts",
    ),
    _Item(
        "children",
        "Every child answers 200 with a sitemap",
        "fetch-failed http-error html-response no-sitemap-found redirect not-a-sitemap bad-gzip "
        "child-missing",
        _unrequested_children,
    ),
    _Item(
        "dates", "Dates are valid and true", "invalid-lastmod future-lastmod stale-index-lastmod"
    ),
    _Item(
        "robots",
        "robots.txt declares it and blocks nothing in it",
        "blocked-by-robots not-in-robots robots-unreachable",
    ),
)


def checklist(
    sitemaps: Sequence[Sitemap], found: Mapping[str, int], not_run: Mapping[str, str]
) -> list[ChecklistLine]:
    read = sum(sitemap.was_read for sitemap in sitemaps)
    partly = not all(map(is_accounted_for, sitemaps))
    lines = []
    for item in _ITEMS:
        rules = item.rules.split()
        failures = [f"{rule} ({found[rule]:,})" for rule in rules if rule in found]
        gaps = [item.gap(sitemaps) if read else "no file was read"]
        gaps += [f"{rule} was not run" for rule in rules if rule in not_run]
        if failures:
            lines.append(ChecklistLine(item.id, item.title, "failed", ", ".join(failures)))
        elif gap := next(filter(None, gaps), None):
            lines.append(ChecklistLine(item.id, item.title, "not checked", gap))
        else:
            extent = f"in the {counted(read, 'file')} read" if partly else None
            lines.append(ChecklistLine(item.id, item.title, "passed", extent))
    return lines
