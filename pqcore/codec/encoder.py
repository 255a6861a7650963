"""The unit that turns polynomials into bytes, and checks their norms."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import Out

from ..arithmetic.modular import delayed
from ..commands import Combine, Op, byte_address, is_any
from ..config import BANKS, EngineConfig
from ..ports import ROW_READ_LATENCY, WORD_BYTES, RowReader, byte_writer, unit_members
from ..stream.fifo import Fifo
from .chunkwriter import ChunkWriter, entry_layout
from .combiner import Combiner
from .hintpacker import HintPacker
from .packer import Packer
from .prime import PrimeRounder
from .rounder import Rounder
from .settings import Settings, in_ring
from .shifter import CoefficientShifter

_CHECKS = (Op.CHECK_NORM, Op.CHECK_MARGIN)


class Encoder(wiring.Component):
    """Runs the encoder's commands but for MARK, a word of coefficients every cycle.

        rows -> Combiner -> Rounder -+-> Packer -----+-> Fifo -> ChunkWriter -> bytes
                                     +-> HintPacker -+

    Where q is a power of two, a CoefficientShifter takes the Rounder's place; for other primes than
    the standards', a PrimeRounder.
    Nothing before the Fifo can stall, so a row is read only once it has a place there. Commands
    follow each other with no gap, except for one turn after MAKE_HINTS. `row_read_b`'s turn must
    come one cycle after `row_read_a`'s. No timing depends on data: `rejected` pulses at most once
    for a command, after its last coefficient.
    """

    command: stream.Interface
    retire: Signal
    busy: Signal
    wipe: Any
    row_read_a: Any
    row_read_b: Any
    byte_write: stream.Interface
    rejected: Signal

    def __init__(self, config: EngineConfig) -> None:
        self.config = config
        self.turns = {"row_read_a": 0, "row_read_b": 1}
        super().__init__(
            {
                **unit_members(config),
                "row_read_a": Out(RowReader(config)),
                "row_read_b": Out(RowReader(config)),
                "byte_write": Out(byte_writer(config)),
                "rejected": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.combiner = combiner = Combiner(self.config)
        m.submodules.packer = packer = Packer(self.config)
        m.submodules.fifo = fifo = Fifo(entry_layout(self.config))
        m.submodules.writer = writer = ChunkWriter(self.config)
        wiring.connect(m, wiring.flipped(self.wipe), fifo.wipe)
        wiring.connect(m, fifo.o, writer.i)
        wiring.connect(m, writer.byte_write, wiring.flipped(self.byte_write))

        # Stages count from the cycle in which a word is on port a. `command` lasts until its last
        # row is requested, which is longer than its first word takes to reach the Fifo.
        command: Any = Signal(self.config.command)
        first_row, last_row = self._read_rows(m, command, fifo)
        settings = Settings(m, _pulse(m, first_row, ROW_READ_LATENCY - 1, "first_row"))
        kind = PrimeRounder if self.config.other_primes else Rounder
        rounder = kind(self.config) if self.config.ntt_rings else None
        rounded, fields = self._round(m, command, settings, combiner.r, rounder)
        packed = rounded + packer.latency

        valid, last = Signal(packed + 1), Signal(packed + 1)  # a bit for each stage
        last_word = _pulse(m, last_row, ROW_READ_LATENCY + BANKS - 1, "last_row")
        for tags, tag in ((valid, self.row_read_a.valid), (last, last_word)):
            m.d.comb += tags.eq(Cat(tag, _pulse(m, tags[:-1], 1, tags.name)))

        entry = fifo.i.p
        packs = ~self._is(command, *_CHECKS, Op.MAKE_HINTS)
        address = settings.at(packed, byte_address(command), name="address")
        m.d.comb += [
            combiner.command.eq(command),
            combiner.start.eq(settings.start(0)),
            combiner.a.eq(self.row_read_a.data),
            combiner.b.eq(self.row_read_b.data),
            packer.width.eq(delayed(m, Mux(packs, command.width, 0), name="width")),
            packer.start.eq(settings.start(rounded)),
            packer.valid.eq(valid[rounded]),
            packer.fields.eq(fields),
            fifo.i.valid.eq(valid[packed]),
            entry.chunk.eq(packer.chunk),
            entry.seek.eq(settings.start(packed + 1)),
            entry.address.eq(address),
            entry.mask.eq((1 << WORD_BYTES) - 1),
            entry.last.eq(last[packed]),
        ]

        if Op.PACK_BIG in self.config.ops:
            mirrored = settings.at(packed, is_any(command, {Op.PACK_BIG}), name="mirrored")
            m.d.comb += entry.mirrored.eq(mirrored)

        if rounder and self.config.ops.intersection(_CHECKS):
            judged = rounded + 1
            checks = settings.at(judged, self._is(command, *_CHECKS), name="checks")
            failed = Signal()
            failing = failed | valid[judged] & checks & rounder.outside.any()
            m.d.sync += failed.eq(failing & ~last[judged])
            m.d.sync += self.rejected.eq(failing & last[judged])

        if rounder and Op.MAKE_HINTS in self.config.ops:
            # Hints wait, so that they reach the Fifo when a chunk would.
            m.submodules.hints = hints = HintPacker(self.config)
            hinted = packed - HintPacker.LATENCY
            m.d.comb += [
                hints.command.eq(command),
                hints.start.eq(settings.start(hinted)),
                hints.valid.eq(valid[hinted]),
                hints.hints.eq(delayed(m, rounder.outside, hinted - judged, name="hints")),
                entry.address.eq(address + hints.write.offset),
            ]
            with m.If(hints.write.valid):
                m.d.comb += [
                    fifo.i.valid.eq(1),
                    entry.chunk.bits[: len(hints.write.data)].eq(hints.write.data),
                    entry.chunk.words.eq(1),
                    entry.seek.eq(1),
                    entry.mask.eq(hints.write.mask),
                    entry.last.eq(hints.write.last),
                ]
            with m.If(hints.overflow):
                m.d.sync += self.rejected.eq(1)

        unfinished = Signal(range(4))  # three at most: the Fifo never holds a whole polynomial
        taken = self.command.valid & self.command.ready
        m.d.sync += unfinished.eq(unfinished + taken - writer.done)
        m.d.comb += [self.retire.eq(writer.done), self.busy.eq(unfinished.any())]
        return m

    def _round(
        self,
        m: Module,
        command: Any,
        settings: Settings,
        r: data.View,
        rounder: Rounder | PrimeRounder | None,
    ) -> tuple[int, Any]:
        """The stage at which the fields are ready, and the fields."""
        binary = [ring for ring in self.config.rings if ring.binary]
        shifter = CoefficientShifter(self.config) if binary else None
        for name, part in (("rounder", rounder), ("shifter", shifter)):
            if part:
                m.submodules[name] = part
                start = settings.start(Combiner.LATENCY)
                m.d.comb += [part.command.eq(command), part.start.eq(start), part.r.eq(r)]
        if not rounder:
            assert shifter
            return Combiner.LATENCY + shifter.LATENCY, shifter.fields

        m.d.comb += rounder.b.eq(delayed(m, self.row_read_b.data, Combiner.LATENCY - 1, name="b"))
        stage = Combiner.LATENCY + rounder.latency
        if not shifter:
            return stage, rounder.fields
        shifts = settings.at(stage, in_ring(self.config.rings, command, *binary), name="shifts")
        shifted = delayed(m, shifter.fields, rounder.latency - shifter.LATENCY, name="shifted")
        return stage, Mux(shifts, shifted, rounder.fields)

    def _read_rows(self, m: Module, command: Any, fifo: Fifo) -> tuple[Value, Value]:
        """Takes commands and requests their rows. Gives the pulses for a first and a last row."""
        port_a, port_b = self.row_read_a, self.row_read_b
        active = Signal()
        pausing = Signal()  # leaves a gap for the count that ends MAKE_HINTS
        index = Signal(range(self.config.rows_per_slot))
        reserved = Signal(range(fifo.depth + 1))  # entries in the Fifo or on their way to it

        request = port_a.turn & port_a.en
        first_row, last_row = request & (index == 0), request & index.all()
        adds_count = last_row & self._is(command, Op.MAKE_HINTS)
        reads_b = (command.combine != Combine.A) | self._is(command, Op.USE_HINTS, Op.MAKE_HINTS)
        popped = fifo.o.valid & fifo.o.ready

        m.d.comb += [
            self.command.ready.eq(~active),
            port_a.en.eq(active & ~pausing & (reserved < fifo.depth - BANKS)),
            port_a.row.eq(Cat(index, command.a)),
        ]
        m.d.sync += [
            port_b.en.eq(request & reads_b),
            port_b.row.eq(Cat(index, command.b)),
            reserved.eq(reserved + (Mux(request, BANKS, 0) | adds_count) - popped),
        ]
        with m.If(port_a.turn):
            m.d.sync += [index.eq(index + port_a.en), pausing.eq(adds_count)]
        with m.If(last_row):
            m.d.sync += active.eq(0)
        with m.If(self.command.valid & self.command.ready):
            m.d.sync += [command.eq(self.command.payload), active.eq(1)]
        return first_row, last_row

    def _is(self, command: Any, *ops: Op) -> Value:
        return is_any(command, self.config.ops.intersection(ops))


def _pulse(m: Module, value: Value, cycles: int, name: str) -> Value:
    return delayed(m, value, cycles, name=name, reset_less=False)
