"""The parts of the NTT that only move coefficients about."""

from collections.abc import Sequence
from typing import Any

from amaranth.hdl import Module, Mux, Shape, Signal, Value
from amaranth.lib import data, memory, wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic.modular import choose, delayed
from ..config import EngineConfig
from ..ports import Wipe
from ..stream.delayline import DelayLine
from .plan import Exchange


class Commutator(wiring.Component):
    """Carries out `exchanges[inverse]`, with that exchange's latency.

    `time` and `inverse` come a cycle before their word. To swap the top lane bit with time bit t,
    the upper lanes wait 2^t cycles, the halves cross while that bit is set, and the lower lanes
    then wait as long.
    """

    i: data.View
    o: data.View
    time: Signal
    inverse: Signal
    wipe: Any

    def __init__(self, config: EngineConfig, shape: Shape, exchanges: Sequence[Exchange]) -> None:
        self.exchanges = exchanges
        word = data.ArrayLayout(shape, config.lanes)
        super().__init__(
            {
                "i": In(word),
                "o": Out(word),
                "time": In(range(config.transform_words)),
                "inverse": In(1),
                "wipe": In(Wipe()),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        inverse = delayed(m, self.inverse, name="inverse")
        crossed = self._cross(m) if any(step.latency for step in self.exchanges) else self.i
        for lane in range(len(self.o)):
            options = [
                crossed[lane] if step.latency else self.i[step.lanes[lane]]
                for step in self.exchanges
            ]
            same = all(step.latency for step in self.exchanges)
            m.d.comb += self.o[lane].eq(options[0] if same else choose(inverse, options))
        return m

    def _cross(self, m: Module) -> data.View:
        bits = [step.time_bit for step in self.exchanges if step.time_bit is not None]
        cross = choose(self.inverse, [self.time[bit] for bit in bits])
        cross = delayed(m, cross, name="cross", reset_less=False)

        def wait(value: Value, name: str) -> Value:
            latencies = [1 << bit for bit in bits]
            m.submodules[name] = line = DelayLine(len(value), longest=max(latencies))
            wiring.connect(m, wiring.flipped(self.wipe), line.wipe)
            m.d.comb += [line.i.eq(value), line.cycles.eq(choose(self.inverse, latencies))]
            return line.o

        word = self.i.as_value()
        half = len(word) // 2
        lower, upper = word[:half], wait(word[half:], "upper")
        crossed = Signal.like(self.i)
        m.d.comb += [
            crossed.as_value()[:half].eq(wait(Mux(cross, upper, lower), "lower")),
            crossed.as_value()[half:].eq(Mux(cross, lower, upper)),
        ]
        return crossed


class Rotator(wiring.Component):
    """Rotates the time bits of one direction's polynomials; the other's keep their order.

    It rotates forward transforms left, so that the two halves alternate, or inverse ones right.
    `time`, `running` and `inverse` come a cycle before their word.
    """

    PASS_LATENCY = 3

    i: data.View
    o: data.View
    time: Signal
    running: Signal
    inverse: Signal
    wipe: Any

    def __init__(self, config: EngineConfig, *, rotates_inverse: bool, padding: int) -> None:
        self.config = config
        self.rotates_inverse = rotates_inverse
        self.latencies = [self.PASS_LATENCY + padding] * 2
        self.latencies[rotates_inverse] = self.rotate_latency(config)
        super().__init__(
            {
                "i": In(config.word),
                "o": Out(config.word),
                "time": In(range(config.transform_words)),
                "running": In(1),
                "inverse": In(1),
                "wipe": In(Wipe()),
            }
        )

    @classmethod
    def rotate_latency(cls, config: EngineConfig) -> int:
        return cls.PASS_LATENCY + config.transform_words // 2 - 1  # the farthest that a word moves

    def elaborate(self, platform: object) -> Module:
        m = Module()
        storage: memory.Memory = memory.Memory(
            shape=self.config.word.size, depth=self.config.transform_words, init=[]
        )
        m.submodules.storage = storage
        write, read = storage.write_port(), storage.read_port()

        # The read address sweeps on, and each word is stored where it will be at the right time.
        places: list[Value] = [self.time] * 2
        places[self.rotates_inverse] = self.time.rotate_left(-1 if self.rotates_inverse else 1)
        ahead = choose(self.inverse, [latency - 1 for latency in self.latencies])
        first, held = Signal.like(self.time), Signal.like(self.time)
        address, enable = Signal.like(self.time), Signal()
        m.d.comb += first.eq(Mux(self.time == 0, read.addr + ahead, held))
        m.d.sync += [
            read.addr.eq(read.addr + 1),
            held.eq(first),
            address.eq(first + choose(self.inverse, places)),
            enable.eq(self.running),
            self.o.eq(read.data),
        ]
        m.d.comb += [
            write.addr.eq(Mux(self.wipe.active, self.wipe.address, address)),
            write.en.eq(self.wipe.active | enable),
            write.data.eq(self.i),
        ]
        return m
