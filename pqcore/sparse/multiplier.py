"""The sparse multiplier's datapath."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import data, memory, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ..arithmetic.general import subtract_multiples
from ..arithmetic.modular import delayed, window
from ..codec.gates import add_with_carry
from ..ports import Wipe


def term_layout(n: int) -> data.StructLayout:
    """+-X^`position`, or nothing."""
    return data.StructLayout({"position": range(n), "negative": 1, "present": 1})


class SparseMultiplier(wiring.Component):
    """Holds up to n dense coefficients, and makes `parallelism` of a product's at once.

    `loading` stores `word` as word `index` of it. Then each cycle adds one `term`'s share to block
    `index` of the product, in the ring whose length is `mask` + 1. A block has up to h terms, and
    `last` comes with its final one, at least `parallelism` cycles after the one before. Its
    coefficients then leave on `o` with `valid`, one a cycle, in [0, `q`).
    """

    index: Signal
    loading: Signal
    word: data.View
    term: data.View
    last: Signal
    mask: Signal
    q: Signal
    valid: Signal
    o: Signal
    wipe: Any

    def __init__(self, *, n: int, h: int, parallelism: int, word: data.ArrayLayout) -> None:
        if parallelism.bit_count() != 1 or not word.length <= parallelism <= h:
            raise ValueError(
                f"parallelism must be a power of two, {word.length} to {h}, not {parallelism}"
            )
        self.n, self.parallelism = n, parallelism
        self._steps = (2 * h).bit_length()  # of reduction, for a sum within h q either way
        self.latency = 7 + self._steps + parallelism
        super().__init__(
            {
                "index": In(range(n // word.length)),
                "loading": In(1),
                "word": In(word),
                "term": In(term_layout(n)),
                "last": In(1),
                "mask": In(range(n)),
                "q": In(word.elem_shape),
                "valid": Out(1),
                "o": Out(word.elem_shape),
                "wipe": In(Wipe()),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        count, bits, low = self.parallelism, len(self.o), exact_log2(self.parallelism)
        first = self.index.shift_left(low) - self.term.position  # below zero, it wraps and negates
        first = delayed(m, first, name="first")
        entries = delayed(m, Cat(self._banks(m, first)), name="entries")
        rotation = delayed(m, first[:low], 2, name="rotation")
        entries = delayed(
            m,
            window(m, Cat(entries, entries), rotation, step=bits, width=len(entries)),
            name="lined_up",
        )
        wrapped = delayed(m, Cat((first + lane)[-1] for lane in range(count)), 3, name="wrapped")
        term = delayed(m, self.term, 4, name="term", reset_less=False)
        last = delayed(m, self.last, 5, name="last", reset_less=False)

        width = bits + self._steps
        sums, results = (
            [Signal(width, name=f"{x}{i}") for i in range(count)] for x in ("sum", "result")
        )
        left = Signal(range(count + 1))
        for lane, total in enumerate(sums):
            negative = term.present & (term.negative ^ wrapped[lane])
            entry = Mux(term.present, entries.word_select(lane, bits), 0) ^ negative.replicate(
                width
            )
            m.d.sync += total.eq(add_with_carry(Mux(last, 0, total), entry, negative))
        m.d.sync += [Cat(results).eq(Cat(results[1:])), left.eq(left - left.any())]
        with m.If(last):
            m.d.sync += [Cat(results).eq(Cat(sums)), left.eq(count)]

        positive = (results[0] + self.q.shift_left(self._steps - 1))[:width]
        positive = delayed(m, positive, name="positive")
        m.d.comb += [
            self.o.eq(subtract_multiples(m, positive, self.q, self._steps, name="reduced")),
            self.valid.eq(delayed(m, left.any(), self._steps + 1, name="valid", reset_less=False)),
        ]
        return m

    def _banks(self, m: Module, first: Any) -> list[Signal]:
        """Coefficient i lies in bank i mod `parallelism`. Gives those from `first`, next cycle."""
        count, lanes = self.parallelism, len(self.word)
        low, group = exact_log2(count), exact_log2(count // lanes)
        found = []
        for bank in range(count):
            storage: memory.Memory = memory.Memory(
                shape=len(self.o), depth=self.n // count, init=[]
            )
            m.submodules[f"bank{bank}"] = storage
            read, write = storage.read_port(), storage.write_port()
            mine = self.loading & (self.index[:group] == bank // lanes)
            m.d.comb += [
                read.addr.eq((first[low:] + (first[:low] > bank)) & self.mask[low:]),
                write.addr.eq(Mux(self.wipe.active, self.wipe.address, self.index[group:])),
                write.en.eq(self.wipe.active | mine),
                write.data.eq(self.word[bank % lanes]),
            ]
            found.append(read.data)
        return found
