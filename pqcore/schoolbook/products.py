"""The two kinds of lane: each adds one product of coefficients to a sum.

One factor, `a`, is the same in every lane, so `spread` does once whatever depends on it alone. The
other stays in its lane for a whole polynomial, in the form that `code` gives it.
"""

from collections.abc import Sequence
from typing import Any

from amaranth.hdl import Cat, Const, Module, Mux, Shape, Value
from amaranth.lib import data

from ..arithmetic.barrett import BarrettReducer
from ..arithmetic.modular import add_if_negative, choose, delayed, multiply_add
from ..boundaries import in_own_luts
from ..codec.gates import add_with_carry
from ..rings import Ring

LARGEST_SMALL = 5  # LightSaber's secrets; Saber's and FireSaber's are smaller


class SmallProducts:
    """For a power-of-two q and a second factor within LARGEST_SMALL: two LUTs a bit, and no DSP.

    One LUT picks among a to 4a. The adder's own picks that, 5a or nothing, and gives it its sign.
    """

    latency = 0
    code_shape: Any = data.StructLayout({"multiple": 2, "up_to_four": 1, "five": 1, "negative": 1})

    def __init__(self, ring: Ring) -> None:
        self.bits = ring.bits
        self.spread_shape = data.ArrayLayout(ring.bits, 3)

    def negate(self, value: Value) -> Value:
        return (-value)[: self.bits]

    def code(self, value: Value) -> tuple[Value, Value]:
        """The lane's form of a coefficient, and whether it is too large."""
        low, sign = value[:4].as_signed(), value[self.bits - 1]
        codes = [self._code(entry) for entry in [*range(8), *range(-8, 0)]]
        extended = value[3 : self.bits] == sign.replicate(self.bits - 3)
        return choose(low, codes), ~extended | (low > LARGEST_SMALL) | (low < -LARGEST_SMALL)

    def _code(self, value: int) -> int:
        size = abs(value)
        fields = {"multiple": (size - 1) % 4, "up_to_four": 0 < size <= 4, "five": size == 5}
        return self.code_shape.const(fields | {"negative": value < 0}).as_bits()

    def spread(self, a: Value) -> Value:
        return Cat((a + a * even)[: self.bits] for even in (0, 2, 4))

    def products(self, m: Module, spread: Any, codes: Sequence[Any], name: str) -> list[Any]:
        once, thrice, five_times = spread
        multiples = [once, (once << 1)[: self.bits], thrice, (once << 2)[: self.bits]]
        picked = in_own_luts(m, name, Cat(choose(code.multiple, multiples) for code in codes))
        return [
            (
                Mux(code.up_to_four, picked.word_select(lane, self.bits), 0)
                | Mux(code.five, five_times, 0),
                code.negative,
            )
            for lane, code in enumerate(codes)
        ]

    def add(self, total: Value, product: Any) -> Value:
        size, negative = product
        return add_with_carry(total, size ^ negative.replicate(self.bits), negative)


class ModularProducts:
    """For a prime q and any two factors: a DSP block and a Barrett reduction in each lane."""

    latency = 2 + BarrettReducer.LATENCY

    def __init__(self, ring: Ring) -> None:
        self.q, self.bits = ring.q, ring.bits
        self.code_shape: Any = Shape(ring.bits)
        self.spread_shape = data.ArrayLayout(ring.bits, 1)

    def negate(self, value: Value) -> Value:
        return add_if_negative(-value, self.q, self.bits)

    def code(self, value: Value) -> tuple[Value, Value]:
        return value, Const(0)

    def spread(self, a: Value) -> Value:
        return a

    def products(self, m: Module, spread: Any, codes: Sequence[Any], name: str) -> list[Any]:
        a, reduced = delayed(m, spread[0], name=f"{name}_a"), []
        for lane, code in enumerate(codes):
            reducer = BarrettReducer([(self.q, (self.q - 1) ** 2)])
            m.submodules[f"{name}_reducer{lane}"] = reducer
            b = delayed(m, code, name=f"{name}_b{lane}")
            m.d.comb += reducer.i.eq(multiply_add(m, a, b, name=f"{name}_product{lane}"))
            reduced.append(reducer.o)
        return reduced

    def add(self, total: Value, product: Any) -> Value:
        return add_if_negative(total + product - self.q, self.q, self.bits)


Products = SmallProducts | ModularProducts


def products_for(ring: Ring) -> Products:
    return SmallProducts(ring) if ring.binary else ModularProducts(ring)
