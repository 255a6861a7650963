"""Expands a repeated command, so that firmware issues a vector of polynomials at once."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..commands import COMMAND, DEFINITIONS, REPEAT, Kind, Op, Spread, has_field, is_any
from ..config import EngineConfig

REPEATED = data.StructLayout({"command": COMMAND, "repeat": REPEAT})


class Repeater(wiring.Component):
    """Gives each command `times` times, stepping its fields as `commands.REPEAT` describes.

    `length` must be the bytes that the command on `o` covers, when it is taken. `restart` points
    each round of units at its first.
    """

    i: stream.Interface
    o: stream.Interface
    length: Signal
    restart: Signal

    def __init__(self, config: EngineConfig) -> None:
        self.config = config
        super().__init__(
            {
                "i": In(stream.Signature(REPEATED)),
                "o": Out(stream.Signature(COMMAND)),
                "length": In(COMMAND["length"].shape),
                "restart": In(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        command: Any = Signal(COMMAND)
        repeat: Any = Signal(REPEAT)
        taken = self.o.valid & self.o.ready
        m.d.comb += [self.i.ready.eq(~self.o.valid), self.o.payload.eq(command)]

        # The steps are ready a cycle after the command, and no command is taken sooner.
        dst, sources, upper = Signal(1), Signal(9), Signal(9)
        moves = Signal()
        a_step = Mux(command.op == Op.DOT, command.terms, has_field(command.op, "a"))
        b_step = has_field(command.op, "b") & (command.op != Op.DOT)
        has_row, has_nonce = (has_field(command.op, name) for name in ("row", "nonce"))
        row_step = 1 << COMMAND["row"].offset - COMMAND["nonce"].offset
        m.d.sync += [
            dst.eq(has_field(command.op, "dst")),
            sources.eq(a_step | b_step << 8),
            upper.eq(Mux(has_row, row_step, Mux(has_nonce, Mux(repeat.by_rows, 256, 1), 0))),
            moves.eq(has_field(command.op, "length") | has_field(command.op, "width")),
        ]
        stride = Mux(moves, self.length, 0)

        with m.If(~self.o.valid):
            m.d.sync += [
                self.o.valid.eq(self.i.valid),
                command.eq(self.i.p.command),
                repeat.eq(self.i.p.repeat),
            ]
        with m.Elif(taken):
            m.d.sync += [
                self.o.valid.eq(repeat.times > 1),
                repeat.times.eq(repeat.times - 1),
                command.dst.eq(command.dst + dst),
                command.source.eq(
                    command.source + Mux(has_field(command.op, "source"), stride, sources)
                ),
                command.address.eq(command.address + stride),
                command.nonce.eq(command.nonce + upper),
            ]

        counts = {Kind.SPONGE: self.config.sponges, Kind.MULTIPLIER: self.config.multipliers}
        for kind, count in counts.items():
            ops = [op for op, definition in DEFINITIONS.items() if definition.kind is kind]
            spread = is_any(command.op, ops) & (repeat.spread != Spread.NONE)
            unit = self._take_turns(m, kind, count, repeat, spread & taken)
            with m.If(spread):
                m.d.comb += self.o.p.unit.eq(unit)
        return m

    def _take_turns(
        self, m: Module, kind: Kind, count: int, repeat: data.View, advance: Value
    ) -> Value | int:
        if count == 1:
            return 0
        turn = Signal(range(count), name=f"{kind.value}_turn")
        unit = Mux(Cat(repeat.spread == Spread.OTHERS, turn == 0).all(), 1, turn)
        with m.If(self.restart):
            m.d.sync += turn.eq(0)
        with m.Elif(advance):
            m.d.sync += turn.eq(Mux(unit == count - 1, 0, unit + 1))
        return unit
