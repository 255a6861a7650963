"""Turns ranges of byte memory into a stream."""

from typing import Any

from amaranth.hdl import Module, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..config import EngineConfig
from ..ports import WORD_BYTES, ByteReader, Wipe
from .fifo import Fifo


class ByteFetcher(wiring.Component):
    """For each transfer on `start`, gives `words` (0 or more) 64-bit words from `address` on.

    It reads ahead, a word a cycle, and takes the next range once this one has been requested.
    """

    start: stream.Interface
    o: stream.Interface
    byte_read: Any
    wipe: Any

    def __init__(self, config: EngineConfig, *, most_words: int) -> None:
        job = data.StructLayout({"address": config.address_bits, "words": range(most_words + 1)})
        super().__init__(
            {
                "start": In(stream.Signature(job)),
                "o": Out(stream.Signature(8 * WORD_BYTES)),
                "byte_read": Out(ByteReader(config)),
                "wipe": In(Wipe()),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.fifo = fifo = Fifo(8 * WORD_BYTES)
        wiring.connect(m, fifo.o, wiring.flipped(self.o))
        wiring.connect(m, wiring.flipped(self.wipe), fifo.wipe)
        request = self.byte_read.request
        remaining = Signal.like(self.start.p.words)
        active = Signal()
        room = fifo.level < fifo.depth // 2  # the other half holds the reads in flight

        m.d.comb += [
            fifo.i.valid.eq(self.byte_read.valid),
            fifo.i.payload.eq(self.byte_read.data),
            self.start.ready.eq(~active),
        ]
        with m.If(~active):
            wanted = self.start.valid & (self.start.p.words != 0)
            m.d.sync += [
                request.payload.eq(self.start.p.address),
                remaining.eq(self.start.p.words),
                active.eq(wanted),
                request.valid.eq(wanted & room),
            ]
        with m.Elif(~request.valid):
            m.d.sync += request.valid.eq(room)
        with m.Elif(request.ready):
            m.d.sync += [
                request.payload.eq(request.payload + WORD_BYTES),
                remaining.eq(remaining - 1),
                active.eq(remaining != 1),
                request.valid.eq((remaining != 1) & room),
            ]
        return m
