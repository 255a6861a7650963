"""Regroups a stream of equal entries."""

from amaranth.hdl import Cat, Module, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out


class Gearbox(wiring.Component):
    """Takes `taken` entries of `bits` at a time and gives `given`, first entry lowest.

    One count is a power of two times the other. The narrower side can move every cycle.
    """

    i: stream.Interface
    o: stream.Interface

    def __init__(self, bits: int, *, taken: int, given: int) -> None:
        self.taken, self.given = taken, given
        super().__init__(
            {
                "i": In(stream.Signature(data.ArrayLayout(bits, taken))),
                "o": Out(stream.Signature(data.ArrayLayout(bits, given))),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        i, o = self.i, self.o
        narrow, wide = sorted((self.taken, self.given))
        part = Signal(range(wide // narrow))
        if self.taken >= self.given:
            m.d.comb += [
                o.valid.eq(i.valid),
                o.payload.eq(i.payload.as_value().word_select(part, o.payload.shape().size)),
                i.ready.eq(o.ready & part.all()),
            ]
            with m.If(o.valid & o.ready):
                m.d.sync += part.eq(part + 1)
            return m

        m.d.comb += i.ready.eq(~o.valid | o.ready)
        with m.If(i.ready):
            m.d.sync += o.valid.eq(i.valid & part.all())
        with m.If(i.valid & i.ready):
            rest = o.payload.as_value()[i.payload.shape().size :]
            m.d.sync += [o.payload.eq(Cat(rest, i.payload)), part.eq(part + 1)]
        return m
