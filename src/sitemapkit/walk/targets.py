"""What the user may give as a target, and which kind each one is."""

import io
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from sitemapkit.errors import UsageError
from sitemapkit.fetch.source import Source
from sitemapkit.protocol import addresses
from sitemapkit.protocol.addresses import Address

_HOST_FIRST = re.compile(
    r"(?:[^/@]+@)?(?P<host>localhost|\[[0-9a-f:]+\]|[\w-]+(?:\.[\w-]+)+\.?)(?::\d+)?(?:[/?]|$)",
    re.IGNORECASE,
)
_FILE_ENDING = re.compile(
    r"\.(?:xml|gz|txt|rss|atom|csv|tsv|jsonl?|parquet|xlsx|html?|php|toml|xsl)$", re.IGNORECASE
)


@dataclass(frozen=True)
class Content:
    """A file that is already in memory. Like standard input, it has no folder."""

    data: bytes = field(repr=False)
    name: str = "(bytes)"


@dataclass(frozen=True)
class Served:
    """A URL whose site is fetched by the caller's own means."""

    url: str
    source: Source


class Remote(NamedTuple):
    name: str
    address: Address
    credentials: str | None = None
    source: Source | None = None


Target = str | os.PathLike[str] | bytes | Content | Served


def flatten(targets: Iterable[Target | Iterable[Target]]) -> list[Target]:
    """Targets may be given one by one or in a list."""
    flat: list[Target] = []
    for target in targets:
        if isinstance(target, str | os.PathLike | bytes | Content | Served):
            flat.append(target)
        elif isinstance(target, bytearray | memoryview):
            flat.append(bytes(target))
        elif isinstance(target, io.BufferedIOBase | io.TextIOBase):
            content = target.read()
            flat.append(content.encode() if isinstance(content, str) else content)
        elif isinstance(target, Iterable):
            flat.extend(flatten(target))
        else:
            raise UsageError(f"A target is a URL, a domain, a path or bytes, not {target!r}")
    return flat


def classify(target: Target) -> Remote | Path | Content | None:
    """None stands for standard input."""
    if isinstance(target, bytes):
        return Content(target)
    if isinstance(target, Content):
        return target
    if isinstance(target, Served):
        return remote(target.url)._replace(source=target.source)
    if target == "-":
        return None
    text = os.fspath(target)
    if text.lower().startswith("file://"):
        text = unquote(text[len("file://") :])
    if text and "://" not in text and os.path.lexists(text):
        return Path(text)
    if isinstance(target, str) and ("://" in text or looks_like_domain(text.strip())):
        return remote(text)
    raise UsageError(f"No such file or folder: {addresses.without_credentials(text) or repr(text)}")


def looks_like_domain(text: str) -> bool:
    """A mistyped file name must not become a request to whoever owns that domain."""
    match = _HOST_FIRST.match(text)
    return bool(
        match and not _FILE_ENDING.search(match["host"]) and not os.path.lexists(match["host"])
    )


def remote(text: str) -> Remote:
    """A URL or a bare domain, which means https."""
    url = text.strip() if "://" in text else f"https://{text.strip()}"
    name, address = addresses.without_credentials(url), addresses.parse(url)
    if address is None:
        raise UsageError(f"Not an http(s) URL: {name}")
    userinfo = url.partition("://")[2][: max(len(url) - len(name) - 1, 0)]
    credentials = unquote(userinfo if ":" in userinfo else f"{userinfo}:") if userinfo else None
    return Remote(name, address, credentials)


def base_address(base_url: str) -> Address:
    """The address of a folder, from `--base-url`."""
    try:
        address = remote(base_url).address
    except UsageError:
        raise UsageError("--base-url takes a full URL, such as https://example.com/") from None
    # People give the index's own URL for its folder's.
    path = re.sub(r"[^/]*\.xml(?:\.gz)?$", "", address.path)
    return Address(address.origin, path.rstrip("/") + "/")
