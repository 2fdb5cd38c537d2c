"""Close what one entry leaves open, and drop the end tags that close nothing."""

import re
from dataclasses import dataclass
from functools import lru_cache

from sitemapkit.protocol.vocabulary import PAGE_FIELDS
from sitemapkit.read.markup import LOST, respelled
from sitemapkit.read.prolog import ENTRY_NAMES, TAG
from sitemapkit.read.wellformed import judge

URL_HOLDERS = (b"loc", b"link")
FRAME = re.compile(rb"</?(?:[\w.-]+:)?(?:urlset|sitemapindex|rss|channel|feed)(?:\s[^<>]*)?>")

_LOST = LOST.encode()
_FIELDS = frozenset(name.encode() for name in PAGE_FIELDS)
_SEARCHED_DEPTH = 64


def only_breaks(match: re.Match[bytes]) -> bytes:
    return b"\n" * match[0].count(b"\n")


def local_name(name: bytes) -> bytes:
    return name.rpartition(b":")[2].lower()


@lru_cache(maxsize=256)
def _legal(name: bytes) -> bytes:
    # In a namespace of its own, a stand-in is no unknown tag to report a second time.
    return b"xml:damaged" if judge(b"<%s/>" % name).fault else name


@dataclass
class _Open:
    name: bytes
    offset: int
    has_children: bool = False


class Balancer:
    def __init__(self, entry: bytes) -> None:
        self.lost = False
        self.complaint: str | None = None
        self.line = 0
        self.has_url = False
        self._entry = entry
        self._parts: list[bytes] = []
        self._open: list[_Open] = []
        tags, position = list(TAG.finditer(entry)), 0
        self._ended = {tag["name"].lower() for tag in tags if tag["end"]}
        for tag in tags:
            self._parts.append(entry[position : tag.start()])
            position = tag.end()
            if FRAME.fullmatch(tag[0]):
                self._complain(f"a stray <{local_name(tag['name']).decode()}> tag", tag.start())
                self._close_down_to(0, proven=False)
                self._parts.append(only_breaks(tag))
            elif tag["end"]:
                self._end(tag)
            else:
                self._start(tag)
        self._parts.append(entry[position:])
        self._close_down_to(0, proven=False)
        self.result = b"".join(self._parts)

    def _start(self, tag: re.Match[bytes]) -> None:
        name, rest = tag["name"], tag["rest"]
        if self._open and {local_name(self._open[-1].name), local_name(name)} <= _FIELDS:
            forgot_slash = self._open[-1].name == name and not self._text_follows(tag)
            self._close_down_to(
                len(self._open) - 1, proven=forgot_slash or name != self._open[-1].name
            )
            if forgot_slash:
                return
        elif self._open and self._ends_before(name):
            self._close_down_to(len(self._open) - 1, proven=True)
        empty = rest.endswith(b"/")
        if rest and judge(b"<x%s/>" % rest.removesuffix(b"/")).fault:
            rest = respelled(rest.removesuffix(b"/").decode()).encode() + only_breaks(tag)
            rest += b"/" * empty
        if self._open:
            self._open[-1].has_children = True
        self.has_url |= local_name(name) in URL_HOLDERS
        if name.lower() == b"loc" and len(self._open) > 1:
            # An entry whose start tag was garbled has become a field of the one before.
            self.lost |= local_name(self._open[-1].name) not in ENTRY_NAMES.values()
        self._parts.append(b"<%s%s>" % (_legal(name), rest))
        if not empty:
            self._open.append(_Open(name, tag.start()))

    def _ends_before(self, name: bytes) -> bool:
        """Whether an unclosed value or link would otherwise take in the entry's other fields."""
        last = self._open[-1]
        is_leaf = local_name(last.name) == b"link" or bool(self._parts[-1].strip())
        is_field = b":" in name or name.lower() in _FIELDS
        is_unclosed = last.name.lower() not in self._ended
        return is_leaf and is_field and is_unclosed and not last.has_children

    def _end(self, tag: re.Match[bytes]) -> None:
        name = tag["name"]
        # Within a bound: an entry may hold any number of tags that are never closed.
        nearest = range(len(self._open) - 1, max(len(self._open) - _SEARCHED_DEPTH, 0) - 1, -1)
        depth = next((i for i in nearest if self._open[i].name.lower() == name.lower()), None)
        if depth is None:
            self._complain(f"</{name.decode()}> closes nothing", tag.start())
            self.lost |= name.lower() in URL_HOLDERS
            self._parts.append(only_breaks(tag))
            return
        self._close_down_to(depth + 1, proven=True)
        self._parts.append(b"</%s%s>" % (_legal(self._open.pop().name), only_breaks(tag)))

    def _close_down_to(self, depth: int, proven: bool) -> None:
        """`proven`: the entry goes on after the text, so the text was not cut."""
        while len(self._open) > depth:
            element = self._open.pop()
            self._complain(f"<{element.name.decode()}> is never closed", element.offset)
            text = self._parts[-1]
            if not element.has_children and not (proven and not re.search(rb"&lt;|>", text)):
                self._parts.append(_LOST)
                self.lost |= local_name(element.name) in (*URL_HOLDERS, *ENTRY_NAMES.values())
            self._parts.append(b"</%s>" % _legal(element.name))

    def _text_follows(self, tag: re.Match[bytes]) -> bool:
        return bool(self._entry[tag.end() : tag.end() + 200].partition(b"<")[0].strip())

    def _complain(self, message: str, offset: int) -> None:
        if self.complaint is None:
            self.complaint, self.line = message, self._entry.count(b"\n", 0, offset)
