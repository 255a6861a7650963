"""Runs the matrix commands."""

from typing import Any

from amaranth.hdl import Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import Out

from ..commands import Op, Origin, is_any, ops_with
from ..config import EngineConfig
from ..ports import ByteReader, Feed, RowReader, RowWriter, unit_members
from ..stream.fifo import Fifo
from ..stream.polyreader import PolyReader
from ..stream.polywriter import PolyWriter
from .array import MatrixArray
from .geometry import ENTRY_BITS
from .mover import Mover
from .product import Product
from .rows import RowExpansion


class MatrixUnit(wiring.Component):
    """Holds a matrix M of eight rows, and multiplies it with one that streams past.

    The Mover or the Product drives the array, with slots from one reader and to one writer.
    A product takes 8 x rows x columns / `matrix_lanes` cycles, unless the sponges are slower.
    """

    command: stream.Interface
    retire: Signal
    busy: Signal
    wipe: Any
    row_read: Any
    row_write: Any
    feeds: list[Any]
    byte_read: Any

    def __init__(self, config: EngineConfig) -> None:
        self.config = config
        ports = {
            "row_read": Out(RowReader(config)),
            "row_write": Out(RowWriter(config)),
            "feeds": Out(Feed(config)).array(config.feeds),
            **({"byte_read": Out(ByteReader(config))} if config.trivium else {}),
        }
        super().__init__(unit_members(config) | ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config = self.config
        m.submodules.reader = reader = PolyReader(config)
        m.submodules.writer = writer = PolyWriter(config)
        m.submodules.array = array = MatrixArray(config)
        m.submodules.mover = mover = Mover(config)
        m.submodules.product = product = Product(config)
        m.submodules.rows = rows = RowExpansion(config)
        m.submodules.jobs = jobs = Fifo(config.command, depth=2)
        wiring.connect(m, reader.row_read, wiring.flipped(self.row_read))
        wiring.connect(m, writer.row_write, wiring.flipped(self.row_write))
        wipes = (part.wipe for part in (reader, writer, array, rows, jobs))
        wiring.connect(m, wiring.flipped(self.wipe), *wipes)
        for inner, outer in zip(rows.feeds, self.feeds, strict=True):
            wiring.connect(m, inner, wiring.flipped(outer))
        if config.trivium:
            wiring.connect(m, rows.byte_read, wiring.flipped(self.byte_read))
        for source, sink in zip(rows.o, product.rows, strict=True):
            wiring.connect(m, source, sink)
        for name, member in product.array.signature.members.items():
            ours, theirs = getattr(product.array, name), getattr(array, name)
            m.d.comb += theirs.eq(ours) if member.flow is Out else ours.eq(theirs)

        multiplying = self._sequence(m, jobs, reader, writer, mover, product, rows)
        with m.If(~multiplying):
            m.d.comb += array.place.eq(mover.place)
        m.d.comb += [
            mover.block.eq(array.block),
            array.loaded.eq(mover.loaded),
            array.enables.eq(mover.enables),
            product.stride.eq(rows.stride),
            mover.i.valid.eq(reader.o.valid),
            product.i.valid.eq(reader.o.valid & multiplying),
            reader.o.ready.eq(Mux(multiplying, product.i.ready, mover.i.ready)),
        ]
        for lane, entry in enumerate(reader.o.payload):
            m.d.comb += [part.i.payload[lane].eq(entry[:ENTRY_BITS]) for part in (mover, product)]
        return m

    def _sequence(
        self,
        m: Module,
        jobs: Fifo,
        reader: PolyReader,
        writer: PolyWriter,
        mover: Mover,
        product: Product,
        rows: RowExpansion,
    ) -> Value:
        """Starts and retires each command. Returns whether a product is under way."""
        offered, job = self.command.payload, jobs.o.payload
        command: Any = Signal(self.config.command)
        closed = Signal()  # a product has been taken, and has the reader to itself
        streaming = Signal()  # the product reads slot after slot
        source = Signal.like(reader.slot.payload)

        # A MATRIX_LOAD's slot is requested at once, so that one follows another with no gap.
        ready = jobs.i.ready & reader.slot.ready & ~closed
        taken = self.command.valid & ready
        m.d.comb += [
            self.command.ready.eq(ready),
            jobs.i.valid.eq(taken),
            jobs.i.payload.eq(offered),
            reader.slot.valid.eq(taken & is_any(offered, {Op.MATRIX_LOAD}) | streaming),
            reader.slot.payload.eq(Mux(streaming, source, offered.a)),
            *(part.command.eq(command) for part in (mover, product, rows)),
            mover.room.eq(writer.room),
            product.room.eq(writer.room),
        ]
        with m.If(taken & is_any(offered, ops_with("origin"))):
            m.d.sync += closed.eq(1)
        with m.If(reader.slot.ready):
            m.d.sync += source.eq(source + 1)

        words = Signal(range(self.config.words_per_slot))
        padding, retiring, multiplying = Signal(), Signal(), Signal()
        m.d.sync += [
            writer.i.valid.eq(mover.o.valid | product.o.valid | padding),
            words.eq(words + (product.o.valid | padding)),
            retiring.eq(0),
        ]
        for lane, entry in enumerate(writer.i.payload):
            result = Mux(multiplying, product.o.payload[lane], mover.o.payload[lane])
            m.d.sync += entry.eq(Mux(padding, 0, result))
        with m.If(writer.slot.valid & writer.slot.ready):
            m.d.sync += [writer.slot.valid.eq(0), writer.slot.payload.eq(writer.slot.payload + 1)]
        with m.If(product.o.valid & (words == 0)):
            m.d.sync += writer.slot.valid.eq(1)
        writing = writer.slot.valid | writer.busy

        with m.FSM() as fsm:
            with m.State("IDLE"):
                m.d.comb += jobs.o.ready.eq(1)
                m.d.sync += command.eq(job)
                with m.If(jobs.o.valid):
                    m.next = "START"
            with m.State("START"):
                with m.If(is_any(command, {Op.MATRIX_STORE})):
                    with m.If(~writer.slot.valid):  # the writer retires it
                        m.d.comb += mover.start.eq(1)
                        m.d.sync += [writer.slot.valid.eq(1), writer.slot.payload.eq(command.dst)]
                        m.next = "MOVE"
                with m.Elif(~writing & is_any(command, {Op.MATRIX_LOAD})):
                    m.d.comb += mover.start.eq(1)
                    m.next = "MOVE"
                with m.Elif(~writing):
                    m.d.sync += multiplying.eq(1)
                    m.next = "PREPARE"
            with m.State("MOVE"):
                with m.If(~mover.busy):
                    m.d.sync += retiring.eq(is_any(command, {Op.MATRIX_LOAD}))
                    m.next = "IDLE"
            with m.State("PREPARE"):
                m.d.comb += [product.start.eq(1), rows.start.eq(1), mover.rewind.eq(1)]
                reads = is_any(command, {Op.MATRIX_SUM}) | (command.origin >= Origin.SLOTS)
                m.d.sync += [
                    streaming.eq(reads),
                    source.eq(command.a),
                    writer.slot.payload.eq(command.dst),
                ]
                m.next = "MULTIPLY"
            with m.State("MULTIPLY"):
                with m.If(~product.busy):
                    m.d.sync += streaming.eq(0)
                    m.next = "FINISH"
            with m.State("FINISH"):
                m.d.comb += [padding.eq(writer.room & (words != 0)), product.finishing.eq(1)]
                with m.If(~reader.busy & (words == 0) & ~writing):
                    m.d.sync += [retiring.eq(1), closed.eq(0), multiplying.eq(0)]
                    m.next = "IDLE"
        m.d.comb += [
            self.retire.eq(retiring | writer.done & ~multiplying),
            self.busy.eq(jobs.o.valid | ~fsm.ongoing("IDLE") | writing),
        ]
        return multiplying
