"""Single URLs that are requested or compared. Columns of URLs are judged in `values`."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote, urljoin

from ada_url import URL

from sitemapkit.errors import UsageError

PRINTABLE_ASCII = "".join(map(chr, range(33, 127)))
# Already as a browser would write it, apart from the origin: no dot segments, nothing to encode.
_PLAIN = re.compile(
    r"(https?://[^/?#@\\\s]+)((?:/(?!\.|%2[eE])[\w.~%+,=-]*)+)(?:\?([!$-~]+))?", re.A
)
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:")
_USERINFO = re.compile(r"(?<=//)[^/?#]*@")


class Address(NamedTuple):
    """An http(s) URL in the form in which it is compared: no credentials and no fragment."""

    origin: str
    path: str
    query: str = ""

    def __str__(self) -> str:
        return self.origin + self.target

    @property
    def target(self) -> str:
        return f"{self.path}?{self.query}" if self.query else self.path

    @property
    def directory(self) -> str:
        """The URL of the folder that holds it, with a closing slash."""
        return self.origin + self.path[: self.path.rfind("/") + 1]

    @property
    def authority(self) -> str:
        return self.origin.partition("://")[2]

    @property
    def host(self) -> str:
        return re.sub(r":\d+$", "", self.authority)


def parse(text: str, base: Address | None = None) -> Address | None:
    """The address that `text` names, or None if it is no http(s) URL."""
    if plain := _PLAIN.fullmatch(text):
        origin = origin_of(plain[1])
        return Address(origin, plain[2], plain[3] or "") if origin else None
    try:
        url = URL(text, base=str(base)) if base else URL(text)
    except ValueError:
        return None
    if url.protocol not in ("http:", "https:"):
        return None
    # A browser would re-encode parts of the query, which breaks signed URLs.
    written = text.partition("#")[0].partition("?")[2]
    return Address(url.origin, url.pathname, quote(written, PRINTABLE_ASCII) or url.search[1:])


@lru_cache(maxsize=4096)
def origin_of(text: str) -> str | None:
    """Scheme, host and port: in lower case and punycode, and without a default port."""
    try:
        url = URL(text)
    except ValueError:
        return None
    return url.origin if url.protocol in ("http:", "https:") else None


def has_scheme(text: str) -> bool:
    return _SCHEME.match(text) is not None


def resolve(text: str, base: Address) -> str:
    """The full URL for a relative one, which otherwise keeps its spelling."""
    first = text.partition("/")[0].lower()
    # Read as a path, `www.example.com/page` would become a URL that nobody meant.
    if first.startswith("www.") or first == base.authority.removeprefix("www."):
        text = "//" + text
    try:
        return urljoin(str(base), text)
    except ValueError:
        return text


def is_twin(origin: str, other: str) -> bool:
    """Whether `other` is `origin` itself, moved to https, or with `www` added or removed."""
    scheme, _, authority = origin.partition("://")
    other_scheme, _, other_authority = other.partition("://")
    same_host = authority.removeprefix("www.") == other_authority.removeprefix("www.")
    return same_host and other_scheme in (scheme, "https")


def without_credentials(text: str) -> str:
    return _USERINFO.sub("", text, count=1)


def is_on_host(origin: str, hosts: Iterable[str]) -> bool:
    """Each of `hosts` is as `--allow-host` takes it: with any port, unless it names one."""
    address = Address(origin, "/")
    port = ":443" if origin.startswith("https:") else ":80"
    names = (address.host, address.authority, address.authority + port)
    return not set(map(_authority_of, hosts)).isdisjoint(names)


@lru_cache(maxsize=4096)
def _authority_of(host: str) -> str:
    # Under a scheme whose default port nobody uses, so that `:443` survives.
    authority = host.rpartition("://")[2].partition("/")[0]
    address = parse(f"http://{authority}/")
    if address is None:
        raise UsageError(f"--allow-host takes a host name, not {host!r}")
    return address.authority + ":80" * authority.endswith(":80")
