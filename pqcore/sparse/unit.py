"""Runs SPARSE_CHOOSE and SPARSE_MULTIPLY."""

from typing import Any

from amaranth.hdl import Cat, Module, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import Out

from ..arithmetic.modular import choose, delayed
from ..commands import CHOICE_BYTES, Op, byte_address, is_any
from ..config import EngineConfig
from ..ports import WORD_BYTES, ByteReader, RowReader, RowWriter, unit_members
from ..schemes import qtesla_sets
from ..stream.bytefetcher import ByteFetcher
from ..stream.gearbox import Gearbox
from ..stream.slotrun import SlotRun
from ..stream.splitter import FieldSplitter
from .multiplier import SparseMultiplier, term_layout

CANDIDATE_BYTES = 3  # a position, high byte first, and a sign


class SparseUnit(wiring.Component):
    """Holds the terms of qTESLA's challenge c, and multiplies polynomials by it.

    A product takes n / lanes cycles to load, and n h / `sparse_lanes` to compute. No timing depends
    on data, not even on repeated positions.
    """

    command: stream.Interface
    retire: Signal
    busy: Signal
    wipe: Any
    byte_read: Any
    row_read: Any
    row_write: Any

    def __init__(self, config: EngineConfig) -> None:
        self.config, self._sets = config, qtesla_sets(config.rings)
        ports = {
            "byte_read": Out(ByteReader(config)),
            "row_read": Out(RowReader(config)),
            "row_write": Out(RowWriter(config)),
        }
        super().__init__(unit_members(config) | ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, n, most = self.config, self.config.transform_n, max(s.h for s in self._sets)
        m.submodules.slots = slots = SlotRun(config)
        multiplier = SparseMultiplier(
            n=n, h=most, parallelism=config.sparse_lanes, word=config.word
        )
        m.submodules.multiplier = multiplier
        m.submodules.gearbox = gearbox = Gearbox(
            config.coefficient_bits, taken=1, given=config.lanes
        )
        wiring.connect(m, slots.row_read, wiring.flipped(self.row_read))
        wiring.connect(m, slots.row_write, wiring.flipped(self.row_write))
        wiring.connect(m, wiring.flipped(self.wipe), slots.wipe, multiplier.wipe)
        wiring.connect(m, gearbox.o, slots.i)

        command: Any = Signal(config.command)

        def by_set(name: str, values: list[int]) -> Value:
            return delayed(m, choose(command.ring, values), name=name)

        h, mask = (
            by_set("h", [s.h for s in self._sets]),
            by_set("mask", [s.n - 1 for s in self._sets]),
        )
        start_choosing = Signal()
        terms, choosing = self._choose(m, command, start_choosing, h, mask)

        index, number = multiplier.index, Signal(range(most))
        last_block = by_set("last_block", [s.n // config.sparse_lanes - 1 for s in self._sets])
        m.d.comb += [
            slots.command.eq(command),
            slots.writes.eq(slots.reads),
            multiplier.word.eq(slots.o.payload),
            multiplier.mask.eq(mask),
            multiplier.q.eq(by_set("q", [s.ring.q for s in self._sets])),
            gearbox.i.valid.eq(multiplier.valid),
            gearbox.i.payload.eq(multiplier.o),
        ]
        m.d.sync += [self.retire.eq(0), multiplier.term.eq(0), multiplier.last.eq(0)]
        with m.If(multiplier.last):
            m.d.sync += index.eq(index + 1)
        with m.FSM() as fsm:
            with m.State("IDLE"):
                m.d.comb += self.command.ready.eq(1)
                with m.If(self.command.valid):
                    m.d.sync += command.eq(self.command.payload)
                    m.next = "START"
            with m.State("START"):
                m.d.sync += index.eq(0)
                with m.If(is_any(command, {Op.SPARSE_CHOOSE})):
                    m.d.comb += start_choosing.eq(1)
                    m.next = "FINISH"
                with m.Else():
                    m.d.comb += slots.start.eq(1)
                    m.next = "LOAD"
            with m.State("LOAD"):
                m.d.comb += [slots.o.ready.eq(1), multiplier.loading.eq(slots.o.valid)]
                m.d.sync += index.eq(index + slots.o.valid)
                with m.If(~slots.reading):
                    m.d.sync += index.eq(0)
                    m.next = "MULTIPLY"
            with m.State("MULTIPLY"):  # the writer always keeps up with a coefficient a cycle
                last = number == h - 1
                m.d.sync += [
                    multiplier.term.eq(choose(number, [term.as_value() for term in terms])),
                    multiplier.last.eq(last),
                    number.eq(number + 1),
                ]
                with m.If(last):
                    m.d.sync += number.eq(0)
                    with m.If(index == last_block):
                        m.next = "FINISH"
            with m.State("FINISH"):
                with m.If(~choosing & ~slots.writing):
                    m.d.sync += self.retire.eq(1)
                    m.next = "IDLE"
        m.d.comb += self.busy.eq(~fsm.ongoing("IDLE"))
        return m

    def _choose(
        self, m: Module, command: Any, start: Value, h: Value, mask: Value
    ) -> tuple[list[Any], Value]:
        """Keeps the first h candidates at distinct positions. Returns them, and if at work."""
        fetcher = ByteFetcher(self.config, most_words=CHOICE_BYTES // WORD_BYTES)
        splitter = FieldSplitter(lanes=1, widths=[8 * CANDIDATE_BYTES])
        m.submodules.fetcher, m.submodules.splitter = fetcher, splitter
        wiring.connect(m, wiring.flipped(self.byte_read), fetcher.byte_read)
        wiring.connect(m, wiring.flipped(self.wipe), fetcher.wipe)
        wiring.connect(m, fetcher.o, splitter.i)
        layout = term_layout(self.config.transform_n)
        terms: list[Any] = [
            Signal(layout, name=f"term{i}") for i in range(max(s.h for s in self._sets))
        ]
        left, count = Signal(range(CHOICE_BYTES // CANDIDATE_BYTES + 1)), Signal.like(h)
        m.d.comb += [
            fetcher.start.valid.eq(start),
            fetcher.start.p.address.eq(byte_address(command)),
            fetcher.start.p.words.eq(CHOICE_BYTES // WORD_BYTES),
            splitter.take.valid.eq(1),
            splitter.take.payload.eq(8 * CANDIDATE_BYTES),
        ]

        field = splitter.fields[0]
        candidate: Any = Signal(layout)
        m.d.sync += [
            candidate.position.eq(Cat(field[8:16], field[:8]) & mask),
            candidate.negative.eq(field[16]),
            candidate.present.eq(splitter.valid),
            left.eq(left - candidate.present),
        ]
        repeated = Cat(term.present & (term.position == candidate.position) for term in terms).any()
        with m.If(candidate.present & ~repeated & (count != h)):
            m.d.sync += [Cat(terms).eq(Cat(candidate, *terms)), count.eq(count + 1)]
        with m.If(start):
            m.d.sync += [Cat(terms).eq(0), count.eq(0), left.eq(CHOICE_BYTES // CANDIDATE_BYTES)]
        return terms, left.any()
