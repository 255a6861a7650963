"""Expands a repeated command, so that firmware issues a vector of polynomials at once."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..commands import COMMAND, REPEAT, Kind, Spread, byte_address, is_any, ops_of, ops_with
from ..config import EngineConfig


def repeated_layout(config: EngineConfig) -> data.StructLayout:
    return data.StructLayout({"command": config.command, "repeat": REPEAT})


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
                "i": In(stream.Signature(repeated_layout(config))),
                "o": Out(stream.Signature(config.command)),
                "length": In(COMMAND["length"].shape),
                "restart": In(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        command: Any = Signal(self.config.command)
        repeat: Any = Signal(REPEAT)
        taken = self.o.valid & self.o.ready
        m.d.comb += [self.i.ready.eq(~self.o.valid), self.o.payload.eq(command)]

        def has(field: str) -> Value:
            return is_any(command, ops_with(field) & self.config.ops)

        # The steps are ready a cycle after the command, and no command is taken sooner.
        dst, sources, upper = Signal(1), Signal(9), Signal(9)
        moves = Signal()
        a_step = Mux(has("terms"), command.terms, has("a"))
        b_step = has("b") & ~has("terms")
        has_row, has_nonce = (has(name) for name in ("row", "nonce"))
        row_step = 1 << COMMAND["row"].offset - COMMAND["nonce"].offset
        m.d.sync += [
            dst.eq(has("dst")),
            sources.eq(a_step | b_step << 8),
            upper.eq(Mux(has_row, row_step, Mux(has_nonce, Mux(repeat.by_rows, 256, 1), 0))),
            moves.eq(has("length") | has("width")),
        ]
        stride = Mux(moves, self.length, 0)
        address, source = (byte_address(command, name) for name in ("address", "source"))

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
                source.eq(source + Mux(has("source"), stride, sources)),
                address.eq(address + stride),
                command.nonce.eq(command.nonce + upper),
            ]

        for kind in (Kind.SPONGE, Kind.MULTIPLIER):
            spread = is_any(command, ops_of(kind)) & (repeat.spread != Spread.NONE)
            unit = self._take_turns(m, kind, self.config.count(kind), repeat, spread & taken)
            with m.If(spread):
                m.d.comb += self.o.p.unit.eq(unit)
        return m

    def _take_turns(
        self, m: Module, kind: Kind, count: int, repeat: data.View, advance: Value
    ) -> Value | int:
        if count <= 1:
            return 0
        turn = Signal(range(count), name=f"{kind.value}_turn")
        unit = Mux(Cat(repeat.spread == Spread.OTHERS, turn == 0).all(), 1, turn)
        with m.If(self.restart):
            m.d.sync += turn.eq(0)
        with m.Elif(advance):
            m.d.sync += turn.eq(Mux(unit == count - 1, 0, unit + 1))
        return unit
