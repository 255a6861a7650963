"""Runs MATRIX_LOAD and MATRIX_STORE."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ..arithmetic.modular import choose, delayed
from ..commands import Op
from ..config import MATRIX_ROWS, EngineConfig
from ..stream.gearbox import Gearbox
from .array import BLOCK_LATENCY
from .geometry import ENTRY_BITS, Geometry, entries


class Mover(wiring.Component):
    """Moves one slot's entries from `i` to M, or from M to `o`, up to a word a cycle.

    Pulse `start` with `command`, while `busy` is low. `o` cannot be held back, and a word is at
    most five cycles behind one with `room`. `rewind` makes the next command start anew.
    """

    command: data.View
    start: Signal
    busy: Signal
    rewind: Signal
    i: stream.Interface
    o: stream.Interface
    room: Signal
    place: Signal
    block: data.View
    loaded: data.View
    enables: Signal

    def __init__(self, config: EngineConfig) -> None:
        self.config = config
        self.geometry = shape = Geometry.of(config)
        self.group = min(shape.width, config.lanes)  # neighbours either way lie in one block
        super().__init__(
            {
                "command": In(config.command),
                **dict.fromkeys(("start", "rewind", "room"), In(1)),
                "busy": Out(1),
                "i": In(stream.Signature(entries(config.lanes))),
                "o": Out(stream.Signature(entries(config.lanes), always_ready=True)),
                "place": Out(range(config.matrix_words)),
                "block": In(shape.block),
                "loaded": Out(shape.block),
                "enables": Out(shape.height * shape.width),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, command, group = self.config, self.command, self.group
        m.submodules.inward = inward = Gearbox(ENTRY_BITS, taken=config.lanes, given=group)
        m.submodules.outward = outward = Gearbox(ENTRY_BITS, taken=group, given=config.lanes)
        wiring.connect(m, wiring.flipped(self.i), inward.i)

        loads, transposed, columns = Signal(), Signal(), Signal.like(command.columns)
        row, column = Signal(range(MATRIX_ROWS)), Signal.like(columns)
        past_end = Signal()
        count = Signal(range(config.n // group))
        moving = self.busy & Mux(loads, inward.o.valid, self.room)
        m.d.comb += inward.o.ready.eq(self.busy & loads)

        last_row = row == Mux(transposed, MATRIX_ROWS - group, MATRIX_ROWS - 1)
        next_column = column + Mux(transposed, 1, group)
        last_column = next_column == columns
        with m.If(moving):
            m.d.sync += [count.eq(count + 1), self.busy.eq(~count.all())]
        with m.If(moving & ~past_end):
            m.d.sync += past_end.eq(last_row & last_column)
            with m.If(transposed | last_column):
                m.d.sync += row.eq(row + Mux(transposed, group, 1))
            with m.If(~transposed | last_row):
                m.d.sync += column.eq(Mux(last_column, 0, next_column))

        form = Cat(loads, transposed, columns)
        wanted = Cat(command.long_op == Op.MATRIX_LOAD, command.transposed, command.columns)
        with m.If(self.start):
            m.d.sync += [self.busy.eq(1), past_end.eq(0), form.eq(wanted)]
        with m.If(self.start & (form != wanted) | self.rewind):
            m.d.sync += [row.eq(0), column.eq(0)]

        in_block, phase = self.geometry.split_row(row)
        spot = Cat(column[: exact_log2(self.geometry.width)], in_block, transposed)
        m.d.comb += self.place.eq(self.geometry.place(phase, column))
        self._scatter(m, inward.o.payload, spot, moving & loads & ~past_end)
        self._gather(m, outward.i, spot, moving & ~loads, past_end)
        m.d.comb += [
            outward.o.ready.eq(1),
            self.o.valid.eq(outward.o.valid),
            self.o.payload.eq(outward.o.payload),
        ]
        return m

    def _members(self) -> list[list[tuple[int, int]]]:
        """For each value of `spot`, the rows and columns in the block of the group that has it."""
        shape, group = self.geometry, self.group
        return [
            [
                (row - row % group + i, column)
                if transposed
                else (row, column - column % group + i)
                for i in range(group)
            ]
            for transposed in (False, True)
            for row in range(shape.height)
            for column in range(shape.width)
        ]

    def _scatter(self, m: Module, values: Any, spot: Value, writing: Value) -> None:
        shape, group = self.geometry, self.group
        for row in range(shape.height):
            for column in range(shape.width):
                wanted = choose(spot, [(row, column) in members for members in self._members()])
                value = Mux(spot[-1], values[row % group], values[column % group])
                m.d.comb += [
                    self.loaded[row][column].eq(value),
                    self.enables[row * shape.width + column].eq(writing & wanted),
                ]

    def _gather(self, m: Module, o: Any, spot: Value, reading: Value, past_end: Value) -> None:
        shape = self.geometry
        block = [[self.block[r][c] for c in range(shape.width)] for r in range(shape.height)]
        spot = delayed(m, spot, BLOCK_LATENCY, name="spot")
        padding = delayed(m, past_end, BLOCK_LATENCY, name="padding")
        m.d.sync += o.valid.eq(delayed(m, reading, BLOCK_LATENCY, name="reading", reset_less=False))
        for i, places in enumerate(zip(*self._members(), strict=True)):
            entry = choose(spot, [block[row][column] for row, column in places])
            m.d.sync += o.payload[i].eq(Mux(padding, 0, entry))
