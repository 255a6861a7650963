"""The engine's Wishbone window: byte memory, the command queue and polynomial memory."""

from typing import Any

from amaranth.hdl import Cat, Const, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..commands import REPEAT, SHORT_COMMAND
from ..config import EngineConfig
from ..memory import PolyMemory
from ..ports import ByteReader, byte_writer
from ..wishbone import Wishbone
from .readahead import ReadAhead
from .registers import BYTES_OFFSET, QUEUE_OFFSET, SLOTS_OFFSET, WINDOW_BYTES
from .repeater import repeated_layout

ADDRESS_BITS = (WINDOW_BYTES // 4 - 1).bit_length()


class BusPort(wiring.Component):
    """A store to byte memory or the queue takes two cycles, unless the queue is full.

    Accesses are not ordered with queued commands. Past the end of a memory, loads give zero and
    stores do nothing.
    """

    bus: Any
    commands: stream.Interface
    byte_read: Any
    byte_data: Signal
    bytes_written: Signal
    byte_write: stream.Interface
    peek: stream.Interface
    peeked: Signal
    poke: stream.Interface

    def __init__(self, config: EngineConfig, polynomials: PolyMemory) -> None:
        self.config = config
        super().__init__(
            {
                "bus": In(Wishbone(address_bits=ADDRESS_BITS)),
                "commands": Out(stream.Signature(repeated_layout(config))),
                "byte_read": Out(ByteReader(config)),
                "byte_data": In(32),
                "bytes_written": In(1),
                "byte_write": Out(byte_writer(config)),
                "peek": Out(stream.Signature(polynomials.peek.payload.shape())),
                "peeked": In(config.coefficient_bits),
                "poke": Out(stream.Signature(polynomials.poke.payload.shape())),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        bus, config = self.bus, self.config
        m.submodules.ahead = ahead = ReadAhead(config)
        wiring.connect(m, ahead.byte_read, wiring.flipped(self.byte_read))

        def within(offset: int, words: int) -> Signal:
            low = (words - 1).bit_length()
            return bus.adr[low:] == offset // 4 >> low

        in_bytes = within(BYTES_OFFSET, config.memory_bytes // 4)
        in_queue = within(QUEUE_OFFSET, 4)
        in_slots = within(SLOTS_OFFSET, config.slots * config.n)

        # Everything leaves from registers, which keeps the interconnect out of the engine's paths.
        # They are cleared between accesses, since keys pass through them.
        address, stored, lanes = Signal.like(bus.adr), Signal(32), Signal(4)
        upper, repeat, loading = Signal(32), Signal(REPEAT), Signal()
        extension = Signal(config.command.size - SHORT_COMMAND.size)
        starts = bus.cyc & bus.stb & ~bus.ack & ~loading & ~self.poke.valid
        queue_full = self.commands.valid & ~self.commands.ready
        m.d.comb += [
            self.commands.payload.eq(Cat(stored, upper, extension, repeat)),
            ahead.load.payload.eq(address),
            ahead.byte_data.eq(self.byte_data),
            ahead.written.eq(self.bytes_written),
            self.byte_write.p.address.eq(Cat(Const(0, 2), address)),
            self.byte_write.p.data.eq(stored),
            self.byte_write.p.mask.eq(lanes),
            self.peek.payload.eq(address),
            self.poke.p.place.eq(address),
            self.poke.p.value.eq(stored),
        ]
        # The bus is byte memory's first client, so a store never waits.
        m.d.sync += [
            bus.ack.eq(0),
            bus.dat_r.eq(0),
            self.byte_write.valid.eq(0),
        ]
        with m.If(~queue_full):
            with m.If(self.commands.valid):
                m.d.sync += [self.commands.valid.eq(0), repeat.eq(0), extension.eq(0)]
            with m.If(starts):
                m.d.sync += [address.eq(bus.adr), stored.eq(bus.dat_w), lanes.eq(bus.sel)]
                with m.If(bus.we):
                    m.d.sync += [
                        self.byte_write.valid.eq(in_bytes),
                        self.commands.valid.eq(in_queue & (bus.adr[:2] == 0)),
                        self.poke.valid.eq(in_slots),
                        bus.ack.eq(~in_slots),
                    ]
                    for word, register in enumerate((upper, repeat, extension), start=1):
                        with m.If(in_queue & (bus.adr[:2] == word)):
                            m.d.sync += register.eq(bus.dat_w)
                with m.Else():
                    m.d.sync += [
                        ahead.load.valid.eq(in_bytes),
                        self.peek.valid.eq(in_slots),
                        loading.eq(in_bytes | in_slots),
                        bus.ack.eq(~in_bytes & ~in_slots),
                    ]
            with m.Elif(~self.poke.valid):
                m.d.sync += stored.eq(0)

        with m.If(ahead.load.ready | self.peek.ready | self.poke.ready):
            m.d.sync += [
                bus.dat_r.eq(Mux(self.peek.valid, self.peeked, ahead.word)),
                bus.ack.eq(1),
                loading.eq(0),
                ahead.load.valid.eq(0),
                self.peek.valid.eq(0),
                self.poke.valid.eq(0),
            ]
        return m
