"""Reads users' files, which may be endless, compressed, or saved by any editor."""

import io
import json
import lzma
from collections.abc import Iterator
from contextlib import contextmanager

from .errors import InvalidInput

MAX_XZ_MEMORY_BYTES = 128 << 20  # xz -9 needs 65 MiB


@contextmanager
def blaming(file: object) -> Iterator[None]:
    """Names the file in what goes wrong with it."""
    try:
        yield
    except InvalidInput as error:
        raise InvalidInput(f"{file}: {error}") from None
    except OSError as error:
        raise InvalidInput(f"{file}: {error.strerror}") from error


def read_limited(stream: io.BufferedIOBase, limit: int) -> bytes:
    data = stream.read(limit + 1)
    _check_size(len(data), limit)
    return data


def expand_xz(packed: bytes, limit: int) -> bytes:
    """All the streams of an .xz file. `lzma.open` would allocate whatever a header asks for."""
    source, data, pending = io.BytesIO(packed), bytearray(), b""
    stream = lzma.LZMADecompressor(memlimit=MAX_XZ_MEMORY_BYTES)
    while pending := pending or source.read(io.DEFAULT_BUFFER_SIZE):
        if stream.eof:
            if not (pending := pending.lstrip(b"\0")):  # padding between streams
                continue
            stream = lzma.LZMADecompressor(memlimit=MAX_XZ_MEMORY_BYTES)
        data += stream.decompress(pending, limit + 1 - len(data))
        _check_size(len(data), limit)
        pending = stream.unused_data
    if not stream.eof:
        raise InvalidInput("the file ended before its compressed data did")
    return bytes(data)


def as_text(data: bytes) -> str:
    """UTF-8 or UTF-16, with or without a byte-order mark. Other bytes become U+FFFD."""
    return data.decode(json.detect_encoding(data), errors="replace")


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise InvalidInput(f"larger than the limit of {limit >> 20} MiB")
