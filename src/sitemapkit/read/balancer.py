"""Close what one entry leaves open, and drop the end tags that close nothing."""

import re
from dataclasses import dataclass
from functools import lru_cache

from sitemapkit.protocol.vocabulary import ELEMENTS, PAGE_FIELDS
from sitemapkit.read.markup import LOST, respelled
from sitemapkit.read.prolog import ENTRY_NAMES, TAG, local_name
from sitemapkit.read.wellformed import judge

FRAME = re.compile(rb"</?(?:[\w.-]+:)?(?:urlset|sitemapindex|rss|channel|feed)(?:\s[^<>]*)?>")

_LOST = LOST.encode()
_FIELDS = frozenset(name.encode() for name in PAGE_FIELDS)
_KNOWN = frozenset(name.rpartition(":")[2].encode() for name in ELEMENTS).union(
    b"guid pubdate id updated published modified summary".split()
)
_LEAVES = _KNOWN.difference(
    b"urlset sitemapindex url sitemap image video news publication tvshow".split()
)
_FEED_URL_HOLDERS = (b"link", b"guid")
_URL_HOLDERS = (b"loc", *_FEED_URL_HOLDERS)
_SEARCHED_DEPTH = 64


def only_breaks(match: re.Match[bytes]) -> bytes:
    return b"\n" * match[0].count(b"\n")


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
        self._has_loose_link = False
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
        last = local_name(self._open[-1].name) if self._open else b""
        is_repeat = last == local_name(name) and last in _LEAVES and not rest
        if is_repeat or {last, local_name(name)} <= _FIELDS:
            forgot_slash = self._open[-1].name == name and not self._text_after(tag)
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
            self.lost |= name.lower() == b"link" and b"href=" not in rest
        if self._open:
            self._open[-1].has_children = True
            self.lost |= self._open[-1].name.lower() in _FEED_URL_HOLDERS
        self._watch_for_urls(tag)
        self._parts.append(b"<%s%s>" % (_legal(name), rest))
        if not empty:
            self._open.append(_Open(name, tag.start()))

    def _ends_before(self, name: bytes) -> bool:
        """Whether an unclosed value or link would otherwise take in the entry's other fields."""
        last, local = self._open[-1], local_name(name)
        return (
            local_name(last.name) in _LEAVES
            and local in _KNOWN
            and not (last.has_children or last.name.lower() in self._ended)
            # A tag that never ends may be a placeholder in the value, such as /item/<id>.
            and (name.lower() in self._ended or local == b"link")
        )

    def _watch_for_urls(self, tag: re.Match[bytes]) -> None:
        """Only a URL that lies directly in an entry is read."""
        name = tag["name"].lower()
        local, parent = local_name(name), self._open[-1].name.lower() if self._open else b""
        if local in ENTRY_NAMES.values():
            bare = self._text_after(tag)
            self.has_url |= bool(bare) and b"&lt;" not in bare
        elif local_name(parent) in ENTRY_NAMES.values():
            is_own = name.rpartition(b":")[0] == parent.rpartition(b":")[0]
            self.has_url |= is_own and local in _URL_HOLDERS
        elif name == b"loc":
            # Deeper down, an entry whose start tag was garbled is a field of the one before.
            self.lost |= len(self._open) > 1
            self.has_url = True
        else:
            self._has_loose_link |= name in _FEED_URL_HOLDERS

    def _end(self, tag: re.Match[bytes]) -> None:
        name = tag["name"]
        # Within a bound: an entry may hold any number of tags that are never closed.
        nearest = range(len(self._open) - 1, max(len(self._open) - _SEARCHED_DEPTH, 0) - 1, -1)
        depth = next((i for i in nearest if self._open[i].name.lower() == name.lower()), None)
        if depth is None:
            self._complain(f"</{name.decode()}> closes nothing", tag.start())
            # A feed's link is no page unless its item begins.
            is_orphaned = name.lower() in (b"item", b"entry") and self._has_loose_link
            self.lost |= name.lower() in _URL_HOLDERS or is_orphaned
            is_bare = self.has_url and len(self._open) == 1 and not self._open[0].has_children
            if is_bare and name in _FIELDS - {b"loc"}:
                # A field's value has run together with the entry's bare URL.
                self._parts.append(_LOST)
                self.lost = True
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
                self.lost |= local_name(element.name) in (*_URL_HOLDERS, *ENTRY_NAMES.values())
            self._parts.append(b"</%s>" % _legal(element.name))

    def _text_after(self, tag: re.Match[bytes]) -> bytes:
        return self._entry[tag.end() : tag.end() + 200].partition(b"<")[0].strip()

    def _complain(self, message: str, offset: int) -> None:
        if self.complaint is None:
            self.complaint, self.line = message, self._entry.count(b"\n", 0, offset)
