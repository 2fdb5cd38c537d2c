"""The routes of the browser extension. `Access` admits nobody else to them."""

from typing import Annotated

import fastapi
from fastapi import APIRouter, Depends, Request
from starlette.exceptions import HTTPException

from sitemapkit.fetch.source import Response
from sitemapkit.report.html_views import View
from sitemapkit.web.access import EXTENSION_PATHS
from sitemapkit.web.relay import Relay
from sitemapkit.web.requests import MOST_UPLOAD_BYTES, TheCheck, TheWorkspace, body_of

router = APIRouter(prefix=EXTENSION_PATHS)


def _relay(check_id: str, workspace: TheWorkspace) -> Relay:
    relay = workspace.find(check_id, touch=False).relay
    if relay is None:
        raise HTTPException(404, "The extension did not start this check.")
    return relay


TheRelay = Annotated[Relay, Depends(_relay)]


@router.post("/checks", status_code=201)
def start(page: str, workspace: TheWorkspace) -> View:
    return {"id": workspace.open_in_browser(page).id, "most_bytes": MOST_UPLOAD_BYTES}


@router.post("/checks/{check_id}/requests")
def poll(relay: TheRelay) -> dict[int, str]:
    return relay.poll()


@router.post("/checks/{check_id}/requests/{number}", status_code=204)
async def answer(
    request: Request,
    relay: TheRelay,
    number: int,
    status: Annotated[int | None, fastapi.Query(ge=100, le=999)] = None,
    redirected: bool = False,
    error: Annotated[str, fastapi.Query(max_length=500)] = "no answer",
) -> None:
    if not relay.awaits(number):
        raise HTTPException(409, "The app is not waiting for that file.")
    if redirected:
        relay.redirected(number)
    elif status is None:
        relay.fail(number, error)
    else:
        relay.answer(number, Response(status, await body_of(request, MOST_UPLOAD_BYTES)))


@router.post("/checks/{check_id}/stop", status_code=204)
def stop(check: TheCheck) -> None:
    check.exploration.stop(
        "Stopped: the site's tab was closed or has left the site, so the extension may no longer "
        "read it. Click the extension's button on the site again."
    )
