"""Decides where each byte of a message goes."""

from amaranth.hdl import Cat, Module, Signal, Value
from amaranth.lib import enum, stream, wiring
from amaranth.lib.wiring import In, Out

from ..config import EngineConfig
from ..keccak.functions import last_lane, suffix
from .cursor import LAST_BYTE, Cursor
from .gatherer import piece_layout
from .parts import Ending, part_layout


class State(enum.Enum, shape=2):
    IDLE = 0
    RANGE = 1
    LITERAL = 2
    END = 3


class Framer(wiring.Component):
    """Cuts parts into pieces that lie within one lane, and pads messages.

    A part takes a cycle for each lane of its range, each literal byte and its ending. A SAMPLE
    whose message is all its own asks for limited output. `abort` drops everything; the next part
    must be such a SAMPLE, which then asks for the output beyond its limit.
    """

    i: stream.Interface
    o: stream.Interface
    abort: Signal

    def __init__(self, config: EngineConfig) -> None:
        self.config = config
        super().__init__(
            {
                "i": In(stream.Signature(part_layout(config))),
                "o": Out(stream.Signature(piece_layout(config))),
                "abort": In(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.cursor = cursor = Cursor(self.config)
        part, piece = self.i.payload, self.o.payload
        header, place = piece.header, piece.place
        lane, offset = Signal.like(place.lane), Signal.like(place.first)  # of the next byte
        position = Cat(offset, lane)

        state = Signal(State)
        literal, ending = Signal.like(part.literal), Signal(Ending)
        literal_index = Signal.like(part.literal_start)
        literals_left = Signal.like(part.literal_count)
        message_open, output_open, repeating = Signal(), Signal(), Signal()

        job = Signal.like(header)  # all of the header but `final`
        ends_lane = place.last == LAST_BYTE
        m.d.comb += [
            cursor.load.eq(self.i.ready),
            cursor.range.eq(part.range),
            cursor.offset.eq(offset),
            self.o.valid.eq(state != State.IDLE),
            piece.address.eq(cursor.address),
            header.eq(job),
            place.lane.eq(lane),
            place.first.eq(offset),
            place.last.eq(offset),
            place.write.eq(1),
            place.byte.eq(literal.word_select(literal_index, 8)),
            place.ends_block.eq(ends_lane & (lane == last_lane(job.function))),
        ]
        with m.If(self.o.valid & self.o.ready):
            with m.If(place.ends_block):
                m.d.sync += position.eq(0)
            with m.Elif(place.write):
                m.d.sync += [offset.eq(place.last + 1), lane.eq(lane + ends_lane)]

        def continue_with(*, literals: Value) -> None:
            with m.If(literals):
                m.d.sync += state.eq(State.LITERAL)
            with m.Else():
                m.d.sync += state.eq(State.END)

        with m.Switch(state):
            with m.Case(State.IDLE):
                m.d.comb += self.i.ready.eq(1)
            with m.Case(State.RANGE):
                m.d.comb += [
                    place.from_memory.eq(1),
                    place.last.eq(cursor.last),
                    cursor.step.eq(self.o.ready),
                ]
                with m.If(self.o.ready & cursor.final):
                    continue_with(literals=literals_left != 0)
            with m.Case(State.LITERAL):
                with m.If(self.o.ready):
                    m.d.sync += literal_index.eq(literal_index + 1)
                    m.d.sync += literals_left.eq(literals_left - 1)
                    continue_with(literals=literals_left != 1)
            with m.Case(State.END):
                m.d.comb += [place.ends_part.eq(1), place.byte.eq(suffix(job.function))]
                with m.If(self.o.ready):
                    m.d.sync += state.eq(State.IDLE)
                with m.Switch(ending):
                    with m.Case(Ending.NONE):  # the position stands, so the next part can start
                        m.d.comb += [place.write.eq(0), place.ends_block.eq(0)]
                        m.d.comb += self.i.ready.eq(self.o.ready)
                    with m.Case(Ending.ALIGN):
                        m.d.comb += [
                            place.write.eq(0),
                            place.ends_block.eq(position != 0),
                        ]
                    with m.Default():
                        m.d.comb += [place.ends_block.eq(1), header.final.eq(1)]

        with m.If(self.i.valid & self.i.ready):
            squeeze, sample = part.ending == Ending.SQUEEZE, part.ending == Ending.SAMPLE
            m.d.sync += [
                literal.eq(part.literal),
                literal_index.eq(part.literal_start),
                literals_left.eq(part.literal_count),
                ending.eq(part.ending),
                job.limited.eq(0),
                job.blocks.eq(0),
                message_open.eq(~(squeeze | sample)),
                output_open.eq(squeeze),
                repeating.eq(0),
            ]
            with m.If(~message_open):
                m.d.sync += job.function.eq(part.function)
                with m.If(sample):
                    m.d.sync += [job.limited.eq(~repeating), job.blocks.eq(part.blocks)]
            with m.If(squeeze & output_open):
                m.d.sync += ending.eq(Ending.NONE)
            with m.If(part.has_range):
                m.d.sync += state.eq(State.RANGE)
            with m.Else():
                continue_with(literals=part.literal_count != 0)

        with m.If(self.abort):
            m.d.sync += [state.eq(State.IDLE), position.eq(0), message_open.eq(0), repeating.eq(1)]
        return m
