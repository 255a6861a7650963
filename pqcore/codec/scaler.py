"""The decoder's arithmetic: from fields to coefficients."""

from amaranth.hdl import Cat, Module, Mux, Signal, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic.modular import add_if_negative, choose, delayed, multiply_add
from ..commands import Op
from ..config import EngineConfig
from ..rings import DSA_RING, KEM_RING
from .rounding import DROPPED_BITS, MAX_COMPRESSED_BITS
from .settings import modulus

FACTOR_BITS = 18  # a DSP block's narrower input
# Decompress is (x * q * 2^(shift - width) + 2^(shift - 1)) >> shift: FIPS 203, equation 4.8.
# It takes two shifts to keep the factor within FACTOR_BITS for every width.
SHORT_SHIFT, LONG_SHIFT = 5, MAX_COMPRESSED_BITS


class Scaler(wiring.Component):
    """Maps each field x to x * factor + addend, reduced or shifted, with one DSP a lane.

    `command` comes with each word of `fields`, and `coefficients` and `out_of_range` follow
    LATENCY cycles later. Hints pass through as UNPACK's fields do.
    """

    LATENCY = 3

    command: data.View
    fields: data.View
    coefficients: data.View
    out_of_range: Signal

    def __init__(self, config: EngineConfig) -> None:
        self.config = config
        super().__init__(
            {
                "command": In(config.command),
                "fields": In(config.word),
                "coefficients": Out(config.word),
                "out_of_range": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        command, bits = self.command, self.config.coefficient_bits
        q = modulus(self.config.ntt_rings, command)
        centred = command.op == Op.UNPACK_CENTRED
        decompress = (command.op == Op.DECOMPRESS) & (KEM_RING in self.config.rings)
        short = command.width <= SHORT_SHIFT

        factor = Signal(signed(FACTOR_BITS))
        addend = Signal(signed(bits + 1))
        with m.If(centred):
            bias = Cat(command.log_bias == bit for bit in range(bits))
            m.d.sync += [factor.eq(-1), addend.eq(bias)]
        with m.Elif((command.op == Op.UNPACK_HIGH) & (DSA_RING in self.config.rings)):
            m.d.sync += [factor.eq(-1 << DROPPED_BITS), addend.eq(0)]
        with m.Elif(decompress):
            factors = [
                KEM_RING.q << (SHORT_SHIFT if width <= SHORT_SHIFT else LONG_SHIFT) - width
                for width in range(MAX_COMPRESSED_BITS + 1)
            ]
            m.d.sync += [
                factor.eq(choose(command.width[:4], factors)),
                addend.eq(Mux(short, 1 << SHORT_SHIFT - 1, 1 << LONG_SHIFT - 1)),
            ]
        with m.Else():
            negated = [-ring.q for ring in self.config.ntt_rings]
            m.d.sync += [factor.eq(1), addend.eq(choose(command.ring, negated))]

        checks_bias = delayed(m, centred, name="checks_bias")
        checks_q = delayed(m, command.op == Op.UNPACK, 2, name="checks_q")
        correction = delayed(m, q, 2, name="correction")
        shifts = delayed(m, decompress, 2, name="shifts")
        shifts_short = delayed(m, short, 2, name="shifts_short")

        faults = []
        for lane in range(self.config.lanes):
            x = delayed(m, self.fields[lane], name=f"x{lane}")
            total = multiply_add(m, x, factor, addend, name=f"total{lane}")
            centre = total[: bits + 1].as_signed()  # in [-q, q), unless it is to be shifted
            shifted = Mux(shifts_short, total[SHORT_SHIFT:], total[LONG_SHIFT:])
            m.d.sync += self.coefficients[lane].eq(
                Mux(
                    shifts,
                    shifted[: KEM_RING.q.bit_length()],
                    add_if_negative(centre, correction, bits),
                )
            )
            too_large = checks_bias & (x > addend[:bits].shift_left(1))
            faults.append(delayed(m, too_large, name=f"too_large{lane}") | checks_q & ~centre[-1])
        m.d.sync += self.out_of_range.eq(Cat(faults).any())
        return m
