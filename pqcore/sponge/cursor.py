"""Lines a range of byte memory up with the sponge's lanes."""

from amaranth.hdl import Module, Mux, Signal, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..commands import COMMAND
from ..config import EngineConfig
from ..ports import WORD_BYTES

LAST_BYTE = WORD_BYTES - 1


def byte_range(config: EngineConfig) -> data.StructLayout:
    return data.StructLayout({"address": config.address_bits, "length": COMMAND["length"].width})


class Cursor(wiring.Component):
    """Walks a range of one or more bytes, a lane at each `step`.

    `load` takes `range`, whose first byte belongs at byte `offset` of a lane. Memory takes any
    address, so stepping back by `offset` lines the two up without a shifter: `address` is that of
    the lane's byte 0. The range covers the lane up to byte `last`, and with `final` ends there.
    """

    load: Signal
    range: data.View
    offset: Signal
    step: Signal
    address: Signal
    last: Signal
    final: Signal

    def __init__(self, config: EngineConfig) -> None:
        super().__init__(
            {
                "load": In(1),
                "range": In(byte_range(config)),
                "offset": In(range(WORD_BYTES)),
                "step": In(1),
                "address": Out(config.address_bits),
                "last": Out(range(WORD_BYTES)),
                "final": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        # The place of the range's last byte, counted from the start of the next lane.
        end = Signal(signed(len(self.range.length) + 1))
        m.d.comb += [
            self.final.eq(end[-1]),
            self.last.eq(Mux(self.final, end[: len(self.last)], LAST_BYTE)),
        ]
        # Choosing the operands, not the sums, takes one adder for each register.
        address_step = Mux(self.load, -self.offset, WORD_BYTES)
        end_step = Mux(self.load, self.offset - 1 - WORD_BYTES, -WORD_BYTES)
        with m.If(self.load | self.step):
            m.d.sync += [
                self.address.eq(address_step + Mux(self.load, self.range.address, self.address)),
                end.eq(end_step + Mux(self.load, self.range.length, end)),
            ]
        return m
