"""Conditional requests: a body is taken from the cache when its server says it is unchanged."""

import hashlib
import json
import re
import time
from collections.abc import Mapping
from dataclasses import replace
from email.utils import mktime_tz, parsedate_tz

from sitemapkit.fetch.cache_store import Entry, open_store
from sitemapkit.fetch.source import PASSING_STATUSES, Request, Response, Source
from sitemapkit.options import Options
from sitemapkit.protocol.addresses import Address
from sitemapkit.protocol.compression import ENDS_EARLY, inflate
from sitemapkit.protocol.defects import UnreadableError

_KEPT_HEADERS = ("content-encoding", "content-type")
# Part of the stored format: an upgrade, which changes the real one, must not empty the cache.
_DEFAULT_AGENT_IN_KEYS = "sitemapkit/0.1.0"
_NOT_MODIFIED = 304
# A file may change again within the second that Last-Modified names, and Date is rounded too.
_SETTLED_SECONDS = 2
# Reproducible builds give every version of a file one date, in 1970, 1980 or 1985.
_EARLIEST_REAL_TIME = 631_152_000
# A file's time may lag the clock by a tick.
_TICK_SECONDS = 0.02
_CLOSING_TAG = re.compile(rb"</(?:[\w.-]+:)?(?:urlset|sitemapindex|rss|feed)\s*>")
_LAST_LINE_IS_URL = re.compile(rb"^https?://[^\s<>]+\s*\Z", re.MULTILINE)
_TAIL_BYTES = 8192


class CachedSource:
    """Wraps the source of one target. `typed` is the address that the user gave."""

    def __init__(self, source: Source, typed: Address, options: Options) -> None:
        self._source = source
        self._options = options
        self._store = open_store(options.cache or ".", options.cache_size)
        self._asker = _asker(typed, options)
        self._began = time.time() - _TICK_SECONDS

    def fetch(self, request: Request) -> Response:
        if request.is_page:
            return self._source.fetch(request)
        key = hashlib.sha256(self._asker + str(request.address).encode()).hexdigest()
        entry = self._store.load(key)
        if entry is None or not self._fits(entry.body, request):
            return self._kept(key, request, self._source.fetch(request))
        if not self._is_trusted(entry, request):
            conditional = replace(request, headers={**request.headers, **entry.condition})
            response = self._source.fetch(conditional)
            if response.status != _NOT_MODIFIED or not entry.condition:
                return self._kept(key, request, response)
            if self._is_another_version(request, response, entry):
                return self._kept(key, request, self._source.fetch(request))
            if request.lastmod not in (None, entry.lastmod):
                self._store.save(key, entry._replace(lastmod=request.lastmod), self._began)
        return Response(200, entry.body, entry.headers)

    def close(self) -> None:
        self._source.close()

    def _fits(self, body: bytes, request: Request) -> bool:
        """Whether a fresh request would have given all of it."""
        is_kept = request.keep_bytes is None or len(body) < request.keep_bytes
        return is_kept and len(body) <= self._options.max_size

    def _is_another_version(self, request: Request, unmodified: Response, entry: Entry) -> bool:
        """After a rollback a file is not modified since, and yet is not the one that we hold."""
        if (held := entry.condition.get("if-modified-since")) is None:
            return False
        if "last-modified" not in unmodified.headers:
            try:
                unmodified = self._source.fetch(replace(request, method="HEAD"))
            except UnreadableError:
                return True
        return _seconds(held) != _seconds(unmodified.headers.get("last-modified"))

    def _is_trusted(self, entry: Entry, request: Request) -> bool:
        if not (self._options.trust_lastmod and entry.lastmod and entry.lastmod == request.lastmod):
            return False
        # An error page or half a file that came with status 200 must not stand for ever.
        tail = _tail(entry.body, self._options.max_size)
        return bool(_CLOSING_TAG.search(tail) or _LAST_LINE_IS_URL.search(tail))

    def _kept(self, key: str, request: Request, response: Response) -> Response:
        condition = _condition(response.headers)
        is_useful = response.ok and (condition or request.lastmod)
        if is_useful and self._fits(response.body, request) and self._is_whole(response):
            headers = {name: v for name, v in response.headers.items() if name in _KEPT_HEADERS}
            entry = Entry(response.body, headers, condition, request.lastmod)
            self._store.save(key, entry, self._began)
        elif not response.cut and response.status not in PASSING_STATUSES:
            self._store.forget(key)
        return response

    def _is_whole(self, response: Response) -> bool:
        if response.cut:
            return False
        if "content-length" in response.headers or "transfer-encoding" in response.headers:
            return True
        # It ended when the connection did, which is also how a cut one ends.
        return bool(_CLOSING_TAG.search(_tail(response.body, self._options.max_size)))


def _asker(typed: Address, options: Options) -> bytes:
    """A digest of everything but the address that may change a server's answer."""
    agent = (
        _DEFAULT_AGENT_IN_KEYS if options.user_agent == Options.user_agent else options.user_agent
    )
    public = [agent, sorted(options.url_map.items()), options.allow_private]
    digest = hashlib.sha256(json.dumps(public).encode()).digest()
    if not (options.headers or options.auth):
        return digest
    headers = sorted((name.lower(), value) for name, value in options.headers.items())
    # A slow hash, so that the names of the entries do not help to guess a password.
    secret = json.dumps([headers, options.auth]).encode()
    return hashlib.scrypt(secret, salt=digest + typed.origin.encode(), n=2**14, r=8, p=1)


def _condition(headers: Mapping[str, str]) -> dict[str, str]:
    """The header to ask with, or none if a later version could have the same validator."""
    tag, modified = headers.get("etag", ""), _seconds(headers.get("last-modified"))
    now = _seconds(headers.get("date")) or time.time()
    is_settled = modified is not None and _EARLIEST_REAL_TIME < modified <= now - _SETTLED_SECONDS
    # nginx and others make the ETag of that same second and the size.
    is_of_time = modified is not None and re.search(
        rf"\b(?:{modified:x}|{modified})(?:000)?\b", tag
    )
    if tag and _is_sendable(tag) and (is_settled or not is_of_time):
        return {"if-none-match": tag}
    if is_settled and _is_sendable(headers["last-modified"]):
        return {"if-modified-since": headers["last-modified"]}
    return {}


def _is_sendable(value: str) -> bool:
    return value.isascii() and value.isprintable()


def _seconds(http_date: str | None) -> int | None:
    try:
        parts = parsedate_tz(http_date or "")
        return mktime_tz(parts) if parts else None
    except (ValueError, OverflowError):
        return None


def _tail(body: bytes, max_size: int) -> bytes:
    """The end of the content; nothing if its gzip is damaged."""
    try:
        content, defects = inflate(body, "", max_size)
    except UnreadableError:
        return b""
    return b"" if ENDS_EARLY in defects else content[-_TAIL_BYTES:]
