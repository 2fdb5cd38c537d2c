"""A comment or CDATA section that was left open, and that the end of a later one closes.

It takes in the entries between the two, and for CDATA the XML may even be well formed.
"""

import re

from sitemapkit.protocol.defects import Defect
from sitemapkit.read.markup import OPAQUE_SPAN
from sitemapkit.read.places import Place

_CDATA, _COMMENT = b"<![CDATA[", b"<!--"


def may_run_on(data: bytes, start: int, end: int) -> bool:
    """Whether more CDATA sections begin than end."""
    return data.find(b"[", start, end) >= 0 and (
        data.count(_CDATA, start, end) > data.count(b"]]>", start, end)
    )


def without_run_ons(body: bytes, place: Place) -> tuple[bytes, list[Defect]]:
    """The entries in CDATA are set free. Those in a comment may be meant to be there, and stay."""
    has_open_comment = b"!" in body and body.count(_COMMENT) > body.count(b"-->")
    if not (has_open_comment or may_run_on(body, 0, len(body))):
        return body, []
    defects: list[Defect] = []
    line, entry, counted = place.line, place.entry, 0

    def mended(span: re.Match[bytes]) -> bytes:
        nonlocal line, entry, counted
        opener = _COMMENT if span[0].startswith(_COMMENT) else _CDATA
        taken, _, last = span[0].rpartition(opener)
        if place.entry_end not in taken:
            return span[0]
        line += body.count(b"\n", counted, span.start())
        entry += body.count(place.entry_end, counted, span.start())
        counted = span.start()
        if opener == _COMMENT:
            message = "a comment is not closed before the next, and the entries in it went unread"
            defects.append(Defect("malformed-xml", message, None, (line,), (entry,), lossy=True))
            return span[0]
        message = "a CDATA section is not closed before the next"
        defects.append(Defect("malformed-xml", message, None, (line,), (entry,)))
        return taken.replace(_CDATA, b"") + _CDATA + last

    result = OPAQUE_SPAN.sub(mended, body)
    return (result if defects else body), defects
