"""What comes before the entries: the declaration, a DOCTYPE and the root element."""

import re
from functools import lru_cache
from typing import NamedTuple

from sitemapkit.protocol import addresses
from sitemapkit.protocol.defects import Defect
from sitemapkit.protocol.vocabulary import NAMESPACES, SITEMAP, meant_prefix
from sitemapkit.read.document import Document, Kind, Root
from sitemapkit.read.wellformed import judge

_ROOTS: dict[bytes, Kind] = {
    b"urlset": "urlset",
    b"sitemapindex": "sitemapindex",
    b"rss": "rss",
    b"feed": "atom",
}
_ROOTLESS: dict[bytes, Kind] = {b"url": "urlset", b"sitemap": "sitemapindex"}
ENTRY_NAMES = {"urlset": b"url", "sitemapindex": b"sitemap", "rss": b"item", "atom": b"entry"}

_QUOTED = rb"\"[^\"]*+\"|'[^']*+'"
_COMMENT_OR_INSTRUCTION = rb"<!--.*?-->|<\?.*?\?>"
_DOCTYPE = rb"<!(?i:doctype)(?:[^\[>\"']|%s)*+(?:\[(?:%s|%s|[^\]])*+\]\s*)?>" % (
    _QUOTED,
    _COMMENT_OR_INSTRUCTION,
    _QUOTED,
)
_BLANK = rb"(?:\s|\xef\xbb\xbf)"
_MISC = re.compile(rb"(?:%s|%s|(%s))*+" % (_BLANK, _COMMENT_OR_INSTRUCTION, _DOCTYPE), re.DOTALL)
_PADDING = re.compile(rb"%s++(?=<\?xml\s)" % _BLANK)
_XML_BASE = re.compile(rb"""xml:base\s*=\s*["']([^"']*)""")
_ENTITY_DECLARATION = re.compile(rb"<!ENTITY\s+([^\s%]+)")
TAG = re.compile(
    rb"<(?P<end>/?)(?P<name>[A-Za-z_\x80-\xff][^\s<>/]*+)"
    rb"(?P<rest>(?:\"[^\"<]*+\"|'[^'<]*+'|[^<>\"'])*+|[^<>]*+)>"
)
# Forgiving of quotes, which word processors curl and people leave out.
_DECLARATION = re.compile(
    r"""xmlns(?::([^\W\d][\w.-]*))?\s*=\s*["'“”‘’]?([^"'“”‘’<>&\x00-\x1f]*)"""
)

# The children of an index tend to open in the same words.
_judged_once = lru_cache(maxsize=16)(judge)


class Opening(NamedTuple):
    root: Root
    body_start: int
    entities: frozenset[bytes]
    """Those that a DOCTYPE declares. They are never expanded."""
    state: str
    """`open`, `empty` for a root that closes itself, or `absent`."""


def skip(data: bytes, position: int) -> int:
    """Past white space, comments, instructions and a DOCTYPE."""
    match = _MISC.match(data, position)
    return match.end() if match else position


def first_tag(data: bytes, position: int) -> re.Match[bytes] | None:
    tag = TAG.match(data, skip(data, position))
    return tag if tag and not tag["end"] else None


def tag_before(data: bytes, offset: int) -> re.Match[bytes] | None:
    return TAG.match(data, max(data.rfind(b"<", 0, offset), 0))


def local_name(name: bytes) -> bytes:
    return name.rpartition(b":")[2].lower()


def kind_of(name: bytes) -> Kind | None:
    local = local_name(name)
    return _ROOTS.get(local) or _ROOTLESS.get(local)


def read_opening(document: Document, tag: re.Match[bytes], start: int | None) -> Opening:
    """Read the root at `tag`. The prolog from `start` is judged, unless that is None."""
    data, kind = document.data, kind_of(tag["name"]) or document.kind
    prefix, _, local = tag["name"].rpartition(b":")
    document.entry_end = b"</%s%s>" % (prefix and prefix + b":", ENTRY_NAMES[kind])
    entities = frozenset(_ENTITY_DECLARATION.findall(data, start or 0, tag.start()))
    if local.lower() in _ROOTLESS:
        if start is not None:
            message = f"the opening <{kind}> tag is missing"
            line = document.line(tag.start())
            document.defects.append(Defect("malformed-xml", message, None, (line,)))
        return Opening(plain_root(kind), tag.start(), entities, "absent")
    declarations = {
        name: uri.rstrip("/") if tag["rest"].endswith(f"={uri}".encode()) else uri
        for name, uri in _DECLARATION.findall(tag["rest"].decode())
    }
    root = _root(kind, tag["name"], declarations)
    if base := _XML_BASE.search(tag["rest"]):
        document.address = addresses.parse(base[1].decode(), document.address) or document.address
    document.extensions |= set(filter(None, map(meant_prefix, declarations.values())))
    empty = tag["rest"].endswith(b"/")
    if start is not None:
        _judge_prolog(document, start, tag.end(), b"" if empty else root.end_tag)
        if kind in ("urlset", "sitemapindex"):
            _judge_names(document, root, tag.start())
    return Opening(root, tag.end(), entities, "empty" if empty else "open")


def plain_root(kind: Kind) -> Root:
    return _root(kind, kind.encode(), NAMESPACES)


def _root(kind: Kind, name: bytes, declarations: dict[str, str]) -> Root:
    written = "".join(
        f' xmlns{prefix and ":"}{prefix}="{uri}"' for prefix, uri in declarations.items()
    )
    namespace = declarations.get(name.rpartition(b":")[0].decode(), "")
    return Root(kind, name, declarations, namespace, b"<%s%s>" % (name, written.encode()))


def _judge_prolog(document: Document, start: int, end: int, end_tag: bytes) -> None:
    data = document.data
    if start:
        stray = data[:start].strip()[:80].decode(errors="replace")
        message = "other output comes before the XML"
        document.defects.append(Defect("malformed-xml", message, stray, (1,)))
    elif padding := _PADDING.match(data):
        message = "white space comes before the XML declaration"
        document.defects.append(Defect("leading-whitespace", message, None, (1,)))
        start = padding.end()
    head = data[start:end]
    if (misc := _MISC.match(head)) and misc[1]:
        # The parser never sees a DOCTYPE, so it has nothing to expand or fetch.
        head = head[: misc.start(1)] + b"\n" * misc[1].count(b"\n") + head[misc.end(1) :]
    verdict = _judged_once(head, end_tag) if len(head) < 4096 else judge(head, end_tag)
    if verdict.fault:
        line = document.line(start) + verdict.line
        document.defects.append(Defect("malformed-xml", verdict.fault, None, (line,)))


def _judge_names(document: Document, root: Root, offset: int) -> None:
    faults = []
    if not root.name.islower() and (local := root.name.rpartition(b":")[2]) != local.lower():
        faults.append(("wrong-tag-case", f"should be <{root.kind}>", local.decode()))
    if root.namespace != SITEMAP:
        problem = "is wrong" if root.namespace else "is missing"
        faults.append(
            ("wrong-namespace", f"the namespace {problem}: use {SITEMAP}", root.namespace)
        )
    for prefix, uri in root.declarations.items():
        meant = meant_prefix(uri)
        if meant and uri != NAMESPACES[meant] and f"<{prefix}:".encode() in document.data:
            message = f"the {meant} namespace is wrong: use {NAMESPACES[meant]}"
            faults.append(("wrong-namespace", message, uri))
    document.defects.extend(
        Defect(rule, message, value or None, (document.line(offset),))
        for rule, message, value in faults
    )
