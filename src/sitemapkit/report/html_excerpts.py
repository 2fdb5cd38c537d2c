"""The source around a finding."""

import re
from itertools import islice
from typing import NamedTuple

from sitemapkit.protocol.compression import inflate
from sitemapkit.read.encoding import to_utf8

_AROUND = 2
_WIDTH = 600
_STRIDE = 64 * 1024
# Comments and CDATA are matched only to be passed over.
_ENTRY_START = re.compile(
    rb"<!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:]]>|\Z)"
    rb"|(<)(?:[\w.-]+:)?(?:url|sitemap|item|entry)[\s/>]",
    re.DOTALL,
)


class SourceLine(NamedTuple):
    line: int
    entry: int | None
    """Given where the line is too long to show, and this is one entry of it."""
    text: str
    offending: bool


def source_text(body: bytes, content_encoding: str, max_size: int) -> bytes:
    """The file as its line numbers count it, also where it is no sitemap."""
    return to_utf8(inflate(body, content_encoding, max_size)[0])[0]


def excerpt(text: bytes, line: int, entry: int | None, value: str | None) -> list[SourceLine]:
    """The line and its neighbours or, of a very long line, the entry and its neighbours."""
    first = max(line - _AROUND, 1)
    start = _start_of_line(text, first)
    lines = []
    for number in range(first, line + _AROUND + 1):
        if start >= len(text):
            break
        end = text.find(b"\n", start)
        end = len(text) if end < 0 else end
        is_it = number == line
        is_long = is_it and end - start > _WIDTH
        if is_long and entry and (entries := _entries(text, start, end, line, entry, value)):
            return entries
        lines.append(SourceLine(number, None, _shown(text, start, end, is_it and value), is_it))
        start = end + 1
    return lines


def _start_of_line(text: bytes, line: int) -> int:
    position, breaks = 0, line - 1
    while (
        position < len(text)
        and (passed := text.count(b"\n", position, position + _STRIDE)) < breaks
    ):
        position, breaks = position + _STRIDE, breaks - passed
    if position >= len(text):
        return len(text)
    stretch = text[position : position + _STRIDE]
    return position + len(stretch) - len(stretch.split(b"\n", breaks)[-1])


def _entries(
    text: bytes, start: int, end: int, line: int, entry: int, value: str | None
) -> list[SourceLine]:
    first = max(entry - 1, 1)
    found = (match.start() for match in _ENTRY_START.finditer(text, 0, end) if match[1])
    bounds = [*islice(found, first - 1, entry + 2), end]
    shown = [
        SourceLine(line, n, _shown(text, max(left, start), right, n == entry and value), n == entry)
        for n, left, right in zip(range(first, entry + 2), bounds, bounds[1:], strict=False)
        if right > start
    ]
    return shown if any(part.offending for part in shown) else []


def _shown(text: bytes, start: int, end: int, value: str | bool | None) -> str:
    """Cut to the width, around the value if it is there."""
    left = start
    if isinstance(value, str) and end - start > _WIDTH:
        left = max(start, text.find(value.encode(errors="replace"), start, end) - _WIDTH // 3)
    right = min(end, left + _WIDTH)
    cut = text[left:right].decode(errors="replace").replace("\t", "  ")
    return "…" * (left > start) + cut + "…" * (right < end)
