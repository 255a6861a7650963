"""One digit of Montgomery reduction, which is one DSP block and no other logic."""

from amaranth.hdl import Module, Signal, Value

from .modular import centred, multiply_add


def digit_factor(q: int, digit_bits: int) -> int:
    """2^-digit_bits mod q, of least magnitude. It is small if q is, or if q = 1 mod the digit."""
    return centred(pow(2, -digit_bits, q), q)


def drop_digit(m: Module, value: Value, factor: Value, digit_bits: int, *, name: str) -> Signal:
    """A number congruent to value * 2^-digit_bits, a cycle later, given `digit_factor`."""
    digit = (value & (1 << digit_bits) - 1)[:digit_bits]  # the mask extends a short value's sign
    return multiply_add(m, factor, digit, value.shift_right(digit_bits), name=name)


def bound_after_digit(bound: int, q: int, digit_bits: int) -> int:
    """The largest magnitude that `drop_digit` gives for inputs of magnitude up to `bound`."""
    return (bound >> digit_bits) + 1 + abs(digit_factor(q, digit_bits)) * ((1 << digit_bits) - 1)
