"""What the walk needs of a place that holds a site's files."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, Protocol

from sitemapkit.protocol.addresses import Address

PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
REDIRECT_STATUSES = (301, 302, 303, 307, 308)


@dataclass(frozen=True)
class Request:
    address: Address
    lastmod: str | None = None
    """What the index says of this file, for a cache that is told to trust it."""
    headers: Mapping[str, str] = field(default_factory=dict)
    method: Literal["GET", "HEAD"] = "GET"
    is_page: bool = False
    """For a page, a body that is not HTML is left unread."""
    keep_bytes: int | None = None
    """Stop reading after this many bytes, instead of refusing a long body."""


@dataclass
class Response:
    status: int | None
    """None for a local file."""
    body: bytes = b""
    headers: Mapping[str, str] = field(default_factory=dict)
    """With names in lower case."""
    cut: str | None = None
    """Why the body is not whole, if it is not."""

    @property
    def ok(self) -> bool:
        return self.status in (None, 200)

    @property
    def location(self) -> str | None:
        return self.headers.get("location") if self.status in REDIRECT_STATUSES else None


class Source(Protocol):
    def fetch(self, request: Request) -> Response:
        """One hop: redirects are not followed, and the body stays compressed.

        Raises `UnreadableError` if there is no response.
        """

    def close(self) -> None:
        """Abort the requests in flight and refuse new ones. Safe from any thread."""
