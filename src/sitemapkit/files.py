"""Writing a file so that a reader sees the old one or the new one, never a part."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from sitemapkit.errors import UsageError

_OPEN_STREAM = re.compile(r"/dev/std(?:out|err)|/(?:dev|proc/\w+)/fd/\d+")


class DiscardError(Exception):
    """Raised inside `atomic_write` to leave the destination as it was."""


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A stream whose content replaces `path` when the block ends without an exception."""
    if Path(path).is_dir():
        raise UsageError(f"Cannot write {path}: it is a folder")
    if _OPEN_STREAM.fullmatch(os.fspath(path)) or (
        Path(path).exists() and not Path(path).is_file()
    ):
        # A device, a pipe or the shell's own redirection must not be replaced.
        with Path(path).open("ab") as stream:
            yield stream
        return
    destination = Path(path).resolve()
    draft = destination.with_name(f".{destination.name[:100]}.{os.urandom(4).hex()}.tmp")
    try:
        stream = draft.open("xb")
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}") from error
    try:
        with stream:
            yield stream
        if destination.exists():
            shutil.copymode(destination, draft)
        draft.replace(destination)
    except DiscardError:
        pass
    finally:
        draft.unlink(missing_ok=True)


def refuse_to_replace(path: str | os.PathLike[str] | None, inputs: Iterable[Path | None]) -> None:
    present = (file for file in inputs if file and file.exists())
    if path and Path(path).is_file() and any(map(Path(path).samefile, present)):
        raise UsageError(f"Cannot write {path}: it is one of the files that were read")
