"""One pipeline for every distribution."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..commands import Distribution
from ..config import EngineConfig
from ..ports import WORD_BYTES, Wipe
from ..stream.splitter import FieldSplitter
from .compactor import Compactor
from .distributions import rules_for
from .shuffle import MAX_TAU, Shuffle


class Sampler(wiring.Component):
    """Samples a polynomial from the words of `i`, trying `lanes` candidates a cycle.

    Pulse `start`, with `distribution` and for CHALLENGE `tau`, while `busy` is low. The words of
    the polynomial come on `word` with `valid`, at most five cycles after one with `room`, and
    cannot be held back. `done` pulses in the last cycle of `busy`, one before the last word; more
    of `i` may have been taken than was used. `starved` says that the words taken so far have all
    been tried, and are not enough. Only rejections affect the timing.
    """

    start: Signal
    distribution: Signal
    tau: Signal
    busy: Signal
    done: Signal
    i: stream.Interface
    starved: Signal
    room: Signal
    valid: Signal
    word: data.View
    wipe: Any

    def __init__(self, config: EngineConfig) -> None:
        self.config = config
        self.rules = rules_for(config)
        super().__init__(
            {
                "start": In(1),
                "distribution": In(Distribution),
                "tau": In(range(MAX_TAU + 1)),
                "busy": Out(1),
                "done": Out(1),
                "i": In(stream.Signature(8 * WORD_BYTES)),
                "starved": Out(1),
                "room": In(1),
                "valid": Out(1),
                "word": Out(config.word),
                "wipe": In(Wipe()),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        lanes = self.config.lanes
        widths: dict[Distribution, int] = {
            name: rule.width for name, rule in self.rules.items() if name != Distribution.CHALLENGE
        }
        # With four words in hand it keeps up with any width, across the gap between blocks too.
        splitter = FieldSplitter(lanes=lanes, widths=widths.values(), least_words=4)
        compactor = Compactor(self.config)
        m.submodules.splitter, m.submodules.compactor = splitter, compactor

        distribution = Signal(Distribution)
        splitting = Signal()
        in_flight = Signal(splitter.latency)  # as `splitter.valid`, but it ends with the polynomial
        taken = splitter.take.valid & splitter.take.ready
        m.d.sync += in_flight.eq(Cat(taken, in_flight))
        m.d.comb += [
            splitter.flush.eq(~splitting),
            splitter.i.valid.eq(self.i.valid),
            splitter.i.payload.eq(self.i.payload),
            splitter.take.valid.eq(splitting & self.room),
            self.done.eq(compactor.done),
            self.valid.eq(compactor.valid),
            self.word.eq(compactor.word),
        ]
        with m.If(splitting):
            pending = Cat(splitter.take.ready, in_flight, compactor.accept, self.done)
            m.d.comb += [self.i.ready.eq(splitter.i.ready), self.starved.eq(~pending.any())]
        with m.If(~self.busy):
            m.d.sync += [self.busy.eq(self.start), distribution.eq(self.distribution)]
            with m.Switch(self.distribution):
                for name, width in widths.items():
                    with m.Case(name):
                        m.d.sync += [splitting.eq(self.start), splitter.take.payload.eq(width)]

        sources = dict.fromkeys(widths, (in_flight[-1], splitter.fields))
        if Distribution.CHALLENGE in self.rules:
            shuffle = self._add_shuffle(m, splitting)
            sources[Distribution.CHALLENGE] = (shuffle.valid, shuffle.trits)
        self._decode(m, distribution, sources, compactor)

        with m.If(self.done):
            m.d.sync += [self.busy.eq(0), splitting.eq(0), in_flight.eq(0), compactor.accept.eq(0)]
        return m

    def _add_shuffle(self, m: Module, splitting: Signal) -> Shuffle:
        m.submodules.shuffle = shuffle = Shuffle(lanes=self.config.lanes)
        wiring.connect(m, wiring.flipped(self.wipe), shuffle.wipe)
        m.d.comb += [
            shuffle.start.eq(self.start & (self.distribution == Distribution.CHALLENGE)),
            shuffle.tau.eq(self.tau),
            shuffle.i.valid.eq(self.i.valid),
            shuffle.i.payload.eq(self.i.payload),
            shuffle.room.eq(self.room),
        ]
        with m.If(~splitting):
            m.d.comb += [self.i.ready.eq(shuffle.i.ready), self.starved.eq(shuffle.starved)]
        return shuffle

    def _decode(
        self,
        m: Module,
        distribution: Signal,
        sources: dict[Distribution, tuple[Value, data.View]],
        compactor: Compactor,
    ) -> None:
        """Two stages: judge each field, then bring it into [0, q) with the lane's one adder."""
        bits = self.config.coefficient_bits
        for lane in range(self.config.lanes):
            value, addend = Signal(bits, name=f"value{lane}"), Signal(bits, name=f"addend{lane}")
            negative, accept = Signal(name=f"negative{lane}"), compactor.accept[lane]
            m.d.sync += [value.eq(0), negative.eq(0), accept.eq(0)]
            with m.Switch(distribution):
                for name, rule in self.rules.items():
                    valid, fields = sources[name]
                    candidate = rule.decode(fields[lane][: rule.width])
                    with m.Case(name):
                        m.d.sync += [
                            accept.eq(valid & candidate.accept),
                            value.eq(candidate.value),
                            negative.eq(candidate.negative),
                        ]
                        m.d.comb += addend.eq(Mux(negative, rule.offset + rule.ring.q, rule.offset))
            m.d.sync += compactor.values[lane].eq(value + addend)
