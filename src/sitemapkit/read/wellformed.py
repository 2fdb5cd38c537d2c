"""libxml2's verdict. Nothing else in the package decides whether XML is well formed."""

import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from lxml import etree

from sitemapkit.read.document import Root

_UNDECLARED = re.compile(r"Namespace prefix (\S+)")
# libxml2 counts these lines from the start of what it was fed, which is not the file's.
_INNER_LINE = re.compile(r",? line \d+(?:, column \d+)?")
_FEED_BYTES = 1024 * 1024


class Verdict(NamedTuple):
    fault: str | None
    line: int
    """Of the fault, counting the first line as 0."""
    undeclared: dict[str, int]
    """Prefixes that no `xmlns` declares, each with the line of its first use."""
    is_remarked: bool = False
    """After any lesser complaint, libxml2 is silent about what follows the root's end."""


class _NoTree:
    """With no callbacks, the parser builds nothing and never calls into Python."""

    def close(self) -> None:
        return None


WELL_FORMED = Verdict(None, 0, {})


def judge(*parts: bytes | memoryview) -> Verdict:
    parser = etree.XMLParser(  # type: ignore[call-overload]
        target=_NoTree(), encoding="utf-8", resolve_entities=False, no_network=True, huge_tree=True
    )
    fault, line = None, 0
    try:
        for part in parts:
            for start in range(0, len(part), _FEED_BYTES):
                parser.feed(bytes(part[start : start + _FEED_BYTES]))
        parser.close()
    except etree.XMLSyntaxError as error:
        fault, line = error.msg, max(error.position[0] - 1, 0)
    undeclared: dict[str, int] = {}
    for entry in parser.feed_error_log:
        if entry.level_name == "FATAL":
            fault, line = entry.message, entry.line - 1
            break
        if prefix := _UNDECLARED.match(entry.message):
            undeclared.setdefault(prefix[1], entry.line - 1)
    fault = fault and _INNER_LINE.sub("", fault).strip().split("\n")[0]
    return Verdict(fault, line, undeclared, len(parser.feed_error_log) > 0)


def judge_within(root: Root, body: bytes | memoryview) -> Verdict:
    return judge(root.start_tag, body, root.end_tag)


def are_well_formed(elements: Iterable[tuple[bytes, memoryview]]) -> bool:
    """One verdict on many elements, each given as its attributes and its content.

    Each gets a name that no content can know, so none can close its own element or another's.
    """
    secret = os.urandom(8).hex().encode()
    parts: list[bytes | memoryview] = []
    for number, (attributes, content) in enumerate(elements):
        name = b"e%d-%s" % (number, secret)
        parts += (b"<%s%s>" % (name, attributes), content, b"</%s>" % name)
    return judge(b"<all>", b"".join(parts), b"</all>") == WELL_FORMED
