"""What a web page says about being indexed: in its headers and in its tags."""

import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import unquote

from sitemapkit.protocol import addresses
from sitemapkit.protocol.addresses import Address
from sitemapkit.protocol.compression import inflate

PAGE_BYTES = 2 * 1024 * 1024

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


def page_signals(body: bytes, headers: Mapping[str, str]) -> PageSignals:
    """`body` may stop short. `headers` has its names in lower case."""
    from selectolax.lexbor import LexborHTMLParser

    if "content-encoding" in headers:
        body = inflate(body, headers["content-encoding"], 32 * PAGE_BYTES)[0][:PAGE_BYTES]
    # Google obeys a robots tag in the body too, but few bodies have one to be parsed for.
    if (end := _HEAD_END.search(body)) and not _ROBOTS_TAG.search(body, end.end()):
        body = body[: end.start()]
    page = LexborHTMLParser(body)
    noindex = "X-Robots-Tag" if _header_forbids(headers.get("x-robots-tag", "")) else None
    linked = _CANONICAL_HEADER.search(headers.get("link", ""))
    canonical, refresh, base = linked[1] if linked else None, None, None
    for node in page.css("meta[content], head link[href], base[href]"):
        attributes = {name: (value or "").strip() for name, value in node.attributes.items()}
        if node.parent and node.parent.tag == "noscript":
            continue
        if node.tag == "base":
            base = base or attributes["href"]
        elif node.tag == "link":
            if "canonical" in attributes.get("rel", "").lower().split():
                canonical = canonical or attributes["href"]
        elif attributes.get("name", "").lower() in _OUR_CRAWLERS:
            if _forbids(attributes["content"]):
                noindex = noindex or f"the {attributes['name'].lower()} meta tag"
        elif attributes.get("http-equiv", "").lower() == "refresh":
            destination = _INSTANT_REFRESH.match(attributes["content"])
            refresh = destination[1] if destination else None
    return PageSignals(noindex, canonical, refresh, base)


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
