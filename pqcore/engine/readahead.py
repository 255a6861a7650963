"""Hides byte memory's latency from a bus master that reads in order."""

from typing import Any

from amaranth.hdl import Cat, Const, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..config import EngineConfig
from ..ports import ByteReader


class ReadAhead(wiring.Component):
    """Gives the 32-bit word that `load` numbers on `word`, with `load.ready`, and fetches the next.

    `written` says that byte memory is being written, anywhere. It clears what has been read ahead,
    which is therefore never stale and does not outlast a wipe. Timing depends on no data.
    """

    load: stream.Interface
    word: Signal
    byte_read: Any
    byte_data: Signal
    written: Signal

    def __init__(self, config: EngineConfig) -> None:
        super().__init__(
            {
                "load": In(stream.Signature(config.address_bits - 2)),
                "word": Out(32),
                "byte_read": Out(ByteReader(config)),
                "byte_data": In(32),
                "written": In(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        request = self.byte_read.request  # the bus is the first client, so it never waits
        number = Signal.like(self.load.payload)
        fetching, held = Signal(), Signal()
        demanded = Signal()  # fetched for the waiting load, so as good as when that began
        stale = Signal()
        written = Signal()

        m.d.comb += [
            request.payload.eq(Cat(Const(0, 2), number)),
            self.load.ready.eq(self.load.valid & held & (number == self.load.payload)),
        ]
        m.d.sync += [request.valid.eq(0), written.eq(self.written)]
        with m.If(written & ~demanded):
            m.d.sync += [stale.eq(1), held.eq(0), self.word.eq(0)]
        with m.If(self.byte_read.valid):
            m.d.sync += fetching.eq(0)
            with m.If(demanded | ~(stale | written)):
                m.d.sync += [held.eq(1), self.word.eq(self.byte_data)]
        with m.If(self.load.valid & ~fetching):
            m.d.sync += [
                number.eq(self.load.payload + self.load.ready),
                request.valid.eq(1),
                fetching.eq(1),
                demanded.eq(~self.load.ready),
                *(flag.eq(0) for flag in (held, stale, self.word)),
            ]
        return m
