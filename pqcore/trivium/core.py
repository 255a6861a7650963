"""Trivium's keystream generator (De Cannière and Preneel; ISO/IEC 29192-3)."""

from amaranth.hdl import Cat, Const, Module, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

KEY_BITS = 80
WARM_UP_BITS = 4 * 288
WIDTHS = (1, 2, 4, 8, 16, 32, 64)  # the nearest tap is 66 bits from a register's input


class Trivium(wiring.Component):
    """After a pulse on `start` and WARM_UP_BITS / `width` cycles, gives `width` bits a cycle.

    `key` and `iv` are their ten bytes as little-endian numbers. The first bit out is the lowest.
    """

    start: Signal
    key: Signal
    iv: Signal
    o: stream.Interface

    def __init__(self, *, width: int = 64) -> None:
        if width not in WIDTHS:
            raise ValueError(f"width must be one of {WIDTHS}, not {width}")
        self.width = width
        super().__init__(
            {
                "start": In(1),
                "key": In(KEY_BITS),
                "iv": In(KEY_BITS),
                "o": Out(stream.Signature(width)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        a, b, c = Signal(93), Signal(84), Signal(111)  # each has its newest bit at the top
        warming = Signal(range(WARM_UP_BITS // self.width + 1))

        def tap(register: Signal, position: int) -> Value:
            """Bit `position` of a register, counted from 1, at each of the next `width` steps."""
            return register[len(register) - position :][: self.width]

        from_a, from_b = tap(a, 66) ^ tap(a, 93), tap(b, 69) ^ tap(b, 84)
        from_c = tap(c, 66) ^ tap(c, 111)
        m.d.comb += self.o.payload.eq(from_a ^ from_b ^ from_c)
        with m.If(self.start):
            m.d.sync += [
                a.eq(Cat(Const(0, len(a) - KEY_BITS), self.key)),
                b.eq(Cat(Const(0, len(b) - KEY_BITS), self.iv)),
                c.eq(0b111),
                warming.eq(WARM_UP_BITS // self.width),
                self.o.valid.eq(0),
            ]
        with m.Elif(warming.any() | self.o.valid & self.o.ready):
            m.d.sync += [
                a.eq(Cat(a[self.width :], from_c ^ tap(c, 109) & tap(c, 110) ^ tap(a, 69))),
                b.eq(Cat(b[self.width :], from_a ^ tap(a, 91) & tap(a, 92) ^ tap(b, 78))),
                c.eq(Cat(c[self.width :], from_b ^ tap(b, 82) & tap(b, 83) ^ tap(c, 87))),
                warming.eq(warming - warming.any()),
                self.o.valid.eq(warming <= 1),
            ]
        return m
