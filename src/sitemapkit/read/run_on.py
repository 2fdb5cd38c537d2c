"""A comment or CDATA section that was left open, and that the end of a later one may close.

It takes in the entries between the two, and for CDATA the XML may even be well formed.
"""

import re
from collections import defaultdict

from sitemapkit.protocol.defects import Defect
from sitemapkit.read.markup import OPAQUE_SPAN
from sitemapkit.read.places import Place
from sitemapkit.read.prolog import ENTRY_NAMES, local_name, tag_before

_CDATA, _COMMENT = b"<![CDATA[", b"<!--"
_MESSAGES = {
    _CDATA: "a CDATA section is never closed",
    _COMMENT: "a comment is not closed before the next, and the entries in it went unread",
}
_MISTYPED_CLOSER = re.compile(rb"\][\]>](?=\s*\Z)")


def may_run_on(data: bytes, start: int, end: int) -> bool:
    """Whether more CDATA sections begin than end."""
    return data.find(b"[", start, end) >= 0 and (
        data.count(_CDATA, start, end) > data.count(b"]]>", start, end)
    )


def without_run_ons(body: bytes, place: Place) -> tuple[bytes, list[Defect]]:
    """CDATA is closed where its element ends. Entries in a comment may be meant to be there."""
    parts: list[bytes] = []
    openers: dict[bytes, list[int]] = defaultdict(list)
    copied = 0
    for span in OPAQUE_SPAN.finditer(body) if b"!" in body else ():
        if span[0].startswith(_COMMENT):
            if span[1] and place.entry_end in span[0].rpartition(_COMMENT)[0]:
                openers[_COMMENT].append(span.start())
            continue
        start = span.start()
        while (following := body.find(_CDATA, start + 1, span.end())) >= 0 or not span[2]:
            end = _end_of_holder(body, start, span.end() if following < 0 else following)
            if end is None:
                break
            parts += (body[copied:start], _MISTYPED_CLOSER.sub(b"", body[start:end]), b"]]>")
            openers[_CDATA].append(start)
            copied, start = end, following
            if following < 0:
                break
    defects = [
        Defect("malformed-xml", _MESSAGES[kind], None, *_places(body, at, place), kind == _COMMENT)
        for kind, at in openers.items()
    ]
    return (b"".join([*parts, body[copied:]]) if parts else body), defects


def _end_of_holder(body: bytes, opener: int, limit: int) -> int | None:
    """Where the field around this CDATA ends, unless that end tag is part of a quotation."""
    holder = tag_before(body, opener)
    if holder is None or holder["end"] or local_name(holder["name"]) in ENTRY_NAMES.values():
        return None
    end = body.find(b"</%s>" % holder["name"], opener, limit)
    return end if end >= 0 and body.find(b"<" + holder["name"], opener, end) < 0 else None


def _places(body: bytes, offsets: list[int], start: Place) -> tuple[list[int], list[int]]:
    lines, entries = [start.line], [1]
    for before, offset in zip([0, *offsets], offsets, strict=False):
        lines.append(lines[-1] + body.count(b"\n", before, offset))
        entries.append(entries[-1] + body.count(start.entry_end, before, offset))
    return lines[1:], entries[1:]
