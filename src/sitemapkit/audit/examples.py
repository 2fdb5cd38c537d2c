"""The small sites that show each rule. The reference prints them and the tests serve them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from sitemapkit.protocol.vocabulary import NAMESPACES

SITE = "https://example.com"
PAGE = f"{SITE}/page"


@dataclass(frozen=True)
class File:
    shown: str
    """Without the wrapping that every sitemap has."""
    content: Callable[[], bytes] = bytes
    status: int | None = 200
    """None closes the connection without an answer."""
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Example:
    files: Mapping[str, File]
    """By path."""
    target: str = f"{SITE}/sitemap.xml"
    """A URL, or the path of a local file or folder."""
    options: Mapping[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        if len(self.files) == 1 and "/sitemap.xml" in self.files:
            return self.files["/sitemap.xml"].shown
        return "\n".join(
            f"{path}\n  " + file.shown.replace("\n", "\n  ") for path, file in self.files.items()
        )


def wrapped(root: str, body: str) -> bytes:
    declarations = "".join(
        f' xmlns{prefix and ":"}{prefix}="{uri}"'
        for prefix, uri in NAMESPACES.items()
        if not prefix or f"<{prefix}:" in body
    )
    head = f'<?xml version="1.0" encoding="UTF-8"?>\n<{root}{declarations}>'
    return f"{head}\n{body}\n</{root}>\n".encode()


def url(loc: str = PAGE, fields: str = "") -> str:
    return f"<url><loc>{loc}</loc>{fields}</url>"


def child(path: str, fields: str = "") -> str:
    return f"<sitemap><loc>{path if '://' in path else SITE + path}</loc>{fields}</sitemap>"


def urlset(*entries: str) -> File:
    body = "\n".join(entries or [url()])
    return File(body, lambda: wrapped("urlset", body))


def index(*entries: str) -> File:
    body = "\n".join(entries)
    return File(body, lambda: wrapped("sitemapindex", body))


def generated(shown: str, body: Callable[[], str]) -> File:
    """A urlset that is too long to print, or that depends on today's date."""
    return File(f"({shown})", lambda: wrapped("urlset", body()))


def raw(text: str) -> File:
    return File(text, text.encode)


def answer(status: int, location: str | None = None) -> File:
    if location:
        return File(f"(HTTP {status} to {location})", bytes, status, {"Location": location})
    return File(f"(HTTP {status})", bytes, status)


def alone(file: File) -> Example:
    return Example({"/sitemap.xml": file})


def entry(fields: str = "", loc: str = PAGE) -> Example:
    return alone(urlset(url(loc, fields)))


def with_child(file: File) -> Example:
    return Example({"/sitemap.xml": index(child("/posts.xml")), "/posts.xml": file})
