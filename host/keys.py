"""Keys that a device holds ready, so that they are neither sent nor expanded again."""

from contextlib import suppress
from dataclasses import replace
from typing import Self

from pqcore.requests import Flag, Operation, Request

from .client import Client
from .errors import InvalidInput


class PreparedKey:
    """Stands for its key until `forget`, the end of a `with` block, or a reset of the device."""

    def __init__(self, client: Client, handle: bytes) -> None:
        self._client = client
        self.handle = handle
        self._forgotten = False

    def forget(self) -> None:
        """Wipes the key from the device, once: it may have been prepared again since."""
        if self._forgotten:
            return
        with suppress(InvalidInput):  # a stale handle: it is gone already
            self._client.call(with_key(Request(Operation.FORGET), self))
        self._forgotten = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.forget()


Key = bytes | PreparedKey


def with_key(request: Request, key: Key) -> Request:
    if isinstance(key, PreparedKey):
        return replace(request, key=key.handle, flags=request.flags | Flag.PREPARED)
    return replace(request, key=key)
