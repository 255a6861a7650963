"""The unit that copies, clears, compares and selects byte strings."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import Out
from amaranth.utils import exact_log2

from ..arithmetic.modular import delayed
from ..commands import Op, byte_address
from ..config import EngineConfig
from ..ports import BYTE_READ_LATENCY, WORD_BYTES, ByteReader, byte_writer, unit_members
from ..stream.fifo import Fifo

BYTE_BITS = exact_log2(WORD_BYTES)  # of a length, those that count less than a word
ENTRY = data.StructLayout({"bytes": data.ArrayLayout(8, WORD_BYTES), "last": 1})
MODE = data.StructLayout({"clear": 1, "compare": 1, "select": 1, "secret": 1})


class ByteUnit(wiring.Component):
    """Runs COPY, CLEAR, COMPARE and SELECT, one at a time, at any length and alignment.

    It moves eight bytes a cycle; COMPARE reads its two ranges in turn, and takes twice as long.
    Accesses and timing depend only on the command: the secret bit gates nothing but SELECT's write
    mask. `differs` pulses with `retire`.
    """

    command: stream.Interface
    retire: Signal
    busy: Signal
    wipe: Any
    byte_read: Any
    byte_write: stream.Interface
    differs: Signal

    def __init__(self, config: EngineConfig) -> None:
        self.config = config
        super().__init__(
            {
                **unit_members(config),
                "byte_read": Out(ByteReader(config)),
                "byte_write": Out(byte_writer(config)),
                "differs": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.fifo = fifo = Fifo(ENTRY)
        wiring.connect(m, wiring.flipped(self.wipe), fifo.wipe)
        mode: Any = Signal(MODE)
        last_mask = self._read(m, mode, fifo)
        self._consume(m, mode, fifo.o, last_mask)

        offered = self.command.p
        m.d.comb += self.command.ready.eq(~self.busy)
        with m.If(~self.busy):
            m.d.sync += [
                self.busy.eq(self.command.valid),
                mode.clear.eq(offered.op == Op.CLEAR),
                mode.compare.eq(offered.op == Op.COMPARE),
                mode.select.eq(offered.op == Op.SELECT),
                mode.secret.eq(offered.secret),
                self.byte_write.p.address.eq(byte_address(offered)),
            ]
        return m

    def _read(self, m: Module, mode: Any, fifo: Fifo) -> Value:
        """Fills the Fifo with an entry for each read. Gives the byte mask of the last word.

        CLEAR makes its entries without reading. An empty range is one word with an empty mask.
        """
        request, offered = self.byte_read.request, self.command.p
        remaining = Signal(self.config.address_bits + 1)  # bytes; stops at the last word
        words, spare = remaining[BYTE_BITS:], remaining[:BYTE_BITS]
        other = Signal.like(request.payload)  # where COMPARE reads after this
        reading, second = Signal(), Signal()

        room = fifo.level < fifo.depth // 2  # the other half holds the reads in flight
        step = Mux(mode.clear, reading & room, request.valid & request.ready)
        word_ends = ~mode.compare | second
        last = word_ends & (words[1:] == 0) & ~(words[0] & spare.any())
        last_read = delayed(m, last, BYTE_READ_LATENCY, name="last")
        m.d.comb += [
            fifo.i.valid.eq(Mux(mode.clear, step, self.byte_read.valid)),
            fifo.i.p.bytes.eq(self.byte_read.data),
            fifo.i.p.last.eq(Mux(mode.clear, last, last_read)),
        ]

        following = request.payload + WORD_BYTES
        with m.If(~self.busy):
            m.d.sync += [
                reading.eq(self.command.valid),
                request.valid.eq(self.command.valid & (offered.op != Op.CLEAR)),
                request.payload.eq(byte_address(offered, "source")),
                other.eq(byte_address(offered)),
                remaining.eq(offered.length),
            ]
        with m.Elif(step):
            m.d.sync += [
                reading.eq(~last),
                request.valid.eq(~last & room & ~mode.clear),
                request.payload.eq(Mux(mode.compare, other, following)),
                other.eq(following),
                second.eq(~word_ends),
            ]
            with m.If(word_ends & ~last):
                m.d.sync += words.eq(words - 1)
        with m.Elif(reading & room & ~mode.clear):
            m.d.sync += request.valid.eq(1)
        return Cat(words[0] | (spare > byte) for byte in range(WORD_BYTES))

    def _consume(self, m: Module, mode: Any, entries: stream.Interface, last_mask: Value) -> None:
        """Writes each entry, or compares it with the one before, and ends the command."""
        write, entry = self.byte_write, entries.p
        second = Signal()  # `write.p.data` holds the word to compare with
        closing = Signal()  # the last entry has left the Fifo
        unequal = Signal(WORD_BYTES)  # by byte, for the latest pair
        different = Signal()  # for the pairs before it
        secret_bit = Signal()

        mask = Mux(entry.last, last_mask, (1 << WORD_BYTES) - 1)
        m.d.comb += entries.ready.eq(~write.valid | write.ready)
        m.d.sync += [
            unequal.eq(0),
            different.eq(different | unequal.any()),
            self.retire.eq(0),
            self.differs.eq(0),
        ]
        with m.If(write.valid & write.ready):
            m.d.sync += write.p.address.eq(write.p.address + WORD_BYTES)
        with m.If(entries.ready):
            m.d.sync += [
                write.valid.eq(entries.valid & ~mode.compare),
                closing.eq(entries.valid & entry.last),
            ]
            with m.If(entries.valid):
                m.d.sync += [
                    write.p.data.eq(entry.bytes),
                    write.p.mask.eq(Mux(mode.select & ~secret_bit, 0, mask)),
                    second.eq(mode.compare & ~second),
                ]
        with m.If(mode.clear):
            m.d.sync += write.p.data.eq(0)
        with m.If(entries.valid & second):
            pairs = (entry.bytes[i] != write.p.data.word_select(i, 8) for i in range(WORD_BYTES))
            m.d.sync += unequal.eq(Cat(pairs) & mask)

        with m.If(closing & entries.ready):
            found = different | unequal.any()
            m.d.sync += [
                self.busy.eq(0),
                self.retire.eq(1),
                self.differs.eq(found & ~mode.secret),
                secret_bit.eq(secret_bit & ~mode.select | found & mode.secret),
                different.eq(0),
            ]
