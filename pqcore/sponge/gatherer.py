"""Assembles the next block while the permutation runs."""

from typing import Any

from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..config import EngineConfig
from ..keccak.core import HEADER
from ..keccak.functions import MAX_RATE, RATES, last_lane
from ..keccak.round import LANE_BITS
from ..keccak.state import BLOCK
from ..ports import BYTE_READ_LATENCY, WORD_BYTES, ByteReader

PLACE = data.StructLayout(
    {
        "write": 1,  # to bytes `first` to `last` of `lane`
        "lane": range(MAX_RATE),
        "first": range(WORD_BYTES),
        "last": range(WORD_BYTES),
        "from_memory": 1,  # otherwise `byte` is written
        "byte": 8,
        "ends_block": 1,
        "ends_part": 1,
    }
)


def piece_layout(config: EngineConfig) -> data.StructLayout:
    """`address` is that of the lane's byte 0. A block has the `header` of its last piece."""
    return data.StructLayout({"place": PLACE, "address": config.address_bits, "header": HEADER})


class Gatherer(wiring.Component):
    """Writes pieces, one a cycle and with no gaps between them, into a block of zeros.

    A finished block is offered on `o`, and is on `header` one cycle after the transfer and on
    `block` two; a final one has the last bit of its padding set. No piece is taken in between.
    `part_read` pulses once the data for a piece with `ends_part` has come. `abort` drops all.
    """

    i: stream.Interface
    byte_read: Any
    part_read: Signal
    o: stream.Interface
    header: data.View
    block: data.View
    abort: Signal

    def __init__(self, config: EngineConfig) -> None:
        super().__init__(
            {
                "i": In(stream.Signature(piece_layout(config))),
                "byte_read": Out(ByteReader(config)),
                "part_read": Out(1),
                "o": Out(stream.Signature(0)),
                "header": Out(HEADER),
                "block": Out(BLOCK),
                "abort": In(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        request, piece = self.byte_read.request, self.i.payload
        finished = Signal()  # the block's last piece has been taken
        dropped, clearing = Signal(init=1), Signal(init=1)  # so a reset clears the block too

        # Every piece travels beside the memory's pipeline, so literals stay in order with reads.
        places: list[Any] = [
            Signal(PLACE, name=f"place{stage}") for stage in range(BYTE_READ_LATENCY + 2)
        ]
        requested, arrived, merged = places[0], places[-2], places[-1]
        m.d.sync += [later.eq(earlier) for earlier, later in zip(places, places[1:], strict=False)]
        with m.If(request.valid & ~request.ready):
            _cancel(m, places[1])
        with m.Else():
            m.d.comb += self.i.ready.eq(~finished)
            m.d.sync += [requested.eq(piece.place), request.payload.eq(piece.address)]
            with m.If(self.i.valid & ~finished):
                m.d.sync += [
                    request.valid.eq(piece.place.from_memory),
                    finished.eq(piece.place.ends_block),
                    self.header.eq(piece.header),
                ]
            with m.Else():
                m.d.sync += request.valid.eq(0)
                _cancel(m, requested)

        # A lane is rewritten whole as it grows, so the block needs no enable for each byte.
        lane = Signal(data.ArrayLayout(8, WORD_BYTES))
        incoming = Mux(arrived.from_memory, self.byte_read.data, arrived.byte.replicate(WORD_BYTES))
        for index in range(WORD_BYTES):
            with m.If(arrived.write & (arrived.first <= index)):
                m.d.sync += lane[index].eq(incoming.word_select(index, 8))
            with m.If(arrived.write & (arrived.last < index)):
                m.d.sync += lane[index].eq(0)

        for index in range(MAX_RATE):
            stored = Signal(LANE_BITS, name=f"lane{index}", reset_less=True)
            with m.If(clearing):
                m.d.sync += stored.eq(0)
            with m.Elif(merged.write & (merged.lane == index)):
                m.d.sync += stored.eq(lane)
            m.d.comb += self.block[index].eq(stored)
            if index + 1 in RATES:  # pad10*1: FIPS 202, Algorithm 9
                padded = Signal(name=f"padded{index}")
                m.d.sync += padded.eq(
                    self.header.final & (last_lane(self.header.function) == index)
                )
                with m.If(padded):
                    m.d.comb += self.block[index][-1].eq(1)

        dropping = (self.o.valid & self.o.ready) | self.abort
        m.d.comb += self.part_read.eq(arrived.ends_part)
        m.d.sync += [dropped.eq(dropping), clearing.eq(dropped)]
        with m.If(arrived.ends_block):
            m.d.sync += self.o.valid.eq(1)
        with m.If(dropping):
            m.d.sync += [self.o.valid.eq(0), finished.eq(0)]
        with m.If(self.abort):  # a request that is waiting stays, and its data is ignored
            for place in places:
                _cancel(m, place)
        return m


def _cancel(m: Module, place: data.View) -> None:
    m.d.sync += [place.write.eq(0), place.ends_block.eq(0), place.ends_part.eq(0)]
