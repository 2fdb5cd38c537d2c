"""Mend characters that XML forbids, without moving any line. `salvage` mends the structure."""

import re
from collections.abc import Callable
from html.entities import html5
from typing import NamedTuple

from sitemapkit.protocol.defects import Defect
from sitemapkit.read.document import Document
from sitemapkit.read.markup import HIDDEN_BREAK, LOST, flattened
from sitemapkit.read.places import Place, replace_all
from sitemapkit.read.prolog import Opening
from sitemapkit.read.run_on import without_run_ons
from sitemapkit.read.salvage import salvage, without_cut_entry
from sitemapkit.read.wellformed import Verdict, judge_within

# `HIDDEN_BREAK` in a form that libxml2 accepts and that no file has, since it is a noncharacter.
_LEGAL_HIDDEN_BREAK = "\ufdd1\n".encode()
_CONTROLS = bytes(code for code in range(0x20) if code not in b"\t\n\r")
_CONTROL = b"[%s]" % re.escape(_CONTROLS)
_CONTROL_REFERENCE = rb"&#(?:0*(?:[0-8]|1[124-9]|2[0-9]|3[01])|x0*(?i:[0-8bcef]|1[0-9a-f]));"


class _Mend(NamedTuple):
    symptom: str
    """What libxml2 says of it. Only the mends that a piece needs are paid for."""
    message: str
    pattern: bytes
    replacement: Callable[[bytes], bytes]
    lossy: bool = False
    needs: bytes = b""
    """Every match has one of these bytes, which are looked for far sooner than the pattern."""


def _html_entity(reference: bytes) -> bytes:
    characters = html5.get(reference[1:].decode())
    if characters is None:
        return b"&amp;" + reference[1:]
    return b"".join(b"&#%d;" % ord(character) for character in characters)


def _percent_encoded(characters: bytes) -> bytes:
    return b"".join(b"%%%02X" % byte for byte in characters)


def _numeric_reference(reference: bytes) -> bytes:
    digits = reference[2:-1]
    code = int(digits[1:], 16) if digits.startswith(b"x") else int(digits)
    return b"%%%02X" % code if code < 0x20 else LOST.encode()


_ENTITY = "Entity|xmlParseEntityRef|CharRef"
_CHARACTER = "[Ii]nvalid [Cc]har|Char 0x|xmlChar|CharRef|encoding"
_MENDS = (
    _Mend(
        _ENTITY,
        "a bare & (write &amp;)",
        rb"(&)(?![A-Za-z][A-Za-z0-9]{0,40};|#[0-9]{1,20};|#x[0-9A-Fa-f]{1,20};)",
        lambda _: b"&amp;",
    ),
    _Mend(
        _ENTITY,
        "an entity that XML does not define",
        rb"(&(?!(?:amp|lt|gt|quot|apos);)[A-Za-z][A-Za-z0-9]{0,40};)",
        _html_entity,
    ),
    _Mend(
        _CHARACTER,
        "a control character, which XML forbids",
        rb"((?<=[> \t\n])(?:%s|%s)++|(?:%s|%s)++(?=[< \t\n]|\Z))"
        % ((_CONTROL, _CONTROL_REFERENCE) * 2),
        lambda _: b"",
        needs=_CONTROLS + b"#",
    ),
    # Inside a word it may be part of a URL, and dropping it would make another URL.
    _Mend(
        _CHARACTER,
        "a character that XML forbids; it is kept percent-encoded",
        rb"(%s+|\xef\xbf[\xbe\xbf])" % _CONTROL,
        _percent_encoded,
        needs=_CONTROLS + b"\xef",
    ),
    _Mend(
        _CHARACTER,
        "a reference to a character that XML forbids",
        rb"(%s|&#(?:x0*(?i:d[89a-f][0-9a-f]{2}|fff[ef]|(?:1[1-9a-f]|[2-9a-f][0-9a-f])[0-9a-f]{4}"
        rb"|[1-9a-f][0-9a-f]{6,})|0*(?:5529[6-9]|55[3-9]\d\d|56\d{3}|57[0-2]\d\d|573[0-3]\d"
        rb"|5734[0-3]|6553[45]|111411[2-9]|11141[2-9]\d|1114[2-9]\d\d|111[5-9]\d{3}|11[2-9]\d{4}"
        rb"|1[2-9]\d{5}|[2-9]\d{6}|[1-9]\d{7,}));)" % _CONTROL_REFERENCE,
        _numeric_reference,
    ),
    _Mend(
        "", "half of a CDATA section", rb"(<!\[CDATA\[|\]\]>(?=\s*</))", lambda _: b"", needs=b"[]"
    ),
    _Mend("", "]]> outside a CDATA section", rb"(\]\]>)", lambda _: b"]]&gt;"),
    _Mend("", "an end tag without its >", rb"(</[\w:]++)(?=\s*<)", lambda tag: tag + b">"),
    _Mend("", "a bare < (write &lt;)", rb"(<)(?!/?[A-Za-z_\x80-\xff][^<>]*+>)", lambda _: b"&lt;"),
)


def repair(
    document: Document, opening: Opening, offset: int, body: bytes, first: Verdict, at_cut: bool
) -> tuple[bytes, Verdict]:
    """A well-formed body and the verdict on it. What was mended goes to the defects."""
    root, place = opening.root, Place(document.line(offset), document.entry_end)
    written = body
    body, defects = without_run_ons(written, place)
    body = flattened(body, _LEGAL_HIDDEN_BREAK.decode())
    if at_cut:
        body = without_cut_entry(body, root)
    mends = list(_MENDS)
    if opening.entities:
        names = b"|".join(map(re.escape, opening.entities - {b"amp", b"lt", b"gt"}))
        message = "an entity of the DOCTYPE, which is never expanded; its value is left out"
        mends.insert(0, _Mend("", message, rb"(&(?:%s);)" % names, lambda _: LOST.encode(), True))
    verdict = first if body is written else judge_within(root, body)
    while verdict.fault and mends:
        fault = verdict.fault
        due = [mend for mend in mends if mend.symptom and re.search(mend.symptom, fault)]
        before = body
        for mend in mends[:] if opening.entities or not due else due[:1]:
            mends.remove(mend)
            if mend.needs and not any(byte in body for byte in mend.needs):
                continue
            body, found = replace_all(body, re.compile(mend.pattern), mend.replacement, place)
            defects.extend(
                Defect("malformed-xml", mend.message, *where, lossy=mend.lossy) for where in found
            )
        verdict = verdict if body is before else judge_within(root, body)
    if verdict.fault:
        body = salvage(body, opening, place, defects)
        verdict = judge_within(root, body)
    if first.fault and not defects and not at_cut:
        # It lay in a comment or an instruction, and went with it.
        defects.append(Defect("malformed-xml", first.fault, None, (place.line + first.line,)))
    document.defects.extend(defects)
    # The test for its rare first byte is far quicker than the search.
    if _LEGAL_HIDDEN_BREAK[0] in body:
        body = body.replace(_LEGAL_HIDDEN_BREAK, HIDDEN_BREAK.encode())
    return body, verdict
