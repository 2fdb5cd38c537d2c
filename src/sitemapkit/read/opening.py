"""Tell from its content what a file is, and take it apart into pieces."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from sitemapkit.protocol import compression
from sitemapkit.protocol.defects import Defect, UnreadableError
from sitemapkit.read import prolog, robots, text_list
from sitemapkit.read.document import Document, Kind, Piece
from sitemapkit.read.encoding import to_utf8
from sitemapkit.read.xml_pieces import judge_together, xml_pieces

_SNIFF_BYTES = 64 * 1024
_HTML_PAGE = re.compile(rb"<!doctype\s+html|<html[\s>]", re.IGNORECASE)
_HTML_TAGS = frozenset(
    b"a b body br center div font h1 h2 h3 head html link meta p pre script span style table "
    b"title".split()
)
_XML_START = re.compile(
    rb"<\?xml\s|<(?:[\w.-]+:)?(?:urlset|sitemapindex|rss|feed)[\s>]"
    rb"|<(?:url|sitemap)>(?=\s*<(?:loc|lastmod)>)",
    re.IGNORECASE,
)


def open_document(
    body: bytes, max_size: int, content_encoding: str = "", cut: str | None = None
) -> Document:
    """`cut` says why `body` is not whole. Raises `UnreadableError` for what is no sitemap."""
    content, defects = compression.inflate(body, content_encoding, max_size)
    cause = compression.ENDS_EARLY if compression.ENDS_EARLY in defects else None
    if cut:
        cause = Defect("fetch-failed", cut, lossy=True)
        defects = [cause, *(defect for defect in defects if defect != compression.ENDS_EARLY)]
    data, encoding_defects = to_utf8(content)
    try:
        kind, start = _recognise(data)
    except UnreadableError as error:
        if cause:
            raise UnreadableError(cause.rule, cause.message) from error
        raise
    return Document(data, kind, len(content), defects + encoding_defects, cause, start)


def kind_of_file(path: Path) -> Kind | None:
    """Judged by its beginning. None for what is no sitemap, or cannot be read."""
    try:
        with path.open("rb") as stream:
            return open_document(stream.read(_SNIFF_BYTES), 2048 * _SNIFF_BYTES).kind
    except (OSError, UnreadableError):
        return None


def pieces(document: Document) -> Iterator[Piece]:
    """Repairs are added to the document's defects as the pieces are taken."""
    return text_list.text_pieces(document) if document.kind == "text" else xml_pieces(document)


def pieces_of_all(documents: Sequence[Document]) -> Iterator[Piece]:
    """`pieces` for many small files."""
    judge_together(documents)
    for document in documents:
        yield from pieces(document)


def _recognise(data: bytes) -> tuple[Kind, int]:
    tag = prolog.first_tag(data, 0)
    if tag and (kind := prolog.kind_of(tag["name"])):
        return kind, 0
    head = data[:_SNIFF_BYTES]
    name = tag["name"] if tag else None
    if name and name.lower() not in _HTML_TAGS:
        shown = name[:80].decode(errors="replace")
        line = data.count(b"\n", 0, prolog.skip(data, 0)) + 1
        raise UnreadableError("not-a-sitemap", f"the root element is <{shown}>", shown, line)
    page = _HTML_PAGE.search(head)
    # Such as a PHP warning, printed ahead of the sitemap.
    first = prolog.skip(head, 0)
    last = 0 if head.startswith((b"<!--", b"<?"), first) else page.start() if page else len(head)
    for start in _XML_START.finditer(head, first, last):
        if (tag := prolog.first_tag(data, start.start())) and (kind := prolog.kind_of(tag["name"])):
            return kind, start.start()
        if not start[0].startswith(b"<?"):
            break
    if name or page:
        raise UnreadableError("html-response", "an HTML page, not a sitemap", "html")
    if not head.strip():
        raise UnreadableError("not-a-sitemap", "the file is empty")
    if head.lstrip().startswith(b"<"):
        raise UnreadableError("malformed-xml", "the XML ends before its root element", line=1)
    if robots.looks_like_robots(head):
        return "robots", 0
    if text_list.looks_like_list(head):
        return "text", 0
    if head.startswith((b"PK\x03\x04", b"PAR1")):
        message = "a workbook, an archive or a Parquet file; `sitemapkit build` reads tables"
        raise UnreadableError("not-a-sitemap", message)
    beginning = head.strip().partition(b"\n")[0][:60].decode(errors="replace")
    raise UnreadableError(
        "not-a-sitemap", f"neither XML nor a list of URLs: {beginning}", beginning
    )
