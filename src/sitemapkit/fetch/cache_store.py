"""The cache's folder: one checksummed file a response. The format is in docs/cache.md."""

import json
import os
import re
import threading
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from sitemapkit.errors import UsageError
from sitemapkit.files import atomic_write

_VERSION = 1
# Entries, and the drafts that a killed run leaves. Nothing else is ever deleted.
_OURS = re.compile(r"[0-9a-f]{64}|\.[0-9a-f]{64}\.[0-9a-f]+\.tmp")
# Other processes write too, so the folder is measured again after this share of the limit.
_STEP = 1 / 16


class Entry(NamedTuple):
    body: bytes
    headers: dict[str, str]
    """Those that say how to read the body."""
    condition: dict[str, str]
    """The request header that asks whether it has changed, if there is a reliable one."""
    lastmod: str | None
    """What its index said when the server last vouched for it."""


class Store:
    def __init__(self, folder: Path, limit: int) -> None:
        self._folder = folder
        self._limit = limit
        self._lock = threading.Lock()
        self._room = 0.0
        self._full_since = -1.0

    def load(self, key: str) -> Entry | None:
        """None for an entry that is absent or damaged."""
        try:
            with (self._folder / key).open("rb") as stream:
                first, details, body = stream.readline(100), stream.readline(), stream.read()
            if first != _first_line(details, body):
                return None
            entry = Entry(body, **json.loads(details))
        except (OSError, ValueError, TypeError):
            return None
        with suppress(OSError):
            os.utime(self._folder / key)
        return entry

    def save(self, key: str, entry: Entry, run_began: float) -> None:
        """A cache that is full or cannot be written only costs a download."""
        fields = {name: value for name, value in entry._asdict().items() if name != "body"}
        details = json.dumps(fields).encode() + b"\n"
        head = _first_line(details, entry.body) + details
        self.forget(key)
        with suppress(OSError, UsageError):
            if self._reserve(len(head) + len(entry.body), run_began):
                with atomic_write(self._folder / key) as stream:
                    stream.writelines((head, entry.body))

    def forget(self, key: str) -> None:
        with suppress(OSError):
            path = self._folder / key
            size = path.stat().st_size
            path.unlink()
            with self._lock:
                self._room += size

    def _reserve(self, size: int, run_began: float) -> bool:
        with self._lock:
            if self._room < size <= self._limit and self._full_since < run_began:
                self._make_room(size, run_began)
            if size > self._room:
                return False
            self._room -= size
            return True

    def _make_room(self, size: int, run_began: float) -> None:
        """Entries that this run has used stay, or a site too large would evict all its own."""
        files = []
        with os.scandir(self._folder) as listing:
            for item in listing:
                with suppress(OSError):
                    if _OURS.fullmatch(item.name):
                        files.append((item.stat().st_mtime, item.stat().st_size, item.name))
        free = self._limit - sum(taken for _, taken, _ in files)
        wanted = size + self._limit * _STEP
        for used_at, taken, name in sorted(files):
            if free >= wanted or used_at >= run_began:
                break
            (self._folder / name).unlink(missing_ok=True)
            free += taken
        if free < wanted:
            self._full_since = run_began
        self._room = min(free, wanted)


def open_store(folder: str | os.PathLike[str], limit: int) -> Store:
    path = Path(folder).expanduser().absolute() / f"responses-{_VERSION}"
    try:
        # For its owner alone, since a body may have been fetched with credentials.
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"Cannot use {folder} as a cache: {error.strerror}") from error
    return _store(path, limit)


# One for all the targets of a process, so that each need not measure the folder.
_store = cache(Store)


def _first_line(details: bytes, body: bytes) -> bytes:
    return b"sitemapkit-cache %d %08x\n" % (_VERSION, zlib.crc32(body, zlib.crc32(details)))
