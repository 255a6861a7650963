"""Stores the sponge's output as bytes."""

from amaranth.hdl import Cat, Module, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..config import EngineConfig
from ..keccak.round import LANE_BITS
from ..ports import WORD_BYTES, byte_writer
from .cursor import LAST_BYTE, Cursor, byte_range


class Squeezer(wiring.Component):
    """Fills `range` with the next bytes of `i`, a lane a cycle.

    Pulse `start` while `busy` is low; `busy` falls after the last write. Even for an empty range
    it waits until `i` is valid. A lane that is only partly used stays on `i` for the next range,
    unless `close` says that it has been withdrawn.
    """

    start: Signal
    range: data.View
    busy: Signal
    i: stream.Interface
    close: Signal
    byte_write: stream.Interface

    def __init__(self, config: EngineConfig) -> None:
        self.config = config
        super().__init__(
            {
                "start": In(1),
                "range": In(byte_range(config)),
                "busy": Out(1),
                "i": In(stream.Signature(LANE_BITS)),
                "close": In(1),
                "byte_write": Out(byte_writer(config)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.cursor = cursor = Cursor(self.config)
        write = self.byte_write
        active, writing = Signal(), Signal()  # active, and the range is not empty
        offset = cursor.offset
        mask = Cat((offset <= byte) & (cursor.last >= byte) for byte in range(WORD_BYTES))

        m.d.comb += [
            cursor.load.eq(~active),
            cursor.range.eq(self.range),
            self.busy.eq(active | write.valid),
        ]
        with m.If(~write.valid | write.ready):
            m.d.comb += [
                cursor.step.eq(self.i.valid),
                self.i.ready.eq(writing & (cursor.last == LAST_BYTE)),
            ]
            m.d.sync += [
                write.valid.eq(writing & self.i.valid),
                write.p.address.eq(cursor.address),
                write.p.data.eq(self.i.payload),
                write.p.mask.eq(mask),
            ]
        with m.If(cursor.step & writing):
            m.d.sync += offset.eq(cursor.last + 1)
        with m.If(cursor.step & cursor.final):
            m.d.sync += [active.eq(0), writing.eq(0)]
        with m.If(self.start):
            m.d.sync += [active.eq(1), writing.eq(self.range.length != 0)]
        with m.If(self.close):
            m.d.sync += offset.eq(0)
        return m
