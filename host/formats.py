"""The ways to write a key, and bytes as hex or as they are."""

import re
import string
from enum import StrEnum, auto

from .errors import InvalidInput
from .reading import as_text

MAX_FILE_BYTES = 1 << 20  # of a key, a ciphertext or a signature

_ASCII_TEXT = frozenset(string.printable)


class Format(StrEnum):
    PEM = auto()
    DER = auto()
    RAW = auto()
    HEX = auto()


class Form(StrEnum):
    """What a private key's file holds."""

    SEED = auto()
    EXPANDED = auto()
    BOTH = auto()


def hex_line(data: bytes) -> bytes:
    return f"{data.hex()}\n".encode()


def from_raw_or_hex(data: bytes) -> bytes:
    """The bytes of a binary file, or those that a text file spells.

    Text is never taken as raw: a mistyped hex seed could have the length of a raw one. Random bytes
    are text less than once in 2^40, even if there are only 32.
    """
    text = "".join(as_text(data).split())
    if not _ASCII_TEXT.issuperset(text):
        return data
    digits = re.sub("^0[xX]|:", "", text)
    if not re.fullmatch("[0-9A-Fa-f]*", digits):
        raise InvalidInput("it is text, but not hexadecimal")
    if len(digits) % 2:
        raise InvalidInput(f"it has an odd number of hexadecimal digits, {len(digits)}")
    return bytes.fromhex(digits)
