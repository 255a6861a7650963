"""Hmax-Sum: the sum of the h largest numbers in a stream."""

from collections.abc import Sequence

from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic.modular import choose, delayed


class HmaxSum(wiring.Component):
    """Takes a number on `i` every cycle, which is zero in an idle one. h is `counts[choice]`.

    It keeps the largest in order, and each newcomer takes its place in one cycle, wherever that is.
    `total` follows three cycles later, and `clear` starts again.
    """

    i: Signal
    choice: Signal
    clear: Signal
    total: Signal

    def __init__(self, counts: Sequence[int], *, bits: int) -> None:
        self.counts = counts
        super().__init__(
            {
                "i": In(bits),
                "choice": In(range(len(counts))),
                "clear": In(1),
                "total": Out(range(max(counts) << bits)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        number = delayed(m, self.i, name="number")
        largest = [Signal.like(self.i, name=f"largest{rank}") for rank in range(max(self.counts))]
        beaten = [number > held for held in largest]
        for rank, held in enumerate(largest):
            with m.If(beaten[rank]):
                m.d.sync += held.eq(
                    Mux(beaten[rank - 1], largest[rank - 1], number) if rank else number
                )

        excess = number - choose(self.choice, [largest[count - 1] for count in self.counts])
        gain = Signal.like(self.i)
        m.d.sync += [gain.eq(Mux(excess[-1], 0, excess)), self.total.eq(self.total + gain)]
        with m.If(self.clear):
            m.d.sync += [register.eq(0) for register in (*largest, gain, self.total)]
        return m
