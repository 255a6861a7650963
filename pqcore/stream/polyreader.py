"""Turns slots of polynomial memory into a stream."""

from collections.abc import Sequence
from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic.modular import delayed
from ..config import BANKS, EngineConfig
from ..ports import ROW_READ_LATENCY, RowReader, Wipe
from .fifo import Fifo


class PolyReader(wiring.Component):
    """For each transfer on `slot`, gives that slot's words on `o`, up to one a cycle.

    It reads ahead, and takes the next slot once this one has been requested. `busy` lasts until
    the last word has been taken.
    """

    slot: stream.Interface
    o: stream.Interface
    busy: Signal
    row_read: Any
    wipe: Any

    def __init__(self, config: EngineConfig) -> None:
        self.config = config
        super().__init__(
            {
                "slot": In(stream.Signature(range(config.slots))),
                "o": Out(stream.Signature(config.word)),
                "busy": Out(1),
                "row_read": Out(RowReader(config)),
                "wipe": In(Wipe()),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.fifo = fifo = Fifo(self.config.word)
        wiring.connect(m, fifo.o, wiring.flipped(self.o))
        wiring.connect(m, wiring.flipped(self.wipe), fifo.wipe)
        port = self.row_read

        active, slot = Signal(), Signal.like(self.slot.payload)
        index = Signal(range(self.config.rows_per_slot))
        reserved = Signal(range(fifo.depth + 1))  # words in the Fifo or on their way to it
        request = port.turn & port.en
        m.d.comb += [
            self.slot.ready.eq(~active),
            self.busy.eq(active | reserved.any()),
            port.en.eq(active & (reserved <= fifo.depth - BANKS)),
            port.row.eq(Cat(index, slot)),
            fifo.i.valid.eq(port.valid),
            fifo.i.payload.eq(port.data),
        ]
        m.d.sync += reserved.eq(reserved + Mux(request, BANKS, 0) - (self.o.valid & self.o.ready))
        with m.If(~active):
            m.d.sync += [active.eq(self.slot.valid), slot.eq(self.slot.payload)]
        with m.If(request):
            m.d.sync += [index.eq(index + 1), active.eq(~index.all())]
        return m


def share_port(m: Module, port: Any, readers: Sequence[PolyReader]) -> None:
    """Gives each turn of one read port to the first of two readers that wants it."""
    first, second = (reader.row_read for reader in readers)
    for_first = Signal()
    with m.If(port.turn):
        m.d.sync += for_first.eq(first.en)
    for_first = delayed(m, for_first, ROW_READ_LATENCY - 1, name="for_first", reset_less=False)
    m.d.comb += [
        port.en.eq(first.en | second.en),
        port.row.eq(Mux(first.en, first.row, second.row)),
        first.turn.eq(port.turn),
        second.turn.eq(port.turn & ~first.en),
        first.valid.eq(port.valid & for_first),
        second.valid.eq(port.valid & ~for_first),
        first.data.eq(port.data),
        second.data.eq(port.data),
    ]
