"""The encoder's first step: the sum or difference of its operands."""

from amaranth.hdl import Module, Mux, Signal, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic.modular import add_if_negative
from ..commands import Combine
from ..config import EngineConfig
from .gates import add_with_carry
from .settings import Settings, modulus


class Combiner(wiring.Component):
    """r = a, a + b or a - b mod q, as the command's `combine` says, a word every cycle.

    `b` comes one cycle after `a`, and `r` LATENCY cycles after. `start` is as for `Settings`.
    """

    LATENCY = 3

    command: data.View
    start: Signal
    a: data.View
    b: data.View
    r: data.View

    def __init__(self, config: EngineConfig) -> None:
        self.config = config
        super().__init__(
            {
                "command": In(config.command),
                "start": In(1),
                "a": In(config.word),
                "b": In(config.word),
                "r": Out(config.word),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        bits, combine = self.config.coefficient_bits, self.command.combine
        q = modulus(self.config.rings, self.command)
        settings = Settings(m, self.start)
        excess = settings.at(0, Mux(combine == Combine.SUM, q, 0), name="excess")
        use_b = settings.at(1, combine != Combine.A, name="use_b")
        subtract = settings.at(1, combine == Combine.DIFFERENCE, name="subtract")
        correction = settings.at(2, q, name="correction")

        for lane in range(self.config.lanes):
            # A sum loses q while `a` waits for `b`, so that every case needs the same correction.
            lowered = Signal(signed(bits + 1), name=f"lowered{lane}", reset_less=True)
            total = Signal(signed(bits + 1), name=f"total{lane}", reset_less=True)  # in [-q, q)
            operand = Mux(use_b, self.b[lane], 0) ^ subtract.replicate(bits + 1)
            m.d.sync += [
                lowered.eq(self.a[lane] - excess),
                total.eq(add_with_carry(lowered, operand, subtract)),
                self.r[lane].eq(add_if_negative(total, correction, bits)),
            ]
        return m
