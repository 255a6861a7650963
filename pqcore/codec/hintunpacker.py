"""HintBitUnpack (FIPS 204, Algorithm 21), a row at a time."""

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ..arithmetic.modular import choose
from ..config import EngineConfig
from ..ports import WORD_BYTES

BYTE_BITS = exact_log2(WORD_BYTES)  # of a position, those that choose a byte in a word


class HintUnpacker(wiring.Component):
    """Expands one row of hints to `words_per_slot` words on `o`, with a bit for each lane.

    While `enable` holds `command`, `i` must give a word that begins with the counts of the
    previous row and this one, and then `omega` // 8 + 1 words of positions from the first on. All
    of them are consumed, well formed or not, and `malformed` pulses before the last word of `o`.
    Hints are public: a row takes a cycle for each word or byte of padding, and two for each hint.
    """

    command: data.View
    enable: Signal
    i: stream.Interface
    o: stream.Interface
    malformed: Signal

    def __init__(self, config: EngineConfig) -> None:
        self.config = config
        super().__init__(
            {
                "command": In(config.command),
                "enable": In(1),
                "i": In(stream.Signature(8 * WORD_BYTES)),
                "o": Out(stream.Signature(config.lanes)),
                "malformed": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        hints = stream.Signature(8).create(path=("hints",))  # the row's positions, in turn
        finished = Signal()
        m.d.sync += self.malformed.eq(0)
        listed, scanned = self._scan(m, hints, finished)

        lane_bits = exact_log2(self.config.lanes)
        word = Signal(range(self.config.words_per_slot))
        bits = Signal(self.config.lanes)
        previous, has_previous = Signal(8), Signal()

        with m.If(self.o.ready):
            m.d.sync += self.o.valid.eq(0)
        with m.If(hints.valid & (hints.payload[lane_bits:] <= word)):
            m.d.comb += hints.ready.eq(1)
            lanes = Cat(hints.payload[:lane_bits] == lane for lane in range(len(bits)))
            m.d.sync += [bits.eq(bits | lanes), previous.eq(hints.payload), has_previous.eq(1)]
            with m.If(has_previous & (hints.payload <= previous)):  # line 9
                m.d.sync += self.malformed.eq(1)
        with m.Elif(hints.valid | Mux(word.all(), scanned, listed)):
            with m.If(~self.o.valid | self.o.ready):
                m.d.sync += [self.o.valid.eq(1), self.o.p.eq(bits), bits.eq(0), word.eq(word + 1)]
                with m.If(word.all()):
                    m.d.comb += finished.eq(1)
                    m.d.sync += has_previous.eq(0)
        return m

    def _scan(self, m: Module, hints: stream.Interface, finished: Value) -> tuple[Value, Value]:
        """Walks the encoding. Says when it is past the row's hints, and when past everything."""
        command, source = self.command, self.i
        begin, end = Signal(8), Signal(8)
        position = Signal.like(command.omega)
        in_word, word = position[:BYTE_BITS], position[BYTE_BITS:]
        byte = choose(in_word, [source.payload.word_select(i, 8) for i in range(WORD_BYTES)])

        # A word is dropped in the cycle after its last use, which keeps `ready` a register.
        available = source.valid & ~source.ready
        m.d.sync += source.ready.eq(0)

        def next_byte() -> None:
            m.d.sync += [position.eq(position + 1), source.ready.eq(in_word.all())]

        def next_word() -> None:
            m.d.sync += [word.eq(word + 1), source.ready.eq(1)]

        with m.If(hints.ready):
            m.d.sync += hints.valid.eq(0)
        with m.FSM() as fsm:
            with m.State("READ_COUNTS"):
                m.d.sync += [
                    begin.eq(Mux(command.row == 0, 0, source.payload[:8])),
                    end.eq(source.payload[8:16]),
                    position.eq(0),
                ]
                with m.If(self.enable & ~self.o.valid & available):
                    m.d.sync += source.ready.eq(1)
                    m.next = "CHECK_COUNTS"
            with m.State("CHECK_COUNTS"):
                m.next = "SKIP_EARLIER"
                with m.If((end < begin) | (end > command.omega)):  # line 4
                    m.d.sync += self.malformed.eq(1)
                    m.next = "SKIP_LATER"
            with m.State("SKIP_EARLIER"):
                with m.If(word == begin[BYTE_BITS:]):
                    m.d.sync += in_word.eq(begin)
                    m.next = "LIST"
                with m.Elif(available):
                    next_word()
            with m.State("LIST"):
                with m.If(position == end):
                    m.next = "CHECK_PADDING"
                with m.Elif(available & ~hints.valid):
                    m.d.sync += [hints.valid.eq(1), hints.payload.eq(byte)]
                    next_byte()
            with m.State("CHECK_PADDING"):
                with m.If(~command.last | (position == command.omega)):
                    m.next = "SKIP_LATER"
                with m.Elif(available):
                    next_byte()
                    with m.If(byte.any()):  # line 17
                        m.d.sync += self.malformed.eq(1)
            with m.State("SKIP_LATER"):
                with m.If(available):
                    next_word()
                    with m.If(word == command.omega[BYTE_BITS:]):
                        m.next = "DONE"
            with m.State("DONE"):
                with m.If(finished):
                    m.next = "READ_COUNTS"

        scanned = fsm.ongoing("DONE")
        return fsm.ongoing("CHECK_PADDING") | fsm.ongoing("SKIP_LATER") | scanned, scanned
