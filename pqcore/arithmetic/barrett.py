"""Exact reduction modulo any of an engine's primes, in two DSP blocks."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from amaranth.hdl import Const, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from .modular import centred, choose, delayed, multiply_add

WIDE_PORT = 24  # unsigned bits of a DSP block's multiplier inputs
NARROW_PORT = 17
POINT = 24  # fraction bits of the reciprocal


@dataclass(frozen=True)
class Reciprocal:
    """((x >> `shift`) * `factor`) >> POINT is floor(x / q), or one less, for x up to a bound."""

    shift: int
    factor: int

    @classmethod
    def find(cls, q: int, bound: int) -> "Reciprocal":
        for shift in range(max(bound.bit_length() - WIDE_PORT, 0), q.bit_length()):
            exact = Fraction(1 << shift + POINT, q)
            found = cls(shift, int(exact))
            dropped_bits = Fraction((1 << shift) - 1, q)
            dropped_fraction = (bound >> shift) * (exact - found.factor) / (1 << POINT)
            if dropped_bits + dropped_fraction <= 1 and found.rest >> NARROW_PORT == 0:
                return found
        raise ValueError(f"no reciprocal of {q} fits a DSP block for inputs up to {bound}")

    @property
    def lead(self) -> int:
        """The top bit of a factor too wide for the multiplier: it becomes a shifted addend."""
        return 1 << self.factor.bit_length() - 1 if self.factor >> NARROW_PORT else 0

    @property
    def rest(self) -> int:
        return self.factor - self.lead


class BarrettReducer(wiring.Component):
    """`o` = `i` mod q, in [0, q), LATENCY cycles later; one a cycle.

    `moduli` holds pairs (q, largest input), and `modulus` picks one along with each input.
    """

    LATENCY = 5

    i: Signal
    modulus: Signal
    o: Signal

    def __init__(self, moduli: Sequence[tuple[int, int]]) -> None:
        self.primes = [q for q, _ in moduli]
        self.reciprocals = [Reciprocal.find(q, bound) for q, bound in moduli]
        self.bounds = [bound for _, bound in moduli]
        super().__init__(
            {
                "i": In(range(max(self.bounds) + 1)),
                "modulus": In(range(len(moduli))),
                "o": Out(range(max(self.primes))),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        width = len(self.o) + 1  # the remainder is below 2q, so higher bits never matter
        modulus = [self.modulus]
        for stage in range(1, self.LATENCY):
            modulus.append(delayed(m, modulus[-1], name=f"modulus{stage}"))

        tops = [self.i[r.shift :][:WIDE_PORT] for r in self.reciprocals]
        leads = [
            top.shift_left(r.lead.bit_length() - 1) if r.lead else Const(0)
            for top, r in zip(tops, self.reciprocals, strict=True)
        ]
        estimate = multiply_add(
            m,
            delayed(m, choose(modulus[0], tops), name="top"),
            delayed(m, choose(modulus[0], [r.rest for r in self.reciprocals]), name="factor"),
            delayed(m, choose(modulus[0], leads), name="lead")
            if any(r.lead for r in self.reciprocals)
            else 0,
            name="estimate",
        )
        quotient = delayed(m, estimate[POINT:][: min(width, WIDE_PORT)], name="quotient")

        # -q splits into what the multiplier's narrow port holds and a sparse multiple of 2^17.
        lows = [centred(-q, 1 << NARROW_PORT) for q in self.primes]
        highs = [(-q - low) % (1 << width) for q, low in zip(self.primes, lows, strict=True)]
        partial = multiply_add(
            m,
            quotient,
            delayed(m, choose(modulus[2], lows), name="minus_q"),
            delayed(m, self.i[:width], 3, name="low"),
            name="partial",
        )
        remainder = partial[:width]
        for bit in range(NARROW_PORT, width):
            if any(high >> bit & 1 for high in highs):
                wanted = choose(modulus[3], [high >> bit & 1 for high in highs])
                term = delayed(m, Mux(wanted, quotient[: width - bit], 0), name=f"high{bit}")
                remainder = remainder + term.shift_left(bit)
        remainder = remainder[:width]

        excess = remainder - choose(modulus[4], self.primes)
        m.d.sync += self.o.eq(Mux(excess[-1], remainder, excess))
        return m
