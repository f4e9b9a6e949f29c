"""Which IP addresses a crawl may connect to."""

from collections.abc import Collection, Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

Address = IPv4Address | IPv6Address
EMBEDS_IPV4 = (ip_network("64:ff9b::/96"), ip_network("::/96"))


def parse_address(text: str) -> Address:
    """An IPv6 address that only wraps an IPv4 address is that address."""
    address = ip_address(text.partition("%")[0])
    if isinstance(address, IPv4Address) or int(address) <= 1:
        return address
    if any(address in network for network in EMBEDS_IPV4):
        return IPv4Address(int(address) & 0xFFFFFFFF)
    return address.ipv4_mapped or address.sixtofour or address


def is_public(address: Address) -> bool:
    site_local = isinstance(address, IPv6Address) and address.is_site_local
    return address.is_global and not (address.is_multicast or address.is_reserved or site_local)


def may_connect(address: Address, own: Collection[Address], allowed_networks: Iterable[str]) -> bool:
    """`own` are the addresses of the seed, which the operator typed."""
    if address in own or is_public(address):
        return True
    return any(address in ip_network(network, strict=False) for network in allowed_networks)
