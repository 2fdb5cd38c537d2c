"""What a web page says about being indexed: in its headers and in its tags."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from urllib.parse import unquote

from sitemapkit.protocol import addresses
from sitemapkit.protocol.addresses import Address
from sitemapkit.protocol.compression import inflate
from sitemapkit.protocol.defects import UnreadableError
from sitemapkit.wording import byte_size

PAGE_BYTES = 2 * 1024 * 1024

_MOST_INFLATED = 32 * PAGE_BYTES
# Both tags, since either alone also occurs in scripts and comments.
_HEAD_END = re.compile(rb"</head>\s*(?:<!--.{0,500}?-->\s*)*<body[\s>]", re.IGNORECASE | re.DOTALL)
_ROBOTS_TAG = re.compile(rb"<meta\s[^<>]*?(?:robots|googlebot)", re.IGNORECASE)
_OUR_CRAWLERS = ("robots", "googlebot")
_DIRECTIVES_WITH_VALUES = (
    "max-snippet",
    "max-image-preview",
    "max-video-preview",
    "unavailable_after",
)
_CANONICAL_HEADER = re.compile(r"""<([^>]*)>[^<]*?;\s*rel\s*=\s*"?canonical\b""", re.IGNORECASE)
_INSTANT_REFRESH = re.compile(r"""\s*0\s*[;,]\s*(?:url\s*=\s*)?['"]?([^'"]+)""", re.IGNORECASE)


class PageSignals(NamedTuple):
    noindex: str | None = None
    """Where the page says so."""
    canonical: str | None = None
    refresh: str | None = None
    """Where a meta tag sends the visitor at once."""
    base: str | None = None

    def other_canonical(self, address: Address) -> Address | None:
        """The canonical URL, if the page at this address names another."""
        base = addresses.parse(self.base, address) if self.base else None
        canonical = addresses.parse(self.canonical, base or address) if self.canonical else None
        return canonical if canonical and _comparable(canonical) != _comparable(address) else None


def has_whole_head(body: bytes, headers: Mapping[str, str]) -> bool:
    return _HEAD_END.search(_html(body, headers)) is not None


def page_signals(body: bytes, headers: Mapping[str, str]) -> PageSignals:
    """`body` may stop short. `headers` has its names in lower case."""
    html = _html(body, headers)
    end = _HEAD_END.search(html)
    head = list(_tags(html[: end.start()] if end else html))
    # Google obeys a robots tag in the body too, but few bodies have one to be parsed for.
    everywhere = _tags(html) if end and _ROBOTS_TAG.search(html, end.end()) else head
    noindex = "X-Robots-Tag" if _header_forbids(headers.get("x-robots-tag", "")) else None
    for tag, attributes in everywhere:
        crawler = attributes.get("name", "").lower()
        if tag == "meta" and crawler in _OUR_CRAWLERS and _forbids(attributes["content"]):
            noindex = noindex or f"the {crawler} meta tag"
    linked = _CANONICAL_HEADER.search(headers.get("link", ""))
    canonical, refresh, base = linked[1] if linked else None, None, None
    for tag, attributes in head:
        if tag == "base":
            base = base or attributes["href"]
        elif tag == "link":
            if "canonical" in attributes.get("rel", "").lower().split():
                canonical = canonical or attributes["href"]
        elif attributes.get("http-equiv", "").lower() == "refresh":
            destination = _INSTANT_REFRESH.match(attributes["content"])
            refresh = destination[1] if destination else None
    return PageSignals(noindex, canonical, refresh, base)


def _html(body: bytes, headers: Mapping[str, str]) -> bytes:
    try:
        return inflate(body, headers.get("content-encoding", ""), _MOST_INFLATED)[0][:PAGE_BYTES]
    except UnreadableError as error:
        if error.defect.rule != "file-too-large":
            raise
        message = f"the page inflates to more than {byte_size(_MOST_INFLATED)}"
        raise UnreadableError("fetch-failed", message) from error


def _tags(html: bytes) -> Iterator[tuple[str | None, dict[str, str]]]:
    """Those that may carry a signal, with their attributes."""
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(html)
    page.strip_tags(["noscript"], recursive=True)
    for node in page.css("meta[content], head link[href], base[href]"):
        yield node.tag, {name: (value or "").strip() for name, value in node.attributes.items()}


def _forbids(directives: str) -> bool:
    # `max-image-preview: none` is not the directive `none`.
    words = re.split(r"[\s,;]+", re.sub(r":\s+", ":", directives.lower()))
    return "noindex" in words or "none" in words


def _header_forbids(header: str) -> bool:
    for line in header.lower().splitlines():
        for_us = True
        for directive in line.split(","):
            name, colon, rest = directive.strip().partition(":")
            if colon and name not in _DIRECTIVES_WITH_VALUES and " " not in name:
                for_us, directive = name in _OUR_CRAWLERS, rest
            if for_us and _forbids(directive):
                return True
    return False


def _comparable(address: Address) -> tuple[str, str]:
    return address.origin, unquote(address.target)
