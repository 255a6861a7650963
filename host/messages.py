"""Messages of any size: cutting them into pieces, and the digests that a host may take."""

import hashlib
import io
from collections.abc import Iterable, Iterator
from functools import partial
from typing import BinaryIO, NamedTuple

from pqcore.schemes import MessageFormat
from pqcore.status import Status

from .errors import InvalidInput

Buffer = bytes | bytearray | memoryview
Message = Buffer | BinaryIO | Iterable[Buffer]

MAX_CONTEXT_BYTES = 255
MU_BYTES = 64
_TR_BYTES = 64
_TR_OFFSET = 64  # in a secret key, after rho and K


class _PreHash(NamedTuple):
    hashlib_name: str
    arc: int  # the last of its OID
    xof_bytes: int | None = None


_NIST_HASH_OID = bytes.fromhex("06 09 60 86 48 01 65 03 04 02")  # 2.16.840.1.101.3.4.2.x, in DER

# By their names in ACVP.
PRE_HASHES = {
    "SHA2-256": _PreHash("sha256", 1),
    "SHA2-384": _PreHash("sha384", 2),
    "SHA2-512": _PreHash("sha512", 3),
    "SHA2-224": _PreHash("sha224", 4),
    "SHA2-512/224": _PreHash("sha512_224", 5),
    "SHA2-512/256": _PreHash("sha512_256", 6),
    "SHA3-224": _PreHash("sha3_224", 7),
    "SHA3-256": _PreHash("sha3_256", 8),
    "SHA3-384": _PreHash("sha3_384", 9),
    "SHA3-512": _PreHash("sha3_512", 10),
    "SHAKE-128": _PreHash("shake_128", 11, xof_bytes=32),
    "SHAKE-256": _PreHash("shake_256", 12, xof_bytes=64),
}


def chunks(message: Message) -> Iterable[Buffer]:
    if isinstance(message, str):
        raise TypeError("a message is bytes, not str: encode it first")
    if isinstance(message, Buffer):
        return [message]
    if hasattr(message, "read"):  # iterating would read lines, which have no bound
        return iter(partial(message.read, io.DEFAULT_BUFFER_SIZE), b"")
    return message


def pieces(message: Message, size: int) -> Iterator[bytes]:
    """The message in pieces of `size` bytes. The last is always shorter, and may be empty."""
    piece = bytearray()
    for chunk in chunks(message):
        rest = memoryview(chunk).cast("B")
        while len(rest) >= (missing := size - len(piece)):
            yield bytes(piece + rest[:missing])
            piece.clear()
            rest = rest[missing:]
        piece += rest
    yield bytes(piece)


def pre_hash(name: str, message: Message) -> bytes:
    """The hash's OID and then the message's digest: FIPS 204, Algorithm 4."""
    if name not in PRE_HASHES:
        raise InvalidInput(f"unknown pre-hash {name!r}: choose from {', '.join(PRE_HASHES)}")
    function = PRE_HASHES[name]
    state = hashlib.new(function.hashlib_name)
    for chunk in chunks(message):
        state.update(chunk)
    length = [function.xof_bytes] if function.xof_bytes else []
    return _NIST_HASH_OID + bytes([function.arc]) + state.digest(*length)


def external_mu(public_key: bytes, message: Message, *, context: bytes = b"") -> bytes:
    """The input of `sign_mu` and `verify_mu`: FIPS 204, Algorithms 2 and 7.

    The signature is that of the message itself, which need not cross the link.
    """
    return _mu(hashlib.shake_256(public_key).digest(_TR_BYTES), message, context)


def signing_mu(secret_key: bytes, message: Message, *, context: bytes = b"") -> bytes:
    """`external_mu` for a signer who has only the secret key, which holds the public key's hash."""
    return _mu(secret_key[_TR_OFFSET:][:_TR_BYTES], message, context)


def check_context(context: bytes) -> None:
    if len(context) > MAX_CONTEXT_BYTES:
        raise InvalidInput(f"{Status.CONTEXT_LENGTH.message}: got {len(context)}")


def _mu(tr: bytes, message: Message, context: bytes) -> bytes:
    check_context(context)
    state = hashlib.shake_256(tr)
    state.update(bytes([MessageFormat.PURE, len(context)]) + context)
    for chunk in chunks(message):
        state.update(chunk)
    return state.digest(MU_BYTES)
