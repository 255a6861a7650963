"""Streams a polynomial of several slots in, and a result out."""

from typing import Any

from amaranth.hdl import Module, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic.modular import choose
from ..config import EngineConfig
from ..ports import RowReader, RowWriter, Wipe
from .polyreader import PolyReader
from .polywriter import PolyWriter


class SlotRun(wiring.Component):
    """After `start`, gives the `reads` slots from the command's `a` on `o`, while `reading`.

    It stores the words of `i` in the `writes` slots from its `dst`, while `writing`. `reads` is the
    length of the command's ring, and `room` is as for a PolyWriter.
    """

    command: data.View
    start: Signal
    reads: Signal
    writes: Signal
    o: stream.Interface
    i: stream.Interface
    room: Signal
    reading: Signal
    writing: Signal
    row_read: Any
    row_write: Any
    wipe: Any

    def __init__(self, config: EngineConfig) -> None:
        self.config = config
        count = range(config.transform_n // config.n + 1)
        super().__init__(
            {
                "command": In(config.command),
                "start": In(1),
                "reads": Out(count),
                "writes": In(count),
                "o": Out(stream.Signature(config.word)),
                "i": In(stream.Signature(config.word)),
                **dict.fromkeys(("room", "reading", "writing"), Out(1)),
                "row_read": Out(RowReader(config)),
                "row_write": Out(RowWriter(config)),
                "wipe": In(Wipe()),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, command = self.config, self.command
        m.submodules.reader = reader = PolyReader(config)
        m.submodules.writer = writer = PolyWriter(config)
        wiring.connect(m, reader.row_read, wiring.flipped(self.row_read))
        wiring.connect(m, writer.row_write, wiring.flipped(self.row_write))
        wiring.connect(m, wiring.flipped(self.wipe), reader.wipe, writer.wipe)
        wiring.connect(m, reader.o, wiring.flipped(self.o))
        wiring.connect(m, wiring.flipped(self.i), writer.i)
        m.d.comb += [
            self.reads.eq(choose(command.ring, [config.slots_in(ring) for ring in config.rings])),
            self.room.eq(writer.room),
            self.reading.eq(reader.slot.valid | reader.busy),
            self.writing.eq(writer.slot.valid | writer.busy),
        ]
        for port, first, count in (
            (reader.slot, command.a, self.reads),
            (writer.slot, command.dst, self.writes),
        ):
            left = Signal.like(count)
            m.d.comb += port.valid.eq(left.any())
            with m.If(self.start):
                m.d.sync += [left.eq(count), port.payload.eq(first)]
            with m.Elif(port.valid & port.ready):
                m.d.sync += [left.eq(left - 1), port.payload.eq(port.payload + 1)]
        return m
