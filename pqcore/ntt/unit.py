"""Runs NTT and INVERSE_NTT commands."""

from typing import Any

from amaranth.hdl import Cat, Const, Module, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import Out
from amaranth.utils import exact_log2

from ..arithmetic.modular import choose, delayed
from ..commands import Op
from ..config import BANKS, EngineConfig
from ..ports import ROW_READ_LATENCY, RowReader, RowWriter, unit_members
from ..stream.fifo import Fifo
from .pipeline import TransformPipeline
from .timer import Timer, token_layout


class TransformUnit(wiring.Component):
    """Streams slot `a` through the pipeline into slot `dst`, one every `transform_words` cycles.

    Nothing in it can stall, so its ports' turns must be as far apart as `turns` says. A command
    retires with the first row of its last slot: no reader can overtake the rest.
    """

    command: stream.Interface
    retire: Signal
    busy: Signal
    wipe: Any
    row_read: Any
    row_write: Any

    def __init__(self, config: EngineConfig) -> None:
        self.config = config
        self._pipeline = TransformPipeline(config)
        first_write = ROW_READ_LATENCY + self._pipeline.latencies[0] - 1
        self.turns = {"row_read": 0, "row_write": first_write % BANKS}
        ports = {"row_read": Out(RowReader(config)), "row_write": Out(RowWriter(config))}
        super().__init__(unit_members(config) | ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, command = self.config, self.command.payload
        m.submodules.pipeline = pipeline = self._pipeline
        m.submodules.targets = targets = Fifo(range(config.slots), depth=8)
        m.submodules.writer = writer = Timer(config, [2, 2])
        wiring.connect(m, wiring.flipped(self.wipe), pipeline.wipe, targets.wipe)

        reading = Signal()
        source, row = Signal(range(config.slots)), Signal(range(config.transform_words // BANKS))
        mode: Any = Signal(token_layout(config))
        gaps = [
            -(-pipeline.gap(before=before, after=after) // BANKS)
            for before in range(2)
            for after in range(2)
        ]
        idle_turns = Signal(range(max(gaps) + 1), init=max(gaps))
        pause = Signal.like(idle_turns, init=0)  # idle turns that the current command needs

        row_bits, word_bits = exact_log2(config.rows_per_slot), exact_log2(config.words_per_slot)
        going = reading & (idle_turns >= pause)
        read_slot, reads, _ = self._place(source, row[row_bits:], mode.ring)
        write_slot, writes, last = self._place(
            targets.o.payload, writer.time[word_bits:], writer.o.ring
        )
        inverse = command.op == Op.INVERSE_NTT
        changes = (inverse != mode.inverse) | (command.ring != mode.ring)
        m.d.comb += [
            self.command.ready.eq(~reading),
            targets.i.valid.eq(self.command.valid & ~reading),
            targets.i.payload.eq(command.dst),
            self.row_read.en.eq(going & reads),
            self.row_read.row.eq(Cat(row[:row_bits], read_slot)),
        ]
        with m.If(self.command.valid & ~reading):
            m.d.sync += [
                reading.eq(1),
                source.eq(command.a),
                mode.inverse.eq(inverse),
                mode.ring.eq(command.ring),
                pause.eq(choose(Cat(inverse, mode.inverse), gaps) & changes.replicate(len(pause))),
            ]
        with m.If(self.row_read.turn):
            with m.If(going):
                m.d.sync += [row.eq(row + 1), reading.eq(~row.all()), pause.eq(0), idle_turns.eq(0)]
            with m.Elif(idle_turns != max(gaps)):
                m.d.sync += idle_turns.eq(idle_turns + 1)

        begins = self.row_read.turn & going & (row == 0)
        begins = delayed(m, begins, ROW_READ_LATENCY - 2, name="begins", reset_less=False)
        m.d.comb += [
            pipeline.i_token.start.eq(begins),
            pipeline.i_token.inverse.eq(mode.inverse),
            pipeline.i_token.ring.eq(mode.ring),
            pipeline.i.eq(self.row_read.data),
            writer.i.eq(pipeline.o_token),
            self.row_write.en.eq(writer.running & writes),
            self.row_write.row.eq(Cat(writer.time[word_bits - row_bits : word_bits], write_slot)),
            self.row_write.data.eq(pipeline.o),
            targets.o.ready.eq(writer.time.all()),
            self.retire.eq(writer.running & (writer.time[:word_bits] == 0) & last),
            self.busy.eq(targets.o.valid),
        ]
        return m

    def _place(self, first: Value, part: Value, ring: Value) -> tuple[Value, Value, Value]:
        """The slot for a part of the pipeline's length, if the ring has it, and if as its last."""
        if not len(part):
            return first, Const(1), Const(1)
        last = choose(ring, [self.config.slots_in(r) - 1 for r in self.config.ntt_rings])
        return (first + part)[: len(first)], part <= last, part == last
