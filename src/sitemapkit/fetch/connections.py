"""urllib3's pools, with connections that are guarded and can be aborted from outside."""

import os
import socket
import ssl
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from typing import Any
from urllib.parse import unquote

import urllib3
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import LocationValueError, NameResolutionError, NewConnectionError
from urllib3.util import create_urllib3_context, parse_url

from sitemapkit.errors import UsageError
from sitemapkit.fetch.guard import Guard, look_up
from sitemapkit.protocol.addresses import Address

_WATCH_SECONDS = 0.1
_LONGEST_TIMEOUT = 86_400
_this_thread = threading.local()


@dataclass(eq=False)
class Transfer:
    """One request and its response."""

    address: Address
    guard: Guard
    deadline: float
    sock: socket.socket | None = None
    aborted: bool = False

    def abort(self) -> None:
        self.aborted = True
        if self.sock is not None:
            with suppress(OSError):
                # The plain method: TLS's own would race with the thread that is reading.
                socket.socket.shutdown(self.sock, socket.SHUT_RDWR)


class _Connection(HTTPConnection):
    def _new_conn(self) -> socket.socket:
        transfer: Transfer = _this_thread.transfer
        if self.proxy:
            return super()._new_conn()
        try:
            addresses = look_up(self.host)
        except (OSError, UnicodeError) as error:
            raise NameResolutionError(self.host, self, socket.gaierror(str(error))) from error
        transfer.guard.admit(self.host, addresses)
        name = self._dns_host
        try:
            # Connect to the very addresses that were judged, not to a second look-up.
            for self._dns_host in addresses[:-1]:
                with suppress(NewConnectionError, urllib3.exceptions.ConnectTimeoutError):
                    return super()._new_conn()
            self._dns_host = addresses[-1]
            return super()._new_conn()
        finally:
            self._dns_host = name

    def request(self, method: str, url: str, *args: Any, **kwargs: Any) -> None:
        transfer: Transfer = _this_thread.transfer
        # urllib3 has re-encoded `url`, which would change a query string.
        target = transfer.address.target if url.startswith("/") else str(transfer.address)
        super().request(method, target, *args, **kwargs)
        transfer.sock = self.sock


class _SecureConnection(_Connection, HTTPSConnection):
    pass


class _Pool(urllib3.HTTPConnectionPool):
    ConnectionCls = _Connection


class _SecurePool(urllib3.HTTPSConnectionPool):
    ConnectionCls = _SecureConnection


@cache
def _tls_context(bundle: str | None) -> ssl.SSLContext:
    context = create_urllib3_context()
    try:
        if bundle:
            context.load_verify_locations(bundle)
        else:
            context.load_default_certs()
    except OSError as error:
        raise UsageError(f"Cannot load the certificates in {bundle}: {error}") from error
    return context


def _proxy_for(address: Address) -> str | None:
    if not any(name.lower().endswith("_proxy") for name in os.environ):
        return None
    from urllib.request import getproxies, proxy_bypass

    proxies = getproxies()
    proxy = proxies.get(address.origin.partition(":")[0]) or proxies.get("all")
    if not proxy or proxy_bypass(address.authority):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


class Connections:
    """The pools of one target, and a watch on the transfers that use them."""

    def __init__(self, size: int, guard: Guard) -> None:
        self.stopped = threading.Event()
        self._size = size
        self._guard = guard
        self._pools: dict[str, urllib3.HTTPConnectionPool] = {}
        self._active: set[Transfer] = set()
        self._lock = threading.Lock()
        threading.Thread(target=self._watch, daemon=True).start()

    def open(
        self,
        method: str,
        address: Address,
        headers: dict[str, str],
        seconds: float,
        body: bytes | None = None,
    ) -> urllib3.BaseHTTPResponse:
        """One request, inside `transfer`. The response's body is neither read nor decoded."""
        with self._lock:
            if address.origin not in self._pools:
                self._pools[address.origin] = self._new_pool(address)
            pool = self._pools[address.origin]
        forwarded = pool.proxy is not None and address.origin.startswith("http:")
        return pool.urlopen(
            method,
            str(address) if forwarded else "/",
            body,
            headers | (dict(pool.proxy_headers) if forwarded else {}),
            retries=False,
            redirect=False,
            assert_same_host=False,
            timeout=min(seconds, _LONGEST_TIMEOUT),
            preload_content=False,
            decode_content=False,
        )

    @contextmanager
    def transfer(self, address: Address, deadline: float) -> Iterator[Transfer]:
        transfer = _this_thread.transfer = Transfer(address, self._guard, deadline)
        self._active.add(transfer)
        try:
            yield transfer
        finally:
            self._active.discard(transfer)

    def close(self) -> None:
        self.stopped.set()
        for transfer in self._active.copy():
            transfer.abort()
        for pool in list(self._pools.values()):
            pool.close()

    def _watch(self) -> None:
        # A socket's timeout restarts with each byte, so it cannot end a trickle.
        while not self.stopped.wait(_WATCH_SECONDS):
            for transfer in self._active.copy():
                if time.monotonic() > transfer.deadline:
                    transfer.abort()

    def _new_pool(self, address: Address) -> urllib3.HTTPConnectionPool:
        settings: dict[str, Any] = {"maxsize": self._size}
        if address.origin.startswith("https:"):
            bundle = os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE")
            settings["ssl_context"] = _tls_context(bundle or os.environ.get("SSL_CERT_FILE"))
        proxy = _proxy_for(address)
        manager = (
            self._proxied(proxy, address, settings) if proxy else urllib3.PoolManager(**settings)
        )
        manager.pool_classes_by_scheme = {"http": _Pool, "https": _SecurePool}
        return manager.connection_from_url(address.origin)

    def _proxied(
        self, proxy: str, address: Address, settings: dict[str, Any]
    ) -> urllib3.ProxyManager:
        # The proxy resolves the name itself, so our own look-up is all there is to judge.
        try:
            addresses = look_up(address.host)
        except (OSError, UnicodeError):
            addresses = []
        self._guard.admit(address.host, addresses)
        try:
            credentials = parse_url(proxy).auth
            headers = urllib3.make_headers(proxy_basic_auth=credentials and unquote(credentials))
            return urllib3.ProxyManager(proxy, proxy_headers=headers, **settings)
        except LocationValueError:
            # Without the cause, which would quote the proxy's password.
            raise UsageError("The proxy variable must hold an http:// or https:// URL") from None
