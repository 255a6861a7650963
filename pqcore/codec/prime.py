"""The codec's arithmetic for primes other than those of ML-KEM and ML-DSA."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic.modular import add_if_negative, choose, delayed, multiply_add
from ..commands import Op, is_any
from ..config import EngineConfig
from ..samplers import noise
from .settings import Settings, modulus

MOST_COMPRESSED_BITS = 8


def _below(bit: Value, bits: int) -> Value:
    """2^`bit` - 1."""
    return Cat(bit > position for position in range(bits))


class PrimeScaler(wiring.Component):
    """From fields to coefficients, with the Scaler's timing and ports."""

    LATENCY = noise.LATENCY + 1

    command: data.View
    fields: data.View
    coefficients: data.View
    out_of_range: Signal

    def __init__(self, config: EngineConfig) -> None:
        self.config = config
        super().__init__(
            {
                "command": In(config.command),
                "fields": In(config.fields),
                "coefficients": Out(config.word),
                "out_of_range": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, command, bits = self.config, self.command, self.config.coefficient_bits

        def late(op: Op, cycles: int) -> Value:
            return delayed(m, is_any(command, {op} & config.ops), cycles, name=op.name.lower())

        q = delayed(m, modulus(config.rings, command), name="q")
        late_q = delayed(m, q, name="late_q")
        upper = delayed(m, ~_below(command.width - 1, bits + 1), name="upper")  # the sign and on
        is_signed, checks = late(Op.UNPACK_SIGNED, 1), late(Op.UNPACK, 2)
        others = []  # whether each is wanted, and its values, after two cycles
        if Op.DECOMPRESS in config.ops:
            others.append((late(Op.DECOMPRESS, 2), self._decompress(m, q)))
        if Op.UNPACK_BINOMIAL in config.ops:
            half = config.fields.size // config.lanes // 2
            m.submodules.binomial = sampler = noise.BinomialSampler(
                widest_half=half, lanes=config.lanes
            )
            m.d.comb += [sampler.half.eq(command.width[1:]), sampler.fields.eq(self.fields)]
            others.append((late(Op.UNPACK_BINOMIAL, 2), list(sampler.samples)))

        faults = []
        for lane, field in enumerate(self.fields):
            x = delayed(m, field[:bits], name=f"x{lane}")
            plain = Signal(signed(bits + 1), name=f"plain{lane}", reset_less=True)
            m.d.sync += plain.eq(Mux(is_signed, x | Mux((x & upper).any(), upper, 0), x - q))
            value: Any = plain
            for wanted, values in others:
                value = Mux(wanted, values[lane], value)
            m.d.sync += self.coefficients[lane].eq(add_if_negative(value, late_q, bits))
            faults.append(checks & ~plain[-1])
        m.d.sync += self.out_of_range.eq(Cat(faults).any())
        return m

    def _decompress(self, m: Module, q: Value) -> list[Value]:
        top = MOST_COMPRESSED_BITS
        values = []
        for lane, field in enumerate(self.fields):
            x = choose(self.command.width[:4], [field[:top] << top - w for w in range(top + 1)])
            x = delayed(m, x[:top], name=f"fraction{lane}")
            values.append(multiply_add(m, q, x, 1 << top - 1, name=f"scaled{lane}")[top:])
        return values


class PrimeRounder(wiring.Component):
    """From coefficients to fields, and CHECK_MARGIN's verdicts, with the Rounder's ports."""

    latency = 3

    command: data.View
    start: Signal
    r: data.View
    b: data.View
    fields: data.View
    outside: Signal

    def __init__(self, config: EngineConfig) -> None:
        self.config = config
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
        settings, ops = Settings(m, self.start), self.config.ops
        m.d.sync += self.fields.eq(delayed(m, self.r, 2, name="r"))
        if Op.COMPRESS in ops:
            self._compress(m, settings)
        if Op.PACK_CENTRED in ops:
            self._round(m, settings)
        return m

    def _compress(self, m: Module, settings: Settings) -> None:
        command = self.command
        point = 2 * self.config.coefficient_bits + 1  # enough that it never rounds wrongly
        scales = [
            choose(
                command.width[:4],
                [((1 << point + w) + r.q // 2) // r.q for w in range(MOST_COMPRESSED_BITS + 1)],
            )
            for r in self.config.rings
        ]
        scale = settings.at(1, choose(command.ring, scales), name="scale")
        wanted = settings.at(2, is_any(command, {Op.COMPRESS}), name="compresses")
        for lane, r in enumerate(self.r):
            x = delayed(m, r, name=f"x{lane}")
            product = multiply_add(m, scale, x, 1 << point - 1, name=f"scaled{lane}")
            with m.If(wanted):
                m.d.sync += self.fields[lane].eq(product[point:])

    def _round(self, m: Module, settings: Settings) -> None:
        """c = r mod+- q is high * 2^d + low, so c + 2^(d-1) - 1 has high above its low d bits."""
        command, bits, rings = self.command, self.config.coefficient_bits, self.config.rings
        mask = _below(command.log_bias, bits)
        half_q = choose(command.ring, [ring.q // 2 for ring in rings])
        q, middle = (settings.at(0, x, name="q") for x in (modulus(rings, command), half_q))
        bias = settings.at(1, mask[1:], name="bias")
        edge = settings.at(1, (half_q - command.margin)[:bits], name="edge")
        wanted = settings.at(2, is_any(command, {Op.PACK_CENTRED}), name="rounds")
        shift, low_bits = (
            settings.at(2, command.log_bias, name="d"),
            settings.at(2, mask, name="mask"),
        )
        least = settings.at(3, command.margin, name="least")
        beyond = settings.at(3, (mask - command.margin)[:bits], name="beyond")

        for lane, r in enumerate(self.r):
            centred = delayed(
                m, Mux(r > middle, r - q, r)[:bits].as_signed(), name=f"centred{lane}"
            )
            raised = delayed(m, centred + bias, name=f"raised{lane}")
            near_wrap = Cat(centred >= edge, centred + edge <= 0)
            near_wrap = delayed(m, near_wrap, 2, name=f"near_wrap{lane}")
            low = delayed(m, (raised & low_bits)[:bits], name=f"low{lane}")
            with m.If(wanted):
                m.d.sync += self.fields[lane].eq(raised >> shift)
            m.d.sync += self.outside[lane].eq(near_wrap.any() | (low < least) | (low >= beyond))
