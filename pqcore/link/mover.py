"""Moves bytes between a stream and the bus, for frames and raw commands alike."""

from typing import Any

from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..wishbone import Wishbone

JOB = data.StructLayout(
    {
        "address": 32,  # in bytes
        "size": 16,  # in bytes
        "write": 1,
        "big_endian": 1,  # for whole words only
        "fixed": 1,  # stay at one word
    }
)


class Mover(wiring.Component):
    """Writes bytes from `i` to the bus, or reads them to `o`, a word at a time.

    `job.ready` is high between jobs, when no register holds data. `abandon` ends a job that is
    waiting for a byte from `i`; a word that it had begun is not written.
    """

    job: stream.Interface
    abandon: Signal
    i: stream.Interface
    o: stream.Interface
    bus: Any

    def __init__(self) -> None:
        super().__init__(
            {
                "job": In(stream.Signature(JOB)),
                "abandon": In(1),
                "i": In(stream.Signature(8)),
                "o": Out(stream.Signature(8)),
                "bus": Out(Wishbone()),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        bus, job = self.bus, self.job.payload
        remaining = Signal.like(job.size)
        big_endian, fixed = Signal(), Signal()
        position = Signal(2)  # of the next byte in its word, in stream order
        lane = Mux(big_endian, ~position, position)
        fetched = Signal(32)

        def step() -> None:
            m.d.sync += [position.eq(position + 1), remaining.eq(remaining - 1)]

        with m.FSM() as fsm:
            with m.State("IDLE"):
                m.d.comb += self.job.ready.eq(1)
                m.d.sync += [
                    bus.adr.eq(job.address[2:]),
                    position.eq(job.address[:2]),
                    remaining.eq(job.size),
                    big_endian.eq(job.big_endian),
                    fixed.eq(job.fixed),
                    bus.we.eq(job.write),
                    bus.sel.eq(Mux(job.write, 0, 0b1111)),
                    bus.dat_w.eq(0),
                    fetched.eq(0),
                ]
                with m.If(self.job.valid & (job.size != 0)):
                    with m.If(job.write):
                        m.next = "GATHER"
                    with m.Else():
                        m.next = "ACCESS"

            with m.State("GATHER"):
                m.d.comb += self.i.ready.eq(1)
                with m.If(self.i.valid):
                    step()
                    m.d.sync += [
                        bus.dat_w.word_select(lane, 8).eq(self.i.payload),
                        bus.sel.bit_select(lane, 1).eq(1),
                    ]
                    with m.If((position == 3) | (remaining == 1)):
                        m.next = "ACCESS"
                with m.Elif(self.abandon):
                    m.next = "IDLE"

            with m.State("ACCESS"):
                with m.If(bus.ack):
                    m.d.sync += bus.adr.eq(bus.adr + ~fixed)
                    with m.If(~bus.we):
                        m.d.sync += fetched.eq(bus.dat_r)
                        m.next = "SCATTER"
                    with m.Elif(remaining != 0):
                        m.d.sync += bus.sel.eq(0)
                        m.next = "GATHER"
                    with m.Else():
                        m.next = "IDLE"

            with m.State("SCATTER"):
                m.d.comb += self.o.valid.eq(1)
                with m.If(self.o.ready):
                    step()
                    with m.If(remaining == 1):
                        m.next = "IDLE"
                    with m.Elif(position == 3):
                        m.next = "ACCESS"

        m.d.comb += [
            bus.cyc.eq(fsm.ongoing("ACCESS")),
            bus.stb.eq(fsm.ongoing("ACCESS")),
            self.o.payload.eq(fetched.word_select(lane, 8)),
        ]
        return m
