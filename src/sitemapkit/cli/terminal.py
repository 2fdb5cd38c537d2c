"""Output, messages and the progress line."""

import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, BinaryIO, Self

import click

from sitemapkit.files import atomic_write
from sitemapkit.wording import counted

if TYPE_CHECKING:
    from sitemapkit.walk.sitemap import Progress

_REDRAW_SECONDS = 0.1


def _colour_setting() -> bool | None:
    """None leaves it to whether the stream is a terminal."""
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return False
    return True if os.environ.get("FORCE_COLOR") else None


def say(message: str) -> None:
    click.echo(message, err=True, color=_colour_setting())


@contextmanager
def destination(output: str | None) -> Iterator[BinaryIO]:
    """Opened before the work, so that a path that cannot be written is refused at once."""
    if output in (None, "-"):
        yield sys.stdout.buffer
    else:
        with atomic_write(str(output)) as stream:
            yield stream


def show(text: str, stream: BinaryIO) -> None:
    """Write text that may be styled. The styles are for a terminal alone."""
    if stream is sys.stdout.buffer:
        click.echo(text, color=_colour_setting())
    else:
        stream.write(click.unstyle(text).encode(errors="backslashreplace") + b"\n")


class ProgressLine:
    """A progress callback that redraws one line, on a terminal alone."""

    def __init__(self, enabled: bool = True) -> None:
        self._enabled = enabled and sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._drawn_at = 0.0
        self._width = 0

    def __enter__(self) -> Self:
        self.draw("Reading…")
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    def __call__(self, progress: "Progress") -> None:
        if time.monotonic() - self._drawn_at >= _REDRAW_SECONDS or not self._width:
            files = f"{progress.files_done:,} of {counted(progress.files_known, 'file')}"
            self.draw(f"Reading: {files}, {counted(progress.urls, 'URL')}")

    def pages(self, done: int, total: int) -> None:
        if time.monotonic() - self._drawn_at >= _REDRAW_SECONDS:
            self.draw(f"Requesting: {done:,} of {counted(total, 'page')}")

    def draw(self, text: str) -> None:
        if self._enabled:
            text = text[: shutil.get_terminal_size().columns - 1]
            click.echo("\r" + text.ljust(self._width), err=True, nl=False)
            self._drawn_at, self._width = time.monotonic(), len(text)

    def clear(self) -> None:
        if self._width:
            click.echo("\r" + " " * self._width + "\r", err=True, nl=False)
            self._width = 0
