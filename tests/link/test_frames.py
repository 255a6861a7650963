"""The wire format in software."""

import pytest

from pqcore.link.frames import DamagedFrame, Frame, Kind, take_frame

REPLY = Frame(Kind.REPLY, 0x1234, b"\x00\x00\xa5, like a start")


def test_the_documented_example() -> None:
    encoded = Frame(Kind.REQUEST, 0x1234, b"hi").encode()
    assert encoded.hex(" ") == "00 00 a5 10 12 34 00 02 68 69 bb 4c 88 e6"


def test_frames_are_found_among_junk_a_byte_at_a_time() -> None:
    state = Frame(Kind.OPENED, 7, capacity=13312)
    received, found = bytearray(), []
    for byte in b"\x00\x00\xa5\xff\x00" + REPLY.encode() + b"junk" + state.encode():
        received.append(byte)
        if frame := take_frame(received):
            found.append(frame)
    assert found == [REPLY, state]
    assert not received


def test_a_damaged_frame_does_not_hide_the_next() -> None:
    encoded = REPLY.encode()
    received = bytearray(encoded[:-3] + encoded)
    with pytest.raises(DamagedFrame):
        take_frame(received)
    assert take_frame(received) == REPLY
