"""Arithmetic for any prime of up to 31 bits, where the tuned circuits do not reach."""

from collections.abc import Sequence

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from .modular import choose, delayed, multiply_add

# A DSP block's narrower input takes 17 bits, as a factor's high digit may. With a low digit as
# long, synthesis would join all four blocks in one cascade, which the open flow cannot place.
DIGIT = 16
FACTOR_BITS = DIGIT + 17
PRODUCT_LATENCY = 5


def long_product(
    m: Module, a: Value, b: Value, addend: Value | None, *, name: str, low_only: bool = False
) -> Value:
    """a * b + addend for factors of two digits, PRODUCT_LATENCY cycles later, in four DSP blocks.

    With `low_only`, three blocks give the two low digits, a cycle sooner.
    """

    def block(stage: int, i: int, j: int, carried: Value | int) -> Signal:
        x = delayed(m, a[DIGIT:] if i else a[:DIGIT], stage, name=f"{name}_a{stage}")
        y = delayed(m, b[DIGIT:] if j else b[:DIGIT], stage, name=f"{name}_b{stage}")
        return multiply_add(m, x, y, carried, name=f"{name}{stage}")

    low = block(1, 0, 0, 0 if addend is None else delayed(m, addend, name=f"{name}_addend"))
    middle = block(3, 0, 1, block(2, 1, 0, low[DIGIT:]))
    two_digits = Cat(delayed(m, low[:DIGIT], 2, name=f"{name}_low"), middle[:DIGIT])
    if low_only:
        return two_digits
    return Cat(delayed(m, two_digits, name=f"{name}_digits"), block(4, 1, 1, middle[DIGIT:]))


def subtract_multiples(m: Module, value: Value, q: Value, steps: int, *, name: str) -> Value:
    """`value` mod q, `steps` cycles later, if it is below q * 2^`steps`. q must hold that long."""
    for step in reversed(range(steps)):
        excess = value - q.shift_left(step)
        value = delayed(m, Mux(excess[-1], value, excess)[: len(q) + step], name=f"{name}{step}")
    return value


class GeneralMultiplier(wiring.Component):
    """`o` = `x` * `y` + `addend` mod `primes[modulus]`, LATENCY cycles later, in 11 DSP blocks.

    Inputs and result lie in [0, q). It uses Barrett's reduction, with a quotient that is right or
    one short: the bits that it drops, and those that the reciprocal lacks, each cost under a half.
    """

    LATENCY = 3 * PRODUCT_LATENCY

    x: Signal
    y: Signal
    addend: Signal
    modulus: Signal
    o: Signal

    def __init__(self, primes: Sequence[int], *, adds: bool = False) -> None:
        self.primes, self.adds = primes, adds
        lengths = [q.bit_length() for q in primes]
        self._dropped = min(lengths) - 2
        if 2 * max(lengths) - self._dropped > FACTOR_BITS:
            raise ValueError(f"the primes {list(primes)} are too long, or too unequal in length")
        residue = range(max(primes))
        super().__init__(
            {
                **dict.fromkeys(("x", "y", "addend"), In(residue)),
                "modulus": In(range(len(primes))),
                "o": Out(residue),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        bits, point = len(self.o), FACTOR_BITS + 1
        modulus = [self.modulus]
        for stage in range(1, self.LATENCY):
            modulus.append(delayed(m, modulus[-1], name=f"modulus{stage}"))

        x, y, addend = _padded(self.x), _padded(self.y), self.addend if self.adds else None
        total = long_product(m, x, y, addend, name="total")
        reciprocals = [(1 << self._dropped + point) // q for q in self.primes]
        top = total[self._dropped : 2 * bits]
        estimate = long_product(
            m,
            _padded(top),
            _padded(choose(modulus[PRODUCT_LATENCY], reciprocals)),
            None,
            name="guess",
        )
        q = choose(modulus[2 * PRODUCT_LATENCY], self.primes)
        taken = long_product(
            m, _padded(estimate[point:][:bits]), _padded(q), None, name="taken", low_only=True
        )
        low = delayed(m, total[: bits + 1], 2 * PRODUCT_LATENCY - 1, name="low")
        remainder = (low - taken[: bits + 1])[: bits + 1]  # below 2q
        excess = remainder - choose(modulus[-1], self.primes)
        m.d.sync += self.o.eq(Mux(excess[-1], remainder, excess))
        return m


def _padded(value: Value) -> Value:
    """At least one bit in each digit."""
    return value if len(value) > DIGIT else Cat(value, Const(0, DIGIT + 1 - len(value)))
