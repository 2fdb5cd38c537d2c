"""The site that a target belongs to: its scope, its robots.txt and its redirects."""

import threading
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from http import HTTPStatus
from pathlib import Path
from typing import NamedTuple

from sitemapkit.fetch.folder import Folder
from sitemapkit.fetch.source import Request, Response, Source
from sitemapkit.options import Options
from sitemapkit.protocol import addresses
from sitemapkit.protocol.addresses import Address
from sitemapkit.protocol.compression import inflate
from sitemapkit.protocol.defects import UnreadableError
from sitemapkit.read.robots import Declaration, Robots, parse_robots

# RFC 9309 asks for five at least, and Google follows no more.
_ROBOTS_REDIRECTS = 5
_ROBOTS_MOST_BYTES = 16 * 1024 * 1024


class Redirect(NamedTuple):
    status: int
    source: Address
    destination: Address


@dataclass
class Fetched:
    """The end of a chain of redirects."""

    address: Address
    """The last one requested."""
    redirects: list[Redirect] = field(default_factory=list)
    response: Response | None = None
    error: UnreadableError | None = None
    refused: Address | None = None
    """The next address, if it was out of bounds."""
    over_limit: bool = False


@dataclass
class RobotsFile:
    address: Address
    robots: Robots = field(default_factory=Robots)
    found: bool = False
    failure: str | None = None
    """Why it is unknown. Crawlers then treat the whole site as disallowed."""
    doubt: str | None = None
    """Why it may exist, although crawlers take it as absent."""


@dataclass(eq=False)
class Site:
    name: str
    """The target, as typed but for its credentials."""
    source: Source
    options: Options
    origin: str | None
    """None for local files whose place on the web is unknown."""
    folder: Folder | None = None
    whole: bool = True
    """False for a file that is given alone, without its site."""
    file: Path | None = None
    """That file."""
    _robots: dict[str, RobotsFile] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def is_allowed_host(self, origin: str) -> bool:
        return addresses.is_on_host(origin, self.options.allow_hosts)

    def includes(self, origin: str) -> bool:
        return origin == self.origin or self.is_allowed_host(origin)

    def may_request(self, origin: str) -> bool:
        return origin == self.origin or (self.folder is None and self.is_allowed_host(origin))

    @property
    def has_robots(self) -> bool:
        """Whether the site's robots.txt is within reach, be there one or not."""
        at_root = self.folder is None or self.folder.base.path == "/"
        return self.whole and self.origin is not None and at_root

    def robots(self, origin: str | None = None) -> RobotsFile:
        """Fetched once, when it is first needed."""
        origin = origin or self.origin or ""
        with self._lock:
            if origin not in self._robots:
                self._robots[origin] = self.read_robots(Address(origin, "/robots.txt"))
            return self._robots[origin]

    def adopt_robots(self, robots: RobotsFile) -> None:
        self._robots[self.origin or ""] = robots

    def declares(self, address: Address) -> bool:
        return self.has_robots and address in self.declared

    @cached_property
    def declared(self) -> dict[Address | None, list[Declaration]]:
        """The sitemaps in robots.txt, each with the lines that name it."""
        file, declared = self.robots(), defaultdict(list)
        for line in file.robots.sitemaps:
            declared[line.address(file.address)].append(line)
        return dict(declared)

    def read_robots(self, address: Address) -> RobotsFile:
        request = Request(address, keep_bytes=_ROBOTS_MOST_BYTES)
        fetched = self.follow(request, lambda _: True, _ROBOTS_REDIRECTS)
        response, file = fetched.response, RobotsFile(fetched.address)
        try:
            # Redirects that lead nowhere count as a 404.
            if fetched.error and response is None and fetched.error.defect.rule == "fetch-failed":
                raise fetched.error
            if response and response.ok:
                if response.cut:
                    raise UnreadableError("fetch-failed", response.cut)
                coding = response.headers.get("content-encoding", "")
                file.robots = parse_robots(inflate(response.body, coding, _ROBOTS_MOST_BYTES)[0])
                file.found = True
                if response.body[:1024].lstrip().lower().startswith((b"<!doctype html", b"<html")):
                    file.doubt = "an HTML page"
            elif response and response.status in (401, 403):
                file.doubt = str(http_error(response))
            elif (
                response and response.status and (response.status >= 500 or response.status == 429)
            ):
                raise http_error(response)
        except UnreadableError as error:
            file.failure = str(error)
        return file

    def follow(
        self, request: Request, may_request: Callable[[Address], bool], limit: int | None = None
    ) -> Fetched:
        """Fetch hop by hop, so that each address is judged before it is requested."""
        fetched = Fetched(request.address)
        limit = self.options.max_redirects if limit is None else limit
        while True:
            try:
                fetched.response = response = self.source.fetch(request)
            except UnreadableError as error:
                fetched.response, fetched.error = None, error
                return fetched
            if response.location is None or response.status is None:
                return fetched
            destination = addresses.parse(response.location, fetched.address)
            if destination is None:
                message = "redirects to something that is no http(s) URL"
                fetched.error = UnreadableError("fetch-failed", message)
                return fetched
            fetched.redirects.append(Redirect(response.status, fetched.address, destination))
            if any(destination == hop.source for hop in fetched.redirects):
                fetched.error = UnreadableError("fetch-failed", "redirects in a loop")
            elif len(fetched.redirects) > limit:
                fetched.over_limit = True
            elif not may_request(destination):
                fetched.refused = destination
            else:
                fetched.address = destination
                request = replace(request, address=destination)
                continue
            return fetched


def http_error(response: Response) -> UnreadableError:
    status = response.status or 0
    phrase = next((known.phrase for known in HTTPStatus if known == status), "")
    return UnreadableError("http-error", f"HTTP {status} {phrase}".strip(), str(status))
