"""Requests to a search engine's API, through the same proxies and certificates as the rest."""

import ipaddress
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from http.client import HTTPException

from urllib3.exceptions import HTTPError

from sitemapkit.errors import SitemapkitError, UsageError
from sitemapkit.fetch.connections import Connections
from sitemapkit.fetch.guard import Guard
from sitemapkit.fetch.http import retry_after, root_cause
from sitemapkit.fetch.source import PASSING_STATUSES, Response
from sitemapkit.options import Options
from sitemapkit.protocol import addresses
from sitemapkit.protocol.addresses import Address

_FIRST_BACKOFF_SECONDS = 1.0
_MOST_BYTES = 64 * 1024 * 1024


class ServiceError(SitemapkitError):
    """A search engine refused a request, or could not be reached."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


def endpoint_address(endpoint: str) -> Address:
    """Secrets are sent there, so plain http is for this machine alone."""
    address = addresses.parse(endpoint.strip())
    if address is None:
        raise UsageError("--endpoint takes a full URL that starts with https://")
    if address.origin.startswith("http:") and not _is_loopback(address.host):
        raise UsageError("--endpoint must use https, unless it is on this machine")
    return address


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


class Client:
    """Follows no redirect, and sends none of the headers that are meant for the user's site."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._connections: dict[str, Connections] = {}

    def close(self) -> None:
        for connections in self._connections.values():
            connections.close()

    def send(
        self,
        method: str,
        address: Address,
        headers: Mapping[str, str],
        body: bytes | None = None,
        is_passing: Callable[[Response], bool] = lambda _: False,
    ) -> Response:
        """The last answer, after retries. `is_passing` adds to the statuses that earn one."""
        deadline = time.monotonic() + self._options.max_time
        for attempt in range(self._options.retries):
            wait = _FIRST_BACKOFF_SECONDS * 2**attempt
            try:
                response = self.send_once(method, address, headers, body)
            except ServiceError:
                if time.monotonic() + wait > deadline:
                    raise
            else:
                asked = retry_after(response)
                wait = wait if asked is None else asked
                may_pass = response.status in PASSING_STATUSES or is_passing(response)
                if not may_pass or time.monotonic() + wait > deadline:
                    return response
            time.sleep(wait)
        return self.send_once(method, address, headers, body)

    def send_once(
        self,
        method: str,
        address: Address,
        headers: Mapping[str, str],
        body: bytes | None = None,
        timeout: float | None = None,
    ) -> Response:
        # One for each origin, since the first address that they meet decides what is private.
        if address.origin not in self._connections:
            self._connections[address.origin] = Connections(1, Guard(allow_private=True))
        connections, options = self._connections[address.origin], self._options
        try:
            with connections.transfer(address, time.monotonic() + options.max_time):
                sent = {"user-agent": options.user_agent, **headers}
                seconds = min(timeout or options.timeout, options.max_time)
                raw = connections.open(method, address, sent, seconds, body)
                with closing(raw):
                    content = raw.read(_MOST_BYTES, decode_content=True)
        except (HTTPError, HTTPException, OSError) as error:
            raise ServiceError(f"Cannot reach {address.authority}: {root_cause(error)}") from None
        names = {name.lower(): value for name, value in raw.headers.itermerged()}
        return Response(raw.status, content, names)


def succeeded(response: Response) -> bool:
    return 200 <= (response.status or 0) < 300
