"""libxml2's verdict. Nothing else in the package decides whether XML is well formed."""

import re
import threading
from typing import Any, NamedTuple

from lxml import etree

_UNDECLARED = re.compile(r"Namespace prefix (\S+)")
# libxml2 counts these lines from the start of what it was fed, which is not the file's.
_INNER_LINE = re.compile(r",? line \d+(?:, column \d+)?")
_FEED_BYTES = 1024 * 1024
_this_thread = threading.local()


class Verdict(NamedTuple):
    fault: str | None
    line: int
    """Of the fault, counting the first line as 0."""
    undeclared: dict[str, int]
    """Prefixes that no `xmlns` declares, each with the line of its first use."""


class _NoTree:
    """With no callbacks, the parser builds nothing and never calls into Python."""

    def close(self) -> None:
        return None


def _parser() -> Any:
    return etree.XMLParser(  # type: ignore[call-overload]
        target=_NoTree(), encoding="utf-8", resolve_entities=False, no_network=True, huge_tree=True
    )


def _passes_in_one_call(text: bytes) -> bool:
    """For small files, on which making a parser and feeding it cost as much as the parsing."""
    if not hasattr(_this_thread, "parser"):
        _this_thread.parser = _parser()
    try:
        etree.fromstring(text, _this_thread.parser)
    except etree.XMLSyntaxError:
        return False
    return not _this_thread.parser.error_log


def judge(*parts: bytes | memoryview) -> Verdict:
    if sum(map(len, parts)) < _FEED_BYTES and _passes_in_one_call(b"".join(parts)):
        return Verdict(None, 0, {})
    parser = _parser()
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
    return Verdict(fault and _INNER_LINE.sub("", fault).strip().split("\n")[0], line, undeclared)
