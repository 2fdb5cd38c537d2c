"""Who may use the app, and the headers that confine its pages."""

import ipaddress
import re
import secrets
from dataclasses import dataclass
from typing import Self

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sitemapkit.errors import UsageError

# Chrome derives the id from the `key` in the extension's manifest.
EXTENSION_ORIGIN = "chrome-extension://mljmkhmjeoodgllmphibiooicboblmeh"
EXTENSION_PATHS = "/api/browser"

_COOKIE = "sitemapkit_token"
_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    f"frame-ancestors {EXTENSION_ORIGIN}",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}


@dataclass(frozen=True)
class Access:
    address: str
    """The one that the app listens on."""
    token: str | None

    @classmethod
    def for_address(cls, address: str, token: str | None) -> Self:
        if token is not None and not re.fullmatch(r"[\w-]{16,}", token, re.ASCII):
            raise UsageError("A token is 16 or more letters, digits, hyphens or underscores")
        if token is None and not ipaddress.ip_address(address).is_loopback:
            token = secrets.token_urlsafe(24)
        return cls(address, token)

    @property
    def entrance(self) -> str:
        return f"/?token={self.token}" if self.token else "/"

    def refusal(self, request: Request) -> Response | None:
        """The answer for a request that may go no further."""
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        name = re.sub(r":\d+$", "", host).strip("[]").lower()
        # A name that an attacker points at this machine. With a token, it gets no cookie.
        if self.token is None and name not in ("localhost", "127.0.0.1", "::1", self.address):
            return _refuse(request, 403, "This app answers only under its own address.")
        if request.scope["path"].startswith(EXTENSION_PATHS):
            if origin != EXTENSION_ORIGIN:
                return _refuse(request, 403, "Only the sitemapkit extension may do this.")
        elif origin not in (None, f"http://{host}", f"https://{host}") or _is_foreign(request):
            return _refuse(request, 403, "Another website may not use this app.")
        return self._without_token(request, self.token) if self.token else None

    def _without_token(self, request: Request, token: str) -> Response | None:
        def is_right(given: str) -> bool:
            return secrets.compare_digest(given.encode(), token.encode())

        if request.method == "GET" and is_right(request.query_params.get("token", "")):
            response = RedirectResponse("/", 303)
            response.set_cookie(_COOKIE, token, httponly=True, secure=request.url.is_secure)
            return response
        bearer = re.sub(r"(?i)^bearer +", "", request.headers.get("authorization", ""))
        if is_right(bearer) or is_right(request.cookies.get(_COOKIE, "")):
            return None
        message = "This app needs its token. Open the address that `sitemapkit serve` printed."
        return _refuse(request, 401, message)


class Gate:
    """Middleware that applies an `Access`."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, headers = Request(scope), _HEADERS
        if scope["path"].startswith(EXTENSION_PATHS):
            headers = headers | {"access-control-allow-origin": EXTENSION_ORIGIN}

        async def send_confined(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(headers)
            await send(message)

        await (self._access.refusal(request) or self._app)(scope, receive, send_confined)


def _is_foreign(request: Request) -> bool:
    """Another site may link to a page, since showing one fetches nothing. It may do no more."""
    if request.headers.get("sec-fetch-site", "none") in ("none", "same-origin"):
        return False
    is_link = request.method == "GET" and request.headers.get("sec-fetch-mode") == "navigate"
    return not is_link or request.scope["path"].startswith("/api/")


def _refuse(request: Request, status: int, message: str) -> Response:
    if request.scope["path"].startswith("/api/"):
        return JSONResponse({"error": message}, status)
    return PlainTextResponse(message, status)
