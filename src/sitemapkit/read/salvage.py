"""Keep what is whole in entries whose tags do not match, without moving any line."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import pairwise
from typing import NamedTuple

from sitemapkit.protocol.defects import Defect
from sitemapkit.read.balancer import FRAME, Balancer, only_breaks
from sitemapkit.read.document import Root
from sitemapkit.read.places import Place
from sitemapkit.read.prolog import ENTRY_NAMES, TAG, Opening, local_name
from sitemapkit.read.wellformed import judge_within

_GROUP = 64
_SHAPES_KEPT = 1024
# Text that has no bearing on how an entry is mended. An entry without it is its shape.
_PLAIN = rb"""(?:[^\n<>&"'\]]++|&amp;)++"""
_VALUE = re.compile(rb"""(>\s*+|="(?=(?:%s)"))(%s)""" % (_PLAIN, _PLAIN))
# A noncharacter, which XML allows in text and in attribute values, and nowhere else.
_GAP = "\ufdd2".encode()


class _Mended(NamedTuple):
    parts: list[bytes]
    """The entry, split at its gaps."""
    message: str
    line: int
    """Counting the entry's first as 0."""
    lost: bool
    has_url: bool


def _entry_start(root: Root) -> re.Pattern[bytes]:
    prefix = re.escape(root.name[: root.name.rfind(b":") + 1])
    names = b"url|sitemap" if root.kind in ("urlset", "sitemapindex") else ENTRY_NAMES[root.kind]
    return re.compile(rb"<%s(?i:%s)(?:\s[^<>]*)?>" % (prefix, names))


def without_cut_entry(body: bytes, root: Root) -> bytes:
    """End a cut body at the last field that is whole, and close that field's entry."""
    body = FRAME.sub(only_breaks, body) if root.kind == "rss" or b"<urlset" in body else body
    starts = [match.start() for match in _entry_start(root).finditer(body)]
    start = starts[-1] if starts else len(body)
    open_names: list[bytes] = []
    kept, has_url = start, False
    for tag in TAG.finditer(body, start):
        if not tag["end"] and not tag["rest"].endswith(b"/"):
            open_names.append(tag["name"])
            continue
        if tag["end"] and tag["name"] in open_names:
            del open_names[open_names.index(tag["name"]) :]
        if not open_names:
            return body[: tag.end()]
        if len(open_names) == 1:
            kept, has_url = tag.end(), has_url or local_name(tag["name"]) in (b"loc", b"link")
    if len(open_names) == 2 and local_name(open_names[1]) == b"loc":
        # The start of its end tag shows that the URL is whole.
        end_tag, last = b"</%s>" % open_names[1], body.rfind(b"</")
        if last > tag.start() and end_tag.startswith(body[last:].rstrip()):
            return body[:last] + end_tag + b"</%s>" % open_names[0]
    return body[:kept] + b"</%s>" % open_names[0] if has_url else body[:start]


def salvage(body: bytes, opening: Opening, place: Place, defects: list[Defect]) -> bytes:
    root = opening.root
    if root.kind == "rss" or opening.state == "absent":
        body = FRAME.sub(only_breaks, body)
    starts = [0, *(match.start() for match in _entry_start(root).finditer(body)), len(body)]
    entries = [body[start:end] for start, end in pairwise(starts)]
    # A template repeats its fault in every entry, so each shape is mended once.
    mend = lru_cache(_SHAPES_KEPT)(partial(_mended, root))
    found: dict[tuple[str, bool], tuple[list[int], list[int | None]]] = defaultdict(
        lambda: ([], [])
    )
    for number, line in _suspects(entries, root, place.line):
        entry = entries[number]
        entries[number], mended = _by_shape(entry, mend)
        if mended:
            lost = mended.lost or (not mended.has_url and number > 0 and b"://" in entry)
            lines, numbers = found[mended.message, lost]
            lines.append(line + mended.line)
            numbers.append(number or None)
    defects.extend(
        Defect("malformed-xml", message, None, *where, lossy=lost)
        for (message, lost), where in found.items()
    )
    return b"".join(entries)


def _suspects(entries: list[bytes], root: Root, line: int) -> Iterator[tuple[int, int]]:
    """The position and the line of each entry in a group that has a fault."""
    for first in range(0, len(entries), _GROUP):
        group = entries[first : first + _GROUP]
        if not judge_within(root, joined := b"".join(group)).fault:
            line += joined.count(b"\n")
            continue
        for number, entry in enumerate(group, first):
            yield number, line
            line += entry.count(b"\n")


def _by_shape(
    entry: bytes, mend: Callable[[bytes], _Mended | None]
) -> tuple[bytes, _Mended | None]:
    shape = _VALUE.split(entry)
    values = shape[2::3]
    shape[2::3] = [_GAP] * len(values)
    if (mended := mend(b"".join(shape))) is None:
        return entry, None
    if len(mended.parts) != len(values) + 1:
        # Some went with what could not be mended, and there is no telling which.
        mended = mend(entry)
        return (_GAP.join(mended.parts) if mended else entry), mended
    filled = mended.parts + values
    filled[::2], filled[1::2] = mended.parts, values
    return b"".join(filled), mended


def _mended(root: Root, entry: bytes) -> _Mended | None:
    """None for an entry that is well formed."""
    verdict = judge_within(root, entry.rstrip())
    if not verdict.fault:
        return None
    balancer = Balancer(entry)
    result, lost = balancer.result, balancer.lost
    if judge_within(root, result).fault:
        # The extraction takes nothing that is not well formed.
        result, lost = b"\n" * entry.count(b"\n"), True
    # An entry's end that is mere text: CDATA was left open, and took in what followed.
    lost |= b"&lt;/url&gt;" in result
    line = balancer.line if balancer.complaint else verdict.line
    message = balancer.complaint or verdict.fault
    return _Mended(result.split(_GAP), message, line, lost, balancer.has_url)
