"""The output folder during a build: locked, with new files drafted aside and then moved in."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sitemapkit.errors import UsageError

_LOCK, _DRAFTS = ".sitemapkit-lock", ".sitemapkit-drafts"
_WAIT_SECONDS = 60


class Stage:
    """Everything is drafted before anything is moved, so a full disk changes nothing."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._drafts = folder / _DRAFTS

    def draft(self, name: str, content: bytes | bytearray) -> None:
        with (self._drafts / name).open("xb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        if (self._folder / name).is_file():
            shutil.copymode(self._folder / name, self._drafts / name)

    def move_in(self, names: Iterable[str]) -> None:
        for name in names:
            (self._drafts / name).replace(self._folder / name)
        self._settle()

    def remove(self, names: Iterable[str]) -> None:
        for name in names:
            (self._folder / name).unlink(missing_ok=True)
        self._settle()

    def _settle(self) -> None:
        """So that a power cut keeps the steps in order, where the system can sync a folder."""
        with suppress(OSError):
            descriptor = os.open(self._folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


@contextmanager
def staged(folder: Path) -> Iterator[Stage]:
    """A folder that this creates is removed again if nothing is published in it."""
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with _locked(folder):
            shutil.rmtree(folder / _DRAFTS, ignore_errors=True)
            try:
                (folder / _DRAFTS).mkdir()
                yield Stage(folder)
            finally:
                shutil.rmtree(folder / _DRAFTS, ignore_errors=True)
    except OSError as error:
        raise UsageError(f"Cannot write to {folder}: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            for path in created:
                path.rmdir()


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    lock = FileLock(folder / _LOCK, timeout=_WAIT_SECONDS)
    try:
        lock.acquire()
    except Timeout:
        raise UsageError(f"Another build has held {folder} for {_WAIT_SECONDS} s") from None
    try:
        yield
    finally:
        # While it is held: a waiter that then locks the removed file notices, and starts again.
        with suppress(OSError):
            (folder / _LOCK).unlink()
        lock.release()
