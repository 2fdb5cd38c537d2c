"""A public target never leads to a private address."""

import ipaddress
import socket
import threading

from sitemapkit.protocol.defects import UnreadableError

_NAT64 = ipaddress.ip_network("64:ff9b::/96")


def is_public(text: str) -> bool:
    """Whether an IP address is an ordinary one on the internet."""
    address = ipaddress.ip_address(text.partition("%")[0])
    if isinstance(address, ipaddress.IPv6Address):
        embedded = address.ipv4_mapped or address.sixtofour
        if address in _NAT64:
            embedded = ipaddress.IPv4Address(int(address) & 0xFFFFFFFF)
        if embedded:
            return is_public(str(embedded))
        if address.is_site_local or address.teredo:
            return False
    # `is_global` alone admits multicast, and IPv4 in the reserved IPv6 ranges.
    return address.is_global and not address.is_multicast and not address.is_reserved


def look_up(host: str) -> list[str]:
    found = socket.getaddrinfo(host.strip("[]"), None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(info[4][0]) for info in found))


class Guard:
    """Judges the addresses that a target's requests are about to connect to.

    The first host is the one that the user asked for. Only if that is private itself may
    later ones be; its own name is held to that too, should it come to resolve differently.
    """

    def __init__(self, allow_private: bool) -> None:
        self._private_allowed: bool | None = None if allow_private else False
        self._lock = threading.Lock()

    def admit(self, host: str, addresses: list[str]) -> None:
        private = [address for address in addresses if not is_public(address)]
        with self._lock:
            if self._private_allowed is None:
                self._private_allowed = bool(addresses) and len(private) == len(addresses)
        if private and not self._private_allowed:
            raise UnreadableError(
                "fetch-failed", f"not requested: {host} is a private address ({private[0]})"
            )
