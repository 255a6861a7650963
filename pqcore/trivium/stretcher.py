"""Puts Trivium between a sponge and its sampler."""

from amaranth.hdl import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from .core import Trivium

WORD_BITS = 64
KEY_WORDS = 3  # whose first twenty bytes are the key and the IV


class Stretcher(wiring.Component):
    """Passes `i` to `o`; but after a `start` with `stretches`, gives the keystream that it keys.

    That lasts until `stop`.
    """

    start: Signal
    stretches: Signal
    stop: Signal
    i: stream.Interface
    o: stream.Interface

    def __init__(self) -> None:
        words = stream.Signature(WORD_BITS)
        pulses = dict.fromkeys(("start", "stretches", "stop"), In(1))
        super().__init__({**pulses, "i": In(words), "o": Out(words)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.trivium = trivium = Trivium(width=WORD_BITS)
        first = Signal((KEY_WORDS - 1) * WORD_BITS)
        stretching, wanted = Signal(), Signal(range(KEY_WORDS + 1))
        m.d.comb += Cat(trivium.key, trivium.iv).eq(Cat(first, self.i.payload))
        with m.If(~stretching):
            wiring.connect(m, wiring.flipped(self.i), wiring.flipped(self.o))
        with m.Elif(wanted == 0):
            wiring.connect(m, trivium.o, wiring.flipped(self.o))
        with m.Elif(self.i.valid):
            m.d.comb += [self.i.ready.eq(1), trivium.start.eq(wanted == 1)]
            m.d.sync += [first.eq(Cat(first[WORD_BITS:], self.i.payload)), wanted.eq(wanted - 1)]
        with m.If(self.start):
            m.d.sync += [stretching.eq(self.stretches), wanted.eq(KEY_WORDS)]
        with m.Elif(self.stop):
            m.d.sync += stretching.eq(0)
        return m
