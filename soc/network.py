"""How a board appears on a network. The host reads this too, so it does not import LiteX."""

from ipaddress import AddressValueError, IPv4Address, IPv4Network

DEFAULT_ADDRESS = "192.168.1.50"  # where LiteX's tools look by default
ETHERBONE_PORT = 1234  # likewise
LINK_PORT = 1235
DATAGRAM_BYTES = 1280  # holds a whole raw command, and is never fragmented on Ethernet

_THIS_NETWORK = IPv4Network("0.0.0.0/8")


def board_address(text: str) -> IPv4Address:
    """An address that one machine on a network can have."""
    try:
        address = IPv4Address(text)
    except AddressValueError as error:
        raise ValueError(
            f"the board's address must be IPv4, as {DEFAULT_ADDRESS}: {error}"
        ) from None
    if (
        address.is_loopback
        or address.is_multicast
        or address.is_reserved
        or address in _THIS_NETWORK
    ):
        raise ValueError(f"a board cannot have the loopback, multicast or reserved address {text}")
    return address
