"""A Search Console property: a URL prefix, or a whole domain."""

from typing import NamedTuple, Self

from sitemapkit.errors import UsageError
from sitemapkit.protocol import addresses
from sitemapkit.protocol.addresses import Address

_DOMAIN = "sc-domain:"


class Property(NamedTuple):
    name: str
    """As Search Console knows it. The two kinds are distinct, so neither becomes the other."""
    root: Address

    @classmethod
    def of(cls, given: str) -> Self:
        name = given.strip()
        if name.lower().startswith(_DOMAIN):
            host = name[len(_DOMAIN) :].strip().rstrip("/").lower()
            root = None if "/" in host else addresses.parse(f"https://{host}/")
            name = _DOMAIN + host
        else:
            name = addresses.without_credentials(name).removesuffix("/") + "/"
            root = addresses.parse(name) if "://" in name else None
        if root is None:
            raise UsageError(
                "--property takes the name that Search Console shows: "
                f"https://www.example.com/ or {_DOMAIN}example.com, not {name.rstrip('/')!r}"
            )
        return cls(name, root)

    @property
    def is_domain(self) -> bool:
        return self.name.startswith(_DOMAIN)

    def holds(self, address: Address) -> bool:
        if self.is_domain:
            return f".{address.host}".endswith(f".{self.root.host}")
        return str(address).startswith(str(self.root))
