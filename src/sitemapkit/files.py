"""Writing a file so that a reader sees the old one or the new one, never a part."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from sitemapkit.errors import UsageError


class DiscardError(Exception):
    """Raised inside `atomic_write` to leave the destination as it was."""


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A stream whose content replaces `path` when the block ends without an exception."""
    if Path(path).is_dir():
        raise UsageError(f"Cannot write {path}: it is a folder")
    if Path(path).exists() and not Path(path).is_file():
        # A device or a pipe, such as /dev/stdout, must not be replaced by a file.
        with Path(path).open("wb") as stream:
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
