"""HintBitPack (FIPS 204, Algorithm 20), a row at a time."""

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ..commands import Op
from ..config import EngineConfig
from .settings import Settings


class HintPacker(wiring.Component):
    """Turns the hints of MAKE_HINTS into byte writes, in the same time whatever they are.

    Each word of `hints` gives one `write`, LATENCY cycles later, whose mask may be empty. Hints
    beyond `omega` are dropped. One more write, marked `last`, follows the row's and holds the
    count, with `overflow` if that is above `omega`; the next command must leave a cycle for it.
    `offset` counts from the command's address and is zero between writes. Other commands are
    ignored. `start` is as for `Settings`.
    """

    LATENCY = 2

    command: data.View
    start: Signal
    valid: Signal
    hints: Signal
    write: data.View
    overflow: Signal

    def __init__(self, config: EngineConfig) -> None:
        self.config = config
        lanes = config.lanes
        write = {"valid": 1, "last": 1, "offset": 8, "data": 8 * lanes, "mask": lanes}
        super().__init__(
            {
                "command": In(config.command),
                "start": In(1),
                "valid": In(1),
                "hints": In(lanes),
                "write": Out(data.StructLayout(write)),
                "overflow": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        command, write, lanes = self.command, self.write, self.config.lanes
        settings = Settings(m, self.start)
        hinting = command.op == Op.MAKE_HINTS
        enabled = settings.at(0, hinting, name="enabled")
        omega = settings.at(1, command.omega, name="omega")
        count_offset = settings.at(1, command.omega + command.row, name="count_offset")

        # Stage 0 moves the numbers of the lanes that have hints to the front.
        lane_bits = exact_log2(lanes)
        numbers: Value = Const(0, lanes * lane_bits)
        filled: Value = Const(0, lanes)
        for lane in reversed(range(lanes)):
            hint = self.hints[lane]
            numbers = Mux(hint, Cat(Const(lane, lane_bits), numbers[:-lane_bits]), numbers)
            filled = Mux(hint, Cat(1, filled[:-1]), filled)
        sources = Signal(data.ArrayLayout(lane_bits, lanes))
        present = Signal(lanes)
        found = Signal(range(lanes + 1))
        valid = Signal()
        m.d.sync += [
            sources.eq(numbers),
            present.eq(filled),
            found.eq(sum(self.hints[lane] for lane in range(lanes))),
            valid.eq(self.valid & enabled),
        ]

        # Stage 1 places them after the earlier ones.
        word = Signal(range(self.config.words_per_slot))
        count = Signal(8)  # stops once it is above omega
        closing = Signal()
        room = omega - count
        exhausted = room[-1]
        m.d.sync += [
            closing.eq(valid & word.all()),
            write.valid.eq(valid | closing),
            write.last.eq(closing),
            write.offset.eq(0),
            write.data.eq(Cat(Cat(source, word) for source in sources)),
            write.mask.eq(present & Cat(~exhausted & (room[:-1] > i) for i in range(lanes))),
            self.overflow.eq(closing & exhausted),
        ]
        with m.If(valid):
            m.d.sync += [word.eq(word + 1), write.offset.eq(count)]
            with m.If(~exhausted):
                m.d.sync += count.eq(count + found)
        with m.If(closing):
            m.d.sync += [write.offset.eq(count_offset), write.data[:8].eq(count), write.mask.eq(1)]
        with m.If(settings.start(1) & hinting & (command.row == 0)):
            m.d.sync += count.eq(0)
        return m
