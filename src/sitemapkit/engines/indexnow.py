"""The IndexNow protocol: the key, its file, and batches of URLs."""

import json
import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Self

from sitemapkit.engines.client import Client, ServiceError, succeeded
from sitemapkit.errors import UsageError
from sitemapkit.fetch.http import HttpSource
from sitemapkit.fetch.source import Request
from sitemapkit.fetch.throttle import Throttle
from sitemapkit.options import Options
from sitemapkit.protocol import addresses
from sitemapkit.protocol.addresses import Address
from sitemapkit.protocol.compression import inflate
from sitemapkit.protocol.defects import UnreadableError
from sitemapkit.walk.site import Site, http_error

ENDPOINT = "https://api.indexnow.org/indexnow"
BATCH_URLS = 10_000

_KEY_FILE_BYTES = 64 * 1024
_MEANINGS = {
    400: "the request is malformed",
    403: "it did not find the key file, or the file holds another key",
    422: "a URL is not on the key's host, or the key is badly formed",
    429: "too many requests; try again later",
}


@dataclass(frozen=True)
class Key:
    """The key and the place of its file are both private, so no message names either."""

    text: str = field(repr=False)
    location: Address | None = field(repr=False)

    @classmethod
    def of(cls, text: str, location: str | None) -> Self:
        if not re.fullmatch(r"[A-Za-z0-9-]{8,128}", text.strip()):
            raise UsageError("An IndexNow key is 8 to 128 letters, digits and hyphens")
        address = addresses.parse(location.strip()) if location else None
        if location and address is None:
            raise UsageError("--key-location takes the key file's full URL")
        return cls(text.strip(), address)

    def masked(self, text: str) -> str:
        return text.replace(self.text, "[key]")

    def confirm(self, origin: str, options: Options) -> None:
        """Raises unless the key file is served to a stranger, as it must be to the engine."""
        address = self.location or Address(origin, f"/{self.text}.txt")
        try:
            content = _public_file(address, replace(options, headers={}, auth=None))
            if content.decode("utf-8-sig", "replace").strip() == self.text:
                return
            cause = "it holds something other than the key"
        except UnreadableError as error:
            cause = self.masked(str(error))
        place = "the --key-location" if self.location else f"{origin}/[key].txt"
        raise ServiceError(
            f"{address.authority} does not serve the key file: {cause}. Nothing was sent.\n"
            f"Publish a text file that holds the key alone at {place}"
        )


def _public_file(address: Address, options: Options) -> bytes:
    with closing(HttpSource(address, options, Throttle(1, options.rate))) as source:
        fetched = Site("", source, options, address.origin).follow(
            Request(address, keep_bytes=_KEY_FILE_BYTES), lambda hop: hop.host == address.host
        )
    if fetched.refused:
        raise UnreadableError("fetch-failed", f"it redirects to {fetched.refused.authority}")
    if fetched.error or fetched.response is None:
        raise fetched.error or UnreadableError("fetch-failed", "no response")
    if not fetched.response.ok:
        raise http_error(fetched.response)
    coding = fetched.response.headers.get("content-encoding", "")
    return inflate(fetched.response.body, coding, _KEY_FILE_BYTES)[0]


def announce(client: Client, endpoint: Address, key: Key, host: str, urls: Sequence[str]) -> bool:
    """Send one batch. True if the engine has still to check the key."""
    location = {"keyLocation": str(key.location)} if key.location else {}
    body = json.dumps({"host": host, "key": key.text, **location, "urlList": urls}).encode()
    headers = {"content-type": "application/json; charset=utf-8"}
    response = client.send("POST", endpoint, headers, body)
    if not succeeded(response):
        # The body is left out, since it may quote the request.
        meaning = _MEANINGS.get(response.status or 0)
        message = f"{endpoint.authority} answered {http_error(response)}"
        raise ServiceError(message + (f": {meaning}" if meaning else ""), response.status)
    return response.status == 202
