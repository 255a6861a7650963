"""The wire format, which the hardware and the host share. docs/link.md explains it."""

import struct
import zlib
from dataclasses import dataclass
from enum import IntEnum

DEFAULT_BAUD = 3_000_000
PAUSE_SECONDS = 0.1  # silence that ends an unfinished frame or raw command

# Zero is neither a raw command nor a raw length, so no one fault makes this start a raw command.
MAGIC = b"\x00\x00\xa5"
HEADER = struct.Struct(">3sBHH")  # magic, kind, sequence, size
CRC = struct.Struct("<I")  # zlib's CRC-32 of the header and payload
SEQUENCES = 1 << 16

RAW_HEADER = struct.Struct(">BBI")  # command, words, word address
RAW_BURST_WORDS = 255


class RawCommand(IntEnum):
    """LiteX's UARTBone commands. Data words follow or return most significant byte first."""

    WRITE = 1
    READ = 2
    WRITE_FIXED = 3  # every word at one address
    READ_FIXED = 4


class Kind(IntEnum):
    # From the host.
    REQUEST = 0x10  # a payload for the mailbox; its sequence is one more than the device's
    OPEN = 0x11  # accept requests and no raw commands; take this sequence
    CLOSE = 0x12  # the reverse; take this sequence
    # From the device, with its sequence: that of the last frame it accepted.
    REPLY = 0x20
    OPENED = 0x21  # the device's state, after OPEN, CLOSE or anything that it refused
    CLOSED = 0x22
    HELD = 0x23  # OPENED, while a debugger has paused the engine or halted the CPU

    @property
    def has_payload(self) -> bool:
        return self in (Kind.REQUEST, Kind.REPLY)


@dataclass(frozen=True)
class Frame:
    kind: Kind
    sequence: int
    payload: bytes = b""
    capacity: int = 0  # the device's state gives the mailbox's size in place of a payload's

    def encode(self) -> bytes:
        size = len(self.payload) if self.kind.has_payload else self.capacity
        body = HEADER.pack(MAGIC, self.kind, self.sequence, size) + self.payload
        return body + CRC.pack(zlib.crc32(body))


class DamagedFrame(Exception):
    """A frame failed its CRC."""


def take_frame(received: bytearray) -> Frame | None:
    """Removes the first whole frame from `received`, with any junk before it.

    A damaged frame loses only its first byte, since its size cannot be trusted.
    """
    while (start := received.find(MAGIC)) >= 0 and len(received) >= start + HEADER.size:
        del received[:start]
        _, code, sequence, size = HEADER.unpack_from(received)
        if code not in list(Kind):
            del received[0]
            continue
        kind = Kind(code)
        end = HEADER.size + (size if kind.has_payload else 0)
        if len(received) < end + CRC.size:
            break
        if CRC.unpack_from(received, end)[0] != zlib.crc32(received[:end]):
            del received[0]
            raise DamagedFrame
        payload = bytes(received[HEADER.size : end])
        del received[: end + CRC.size]
        return Frame(kind, sequence, payload, capacity=0 if kind.has_payload else size)
    return None
