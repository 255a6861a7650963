"""The link's receive buffer."""

from amaranth.hdl import Cat, Module, Mux
from amaranth.lib import fifo, stream, wiring
from amaranth.lib.wiring import In, Out

DEPTH = 32  # a LUT RAM is this deep at no extra cost


class ReceiveBuffer(wiring.Component):
    """A byte FIFO that forgets: DEPTH cycles after it runs empty, it holds no byte that passed.

    Latency: 2 cycles. Throughput: 1 byte per cycle.
    """

    i: stream.Interface
    o: stream.Interface

    def __init__(self) -> None:
        super().__init__({"i": In(stream.Signature(8)), "o": Out(stream.Signature(8))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.queue = queue = fifo.SyncFIFOBuffered(width=9, depth=DEPTH + 1)

        # Requests carry secret keys, so blanks run through an idle queue and overwrite them.
        blank = ~queue.r_data[8]
        m.d.comb += [
            queue.w_en.eq(self.i.valid | blank),
            queue.w_data.eq(Mux(self.i.valid, Cat(self.i.payload, 1), 0)),
            self.i.ready.eq(queue.w_rdy),
            self.o.payload.eq(queue.r_data[:8]),
            self.o.valid.eq(queue.r_rdy & ~blank),
            queue.r_en.eq(self.o.ready | blank),
        ]
        with m.If(~queue.r_rdy):
            m.d.comb += queue.w_en.eq(1)
        return m
