"""Which machines `browse` may talk to."""

import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from ..phrases import phrase
from .base import ToolError

_PUBLIC_IPV6 = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
_PROTOCOL_USE = ip_network("192.0.0.0/24")  # older Pythons take most of it for global


def resolve(host: str, port: int, allow_private: bool) -> list[str]:
    """Return the numeric addresses to connect to, or refuse a private one.

    The resolver's answer is judged, not the name, so a spelling such as 0x7f.1 hides nothing.
    """
    try:
        answers = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise ToolError(phrase("browse.no_host", host=host)) from error
    addresses = list(dict.fromkeys(str(answer[4][0]) for answer in answers))
    if not allow_private and not all(_is_public(ip_address(address)) for address in addresses):
        raise ToolError(phrase("browse.private", host=host))
    return addresses


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv4Address):
        return address.is_global and not address.is_multicast and address not in _PROTOCOL_USE
    if address in _NAT64:
        return _is_public(IPv4Address(address.packed[-4:]))
    if carried := address.ipv4_mapped or address.sixtofour:
        return _is_public(carried)
    return address.is_global and address in _PUBLIC_IPV6
