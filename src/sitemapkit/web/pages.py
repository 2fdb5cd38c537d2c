"""The pages. Each shows what is held already: none makes the app fetch anything."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlencode

from fastapi import APIRouter
from fastapi.responses import HTMLResponse, RedirectResponse

from sitemapkit.options import Options
from sitemapkit.report.html_templates import environment
from sitemapkit.report.tree_text import short_name
from sitemapkit.web import views
from sitemapkit.web.requests import MOST_UPLOAD_BYTES, TheCheck, ThePlace, TheQuery, TheWorkspace

router = APIRouter()

_TEMPLATES = environment(Path(__file__).with_name("templates"))
_FINDINGS_OF_A_RULE = 5
_CHOICES_IN_A_MENU = 200


def page(template: str, status: int = 200, **values: Any) -> HTMLResponse:
    return HTMLResponse(_TEMPLATES.get_template(template).render(values), status)


@router.get("/")
def home(workspace: TheWorkspace) -> HTMLResponse:
    recent = [views.state(check) for check in workspace.checks]
    return page("home.html", recent=recent, defaults=Options(), most_bytes=MOST_UPLOAD_BYTES)


@router.get("/checks/{check_id}")
def first_tab(check: TheCheck) -> RedirectResponse:
    return RedirectResponse(f"/checks/{check.id}/sitemaps")


@router.get("/checks/{check_id}/source")
def source(check: TheCheck, place: ThePlace) -> HTMLResponse:
    return page("source.html", lines=views.source(check, place), value=place["value"])


@router.get("/checks/{check_id}/{tab}")
def reader(
    check: TheCheck, tab: Literal["sitemaps", "urls", "issues"], query: TheQuery
) -> HTMLResponse:
    state, snapshot = views.state(check), check.exploration.snapshot
    given = query.model_dump(exclude_defaults=True)

    def link(to: str | None = None, **changes: object) -> str:
        """To another tab with these parameters, or to this one with these changes."""
        values = changes if to else given | {"offset": None} | changes
        text = urlencode({name: value for name, value in values.items() if value})
        return f"/checks/{check.id}/{to or tab}" + (text and f"?{text}")

    values: dict[str, Any] = {"check": state, "tab": tab, "query": query, "link": link}
    if snapshot is None or state["result"] is None:
        return page("check.html", **values)

    def name_of(url: str) -> str:
        return short_name(snapshot.by_url[url]) if url in snapshot.by_url else url

    if tab == "sitemaps":
        values["listing"] = views.sitemaps(snapshot, query)
    elif tab == "issues":
        few = query if query.rule else query.model_copy(update={"limit": _FINDINGS_OF_A_RULE})
        values["groups"] = views.issues(snapshot, few)
    else:
        files = (s.url for s in snapshot.outcome.sitemaps if s.entries and s.kind != "sitemapindex")
        sections = (name for name, _ in snapshot.pages.by_section)
        values |= {
            "listing": views.urls(snapshot, query),
            "files": {url: name_of(url) for url in _menu(files, query.sitemap)},
            "sections": {
                name: views.section_label(name) for name in _menu(sections, query.section)
            },
            "ages": views.AGES,
            "repeated": snapshot.pages.repeated,
            "export": urlencode(given),
        }
    return page("check.html", charts=views.totals(snapshot).charts, name_of=name_of, **values)


def _menu(choices: Iterable[str], chosen: str | None) -> Iterable[str]:
    """The first few. Any other is reached from a table, and then joins them."""
    return filter(None, [*islice(choices, _CHOICES_IN_A_MENU), chosen])
