"""The application: its routes behind the gate, and how an error becomes an answer."""

from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from sitemapkit.errors import SitemapkitError
from sitemapkit.report.html_templates import STATIC
from sitemapkit.web import browser_api, json_api, pages
from sitemapkit.web.access import Access, Gate
from sitemapkit.web.workspace import Workspace
from sitemapkit.wording import printable

_EXPECTED = (
    HTTPException,
    RequestValidationError,
    ValidationError,
    SitemapkitError,
    ClientDisconnect,
)


def create_app(workspace: Workspace, access: Access) -> FastAPI:
    # FastAPI's own documentation pages load scripts from other sites.
    app = FastAPI(openapi_url=None)
    app.state.workspace = workspace
    for module in (json_api, browser_api, pages):
        app.include_router(module.router)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    app.mount("/shared", StaticFiles(directory=STATIC))
    for kind in _EXPECTED:
        app.add_exception_handler(kind, _explain)
    app.add_middleware(Gate, access=access)
    return app


def _explain(request: Request, error: Exception) -> Response:
    status, message = 400, str(error)
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    elif isinstance(error, RequestValidationError | ValidationError):
        # Without the value, which may be a password.
        first = error.errors()[0]
        message = ": ".join([*map(str, first["loc"][-1:]), first["msg"]])
    if request.scope["path"].startswith("/api/"):
        return JSONResponse({"error": printable(message)}, status)
    return pages.page("error.html", status, message=message)
