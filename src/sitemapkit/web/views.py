"""What the API answers with and the pages show, so that the two cannot differ."""

from collections import Counter
from functools import cached_property
from typing import Annotated, Literal
from weakref import WeakKeyDictionary, proxy

from pydantic import BaseModel, Field, field_validator
from starlette.exceptions import HTTPException

from sitemapkit.api.exploration import Snapshot
from sitemapkit.api.page_table import Age, Column, PageQuery, Repeats
from sitemapkit.report import html_views
from sitemapkit.report.html_excerpts import SourceLine, excerpt
from sitemapkit.report.html_templates import readable
from sitemapkit.report.html_views import Bar, View
from sitemapkit.walk.sitemap import Sitemap
from sitemapkit.web.workspace import Check

AGES = {
    "future": "In the future",
    "week": "Past week",
    "month": "1 week to 1 month",
    "half-year": "1 to 6 months",
    "year": "6 to 12 months",
    "older": "Over a year",
    "invalid": "Invalid date",
    "none": "No date",
}


class Query(BaseModel):
    """The parameters of every listing. Each takes those that apply to it."""

    q: Annotated[str, Field(max_length=500)] = ""
    sitemap: str | None = None
    section: str | None = None
    age: Age | None = None
    repeats: Repeats = "all"
    status: Literal["read", "problem", "waiting"] | None = None
    rule: str | None = None
    sort: Column | None = None
    descending: bool = False
    offset: Annotated[int, Field(ge=0, lt=2**31)] = 0
    limit: Annotated[int, Field(ge=1, le=10_000)] = 50

    @field_validator("sitemap", "section", "age", "status", "rule", "sort", mode="before")
    @classmethod
    def _unset_if_empty(cls, value: object) -> object:
        """A form sends a menu that was left at "All" as an empty value."""
        return value or None

    def for_pages(self) -> PageQuery:
        filters = (self.q, self.sitemap, self.section, self.age, self.repeats)
        return PageQuery(*filters, self.sort, self.descending)


class _Totals:
    """What takes a pass over every file, worked out once for a snapshot."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot: Snapshot = proxy(snapshot)

    @cached_property
    def result(self) -> View:
        outcome = self._snapshot.outcome
        return {
            "verdict": outcome.verdict,
            "complete": outcome.complete,
            "summary": outcome.summary,
            "counts": outcome.counts,
            "entries": self._snapshot.pages.count,
            "rules": outcome.rules,
            "not_run": outcome.not_run,
            "checklist": [line._asdict() for line in outcome.checklist],
        } | html_views.verdict(outcome)

    @cached_property
    def findings_by_file(self) -> dict[int, Counter[str]]:
        return html_views.findings_by_file(self._snapshot.outcome)

    @cached_property
    def searchable(self) -> list[str]:
        return [f"{s.url} {readable(s.url)}".lower() for s in self._snapshot.outcome.sitemaps]

    @cached_property
    def charts(self) -> dict[str, list[Bar]]:
        pages = self._snapshot.pages
        sections = (Bar(section_label(name), count, name) for name, count in pages.by_section)
        return {
            "sitemap": html_views.by_child(self._snapshot.outcome),
            "section": html_views.largest(sections, pages.count),
            "age": [Bar(AGES[age], pages.by_age[age], age) for age in AGES if age in pages.by_age],
        }


_TOTALS = WeakKeyDictionary[Snapshot, _Totals]()


def totals(snapshot: Snapshot) -> _Totals:
    return _TOTALS.setdefault(snapshot, _Totals(snapshot))


def section_label(section: str) -> str:
    return "Top level" if section == "/" else section


def snapshot_of(check: Check) -> Snapshot:
    if check.exploration.snapshot is None:
        raise HTTPException(409, check.error or "This check has no result yet.")
    return check.exploration.snapshot


def state(check: Check) -> View:
    # In this order: a check that is seen to be idle has its last snapshot.
    running, exploration = not check.idle.is_set(), check.exploration
    progress = exploration.progress
    names = ("files_done", "files_known", "urls")
    return {
        "id": check.id,
        "name": exploration.name,
        "via": check.via,
        "running": running,
        "progress": {name: getattr(progress, name, 0) for name in names},
        "notice": exploration.notice,
        "error": check.error,
        "result": exploration.snapshot and totals(exploration.snapshot).result,
    }


def sitemaps(snapshot: Snapshot, query: Query) -> View:
    files, known = snapshot.outcome.sitemaps, totals(snapshot)
    if words := query.q.lower().split():
        pairs = list(zip(files, known.searchable, strict=True))
        for word in words:
            pairs = [pair for pair in pairs if word in pair[1]]
        files = [sitemap for sitemap, _ in pairs]
    if query.status:
        files = [sitemap for sitemap in files if _standing(sitemap, known) == query.status]
    shown = files[query.offset : query.offset + query.limit]
    rows = [html_views.sitemap_row(sitemap, known.findings_by_file) for sitemap in shown]
    return {"total": len(files), "rows": rows}


def _standing(sitemap: Sitemap, known: _Totals) -> str:
    if html_views.is_waiting(sitemap):
        return "waiting"
    found = known.findings_by_file.get(sitemap.number)
    is_faulty = found and (found["error"] or found["warning"])
    return "read" if sitemap.status == "read" and not is_faulty else "problem"


def urls(snapshot: Snapshot, query: Query) -> View:
    total, rows = snapshot.pages.page(query.for_pages(), query.offset, query.limit)
    return {"total": total, "rows": rows.to_dicts()}


def issues(snapshot: Snapshot, query: Query) -> list[View]:
    file = None if query.sitemap is None else _file(snapshot, query.sitemap)
    paging = (query.limit, query.offset)
    return html_views.issues(snapshot.outcome, snapshot.findings, *paging, query.rule, file)


def source(check: Check, finding: View) -> list[SourceLine]:
    if not finding["line"]:
        return []
    text = check.exploration.text_of(_file(snapshot_of(check), finding["sitemap"]))
    return excerpt(text, finding["line"], finding["entry"], finding["value"])


def _file(snapshot: Snapshot, url: str) -> Sitemap:
    if url not in snapshot.by_url:
        raise HTTPException(404, "No sitemap of this check has that URL.")
    return snapshot.by_url[url]
