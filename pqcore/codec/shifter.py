"""The codec's arithmetic where q is a power of two, so that scaling is only a shift."""

from typing import Any

from amaranth.hdl import Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic.modular import choose, delayed
from ..commands import Op, is_any
from ..config import EngineConfig
from ..rings import FRODO_RING, SABER_RING
from ..samplers import noise
from ..samplers.tables import FRODO_TABLES
from .settings import Settings


def _binary_bits(config: EngineConfig) -> int:
    return max(ring.bits for ring in config.rings if ring.binary)


def _distance(config: EngineConfig, command: Any, shifted: Op, big: Op) -> tuple[Value, Value]:
    """How far a command shifts, and whether it reverses. Reversal takes a field at the top."""
    reverses = is_any(command, {big} & config.ops)
    distance = Mux(is_any(command, {shifted}), command.shift, 0)
    return Mux(reverses, FRODO_RING.bits - command.width, distance)[:4], reverses


class FieldShifter(wiring.Component):
    """From fields to coefficients, with the Scaler's timing: shifted, reversed or sampled."""

    LATENCY = noise.LATENCY + 1

    command: data.View
    fields: data.View
    coefficients: data.View

    def __init__(self, config: EngineConfig) -> None:
        self.config = config
        super().__init__(
            {
                "command": In(config.command),
                "fields": In(config.word),
                "coefficients": Out(config.word),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, command, bits = self.config, self.command, _binary_bits(self.config)
        distance, reverses = _distance(config, command, Op.UNPACK_SHIFTED, Op.UNPACK_BIG)
        distance = delayed(m, distance, name="distance")
        reverses = delayed(m, reverses, 2, name="reverses")
        mask = choose(command.ring, [ring.q - 1 for ring in config.rings])[:bits]
        mask = delayed(m, mask, 2, name="mask")
        for lane, field in enumerate(self.fields):
            field = delayed(m, field[:bits], name=f"field{lane}")
            shifted = delayed(m, (field << distance)[:bits], name=f"shifted{lane}")
            m.d.sync += self.coefficients[lane].eq(Mux(reverses, shifted[::-1], shifted))

        for op, sampler in self._samplers(m).items():
            m.submodules[op.name.lower()] = sampler
            with m.If(delayed(m, is_any(command, {op}), noise.LATENCY, name=f"is_{op.name}")):
                for lane, sample in enumerate(sampler.samples):
                    m.d.sync += self.coefficients[lane].eq(sample & mask)
            m.d.comb += [a.eq(b) for a, b in zip(sampler.fields, self.fields, strict=True)]
        return m

    def _samplers(self, m: Module) -> dict[Op, Any]:
        samplers: dict[Op, Any] = {}
        lanes = self.config.lanes
        if Op.UNPACK_BINOMIAL in self.config.ops:
            binomial = noise.BinomialSampler(widest_half=SABER_RING.bits // 2, lanes=lanes)
            m.d.comb += binomial.half.eq(self.command.width[1:])
            samplers[Op.UNPACK_BINOMIAL] = binomial
        if Op.UNPACK_TABLE in self.config.ops:
            samplers[Op.UNPACK_TABLE] = table = noise.TableSampler(FRODO_TABLES, lanes=lanes)
            m.d.comb += table.table.eq(self.command.table)
        return samplers


class CoefficientShifter(wiring.Component):
    """From coefficients to fields, in LATENCY cycles: rounded or reversed.

    Bits above the command's width are arbitrary. `start` is as for `Settings`.
    """

    LATENCY = 2

    command: data.View
    start: Signal
    r: data.View
    fields: data.View

    def __init__(self, config: EngineConfig) -> None:
        self.config = config
        super().__init__(
            {
                "command": In(config.command),
                "start": In(1),
                "r": In(config.word),
                "fields": Out(config.word),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        command, bits, settings = self.command, _binary_bits(self.config), Settings(m, self.start)
        distance, reverses = _distance(self.config, command, Op.PACK_SHIFTED, Op.PACK_BIG)
        offset = Mux(is_any(command, {Op.PACK_SHIFTED}), command.offset, 0)
        offset = settings.at(0, offset, name="offset")
        reverses = settings.at(0, reverses, name="reverses")
        distance = settings.at(1, distance, name="distance")
        for lane, r in enumerate(self.r):
            total = Mux(reverses, r[:bits][::-1], r[:bits]) + offset
            total = delayed(m, total[:bits], name=f"total{lane}")
            m.d.sync += self.fields[lane].eq(total >> distance)
        return m
