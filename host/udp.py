"""The link's bytes in datagrams, to a board that was built with Ethernet."""

import socket
from urllib.parse import urlsplit

from pqcore.soc.network import DATAGRAM_BYTES, LINK_PORT

from .errors import InvalidInput, LinkError
from .transport import SocketTransport


class UdpTransport(SocketTransport):
    """Nothing here retries: to `Link`, a lost datagram is bytes lost on the line."""

    def __init__(self, url: str) -> None:
        """`url` is udp://host, or udp://host:port."""
        malformed = InvalidInput(f"{url!r} is not of the form udp://host or udp://host:port")
        try:
            parts = urlsplit(url)
            host, port = parts.hostname, parts.port
        except ValueError as error:
            raise malformed from error
        if not host or port == 0:
            raise malformed
        connection = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        try:
            connection.connect((host, port or LINK_PORT))  # so that only the board is heard
        except (OSError, TypeError) as error:  # TypeError: a name that IDNA cannot encode
            connection.close()
            raise LinkError(f"cannot reach {url}: {error}") from error
        super().__init__(connection, url)

    def send(self, data: bytes, timeout: float) -> None:
        for start in range(0, len(data), DATAGRAM_BYTES):
            super().send(data[start : start + DATAGRAM_BYTES], timeout)
