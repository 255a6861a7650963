"""Runs SIEVE commands."""

from typing import Any

from amaranth.hdl import Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import Out

from ..arithmetic.modular import choose, delayed
from ..commands import COMMAND, Rule, byte_address
from ..config import EngineConfig
from ..ports import WORD_BYTES, ByteReader, RowWriter, unit_members
from ..schemes import qtesla_sets
from ..stream.bytefetcher import ByteFetcher
from ..stream.gearbox import Gearbox
from ..stream.polywriter import PolyWriter
from .candidates import MAGNITUDE_BITS, Candidates
from .hmax import HmaxSum

BLOCK_COEFFICIENTS = 64  # that NewHope takes from each hash


class SieveUnit(wiring.Component):
    """Adds to one run of coefficients, command after command, until its slots are full.

        bytes -> ByteFetcher -> Candidates -+-> PolyWriter -> rows
                                            +-> HmaxSum

    It judges a candidate a cycle. Only rejections affect the timing.
    """

    command: stream.Interface
    retire: Signal
    busy: Signal
    wipe: Any
    byte_read: Any
    row_write: Any
    marked: Signal
    rejected: Signal

    def __init__(self, config: EngineConfig) -> None:
        self.config = config
        ports = {
            "byte_read": Out(ByteReader(config)),
            "row_write": Out(RowWriter(config)),
            "marked": Out(1),
            "rejected": Out(1),
        }
        super().__init__(unit_members(config) | ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, most_words = self.config, (1 << COMMAND["size"].width) // WORD_BYTES
        m.submodules.fetcher = fetcher = ByteFetcher(config, most_words=most_words)
        m.submodules.candidates = candidates = Candidates(config)
        wiring.connect(m, wiring.flipped(self.byte_read), fetcher.byte_read)
        wiring.connect(m, wiring.flipped(self.wipe), fetcher.wipe)

        command: Any = Signal(config.command)
        restart, full, closed = Signal(), Signal(), Signal()
        room, stored = self._store(m, command, candidates, restart, full=full, closed=closed)
        too_large = self._weigh(m, command, candidates, restart, stored)

        spare = Signal(len(command.size) + 1)  # bytes after the next candidate's, or negative
        words_left = Signal.like(fetcher.start.p.words)
        fetched = delayed(m, fetcher.o.valid & fetcher.o.ready, name="fetched", reset_less=False)
        quiet = Signal(range(candidates.latency + 4))  # cycles for which nothing has happened
        m.d.comb += [
            candidates.command.eq(command),
            candidates.i.payload.eq(fetcher.o.payload),
            candidates.flush.eq(1),
            fetcher.start.p.address.eq(byte_address(command)),
            fetcher.start.p.words.eq((command.size + WORD_BYTES - 1) // WORD_BYTES),
        ]
        m.d.sync += [
            words_left.eq(words_left - fetched),
            quiet.eq(0),
            *(pulse.eq(0) for pulse in (self.retire, self.marked, self.rejected)),
        ]
        with m.FSM() as fsm:
            with m.State("IDLE"):
                m.d.comb += self.command.ready.eq(1)
                with m.If(self.command.valid):
                    m.d.sync += command.eq(self.command.payload)
                    m.next = "START"
            with m.State("START"):
                m.d.comb += [fetcher.start.valid.eq(1), restart.eq(command.anew)]
                m.d.sync += [spare.eq(command.size), words_left.eq(fetcher.start.p.words)]
                m.d.sync += closed.eq(0)
                m.next = "MEASURE"
            with m.State("MEASURE"):
                m.d.sync += spare.eq(spare - candidates.stride)
                m.next = "JUDGE"
            with m.State("JUDGE"):
                wanted = ~spare[-1] & ~closed & ~full
                m.d.comb += [
                    candidates.flush.eq(0),
                    candidates.enable.eq(wanted & room),
                    candidates.i.valid.eq(fetcher.o.valid),
                    fetcher.o.ready.eq(candidates.i.ready),
                ]
                with m.If(candidates.taken):
                    m.d.sync += spare.eq(spare - candidates.stride)
                with m.If(~wanted):
                    m.next = "DRAIN"
            with m.State("DRAIN"):
                m.d.comb += fetcher.o.ready.eq(1)
                with m.If((words_left == 0) & ~self.row_write.en & ~stored):
                    m.d.sync += quiet.eq(quiet + 1)
                with m.If(quiet == candidates.latency + 3):
                    m.d.sync += [self.retire.eq(1), self.marked.eq(full)]
                    m.d.sync += self.rejected.eq(full & too_large)
                    m.next = "IDLE"
        m.d.comb += self.busy.eq(~fsm.ongoing("IDLE"))
        return m

    def _store(
        self,
        m: Module,
        command: Any,
        candidates: Candidates,
        restart: Value,
        *,
        full: Signal,
        closed: Signal,
    ) -> tuple[Value, Value]:
        """Counts and writes coefficients. Returns whether there is room, and whether one went."""
        config = self.config
        gearbox, writer = (
            Gearbox(config.coefficient_bits, taken=1, given=config.lanes),
            PolyWriter(config),
        )
        m.submodules.gearbox, m.submodules.writer = map(ResetInserter(restart), (gearbox, writer))
        wiring.connect(m, gearbox.o, writer.i)
        wiring.connect(m, writer.row_write, wiring.flipped(self.row_write))
        wiring.connect(m, wiring.flipped(self.wipe), writer.wipe)

        count = Signal(config.log_n + len(command.span))
        within, slots = count[: config.log_n], count[config.log_n :]
        stored = gearbox.i.valid
        m.d.comb += [
            full.eq(slots >= command.span),
            stored.eq(candidates.valid & ~full & ~closed),
            gearbox.i.payload.eq(candidates.coefficient),
        ]
        m.d.sync += count.eq(Mux(restart, 0, count + stored))
        with m.If(writer.slot.ready):
            m.d.sync += writer.slot.valid.eq(0)
        with m.If(stored & (within == 0)):
            m.d.sync += [writer.slot.valid.eq(1), writer.slot.payload.eq(command.dst + slots)]
        with m.If(stored & command.block & (within % BLOCK_COEFFICIENTS == BLOCK_COEFFICIENTS - 1)):
            m.d.sync += closed.eq(1)
        return writer.room, stored

    def _weigh(
        self, m: Module, command: Any, candidates: Candidates, restart: Value, stored: Value
    ) -> Value | int:
        """Whether a secret's largest coefficients add up to more than its set allows."""
        sets = qtesla_sets(self.config.rings)
        if not sets:
            return 0
        m.submodules.hmax = hmax = HmaxSum([s.h for s in sets], bits=MAGNITUDE_BITS)
        is_secret = command.rule.matches(Rule.GAUSSIAN, Rule.SHORT)
        m.d.comb += [
            hmax.i.eq(Mux(stored & is_secret, candidates.magnitude, 0)),
            hmax.choice.eq(command.ring),
            hmax.clear.eq(restart),
        ]
        return hmax.total > choose(command.ring, [s.bound for s in sets])
