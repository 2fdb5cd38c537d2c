"""The JSON API. Only a POST makes the app fetch anything."""

import re
import tempfile
from collections.abc import Iterator
from typing import Annotated, Literal

import fastapi
from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, ConfigDict, Field

from sitemapkit.options import Options
from sitemapkit.protocol.schema import PAGES
from sitemapkit.report import check_html, check_json
from sitemapkit.report.html_views import View
from sitemapkit.report.tables import write_table
from sitemapkit.web import views
from sitemapkit.web.requests import (
    MOST_UPLOAD_BYTES,
    TheCheck,
    ThePlace,
    TheQuery,
    TheWorkspace,
    body_of,
)
from sitemapkit.web.workspace import Check

router = APIRouter(prefix="/api")

_MOST_JSON_BYTES = 1024 * 1024
_MEDIA_TYPES = {
    "csv": "text/csv",
    "txt": "text/plain",
    "json": "application/json",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "html": "text/html",
}


class _NewCheck(BaseModel):
    """Only these options can be set: others name folders or lift the limits."""

    model_config = ConfigDict(extra="forbid")

    url: Annotated[str, Field(max_length=8192)]
    all: bool = False
    headers: dict[str, str] = {}
    auth: str | None = None
    allow_hosts: list[str] = []
    max_redirects: Annotated[int, Field(ge=0, le=20)] = Options.max_redirects
    max_depth: Annotated[int, Field(ge=1, le=20)] = Options.max_depth


class _Load(BaseModel):
    model_config = ConfigDict(extra="forbid")

    sitemaps: list[str] | None = None


@router.post("/checks", status_code=201)
async def start(request: Request, workspace: TheWorkspace) -> View:
    given = _NewCheck.model_validate_json(await body_of(request, _MOST_JSON_BYTES))
    options = Options(**given.model_dump(exclude={"url", "all"}))
    return views.state(workspace.open_url(given.url, options, given.all))


@router.post("/uploads", status_code=201)
async def upload(
    request: Request,
    workspace: TheWorkspace,
    name: Annotated[str, fastapi.Query(min_length=1, max_length=255)] = "Pasted text",
    base_url: str | None = None,
) -> View:
    data = await body_of(request, MOST_UPLOAD_BYTES)
    return views.state(await run_in_threadpool(workspace.open_upload, data, name, base_url or None))


@router.get("/checks")
def list_checks(workspace: TheWorkspace) -> list[View]:
    return [views.state(check) for check in workspace.checks]


@router.get("/checks/{check_id}")
def show(check: TheCheck, wait: Annotated[float, fastapi.Query(ge=0, le=60)] = 0) -> View:
    check.idle.wait(wait)
    return views.state(check)


@router.delete("/checks/{check_id}", status_code=204)
def remove(check: TheCheck, workspace: TheWorkspace) -> None:
    workspace.remove(check)


@router.post("/checks/{check_id}/load", status_code=202)
async def load(request: Request, check: TheCheck, workspace: TheWorkspace) -> View:
    given = _Load.model_validate_json(await body_of(request, _MOST_JSON_BYTES) or b"{}")
    workspace.load(check, given.sitemaps)
    return views.state(check)


@router.post("/checks/{check_id}/again", status_code=202)
def again(check: TheCheck, workspace: TheWorkspace) -> View:
    workspace.load(check, (), afresh=True)
    return views.state(check)


@router.post("/checks/{check_id}/cancel", status_code=202)
def cancel(check: TheCheck) -> View:
    if not check.idle.is_set():
        check.exploration.stop()
    return views.state(check)


@router.get("/checks/{check_id}/sitemaps")
def sitemaps(check: TheCheck, query: TheQuery) -> View:
    return views.sitemaps(views.snapshot_of(check), query)


@router.get("/checks/{check_id}/urls")
def urls(check: TheCheck, query: TheQuery) -> View:
    return views.urls(views.snapshot_of(check), query)


@router.get("/checks/{check_id}/issues")
def issues(check: TheCheck, query: TheQuery) -> list[View]:
    return views.issues(views.snapshot_of(check), query)


@router.get("/checks/{check_id}/source")
def source(check: TheCheck, place: ThePlace) -> list[View]:
    return [line._asdict() for line in views.source(check, place)]


@router.get("/checks/{check_id}/charts")
def charts(check: TheCheck) -> View:
    found = views.totals(views.snapshot_of(check)).charts
    return {name: [bar._asdict() for bar in bars] for name, bars in found.items()}


@router.get("/checks/{check_id}/urls.{format}")
def export(
    check: TheCheck, format: Literal["csv", "json", "xlsx", "txt"], query: TheQuery
) -> Response:
    frames = views.snapshot_of(check).pages.frames(query.for_pages())
    # Written whole before any is sent, so that a failure is an error and not a short file.
    file = tempfile.TemporaryFile()  # noqa: SIM115 - closed by `blocks`
    try:
        write_table(frames, PAGES, format, file)
    except BaseException:
        file.close()
        raise

    def blocks() -> Iterator[bytes]:
        with file:
            file.seek(0)
            while block := file.read(1024 * 1024):
                yield block

    headers = _attachment(check, f"urls.{format}") | {"content-length": str(file.seek(0, 2))}
    return StreamingResponse(blocks(), headers=headers, media_type=_MEDIA_TYPES[format])


@router.get("/checks/{check_id}/report.{format}")
def report(check: TheCheck, format: Literal["html", "json"]) -> Response:
    snapshot = views.snapshot_of(check)
    if format == "json":
        text = check_json.render(snapshot.outcome)
    else:
        bars = views.totals(snapshot).charts
        text = check_html.render(snapshot.outcome, bars, check.exploration.text_of, snapshot.at)
    headers = _attachment(check, f"report.{format}")
    return Response(text.encode(errors="backslashreplace"), 200, headers, _MEDIA_TYPES[format])


def _attachment(check: Check, ending: str) -> dict[str, str]:
    host_or_file = check.exploration.name.split("://", 1)[-1].partition("/")[0]
    stem = re.sub(r"[^A-Za-z0-9.]+", "-", host_or_file).strip("-.")[:60] or "sitemap"
    return {"content-disposition": f'attachment; filename="{stem}-{ending}"'}
