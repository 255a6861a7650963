"""Cuts a stream of 64-bit words into bit fields."""

from collections.abc import Iterable
from math import gcd

from amaranth.hdl import Cat, Module, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ..arithmetic.modular import delayed, window

WORD_BITS = 64
MOST_TABULATED_WIDTHS = 12  # beyond this, a shifter is smaller than a case for each width


class FieldSplitter(wiring.Component):
    """BytesToBits and the grouping of ByteDecode (FIPS 203, Algorithms 3 and 6).

    Each transfer on `take` names one of `widths` and consumes `lanes` fields of it; `take.ready`
    says that enough bits have come. The fields are on `fields`, zero-extended, with `valid`,
    LATENCY cycles later, and cannot be held back. `flush` drops every bit not yet taken, and a
    word that arrives in the same cycle. It holds `least_words` or more; with only one beyond what
    a transfer needs, wide fields lose some cycles.

    `staged` puts a register after each level of the shifter that finds a transfer's bits. Yosys
    then maps it to about half the LUTs, and the fields take `latency` cycles instead.
    """

    LATENCY = 2

    i: stream.Interface
    take: stream.Interface
    flush: Signal
    valid: Signal
    fields: data.View

    def __init__(
        self, *, lanes: int, widths: Iterable[int], least_words: int = 2, staged: bool = False
    ) -> None:
        self.lanes = lanes
        self.staged = staged
        self.widths = sorted(set(widths))
        self._chunk_bits = lanes * self.widths[-1]
        # Positions count grains, the largest step that divides every chunk and the word.
        self._grain = gcd(WORD_BITS, *(lanes * width for width in self.widths))
        self._ring_words = 1 << ceil_log2(max(-(-self._chunk_bits // WORD_BITS) + 1, least_words))
        levels = -(-ceil_log2(self._ring_words * WORD_BITS // self._grain) // 2)
        self.latency = self.LATENCY + (levels - 1 if staged else 0)
        super().__init__(
            {
                "i": In(stream.Signature(WORD_BITS)),
                "take": In(stream.Signature(range(self.widths[-1] + 1))),
                "flush": In(1),
                "valid": Out(1),
                "fields": Out(data.ArrayLayout(self.widths[-1], lanes)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        grain, ring_words = self._grain, self._ring_words
        word_grains = WORD_BITS // grain
        ring = [Signal(WORD_BITS, name=f"ring{index}") for index in range(ring_words)]
        tail = Signal(range(ring_words))
        head = Signal(range(ring_words * word_grains))
        fill = Signal(range(ring_words * word_grains + 1))

        wanted = (self.take.payload * self.lanes)[ceil_log2(grain) :]
        pushed, taken = self.i.valid & self.i.ready, self.take.valid & self.take.ready
        m.d.comb += [
            self.i.ready.eq(fill <= (ring_words - 1) * word_grains),
            self.take.ready.eq(fill >= wanted),
        ]
        for index, word in enumerate(ring):
            with m.If(self.i.ready & (tail == index)):
                m.d.sync += word.eq(self.i.payload)
        topped_up = fill + pushed.shift_left(ceil_log2(word_grains))
        m.d.sync += [tail.eq(tail + pushed), fill.eq(topped_up)]
        with m.If(taken):
            m.d.sync += [head.eq(head + wanted), fill.eq(topped_up - wanted)]
        with m.If(self.flush):
            m.d.sync += [tail.eq(0), head.eq(0), fill.eq(0)]

        chunk = Signal(self._chunk_bits)
        found = window(m, Cat(*ring, *ring), head, step=grain, width=len(chunk), staged=self.staged)
        m.d.sync += chunk.eq(found)
        m.d.comb += self.valid.eq(delayed(m, taken, self.latency, name="taken", reset_less=False))
        self._cut(m, chunk, delayed(m, self.take.payload, self.latency - 2, name="width"))
        return m

    def _cut(self, m: Module, chunk: Signal, next_width: Value) -> None:
        """Cuts `chunk` into `fields`. `next_width` comes a cycle before its chunk."""
        chunk_width = delayed(m, next_width, name="chunk_width")
        if len(self.widths) <= MOST_TABULATED_WIDTHS:
            m.d.sync += self.fields.eq(0)
            with m.Switch(chunk_width):
                for width in self.widths:
                    with m.Case(width):
                        for lane in range(self.lanes):
                            m.d.sync += self.fields[lane].eq(chunk.word_select(lane, width))
            return

        bits = self.widths[-1]
        mask = delayed(m, Cat(next_width > bit for bit in range(bits)), name="mask")
        m.d.sync += self.fields[0].eq(chunk & mask)
        for lane in range(1, self.lanes):
            field = window(m, chunk[: (lane + 1) * bits], chunk_width, step=lane, width=bits)
            m.d.sync += self.fields[lane].eq(field & mask)
