"""A long delay in RAM."""

from typing import Any

from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ..ports import Wipe


class DelayLine(wiring.Component):
    """`o` is what `i` was `cycles` (1 to `longest`) cycles ago, straight from a LUT RAM.

    `cycles` takes effect one cycle after it changes. A wipe overwrites the RAM with `i`.
    """

    i: Signal
    o: Signal
    cycles: Signal
    wipe: Any

    def __init__(self, width: int, *, longest: int) -> None:
        self.longest = longest
        super().__init__(
            {"i": In(width), "o": Out(width), "cycles": In(range(longest + 1)), "wipe": In(Wipe())}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        if self.longest == 1:
            m.d.sync += self.o.eq(self.i)
            return m
        depth = 1 << ceil_log2(self.longest)
        storage: memory.Memory = memory.Memory(
            shape=len(self.i), depth=depth, init=[], attrs={"ram_style": "distributed"}
        )
        m.submodules.storage = storage
        write, read = storage.write_port(), storage.read_port(domain="comb")
        now = Signal(range(depth))
        m.d.sync += [now.eq(now + 1), read.addr.eq(now + 1 - self.cycles)]
        m.d.comb += [
            write.en.eq(1),
            write.addr.eq(Mux(self.wipe.active, self.wipe.address, now)),
            write.data.eq(self.i),
            self.o.eq(read.data),
        ]
        return m
