"""Stores a stream of words as polynomials."""

from typing import Any

from amaranth.hdl import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..config import BANKS, EngineConfig
from ..ports import RowWriter, Wipe
from .fifo import Fifo


class PolyWriter(wiring.Component):
    """Gathers words that come at any pace into the rows that polynomial memory takes.

    Each transfer on `slot` names where the next `words_per_slot` words of `i` go; words may come
    before their slot. A pipeline that cannot stall may start a word whenever `room` is high,
    provided that it is at most SLACK cycles deep. `done` pulses once a polynomial can be read.
    """

    SLACK = 10

    slot: stream.Interface
    i: stream.Interface
    room: Signal
    done: Signal
    busy: Signal
    row_write: Any
    wipe: Any

    def __init__(self, config: EngineConfig) -> None:
        self.config = config
        super().__init__(
            {
                "slot": In(stream.Signature(range(config.slots))),
                "i": In(stream.Signature(config.word)),
                "room": Out(1),
                "done": Out(1),
                "busy": Out(1),
                "row_write": Out(RowWriter(config)),
                "wipe": In(Wipe()),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.fifo = fifo = Fifo(self.config.word)
        wiring.connect(m, wiring.flipped(self.i), fifo.i)
        wiring.connect(m, wiring.flipped(self.wipe), fifo.wipe)
        port = self.row_write

        has_slot = Signal()
        slot = Signal.like(self.slot.payload)
        index = Signal(range(self.config.rows_per_slot))
        draining = Signal()  # a row is on its way out; it has left by the next turn

        m.d.comb += [
            self.slot.ready.eq(~has_slot),
            port.en.eq(has_slot & (fifo.level >= BANKS)),
            port.row.eq(Cat(index, slot)),
            fifo.o.ready.eq(draining),
            self.busy.eq(has_slot | draining),
        ]
        m.d.sync += [
            port.data.eq(fifo.o.payload),
            self.room.eq(fifo.level < fifo.depth - self.SLACK - 1),
            self.done.eq(0),
        ]
        with m.If(~has_slot):
            m.d.sync += [has_slot.eq(self.slot.valid), slot.eq(self.slot.payload)]
        with m.If(port.turn):
            m.d.comb += fifo.o.ready.eq(port.en)
            m.d.sync += [draining.eq(port.en), index.eq(index + port.en)]
            with m.If(port.en & index.all()):
                m.d.sync += [has_slot.eq(0), self.done.eq(1)]
        return m
