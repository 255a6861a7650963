"""The multiplier's datapath."""

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic.barrett import BarrettReducer
from ..arithmetic.general import GeneralMultiplier
from ..arithmetic.modular import choose, delayed, multiply_add
from ..arithmetic.montgomery import digit_factor, drop_digit
from ..arithmetic.table import lookup
from ..config import EngineConfig
from ..rings import Ring, reverse_bits

HALF = 12  # bits of y that each of a lane's two DSP blocks takes


class Twister(wiring.Component):
    """For each pair (y0, y1) of word `time`, a number congruent to y1 * gamma, in LATENCY cycles.

    gamma is that pair's constant in MultiplyNTTs (FIPS 203, Algorithm 11). `time` comes with `i`.
    """

    LATENCY = 3

    i: data.View
    time: Signal
    o: data.View

    def __init__(self, config: EngineConfig, ring: Ring) -> None:
        self.config, self.ring = config, ring
        super().__init__(
            {
                "i": In(config.word),
                "time": In(range(config.words_per_slot)),
                "o": Out(data.ArrayLayout(range(self.bound(ring) + 1), config.lanes // 2)),
            }
        )

    @staticmethod
    def digit_bits(ring: Ring) -> int:
        return ((ring.q - 1) & (1 - ring.q)).bit_length() - 1  # q = 1 modulo this digit

    @classmethod
    def bound(cls, ring: Ring) -> int:
        return ((ring.q - 1) ** 2 >> cls.digit_bits(ring)) + ring.q

    def elaborate(self, platform: object) -> Module:
        m = Module()
        ring, q, digit = self.ring, self.ring.q, self.digit_bits(self.ring)
        pairs = len(self.o)
        for pair in range(pairs):
            exponents = [
                2 * reverse_bits(i, ring.layers) + 1 for i in range(pair, ring.n // 2, pairs)
            ]
            gammas = [(pow(ring.zeta, exponent, q) << digit) % q for exponent in exponents]
            gamma = lookup(m, self.time, gammas, name=f"gamma{pair}")
            odd = delayed(m, self.i[2 * pair + 1][: q.bit_length()], name=f"odd{pair}")
            # Dropping a digit subtracts less than q, so the addend keeps the result positive.
            product = multiply_add(m, gamma, odd, q << digit, name=f"product{pair}")
            factor = Const(digit_factor(q, digit))
            m.d.comb += self.o[pair].eq(
                drop_digit(m, product, factor, digit, name=f"twisted{pair}")
            )
        return m


class MultiplierLanes(wiring.Component):
    """`o` = `x` * `y` + `addend` in `ring`'s NTT domain, in [0, q), LATENCY cycles later.

    With `unit`, y is 1, or -1 with `negate`. In a paired ring, `twisted` is the Twister's output
    for `y`. A lane's two multipliers take the halves of one wide product, or the two narrow
    products of BaseCaseMultiply (FIPS 203, Algorithm 12).
    """

    LATENCY = 3 + BarrettReducer.LATENCY

    x: data.View
    y: data.View
    twisted: data.View
    addend: data.View
    ring: Signal
    unit: Signal
    negate: Signal
    o: data.View

    def __init__(self, config: EngineConfig) -> None:
        self.config = config
        twisted = max((Twister.bound(ring) for ring in config.ntt_rings if ring.paired), default=0)
        super().__init__(
            {
                "x": In(config.word),
                "y": In(config.word),
                "twisted": In(data.ArrayLayout(range(twisted + 1), config.lanes // 2)),
                "addend": In(config.word),
                "ring": In(range(len(config.ntt_rings))),
                "unit": In(1),
                "negate": In(1),
                "o": Out(config.word),
            }
        )

    def _operands(self, ring: Ring, lane: int) -> tuple[Value, Value, Value]:
        """(y1, x2, y2), where the lane's product is made of x * y1 and x2 * y2."""
        sign = Mux(self.negate, ring.q - 1, 1)
        if not ring.paired:
            y = Mux(self.unit, sign, self.y[lane])
            return y[:HALF], self.x[lane], y[HALF:]
        other = self.y[lane][:HALF] if lane % 2 else self.twisted[lane // 2]
        # The other lane's x brings its own top bits, which are zero, to spare a multiplexer.
        x2 = Cat(self.x[lane ^ 1][:HALF], self.x[lane][HALF:])
        return Mux(self.unit, sign, self.y[lane & ~1][:HALF]), x2, Mux(self.unit, 0, other)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        rings = self.config.ntt_rings
        ring_2 = delayed(m, self.ring, 2, name="ring")
        ring_3 = delayed(m, ring_2, name="late_ring")
        moduli = [
            (r.q, r.q * (r.q + Twister.bound(r)) if r.paired else r.q * (r.q - 1)) for r in rings
        ]
        for lane in range(self.config.lanes):
            options = zip(*(self._operands(ring, lane) for ring in rings), strict=True)
            y1, x2, y2 = (choose(self.ring, option) for option in options)
            first = multiply_add(
                m,
                delayed(m, self.x[lane], name=f"x1_{lane}"),
                delayed(m, y1, name=f"y1_{lane}"),
                delayed(m, self.addend[lane], name=f"addend{lane}"),
                name=f"first{lane}",
            )
            second = multiply_add(
                m,
                delayed(m, x2, 2, name=f"x2_{lane}"),
                delayed(m, y2, 2, name=f"y2_{lane}"),
                choose(
                    ring_2, [first[: 2 * HALF + 1] if r.paired else first[HALF:] for r in rings]
                ),
                name=f"second{lane}",
            )
            wide = Cat(delayed(m, first[:HALF], name=f"low{lane}"), second)
            m.submodules[f"reducer{lane}"] = reducer = BarrettReducer(moduli)
            m.d.comb += [
                reducer.i.eq(choose(ring_3, [second if ring.paired else wide for ring in rings])),
                reducer.modulus.eq(ring_3),
                self.o[lane].eq(reducer.o),
            ]
        return m


class GeneralLanes(MultiplierLanes):
    """The same for any prime, with a complete NTT."""

    LATENCY = GeneralMultiplier.LATENCY

    def elaborate(self, platform: object) -> Module:
        m = Module()
        primes = [ring.q for ring in self.config.ntt_rings]
        sign = Mux(self.negate, choose(self.ring, [q - 1 for q in primes]), 1)
        for lane in range(self.config.lanes):
            m.submodules[f"lane{lane}"] = multiplier = GeneralMultiplier(primes, adds=True)
            m.d.comb += [
                multiplier.x.eq(self.x[lane]),
                multiplier.y.eq(Mux(self.unit, sign, self.y[lane])),
                multiplier.addend.eq(self.addend[lane]),
                multiplier.modulus.eq(self.ring),
                self.o[lane].eq(multiplier.o),
            ]
        return m
