"""What the routes take from a request."""

from typing import Annotated

import fastapi
from fastapi import Depends, Request
from starlette.exceptions import HTTPException

from sitemapkit.report.html_views import View
from sitemapkit.web.views import Query
from sitemapkit.web.workspace import Check, Workspace
from sitemapkit.wording import byte_size

MOST_UPLOAD_BYTES = 100 * 1024 * 1024


def _workspace(request: Request) -> Workspace:
    workspace: Workspace = request.app.state.workspace
    return workspace


TheWorkspace = Annotated[Workspace, Depends(_workspace)]


def _check(check_id: str, workspace: TheWorkspace) -> Check:
    return workspace.find(check_id)


def _place(
    sitemap: str,
    line: Annotated[int, fastapi.Query(ge=1, lt=2**32)],
    entry: Annotated[int | None, fastapi.Query(ge=1, lt=2**32)] = None,
    value: str | None = None,
) -> View:
    return {"sitemap": sitemap, "line": line, "entry": entry, "value": value}


TheCheck = Annotated[Check, Depends(_check)]
TheQuery = Annotated[Query, fastapi.Query()]
ThePlace = Annotated[View, Depends(_place)]


async def body_of(request: Request, limit: int) -> bytes:
    """Refused as soon as it is known to be too large."""
    refusal = HTTPException(413, f"The app takes up to {byte_size(limit)} at once.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise refusal
    blocks, size = [], 0
    async for block in request.stream():
        blocks.append(block)
        size += len(block)
        if size > limit:
            raise refusal
    return b"".join(blocks)
