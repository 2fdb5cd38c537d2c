"""Cut an XML file into pieces at the ends of entries, and have each judged or repaired."""

import re
from collections.abc import Generator, Iterable, Iterator
from math import ceil

from sitemapkit.protocol.defects import Defect
from sitemapkit.read import prolog
from sitemapkit.read.document import PIECE_BYTES, Document, Piece, Root
from sitemapkit.read.markup import OPAQUE_SPAN
from sitemapkit.read.prolog import Opening
from sitemapkit.read.run_on import may_run_on
from sitemapkit.read.wellformed import WELL_FORMED, Verdict, are_well_formed, judge, judge_within
from sitemapkit.wording import counted

_OPAQUE = ((b"<!--", b"-->"), (b"<![CDATA[", b"]]>"), (b"<?", b"?>"))
_STRETCH_BYTES = 128 * 1024
_NEXT_ROOT = re.compile(rb"<(?:[\w.-]+:)?(?:urlset|sitemapindex)[\s>]")


def xml_pieces(document: Document) -> Iterator[Piece]:
    tag = prolog.first_tag(document.data, document.start)
    prolog_start: int | None = document.start
    undeclared: set[str] = set()
    while tag:
        opening = prolog.read_opening(document, tag, prolog_start)
        end: int | None = opening.body_start
        if opening.state != "empty":
            end = yield from _body(document, opening, undeclared)
        if end is None:
            return
        tag, prolog_start = _after_root(document, end), None


def judge_together(documents: Iterable[Document]) -> None:
    """Spares small files a parser each, and the waits for the GIL that come with it."""
    bodies = []
    for document in documents:
        tag = prolog.first_tag(document.data, document.start)
        if tag and (closing := document.data.rfind(b"</" + tag["name"], tag.end())) >= 0:
            bodies.append((document, tag["rest"], slice(tag.end(), closing)))
    if are_well_formed((rest, memoryview(each.data)[span]) for each, rest, span in bodies):
        for document, _, span in bodies:
            document.sound = span


def _body(
    document: Document, opening: Opening, undeclared: set[str]
) -> Generator[Piece, None, int | None]:
    """Returns the offset past the root's end tag, or None if there is none."""
    data, root, position = document.data, opening.root, opening.body_start
    closing = data.rfind(root.end_tag[:-1], position)
    limit = closing if closing >= 0 else _end_of_markup(data, position)
    planned: dict[int, tuple[int, bool]] = {}
    while position < limit:
        is_planned = position in planned
        end, is_sound = planned.get(position, (None, False))
        end = end or _cut(document, root, position, limit, PIECE_BYTES)
        body: bytes | memoryview = memoryview(data)[position:end]
        is_sound = is_sound or document.sound == slice(position, end)
        verdict = WELL_FORMED if is_sound else judge_within(root, body)
        if "mismatch" in (verdict.fault or "") and not is_planned and len(body) > _STRETCH_BYTES:
            planned = _around_faults(document, root, position, end)
            continue
        if verdict != WELL_FORMED:
            body = bytes(body)
            if (early := _end_tag_in(body, root)) is not None:
                closing = limit = end = position + early
                body = body[:early]
                verdict = judge_within(root, body)
            elif verdict.fault and end < limit and _is_unfinished(root, body, verdict):
                # The end tag that it was cut at may belong to an element inside an entry.
                whole = judge_within(root, data[position:limit])
                if not whole.fault:
                    end, body, verdict = limit, data[position:limit], whole
        # Without an end tag, even well-formed text may be half a URL.
        at_cut = closing < 0 and end == limit
        known = len(document.defects)
        if verdict.fault or at_cut or may_run_on(data, position, end):
            from sitemapkit.read.repair import repair

            body, verdict = repair(document, opening, position, bytes(body), verdict, at_cut)
        for prefix in sorted(verdict.undeclared.keys() - undeclared):
            undeclared.add(prefix)
            line = document.line(position) + verdict.undeclared[prefix]
            message = f"no xmlns:{prefix} declares this prefix"
            document.defects.append(Defect("wrong-namespace", message, prefix, (line,)))
        yield Piece(document, root, position, body, at_cut, range(known, len(document.defects)))
        position = end
    if closing >= 0:
        if end := data.find(b">", closing) + 1:
            if data[closing:end] != root.end_tag and (
                fault := judge(root.start_tag, data[closing:end]).fault
            ):
                document.defects.append(
                    Defect("malformed-xml", fault, None, (document.line(closing),))
                )
            return end
        _report_cut(document, root, lossy=False)
    elif opening.state != "absent" or limit < len(data) or not data.rstrip().endswith(b">"):
        _report_cut(document, root, lossy=True)
    return None


def _around_faults(
    document: Document, root: Root, start: int, limit: int
) -> dict[int, tuple[int, bool]]:
    """Runs of sound entries and runs of others, so that the costly repair is spent on those alone.

    By its start, each run's end and whether it is sound.
    """
    runs: dict[int, tuple[int, bool]] = {}
    first, was_sound = start, None
    while start < limit:
        end = _cut(document, root, start, limit, _STRETCH_BYTES)
        is_sound = judge_within(root, memoryview(document.data)[start:end]) == WELL_FORMED
        first = first if is_sound == was_sound else start
        runs[first], start, was_sound = (end, is_sound), end, is_sound
    return runs


def _end_of_markup(data: bytes, start: int) -> int:
    """A file may be cut inside a comment or CDATA, where what looks like an entry is none."""
    for found in OPAQUE_SPAN.finditer(data, start):
        if not (found[1] or found[2] or _lacks_only_its_closer(data, found.start())):
            return found.start()
    return len(data)


def _lacks_only_its_closer(data: bytes, opener: int) -> bool:
    """For CDATA whose element ends all the same: the file goes on, and a repair reads it."""
    holder = prolog.tag_before(data, opener)
    is_cdata = data.startswith(b"<![", opener)
    return bool(is_cdata and holder and data.find(b"</%s>" % holder["name"], opener) >= 0)


def _report_cut(document: Document, root: Root, lossy: bool) -> None:
    line = document.line(len(document.data.rstrip()))
    message = f"the file is cut short: {root.end_tag.decode()} is missing"
    document.report_cut(Defect("malformed-xml", message, None, (line,), lossy=lossy))


def _is_unfinished(root: Root, body: bytes, verdict: Verdict) -> bool:
    """Whether the only fault shows at the very end."""
    last_line = body.count(b"\n")
    return verdict.line >= last_line and judge_within(root, body + b"\n").line > last_line


def _cut(document: Document, root: Root, start: int, limit: int, size: int) -> int:
    # In equal parts, since a small last one would cost a whole batch's overhead.
    data, end = document.data, start + (limit - start) // ceil((limit - start) / size)
    # RSS keeps its items inside <channel>.
    while root.kind != "rss" and (end := data.find(document.entry_end, end, limit)) >= 0:
        end += len(document.entry_end)
        for opener, closer in _OPAQUE:
            # An open comment, CDATA section or instruction is near, if there is one.
            opened = data.rfind(opener, max(start, end - 256 * 1024), end)
            if opened >= 0 and (closed := data.find(closer, opened, limit)) >= end:
                end = closed
                break
        else:
            return end
    return limit


def _end_tag_in(body: bytes, root: Root) -> int | None:
    if root.end_tag[:-1] not in body:
        return None
    pattern = OPAQUE_SPAN.pattern + rb"|(</%s\s*>)" % re.escape(root.name)
    return next((m.start() for m in re.finditer(pattern, body, re.DOTALL) if m[3]), None)


def _after_root(document: Document, end: int) -> re.Match[bytes] | None:
    """Report what follows the root, and return the tag at which reading goes on."""
    data = document.data
    start = prolog.skip(data, end)
    if start == len(data):
        if data[end:].strip() and (verdict := judge(b"<root/>", data[end:])).fault:
            line = document.line(end) + verdict.line
            document.defects.append(Defect("malformed-xml", verdict.fault, None, (line,)))
        return None
    tag = prolog.first_tag(data, start)
    message, unread = "more entries follow the end of the root element", 0
    if not (tag and prolog.kind_of(tag["name"])):
        another = _NEXT_ROOT.search(data, start)
        tag = prolog.first_tag(data, another.start()) if another else None
        # Entries here are what a shorter file left of the longer one that it overwrote.
        unread = data.count(b"<loc>", start, tag.start() if tag else len(data))
        message = "stray content follows the end of the root element"
        if unread:
            message += f"; {counted(unread, 'entry', 'entries')} in it went unread"
    value = data[start : start + 60].partition(b"\n")[0].decode(errors="replace")
    line = document.line(start)
    document.defects.append(Defect("malformed-xml", message, value, (line,), lossy=unread > 0))
    return tag
