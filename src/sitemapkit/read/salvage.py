"""Keep what is whole in entries whose tags do not match, without moving any line."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from sitemapkit.protocol.defects import Defect
from sitemapkit.protocol.vocabulary import PAGE_FIELDS
from sitemapkit.read.document import Root
from sitemapkit.read.markup import LOST, respelled
from sitemapkit.read.places import Place
from sitemapkit.read.prolog import ENTRY_NAMES, TAG, Opening
from sitemapkit.read.wellformed import judge, judge_within

_LOST = LOST.encode()
_FIELDS = tuple(name.encode() for name in PAGE_FIELDS)
_URL_HOLDERS = (b"loc", b"link")
_FRAME = re.compile(rb"</?(?:[\w.-]+:)?(?:urlset|sitemapindex|rss|channel|feed)(?:\s[^<>]*)?>")
_GROUP = 64


def _entry_start(root: Root) -> re.Pattern[bytes]:
    prefix = re.escape(root.name[: root.name.rfind(b":") + 1])
    names = b"url|sitemap" if root.kind in ("urlset", "sitemapindex") else ENTRY_NAMES[root.kind]
    return re.compile(rb"<%s(?i:%s)(?:\s[^<>]*)?>" % (prefix, names))


def _only_breaks(match: re.Match[bytes]) -> bytes:
    return b"\n" * match[0].count(b"\n")


def without_cut_entry(body: bytes, root: Root) -> bytes:
    """End a cut body at the last field that is whole, and close that field's entry."""
    body = _FRAME.sub(_only_breaks, body) if root.kind == "rss" or b"<urlset" in body else body
    starts = [match.start() for match in _entry_start(root).finditer(body)]
    start = starts[-1] if starts else len(body)
    open_names: list[bytes] = []
    kept, has_url = start, False
    for tag in TAG.finditer(body, start):
        if not tag["end"] and not tag["rest"].endswith(b"/"):
            open_names.append(tag["name"])
            continue
        if tag["end"] and tag["name"] in open_names:
            del open_names[open_names.index(tag["name"]) :]
        if not open_names:
            return body[: tag.end()]
        if len(open_names) == 1:
            kept, has_url = tag.end(), has_url or _local(tag["name"]) in _URL_HOLDERS
    if len(open_names) == 2 and _local(open_names[1]) == b"loc":
        # The start of its end tag shows that the URL is whole.
        end_tag, last = b"</%s>" % open_names[1], body.rfind(b"</")
        if last > tag.start() and end_tag.startswith(body[last:].rstrip()):
            return body[:last] + end_tag + b"</%s>" % open_names[0]
    return body[:kept] + b"</%s>" % open_names[0] if has_url else body[:start]


def salvage(body: bytes, opening: Opening, place: Place, defects: list[Defect]) -> bytes:
    root = opening.root
    if root.kind == "rss" or opening.state == "absent":
        body = _FRAME.sub(_only_breaks, body)
    starts = [0, *(match.start() for match in _entry_start(root).finditer(body)), len(body)]
    entries = [body[start:end] for start, end in pairwise(starts)]
    line = place.line
    for first in range(0, len(entries), _GROUP):
        group = b"".join(entries[first : first + _GROUP])
        if not judge_within(root, group).fault:
            line += group.count(b"\n")
            continue
        for number, entry in enumerate(entries[first : first + _GROUP], first):
            verdict = judge_within(root, entry.rstrip())
            if verdict.fault:
                balancer = _Balancer(entry)
                entries[number] = balancer.result
                if judge_within(root, balancer.result).fault:
                    # The extraction takes nothing that is not well formed.
                    entries[number], balancer.lost = b"\n" * entry.count(b"\n"), True
                message = balancer.complaint or verdict.fault
                where = (line + balancer.line if balancer.complaint else line + verdict.line,)
                numbers = (place.entry + number - 1 if number else None,)
                defects.append(
                    Defect("malformed-xml", message, None, where, numbers, balancer.lost)
                )
            line += entry.count(b"\n")
    return b"".join(entries)


def _local(name: bytes) -> bytes:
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


class _Balancer:
    """Closes what one entry leaves open, and drops the end tags that close nothing."""

    def __init__(self, entry: bytes) -> None:
        self.lost = False
        self.complaint: str | None = None
        self.line = 0
        self._entry = entry
        self._parts: list[bytes] = []
        self._open: list[_Open] = []
        position = 0
        for tag in TAG.finditer(entry):
            self._parts.append(entry[position : tag.start()])
            position = tag.end()
            if _FRAME.fullmatch(tag[0]):
                self._complain(f"a stray <{_local(tag['name']).decode()}> tag", tag.start())
                self._close_down_to(0, proven=False)
                self._parts.append(_only_breaks(tag))
            elif tag["end"]:
                self._end(tag)
            else:
                self._start(tag)
        self._parts.append(entry[position:])
        self._close_down_to(0, proven=False)
        self.result = b"".join(self._parts)

    def _start(self, tag: re.Match[bytes]) -> None:
        name, rest = tag["name"], tag["rest"]
        if self._open and _local(self._open[-1].name) in _FIELDS and _local(name) in _FIELDS:
            forgot_slash = self._open[-1].name == name and not self._text_follows(tag)
            self._close_down_to(
                len(self._open) - 1, proven=forgot_slash or name != self._open[-1].name
            )
            if forgot_slash:
                return
        empty = rest.endswith(b"/")
        if rest and judge(b"<x%s/>" % rest.removesuffix(b"/")).fault:
            rest = respelled(rest.removesuffix(b"/").decode()).encode() + _only_breaks(tag)
            rest += b"/" * empty
        if self._open:
            self._open[-1].has_children = True
        self._parts.append(b"<%s%s>" % (_legal(name), rest))
        if not empty:
            self._open.append(_Open(name, tag.start()))

    def _end(self, tag: re.Match[bytes]) -> None:
        name = tag["name"]
        # Within a bound: an entry may hold any number of tags that are never closed.
        nearest = range(len(self._open) - 1, max(len(self._open) - _GROUP, 0) - 1, -1)
        depth = next((i for i in nearest if self._open[i].name.lower() == name.lower()), None)
        if depth is None:
            self._complain(f"</{name.decode()}> closes nothing", tag.start())
            self.lost |= name.lower() in _URL_HOLDERS
            self._parts.append(_only_breaks(tag))
            return
        self._close_down_to(depth + 1, proven=True)
        self._parts.append(b"</%s%s>" % (_legal(self._open.pop().name), _only_breaks(tag)))

    def _close_down_to(self, depth: int, proven: bool) -> None:
        """`proven`: the entry goes on after the text, so the text was not cut."""
        while len(self._open) > depth:
            element = self._open.pop()
            self._complain(f"<{element.name.decode()}> is never closed", element.offset)
            text = self._parts[-1]
            if not element.has_children and not (proven and not re.search(rb"&lt;|>", text)):
                self._parts.append(_LOST)
                self.lost |= _local(element.name) in (*_URL_HOLDERS, *ENTRY_NAMES.values())
            self._parts.append(b"</%s>" % _legal(element.name))

    def _text_follows(self, tag: re.Match[bytes]) -> bool:
        return bool(self._entry[tag.end() : tag.end() + 200].partition(b"<")[0].strip())

    def _complain(self, message: str, offset: int) -> None:
        if self.complaint is None:
            self.complaint, self.line = message, self._entry.count(b"\n", 0, offset)
