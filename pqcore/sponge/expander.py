"""Lends a sponge to the matrix unit."""

from typing import Any

from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic.modular import choose
from ..commands import SEED_BYTES, Function, Op, byte_address, encode
from ..config import EngineConfig
from ..keccak.core import header_layout
from ..keccak.functions import MAX_RATE
from ..keccak.round import LANE_BITS
from ..ports import WORD_BYTES, Feed

_NUMBER = encode(Op.ABSORB_WORD, function=Function.SHAKE128, count=2)
_SEED = encode(Op.SAMPLE, function=Function.SHAKE128, seed_words=SEED_BYTES // WORD_BYTES)


class RowExpander(wiring.Component):
    """Turns each request on `feed` into commands for SHAKE128(row || seed), and takes the output.

    Commands pass from `i` to `o`, unless the sponge is `lent`: from a request until the next one on
    `i`, which the engine holds back meanwhile. A lent sponge limits each output to `blocks`, so one
    row follows another with no gap, and gives it to `lanes` until `close`. A message that is
    thrown away comes first, to end any that was open.
    """

    feed: Any
    i: stream.Interface
    o: stream.Interface
    lent: Signal
    blocks: Signal
    lanes: stream.Interface
    close: Signal

    def __init__(self, config: EngineConfig) -> None:
        # For each even number of words in a row.
        self._blocks = [
            -(-words // MAX_RATE) for words in range(0, config.matrix_columns // 4 + 1, 2)
        ]
        self.header = header_layout(max(7, *self._blocks))
        super().__init__(
            {
                "feed": In(Feed(config)),
                "i": In(stream.Signature(config.command)),
                "o": Out(stream.Signature(config.command)),
                "lent": Out(1),
                "blocks": Out(self.header["blocks"].shape),
                "lanes": In(stream.Signature(LANE_BITS)),
                "close": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        feed, rows = self.feed, self.feed.rows
        numbered = Signal()  # the message needs only its seed now
        discarding = Signal()
        taken = Signal.like(feed.words, init=1)  # counting the lane on offer

        m.d.sync += self.blocks.eq(choose(feed.words[1:], self._blocks))
        with m.If(~self.lent):
            wiring.connect(m, wiring.flipped(self.i), wiring.flipped(self.o))
            with m.If(rows.valid):
                m.d.sync += [self.lent.eq(1), numbered.eq(1), discarding.eq(1)]
        with m.Else():
            m.d.comb += [
                self.o.valid.eq(numbered | rows.valid),
                self.o.payload.eq(Mux(numbered, _SEED, _NUMBER)),
                rows.ready.eq(self.o.ready & ~numbered),
            ]
            with m.If(numbered):
                m.d.comb += byte_address(self.o.p).eq(feed.address)
            with m.Else():
                m.d.comb += self.o.p.word.eq(rows.payload)
            with m.If(self.o.valid & self.o.ready):
                m.d.sync += numbered.eq(~numbered)
            with m.If(self.i.valid):
                m.d.sync += self.lent.eq(0)

        offered = self.lanes.valid & ~self.close
        m.d.comb += [
            feed.o.valid.eq(offered & ~discarding),
            feed.o.payload.eq(self.lanes.payload),
            self.lanes.ready.eq(feed.o.ready),
        ]
        m.d.sync += self.close.eq(0)
        with m.If(offered & (discarding | feed.o.ready)):
            m.d.sync += taken.eq(taken + 1)
            with m.If(discarding | (taken == feed.words)):
                m.d.sync += [self.close.eq(1), discarding.eq(0), taken.eq(1)]
        return m
