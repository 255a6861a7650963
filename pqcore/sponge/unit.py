"""Runs ABSORB, ABSORB_WORD, SQUEEZE and SAMPLE."""

from typing import Any

from amaranth.hdl import Module, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..commands import COMMAND, Distribution, Op, byte_address
from ..config import EngineConfig
from ..keccak.core import HEADER, KeccakCore
from ..keccak.folded import FoldedKeccakCore
from ..ports import ByteReader, Feed, RowWriter, byte_writer, unit_members
from ..samplers.sampler import Sampler
from ..stream.fifo import Fifo
from ..stream.polywriter import PolyWriter
from ..trivium.stretcher import Stretcher
from .cursor import byte_range
from .expander import RowExpander
from .framer import Framer
from .gatherer import Gatherer
from .parts import PartQueue
from .squeezer import Squeezer


class SpongeUnit(wiring.Component):
    """One Keccak core between two halves that work through the same commands at their own pace.

        front:  parts -> framer -> gatherer -> core
        back:   jobs                           core -> squeezer, or sampler -> writer

    How much output rejection sampling needs is known only at its end, too late to start the next
    permutation. So a SAMPLE gets the blocks that nearly always suffice, and the core moves on. If
    they run out, the front drops what it has done since, absorbs that seed again, and the core
    skips to the blocks that follow. Nothing later has retired, so all inputs are still in place.
    A SAMPLE that ends a message begun by earlier commands keeps the core until it is complete.

    With `feeds`, it expands rows for the matrix unit between commands of its own.
    `command.payload` must be constant during a wipe.
    """

    command: stream.Interface
    retire: Signal
    busy: Signal
    wipe: Any
    byte_read: Any
    byte_write: stream.Interface
    row_write: Any
    feed: Any

    def __init__(self, config: EngineConfig, *, feeds: bool = False) -> None:
        self.config, self._feeds = config, feeds
        self._samples = Op.SAMPLE in config.ops
        super().__init__(
            {
                **unit_members(config),
                "byte_read": Out(ByteReader(config)),
                "byte_write": Out(byte_writer(config)),
                **({"row_write": Out(RowWriter(config))} if self._samples else {}),
                **({"feed": In(Feed(config))} if feeds else {}),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        expander = RowExpander(self.config) if self._feeds else None
        header, fold = expander.header if expander else HEADER, self.config.keccak_fold
        m.submodules.core = core = (
            KeccakCore(header) if fold == 1 else FoldedKeccakCore(fold, header)
        )
        command, lent = self.command, Value.cast(0)
        if expander:
            m.submodules.expander = expander
            wiring.connect(m, wiring.flipped(self.feed), expander.feed)
            wiring.connect(m, wiring.flipped(self.command), expander.i)
            command, lent = expander.o, expander.lent

        jobs = self._add_jobs(m, command, lent)
        absorbed = self._add_front(m, command, core, completing=jobs.valid & jobs.ready)
        shared = self._add_back(m, core, jobs, absorbed=absorbed)

        if expander:
            m.d.comb += expander.lanes.payload.eq(core.o.payload)
            with m.If(lent):
                m.d.comb += [core.header.limited.eq(1), core.header.blocks.eq(expander.blocks)]
                m.d.comb += self.retire.eq(0)
            with m.If(lent & ~shared):
                m.d.comb += [
                    expander.lanes.valid.eq(core.o.valid),
                    core.o.ready.eq(expander.lanes.ready),
                    core.close.eq(expander.close),
                ]
        return m

    def _add_jobs(self, m: Module, commands: Any, lent: Value) -> stream.Interface:
        """Queues what the back needs of each command, until it is complete."""
        layout = data.StructLayout(
            {
                "squeeze": 1,
                "sample": 1,
                "range": byte_range(self.config),  # for CHALLENGE, `length` is tau
                "distribution": Distribution,
                "dst": COMMAND["dst"].shape,
            }
        )
        m.submodules.jobs = jobs = Fifo(layout, depth=PartQueue.CAPACITY)
        wiring.connect(m, wiring.flipped(self.wipe), jobs.wipe)
        command, job = commands.payload, jobs.i.payload
        m.d.comb += [
            jobs.i.valid.eq(commands.valid),
            commands.ready.eq(jobs.i.ready),
            job.squeeze.eq(command.op == Op.SQUEEZE),
            job.sample.eq((command.op == Op.SAMPLE) & ~lent),
            job.range.address.eq(byte_address(command)),
            job.range.length.eq(command.length),
            job.distribution.eq(command.distribution),
            job.dst.eq(command.dst),
        ]
        return jobs.o

    def _add_front(self, m: Module, commands: Any, core: KeccakCore, *, completing: Value) -> Value:
        """Feeds the core. Returns whether the oldest command's input has all been read."""
        m.submodules.parts = parts = PartQueue(self.config)
        m.submodules.framer = framer = Framer(self.config)
        m.submodules.gatherer = gatherer = Gatherer(self.config)
        wiring.connect(m, wiring.flipped(self.wipe), parts.wipe)
        wiring.connect(m, parts.o, framer.i)
        wiring.connect(m, framer.o, gatherer.i)
        wiring.connect(m, gatherer.byte_read, wiring.flipped(self.byte_read))
        wiring.connect(m, gatherer.o, core.i)
        m.d.comb += [
            parts.command.eq(commands.payload),
            parts.push.eq(commands.valid & commands.ready),
            parts.forget.eq(completing),
            core.header.eq(gatherer.header),
            core.block.eq(gatherer.block),
            parts.rewind.eq(core.abort),
            framer.abort.eq(core.abort),
            gatherer.abort.eq(core.abort),
        ]

        lead = Signal(range(PartQueue.CAPACITY + 1))  # commands read but not complete
        with m.If(core.abort):
            m.d.sync += lead.eq(0)
        with m.Elif(gatherer.part_read & ~completing):
            m.d.sync += lead.eq(lead + 1)
        with m.Elif(completing & ~gatherer.part_read):
            m.d.sync += lead.eq(lead - 1)
        return lead != 0

    def _add_back(
        self, m: Module, core: KeccakCore, jobs: stream.Interface, *, absorbed: Value
    ) -> Value:
        """Gives the core's output to each job in turn, and retires it.

        Returns whether the core's output is still that of a SQUEEZE.
        """
        m.submodules.squeezer = squeezer = Squeezer(self.config)
        wiring.connect(m, squeezer.byte_write, wiring.flipped(self.byte_write))
        job = jobs.payload

        starting, started = Signal(), Signal()
        output_open = Signal()  # a SQUEEZE has left output for another one
        closing, retiring = Signal(), Signal()
        working = Signal()
        m.d.comb += [
            squeezer.i.valid.eq(core.o.valid),
            squeezer.i.payload.eq(core.o.payload),
            squeezer.close.eq(closing),
            squeezer.range.eq(job.range),
            squeezer.start.eq(starting & job.squeeze),
        ]
        m.d.sync += [closing.eq(0), retiring.eq(0)]
        own = {
            "ready": (core.o.ready, squeezer.i.ready),
            "close": (core.close, closing),
            "retire": (self.retire, retiring),
            "busy": (self.busy, jobs.valid),
            "working": (working, squeezer.busy),
        }
        sampled = self._add_sampler(m, core, job, starting) if self._samples else {}
        m.d.comb += [target.eq(term | sampled.get(name, 0)) for name, (target, term) in own.items()]

        with m.If(started):
            with m.If(absorbed & ~working):
                m.d.comb += jobs.ready.eq(1)
                m.d.sync += [started.eq(0), retiring.eq(~job.sample)]
        with m.Elif(jobs.valid):
            m.d.sync += output_open.eq(job.squeeze)
            with m.If(output_open & ~job.squeeze):
                m.d.sync += closing.eq(1)
            with m.Else():
                m.d.comb += starting.eq(1)
                m.d.sync += started.eq(1)
        return output_open | closing

    def _add_sampler(
        self, m: Module, core: KeccakCore, job: Any, starting: Value
    ) -> dict[str, Value]:
        """Runs the jobs that sample. Returns its share in each of the back's signals."""
        m.submodules.sampler = sampler = Sampler(self.config)
        m.submodules.writer = writer = PolyWriter(self.config)
        wiring.connect(m, writer.row_write, wiring.flipped(self.row_write))
        wiring.connect(m, wiring.flipped(self.wipe), sampler.wipe, writer.wipe)
        words = sampler.i
        if stretched := [name for name, rule in sampler.rules.items() if rule.keystream]:
            m.submodules.stretcher = stretcher = Stretcher()
            wiring.connect(m, stretcher.o, sampler.i)
            m.d.comb += [
                stretcher.start.eq(sampler.start),
                stretcher.stretches.eq(job.distribution.matches(*stretched)),
                stretcher.stop.eq(sampler.done),
            ]
            words = stretcher.i
        m.d.comb += [
            sampler.start.eq(starting & job.sample),
            words.valid.eq(core.o.valid),
            words.payload.eq(core.o.payload),
            sampler.distribution.eq(job.distribution),
            sampler.tau.eq(job.range.length),
            sampler.room.eq(writer.room),
            writer.i.valid.eq(sampler.valid),
            writer.i.payload.eq(sampler.word),
            writer.slot.payload.eq(job.dst),
        ]
        m.d.sync += core.abort.eq(core.exhausted & sampler.starved & ~core.abort)
        with m.If(starting | writer.slot.ready):
            m.d.sync += writer.slot.valid.eq(sampler.start)
        return {
            "ready": words.ready,
            "close": sampler.done,
            "retire": writer.done,
            "busy": writer.busy,
            # The writer retires a SAMPLE, so the next one can start while its last rows are
            # stored. Any other command waits for the writer, to keep the order.
            "working": sampler.busy | writer.slot.valid | ~(job.sample | writer.slot.ready),
        }
