"""A site's files, read over HTTP within the limits on time and size."""

import base64
import ssl
import time
from collections.abc import Mapping
from contextlib import suppress
from http.client import HTTPException

import urllib3
from urllib3 import exceptions

from sitemapkit.errors import UsageError
from sitemapkit.fetch.connections import Connections, Transfer
from sitemapkit.fetch.guard import Guard
from sitemapkit.fetch.source import PASSING_STATUSES, Request, Response
from sitemapkit.fetch.throttle import Throttle
from sitemapkit.options import Options
from sitemapkit.protocol import addresses
from sitemapkit.protocol.addresses import Address
from sitemapkit.protocol.defects import UnreadableError, too_large

_FIRST_BACKOFF_SECONDS = 0.25
_BLOCK_BYTES = 1024 * 1024
# Reading this much of an unwanted body is cheaper than opening another connection.
_DRAIN_BYTES = 32 * 1024
_NETWORK_ERRORS = (exceptions.HTTPError, HTTPException, OSError)


class _PassingError(UnreadableError):
    """A failure that another attempt may not meet."""


class HttpSource:
    """Fetches for one target. `typed` is the address that the user gave."""

    def __init__(
        self, typed: Address, options: Options, throttle: Throttle, guard: Guard | None = None
    ) -> None:
        self._options = options
        self._throttle = throttle
        self._map = url_map(options.url_map)
        self._trusted = _moved(typed, self._map).origin
        self._connections = Connections(options.concurrency, guard or Guard(options.allow_private))
        self._timeout = min(options.timeout, options.max_time)
        self._public_headers = {"user-agent": options.user_agent, "accept": "*/*"}
        self._private_headers = {name.lower(): value for name, value in options.headers.items()}
        if options.auth:
            token = base64.b64encode(options.auth.encode()).decode()
            self._private_headers["authorization"] = f"Basic {token}"

    def fetch(self, request: Request) -> Response:
        address = _moved(request.address, self._map)
        time_left = self._options.max_time
        # A HEAD is only a short cut, and a GET follows if it fails.
        retries_left = self._options.retries if request.method == "GET" else 0
        delay = _FIRST_BACKOFF_SECONDS
        while True:
            outcome: Response | UnreadableError
            with self._throttle.turn(address.authority, self._connections.stopped):
                deadline = time.monotonic() + time_left
                try:
                    outcome = self._attempt(address, request, deadline)
                except _PassingError as error:
                    outcome = error
            asked = retry_after(outcome)
            wait = delay if asked is None else asked
            time_left = deadline - time.monotonic() - wait
            if not _may_pass(outcome) or retries_left < 1 or time_left <= 0:
                if isinstance(outcome, UnreadableError):
                    raise outcome
                return outcome
            if asked:
                self._throttle.hold_back(address.authority, asked)
            self._connections.stopped.wait(wait)
            retries_left, delay = retries_left - 1, delay * 2

    def close(self) -> None:
        self._connections.close()

    def _attempt(self, address: Address, request: Request, deadline: float) -> Response:
        if self._connections.stopped.is_set():
            raise UnreadableError("fetch-failed", "cancelled")
        with self._connections.transfer(address, deadline) as transfer:
            try:
                raw = self._connections.open(
                    request.method, address, self._headers(address, request), self._timeout
                )
            except _NETWORK_ERRORS as error:
                raise self._failure(error, transfer) from error
            try:
                return self._receive(raw, request, transfer)
            finally:
                if not raw.closed:
                    _let_go(raw)
                transfer.sock = None
                raw.release_conn()

    def _headers(self, address: Address, request: Request) -> dict[str, str]:
        headers = {**self._public_headers, **request.headers, "accept-encoding": "gzip"}
        if self._private_headers and addresses.is_twin(self._trusted, address.origin):
            headers.update(self._private_headers)
        # http.client writes Latin-1; this puts UTF-8 on the wire.
        return {name: value.encode().decode("latin-1") for name, value in headers.items()}

    def _receive(
        self, raw: urllib3.BaseHTTPResponse, request: Request, transfer: Transfer
    ) -> Response:
        headers = {name.lower(): value for name, value in raw.headers.itermerged()}
        if "x-robots-tag" in headers:
            # Each line may address its own crawler, which a comma would blur.
            headers["x-robots-tag"] = "\n".join(raw.headers.getlist("x-robots-tag"))
        if "location" in headers:
            headers["location"] = self._unmapped(headers["location"])
        response = Response(raw.status, headers=headers)
        if transfer.aborted:
            raise self._failure(None, transfer)
        is_html = "html" in headers.get("content-type", "html").lower()
        if not response.ok or (request.is_page and not is_html):
            return response
        limit = self._options.max_size
        if request.keep_bytes is None and (raw.length_remaining or 0) > limit:
            raise too_large(limit)
        blocks: list[bytes] = []
        size = 0
        try:
            while not raw.isclosed() and (block := raw.read1(_BLOCK_BYTES)):  # type: ignore[attr-defined]
                blocks.append(block)
                size += len(block)
                if request.keep_bytes is not None and size >= request.keep_bytes:
                    break
                if size > limit:
                    raise too_large(limit)
            if transfer.aborted:
                response.cut = str(self._failure(None, transfer))
        except _NETWORK_ERRORS as error:
            failure = self._failure(error, transfer)
            if not blocks:
                raise failure from error
            response.cut = str(failure)
        response.body = b"".join(blocks)
        return response

    def _unmapped(self, location: str) -> str:
        location = location.encode("latin-1").decode(errors="replace")
        address = addresses.parse(location) if self._map else None
        return str(public_address(address, self._options)) if address else location

    def _failure(self, error: BaseException | None, transfer: Transfer) -> UnreadableError:
        kind: type[UnreadableError] = _PassingError
        if self._connections.stopped.is_set():
            kind, message = UnreadableError, "cancelled"
        elif transfer.aborted or time.monotonic() > transfer.deadline:
            message = f"timed out: not whole after {self._options.max_time:g} s (--max-time)"
        elif isinstance(error, exceptions.NameResolutionError):
            kind, message = UnreadableError, f"no such host: {transfer.address.host}"
        elif isinstance(error, exceptions.ProxyError):
            message = f"the proxy failed: {root_cause(error)}"
        elif isinstance(error, exceptions.NewConnectionError):
            message = f"could not connect: {root_cause(error)}"
        elif isinstance(error, exceptions.TimeoutError | TimeoutError):
            message = f"timed out: no answer for {self._options.timeout:g} s (--timeout)"
        elif isinstance(error, exceptions.SSLError | ssl.SSLError):
            kind, message = UnreadableError, f"TLS failed: {root_cause(error)}"
        else:
            message = f"the connection broke: {root_cause(error)}"
        return kind("fetch-failed", message)


def url_map(pairs: Mapping[str, str]) -> list[tuple[str, str]]:
    """`--map` as pairs of folder URLs, the most specific first."""
    folders = []
    for pair in pairs.items():
        public, actual = (
            addresses.parse(url if "://" in url else f"https://{url}") for url in pair
        )
        if public is None or actual is None:
            raise UsageError("--map takes two URLs: FROM=TO")
        folders.append((str(public).rstrip("/") + "/", str(actual).rstrip("/") + "/"))
    return sorted(folders, reverse=True)


def public_address(address: Address, options: Options) -> Address:
    """The address that `--map` sends to this one."""
    return _moved(address, [(actual, public) for public, actual in url_map(options.url_map)])


def _moved(address: Address, moves: list[tuple[str, str]]) -> Address:
    for old, new in moves:
        if str(address).startswith(old):
            return addresses.parse(new + str(address)[len(old) :]) or address
    return address


def _let_go(raw: urllib3.BaseHTTPResponse) -> None:
    if raw.length_remaining is not None and raw.length_remaining <= _DRAIN_BYTES:
        raw.drain_conn()
    else:
        raw.close()


def _may_pass(outcome: Response | UnreadableError) -> bool:
    if isinstance(outcome, UnreadableError):
        return True
    return outcome.status in PASSING_STATUSES or outcome.cut not in (None, "cancelled")


def retry_after(outcome: Response | UnreadableError) -> float | None:
    if isinstance(outcome, Response) and "retry-after" in outcome.headers:
        with suppress(exceptions.InvalidHeader, ValueError, OverflowError):
            return urllib3.Retry().parse_retry_after(outcome.headers["retry-after"])
    return None


def root_cause(error: BaseException | None) -> str:
    while error is not None and (deeper := error.__cause__ or error.__context__):
        error = deeper
    if isinstance(error, ssl.SSLCertVerificationError):
        return error.verify_message
    if isinstance(error, exceptions.IncompleteRead):
        return "the response ended early"
    return getattr(error, "strerror", None) or str(error)
