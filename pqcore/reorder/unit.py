"""Runs REVERSE and VOTE."""

from collections.abc import Callable
from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import memory, stream, wiring
from amaranth.lib.wiring import Out
from amaranth.utils import exact_log2

from ..arithmetic.modular import choose, delayed
from ..commands import Op, is_any
from ..config import EngineConfig
from ..ports import RowReader, RowWriter, unit_members
from ..stream.slotrun import SlotRun

READ_LATENCY = 3


class ReorderUnit(wiring.Component):
    """Takes in a whole polynomial and reads it out in another order, each at a word a cycle.

    Lane i of a word goes to bank i XOR the word's top bits, reversed. Then the coefficients of any
    word of the result, which differ in just those bits, lie in different banks too.
    """

    command: stream.Interface
    retire: Signal
    busy: Signal
    wipe: Any
    row_read: Any
    row_write: Any

    def __init__(self, config: EngineConfig) -> None:
        self.config = config
        ports = {"row_read": Out(RowReader(config)), "row_write": Out(RowWriter(config))}
        super().__init__(unit_members(config) | ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, lane_bits = self.config, exact_log2(self.config.lanes)
        m.submodules.slots = slots = SlotRun(config)
        wiring.connect(m, slots.row_read, wiring.flipped(self.row_read))
        wiring.connect(m, slots.row_write, wiring.flipped(self.row_write))
        wiring.connect(m, wiring.flipped(self.wipe), slots.wipe)
        command: Any = Signal(config.command)
        votes, count, giving = Signal(), Signal(range(config.transform_words)), Signal()

        def by_ring(value: Callable[[Value], Value]) -> Value:
            """A function of `count`, cut to the bits that count the words of the command's ring."""
            widths = [exact_log2(ring.n) - lane_bits for ring in config.rings]
            return choose(command.ring, [value(count[:width]) for width in widths])

        m.d.comb += [slots.command.eq(command), slots.writes.eq(Mux(votes, 1, slots.reads))]
        m.d.sync += self.retire.eq(0)
        with m.FSM() as fsm:
            with m.State("IDLE"):
                m.d.comb += self.command.ready.eq(1)
                with m.If(self.command.valid):
                    m.d.sync += command.eq(self.command.payload)
                    m.d.sync += votes.eq(is_any(self.command.p, {Op.VOTE}))
                    m.next = "START"
            with m.State("START"):
                m.d.comb += slots.start.eq(1)
                m.next = "TAKE"
            with m.State("TAKE"):
                m.d.comb += slots.o.ready.eq(1)
                m.d.sync += count.eq(Mux(slots.reading, count + slots.o.valid, 0))
                with m.If(~slots.reading):
                    m.next = "GIVE"
            with m.State("GIVE"):
                m.d.comb += giving.eq(slots.room)
                m.d.sync += count.eq(count + giving)
                with m.If(giving & by_ring(lambda words: words.all())):
                    m.next = "FINISH"
            with m.State("FINISH"):
                m.d.sync += [count.eq(0), self.retire.eq(~slots.writing)]
                with m.If(~slots.writing):
                    m.next = "IDLE"
        m.d.comb += self.busy.eq(~fsm.ongoing("IDLE"))

        # A vote reads the same word of each slot in turn, so the slot's number is the low bits.
        within = exact_log2(config.words_per_slot)

        def voted(words: Value) -> Value:
            return words.rotate_right(len(words) - within)

        def top_reversed(words: Value) -> Value:
            return words[::-1][:lane_bits]

        key = Mux(votes, by_ring(lambda w: top_reversed(voted(w))), by_ring(top_reversed))
        write_key, read = by_ring(top_reversed), []
        for bank in range(config.lanes):
            storage: memory.Memory = memory.Memory(
                shape=config.coefficient_bits, depth=config.transform_words, init=[]
            )
            m.submodules[f"bank{bank}"] = storage
            write, port = storage.write_port(), storage.read_port()
            mirrored = by_ring(
                lambda w, bank=bank: Cat(
                    w[::-1][lane_bits:], (top_reversed(w) ^ bank)[:lane_bits][::-1]
                )  # type: ignore[misc]
            )
            m.d.comb += [
                write.en.eq(slots.o.valid | self.wipe.active),
                write.addr.eq(Mux(self.wipe.active, self.wipe.address, count)),
                write.data.eq(choose(write_key ^ bank, list(slots.o.payload))),
            ]
            m.d.sync += port.addr.eq(Mux(votes, by_ring(voted), mirrored))
            read.append(port.data)
        key = delayed(m, key, READ_LATENCY - 1, name="key")
        word = [delayed(m, choose(key ^ i, read), name=f"lane{i}") for i in range(config.lanes)]

        valid = delayed(m, giving, READ_LATENCY, name="valid", reset_less=False)
        last_slot = giving & by_ring(lambda words: words[: len(words) - within].all())
        decided, verdicts = self._vote(m, command, word, valid, last_slot)
        m.d.sync += slots.i.valid.eq(Mux(votes, decided, valid))
        for lane, target in enumerate(slots.i.payload):
            m.d.sync += target.eq(Mux(votes, verdicts[lane], word[lane]))
        return m

    def _vote(
        self, m: Module, command: Any, word: list[Value], valid: Value, last_slot: Value
    ) -> tuple[Value, list[Value]]:
        """Adds up each lane's distances from q / 2. Gives a pulse with the verdicts."""
        config = self.config
        middle = choose(command.ring, [ring.q // 2 for ring in config.rings])
        limit = choose(command.ring, [r.q * config.slots_in(r) // 4 for r in config.rings])
        decided = delayed(m, last_slot, READ_LATENCY + 2, name="decided", reset_less=False)
        verdicts = []
        for lane, x in enumerate(word):
            distance = delayed(m, Mux(valid, abs(x - middle), 0), name=f"distance{lane}")
            total = Signal(len(limit) + 1, name=f"total{lane}")
            m.d.sync += total.eq(Mux(decided, 0, total) + distance)
            verdicts.append(total < limit)
        return decided, verdicts
