"""A queue in LUT RAM that a wipe can clear."""

from typing import Any

from amaranth.hdl import Module, Mux, Shape, ShapeLike, Signal
from amaranth.lib import memory, stream, wiring
from amaranth.lib.wiring import In, Out

from ..ports import WIPE_ADDRESSES, Wipe


class Fifo(wiring.Component):
    """A word written in one cycle can be read in the next.

    `i.ready`, `o.valid` and `level` come straight from registers; `o.payload` is a LUT RAM read.
    A wipe overwrites every entry with `i.payload`, which must have drained to a constant.
    """

    i: stream.Interface
    o: stream.Interface
    level: Signal
    wipe: Any

    def __init__(self, shape: ShapeLike, *, depth: int = 32) -> None:
        if depth.bit_count() != 1 or not 2 <= depth <= WIPE_ADDRESSES:
            raise ValueError(f"depth must be a power of two up to {WIPE_ADDRESSES}, not {depth}")
        self.depth = depth
        self._width = Shape.cast(shape).width
        super().__init__(
            {
                "i": In(stream.Signature(shape)),
                "o": Out(stream.Signature(shape)),
                "level": Out(range(depth + 1)),
                "wipe": In(Wipe()),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        storage: memory.Memory = memory.Memory(shape=self._width, depth=self.depth, init=[])
        m.submodules.storage = storage
        write, read = storage.write_port(), storage.read_port(domain="comb")
        tail = Signal(range(self.depth))
        push, pop = self.i.valid & self.i.ready, self.o.valid & self.o.ready

        m.d.comb += [
            self.i.ready.eq(~self.level[-1]),
            # The entry at the tail is free, so writing it need not wait for `i.valid`.
            write.en.eq(self.i.ready),
            write.addr.eq(Mux(self.wipe.active, self.wipe.address, tail)),
            write.data.eq(self.i.payload),
            self.o.payload.eq(read.data),
        ]
        with m.If(push):
            m.d.sync += tail.eq(tail + 1)
        with m.If(pop):
            m.d.sync += read.addr.eq(read.addr + 1)
        with m.If(push & ~pop):
            m.d.sync += [self.level.eq(self.level + 1), self.o.valid.eq(1)]
        with m.Elif(pop & ~push):
            m.d.sync += [self.level.eq(self.level - 1), self.o.valid.eq(self.level != 1)]
        return m
