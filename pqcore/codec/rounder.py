"""The encoder's arithmetic: from coefficients to the fields that it packs or checks."""

from collections.abc import Callable
from typing import Any

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic.modular import choose, delayed, multiply_add
from ..commands import Op, Rounding
from ..config import EngineConfig
from ..rings import DSA_RING, KEM_RING
from . import rounding
from .gates import add_with_carry, exceeds
from .rounding import SPLITS, Split
from .settings import Settings, in_ring

QUOTIENT_BITS = KEM_RING.q.bit_length()  # the widest is an uncompressed ML-KEM coefficient
STEP_BITS = max(split.steps for split in SPLITS.values() if split.wraps).bit_length()


class Rounder(wiring.Component):
    """Maps each coefficient of `r` (and `b`) to a field, a word every cycle, with two DSPs a lane.

    The first DSP finds the quotient (see `rounding`). The second, which only ML-DSA needs, gives

        field = quotient * factor + (bias - r, r, or 0).

    `fields` comes `latency` cycles after `r`; bits above the command's width are arbitrary. One
    cycle later, `outside` has a bit a lane: a failed CHECK_NORM, or a hint of MAKE_HINTS.
    USE_HINTS needs one of the GAMMA2 roundings. `start` is as for `Settings`.
    """

    command: data.View
    start: Signal
    r: data.View
    b: data.View
    fields: data.View
    outside: Signal

    def __init__(self, config: EngineConfig) -> None:
        self.config = config
        self.latency = 4 if DSA_RING in config.rings else 2
        super().__init__(
            {
                "command": In(config.command),
                "start": In(1),
                "r": In(config.word),
                "b": In(config.word),
                "fields": Out(config.word),
                "outside": Out(config.lanes),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        settings = Settings(m, self.start)
        counts = self._count_half_steps(m, settings)
        if DSA_RING not in self.config.rings:
            m.d.comb += [self.fields[lane].eq(count[1:]) for lane, count in enumerate(counts)]
            return m

        quotients, quotient_zero = self._apply_hints(m, settings, counts)
        wrapped, high_zero = self._locate(m, settings)
        differences = self._recompose(m, settings, quotients, wrapped)
        m.d.comb += self.fields.eq(Cat(x[: self.config.coefficient_bits] for x in differences))

        # A high part of zero covers both ends of [0, q), which no single range can.
        both_zero = delayed(m, quotient_zero & high_zero, 2, name="both_zero")
        hinting = settings.at(4, self._is(Op.MAKE_HINTS), name="forgives_wrap")
        beyond = self._check_range(settings, differences)
        m.d.sync += self.outside.eq(beyond & ~Mux(hinting, both_zero, 0))
        return m

    def _count_half_steps(self, m: Module, settings: Settings) -> list[Value]:
        """Stages 0 to 2: the first DSP.

        MAKE_HINTS rounds b alone, and then asks whether r lies in the same step.
        """
        command = self.command
        widths = range(rounding.MAX_COMPRESSED_BITS + 1)
        compress_scale = choose(command.width[:4], [rounding.compress_scale(w) for w in widths])
        kem_scale = Mux(self._is(Op.PACK), rounding.KEM_IDENTITY_SCALE, compress_scale)
        dsa_scale = self._per_split(lambda split: split.scale)
        scale = settings.at(1, self._per_ring(kem_scale, dsa_scale), name="scale")
        is_kem = settings.at(0, in_ring(self.config.ntt_rings, command, KEM_RING), name="is_kem")
        rounds_b = settings.at(0, self._is(Op.MAKE_HINTS), name="rounds_b")

        counts = []
        for lane in range(self.config.lanes):
            r, b = self.r[lane], self.b[lane]
            kem_x = r[:QUOTIENT_BITS].shift_left(rounding.KEM_SHIFT)
            x = self._per_ring(kem_x, Mux(rounds_b, _fold(b), _fold(r)), is_kem)
            x = delayed(m, x, name=f"x{lane}")
            product = multiply_add(m, scale, x, rounding.OFFSET, name=f"scaled{lane}")
            counts.append(product[rounding.FRACTION_BITS :][: QUOTIENT_BITS + 1])
        return counts

    def _apply_hints(
        self, m: Module, settings: Settings, counts: list[Value]
    ) -> tuple[list[Signal], Value]:
        """Stage 2: UseHint (FIPS 204, Algorithm 40), of which HighBits is the case with no hint.

        Other commands keep the plain quotient. Also says which quotients stand for zero.
        """
        splits_wrap = self._per_split(lambda split: split.wraps)
        wraps = settings.at(2, splits_wrap, name="wraps")
        reduces = settings.at(2, splits_wrap & self._is(Op.PACK_HIGH, Op.USE_HINTS), name="reduces")
        uses_hints = settings.at(2, self._is(Op.USE_HINTS), name="uses_hints")
        steps = settings.at(2, self._per_split(lambda s: s.steps * s.wraps), name="steps")
        highest = settings.at(2, self._per_split(lambda s: (s.steps - 1) * s.wraps), name="highest")

        quotients, zeros = [], []
        for lane, count in enumerate(counts):
            hint = delayed(m, self.b[lane][0], 2, name=f"hint{lane}") & uses_hints
            up, down = hint & count[0], hint & ~count[0]
            high = count[1 : 1 + STEP_BITS]
            # A value that cannot exceed a limit equals it as soon as it has all of its bits.
            at_steps, at_highest = (high & steps) == steps, (high & highest) == highest
            at_zero = high == 0

            quotient = Signal(QUOTIENT_BITS, name=f"quotient{lane}", reset_less=True)
            m.d.sync += quotient.eq(count[1:])
            with m.If(down & at_zero):
                m.d.sync += quotient[:STEP_BITS].eq(highest)
            with m.Elif(up & at_highest | reduces & ~hint & at_steps):
                m.d.sync += quotient[:STEP_BITS].eq(0)
            with m.Else():
                m.d.sync += quotient[:STEP_BITS].eq(high + Cat(hint, down).as_signed())
            quotients.append(quotient)
            zeros.append(wraps & (at_zero | at_steps))
        return quotients, Cat(zeros)

    def _locate(self, m: Module, settings: Settings) -> tuple[Value, Value]:
        """Stages 0 to 2: which r wrap around, and which have a high part of zero."""
        lanes = [self.r[lane] for lane in range(self.config.lanes)]
        top: Value = Const(0)
        bottom: Value = Const(0)
        for option, split in SPLITS.items():
            if split.wraps:
                name = option.name.lower()
                chosen = settings.at(1, self.command.rounding == option, name=name)
                in_top = Cat(exceeds(r, DSA_RING.q - 1 - split.half) for r in lanes)
                in_bottom = Cat(~exceeds(r, split.half) for r in lanes)
                top |= Mux(chosen, delayed(m, in_top, name=f"{name}_top"), 0)
                bottom |= Mux(chosen, delayed(m, in_bottom, name=f"{name}_bottom"), 0)
        return delayed(m, top, name="wrapped"), delayed(m, top | bottom, name="high_zero")

    def _recompose(
        self, m: Module, settings: Settings, quotients: list[Signal], wrapped: Value
    ) -> list[Value]:
        """Stages 2 to 4: the second DSP.

        As low = r - quotient * step - wrapped, and ~r = -r - 1, a command that wants low gets

            quotient * step + bias + ~r + wrapped = bias - 1 - low.

        MAKE_HINTS, whose quotient is not r's, adds 1 in place of `wrapped`.
        """
        wants_low = self._is(Op.PACK_LOW, Op.CHECK_NORM, Op.MAKE_HINTS)
        wants_r = self._is(Op.PACK) & in_ring(self.config.ntt_rings, self.command, DSA_RING)
        step = self._per_split(lambda split: split.step)
        factor = settings.at(3, Mux(wants_low, step, ~wants_r), name="factor")
        bias = settings.at(2, self._bias(), name="bias")
        use_r = settings.at(2, wants_low | wants_r, name="use_r")
        negate = settings.at(2, wants_low, name="negate")
        hinting = settings.at(2, self._is(Op.MAKE_HINTS), name="adds_one")

        bits = self.config.coefficient_bits + 2  # holds (-q, 2q)
        differences = []
        for lane, quotient in enumerate(quotients):
            r = delayed(m, self.r[lane], 2, name=f"r{lane}")
            term = Mux(use_r, r, 0) ^ negate.replicate(bits)
            addend = Signal(bits, name=f"addend{lane}", reset_less=True)
            carry = hinting | negate & wrapped[lane]
            m.d.sync += addend.eq(add_with_carry(bias, term, carry))
            total = multiply_add(m, factor, quotient, addend, name=f"difference{lane}")
            differences.append(total[:bits].as_signed())
        return differences

    def _check_range(self, settings: Settings, differences: list[Value]) -> Value:
        """Stage 4: which differences are out of range.

        |low| < bound exactly if bound - 1 - low is in [0, 2 * bound - 1), and r is in b's step
        exactly if half - (r - quotient * step) is in [0, 2 * half).
        """
        bias = settings.at(2, self._bias(), name="half_range")
        is_norm = settings.at(2, self._is(Op.CHECK_NORM), name="is_norm")
        limit = (2 * bias - is_norm)[: len(bias) + 2].as_signed()
        limit = settings.at(4, limit, name="limit")
        return Cat(difference[-1] | (difference >= limit) for difference in differences)

    def _bias(self) -> Value:
        command, bits = self.command, self.config.coefficient_bits
        power = [command.log_bias == bit for bit in range(bits)]
        successor = Cat(~power[0], power[0] | power[1], *power[2:])  # 2^log_bias + 1
        return (
            Mux(self._is(Op.PACK_LOW), successor, 0)
            | Mux(self._is(Op.CHECK_NORM), command.bound, 0)
            | Mux(self._is(Op.MAKE_HINTS), self._per_split(lambda split: split.half), 0)
        )

    def _is(self, *ops: Op) -> Value:
        return self.command.op.matches(*(op for op in ops if op in self.config.ops))

    def _per_split(self, constant: Callable[[Split], int]) -> Value:
        return choose(self.command.rounding, [constant(SPLITS[option]) for option in Rounding])

    def _per_ring(self, kem: Value, dsa: Value, is_kem: Value | None = None) -> Value:
        """One of two values, and no logic for a ring that this build lacks."""
        if len(self.config.ntt_rings) == 1:
            return kem if KEM_RING in self.config.rings else dsa
        if is_kem is None:
            is_kem = in_ring(self.config.ntt_rings, self.command, KEM_RING)
        return Mux(is_kem, kem, dsa)


def _fold(coefficient: Any) -> Value:
    return Cat(coefficient[: rounding.STICKY_BITS].any(), coefficient[rounding.STICKY_BITS :])
