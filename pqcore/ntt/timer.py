"""The control that travels down the NTT's pipeline beside each polynomial."""

from collections.abc import Callable, Sequence

from amaranth.hdl import Cat, Module, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic.modular import choose
from ..arithmetic.table import lookup
from ..config import EngineConfig
from ..rings import Ring


def token_layout(config: EngineConfig) -> data.StructLayout:
    """`start` pulses two cycles before a polynomial's first word; the rest is valid with it."""
    return data.StructLayout({"start": 1, "inverse": 1, "ring": range(len(config.ntt_rings))})


class Timer(wiring.Component):
    """Follows a polynomial into one section of the pipeline, a cycle ahead of its words.

    `time` counts the words while `running`, and rests at zero. The token leaves after
    `latencies[inverse]` cycles (2 to `transform_words`); its mode holds until the next one comes.
    """

    i: data.View
    o: data.View
    time: Signal
    running: Signal

    def __init__(self, config: EngineConfig, latencies: Sequence[int]) -> None:
        self.config = config
        self.latencies = latencies
        super().__init__(
            {
                "i": In(token_layout(config)),
                "o": Out(token_layout(config)),
                "time": Out(range(config.transform_words)),
                "running": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        due = choose(self.o.inverse, [self.time == latency - 2 for latency in self.latencies])
        m.d.sync += [
            self.time.eq(self.time + self.running),
            self.running.eq(self.i.start | self.running & ~self.time.all()),
            self.o.start.eq(self.running & due),
        ]
        with m.If(self.i.start):
            m.d.sync += [self.o.inverse.eq(self.i.inverse), self.o.ring.eq(self.i.ring)]
        return m

    def tabulate(self, m: Module, entry: Callable[[Ring, bool, int], int], *, name: str) -> Value:
        """entry(ring, inverse, time), in step with the words."""
        rings = self.config.ntt_rings
        entries = [
            entry(rings[min(ring, len(rings) - 1)], inverse, time)
            for ring in range(1 << len(self.o.ring))
            for inverse in (False, True)
            for time in range(self.config.transform_words)
        ]
        return lookup(m, Cat(self.time, self.o.inverse, self.o.ring), entries, name=name)
