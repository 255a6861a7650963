"""The link's receive buffer."""

from amaranth.hdl import MemoryData, Module, Mux, Signal
from amaranth.lib import memory, stream, wiring
from amaranth.lib.wiring import In, Out

DEPTH = 32  # a LUT RAM is this deep at no extra cost


class ReceiveBuffer(wiring.Component):
    """A byte FIFO that forgets: DEPTH cycles after it runs empty, it holds only zeros.

    Latency: 1 cycle. Throughput: 1 byte per cycle.
    """

    i: stream.Interface
    o: stream.Interface

    def __init__(self) -> None:
        self.storage = MemoryData(shape=8, depth=DEPTH, init=[])
        super().__init__({"i": In(stream.Signature(8)), "o": Out(stream.Signature(8))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        storage: memory.Memory = memory.Memory(self.storage)
        m.submodules.storage = storage
        write, read = storage.write_port(), storage.read_port(domain="comb")
        level = Signal(range(DEPTH + 1))
        push, pop = self.i.valid & self.i.ready, self.o.valid & self.o.ready
        # Requests carry secret keys, so an idle buffer passes zeros through itself.
        scrub = ~self.i.valid & ~self.o.valid

        m.d.comb += [
            self.i.ready.eq(~level[-1]),
            write.en.eq(self.i.ready),
            write.data.eq(Mux(self.i.valid, self.i.payload, 0)),
            self.o.payload.eq(read.data),
        ]
        m.d.sync += [
            write.addr.eq(write.addr + (push | scrub)),
            read.addr.eq(read.addr + (pop | scrub)),
        ]
        with m.If(push != pop):
            m.d.sync += [level.eq(level + Mux(push, 1, -1)), self.o.valid.eq(push | (level != 1))]
        return m
