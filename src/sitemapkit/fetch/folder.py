"""A site's files, read from a local folder."""

import os
import sys
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO
from urllib.parse import unquote

from sitemapkit.fetch.source import Request, Response
from sitemapkit.protocol.addresses import Address
from sitemapkit.protocol.defects import UnreadableError, too_large
from sitemapkit.protocol.limits import MAX_ENTRIES


class Folder:
    """Serves the URLs under `base` from the files under `root`, and from nowhere else."""

    def __init__(self, root: Path | None, base: Address, max_size: int) -> None:
        self.root = root.resolve() if root else None
        self._inside = str(self.root).rstrip(os.sep) + os.sep
        self.base = base
        self._max_size = max_size
        # The walk asks several times for each child.
        self.locate = lru_cache(maxsize=MAX_ENTRIES)(self._locate)

    def relative_path(self, address: Address) -> str | None:
        url, base = address.origin + address.path, str(self.base)
        return unquote(url[len(base) :]) if f"{url}/".startswith(base) else None

    def _locate(self, address: Address) -> Path | None:
        """The file that a static host would serve for this address, if there is one."""
        relative = self.relative_path(address)
        if self.root is None or relative is None:
            return None
        for candidate in _served_files(relative):
            # With strings, since pathlib would double the cost of a small file.
            name = os.path.join(self.root, candidate)  # noqa: PTH118
            if os.path.isfile(name):  # noqa: PTH113
                path = os.path.realpath(name)
                return Path(path) if path.startswith(self._inside) else None
        return None

    def fetch(self, request: Request) -> Response:
        path = self.locate(request.address)
        if path is None:
            raise UnreadableError("child-missing", "not in the folder")
        return Response(None, read_file(path, self._max_size, request.keep_bytes))

    def close(self) -> None:
        """Nothing stays open between two files."""


def _served_files(relative: str) -> Iterator[str]:
    if relative and not relative.endswith("/"):
        yield relative
        yield relative + ".html"
        relative += "/"
    yield relative + "index.html"
    yield relative + "index.htm"


def read_file(path: Path | None, max_size: int, keep_bytes: int | None = None) -> bytes:
    """A file's bytes, or standard input's for None."""
    try:
        if path is None:
            return _read(sys.stdin.buffer, max_size + 1, max_size)
        with path.open("rb") as stream:
            size = path.stat().st_size
            if keep_bytes is None and size > max_size:
                raise too_large(max_size)
            # A pipe has no size.
            return _read(stream, keep_bytes or size or max_size + 1, max_size)
    except OSError as error:
        raise UnreadableError("fetch-failed", f"cannot be read: {error.strerror}") from error


def _read(stream: BinaryIO, count: int, max_size: int) -> bytes:
    body = stream.read(count)
    if len(body) > max_size:
        raise too_large(max_size)
    return body
