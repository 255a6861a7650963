"""Arithmetic spelled so that Yosys maps it to fewer LUTs than the plain operators take."""

from amaranth.hdl import Cat, Const, Value


def add_with_carry(stored: Value, computed: Value, carry: Value) -> Value:
    """stored + computed + carry, as wide as `computed`, at one LUT a bit.

    The carry chain takes one operand directly, and the logic behind the other shares its LUTs.
    Yosys may swap the operands of a sum, but not those of a difference.
    """
    return (Cat(Const(0, 1), stored) - ~Cat(carry, computed))[1:][: len(computed)]


def mirror_bytes(value: Value) -> Value:
    """Each byte with its bits in the other order."""
    return Cat(value[low : low + 8][::-1] for low in range(0, len(value), 8))


def exceeds(value: Value, constant: int) -> Value:
    """value > constant for an unsigned value, with no carry chain."""
    result: Value = Const(0)
    for position in range(len(value)):
        bit = value[position]
        result = bit & result if constant >> position & 1 else bit | result
    return result
