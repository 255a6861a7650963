"""Reads and writes, as text, the places that `pqcore peek` and `pqcore poke` name."""

from collections.abc import Sequence

from ..device import Device
from ..errors import InvalidInput


def read(device: Device, place: str, count: int) -> str:
    space, _, index = place.partition(":")
    if space == "mem":
        return _rows([f"{byte:02x}" for byte in device.mem.read(_number(index), count)], 16)
    if place[:1].isdigit():
        return _rows([f"{word:#010x}" for word in device.link.read_words(_number(place), count)], 8)
    if count != 1:
        raise InvalidInput(f"{place} is read whole, and takes no count")
    if space == "poly":
        return _rows([f"{coefficient:7}" for coefficient in device.poly[_number(index)]], 8)
    name, dot, field = place.partition(".")
    return str(device.csr[name][field]) if dot else f"{device.csr[name].read():#010x}"


def write(device: Device, place: str, text: str) -> None:
    """Takes what `read` gives."""
    space, _, index = place.partition(":")
    if space == "mem":
        try:
            data = bytes.fromhex(text)
        except ValueError as error:
            raise InvalidInput("mem takes bytes as pairs of hex digits, such as 00ff") from error
        return device.mem.write(_number(index), data)
    numbers = [_number(word) for word in text.split()]
    name, dot, field = place.partition(".")
    if place[:1].isdigit():
        device.link.write_words(_number(place), numbers)
    elif space == "poly":
        device.poly[_number(index)] = numbers
    elif len(numbers) != 1:
        raise InvalidInput(f"{place} takes one number, not {len(numbers)}")
    elif dot:
        device.csr[name][field] = numbers[0]
    else:
        device.csr[name] = numbers[0]


def _number(text: str) -> int:
    try:
        return int(text, 0)
    except ValueError as error:
        raise InvalidInput(f"{text!r} is not a number such as 16 or 0x10") from error


def _rows(items: Sequence[str], length: int) -> str:
    return "\n".join(" ".join(items[at : at + length]) for at in range(0, len(items), length))
