"""Runs ABSORB, ABSORB_WORD, SQUEEZE and SAMPLE."""

from typing import Any

from amaranth.hdl import Module, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import Out

from ..commands import COMMAND, Distribution, Op
from ..config import EngineConfig
from ..keccak.core import KeccakCore
from ..ports import ByteReader, RowWriter, byte_writer, unit_members
from ..samplers.sampler import Sampler
from ..stream.fifo import Fifo
from ..stream.polywriter import PolyWriter
from .cursor import byte_range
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

    `command.payload` must be constant during a wipe.
    """

    command: stream.Interface
    retire: Signal
    busy: Signal
    wipe: Any
    byte_read: Any
    byte_write: stream.Interface
    row_write: Any

    def __init__(self, config: EngineConfig) -> None:
        self.config = config
        super().__init__(
            {
                **unit_members(),
                "byte_read": Out(ByteReader(config)),
                "byte_write": Out(byte_writer(config)),
                "row_write": Out(RowWriter(config)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.core = core = KeccakCore()
        jobs = self._add_jobs(m)
        absorbed = self._add_front(m, core, completing=jobs.valid & jobs.ready)
        self._add_back(m, core, jobs, absorbed=absorbed)
        return m

    def _add_jobs(self, m: Module) -> stream.Interface:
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
        command, job = self.command.payload, jobs.i.payload
        m.d.comb += [
            jobs.i.valid.eq(self.command.valid),
            self.command.ready.eq(jobs.i.ready),
            job.squeeze.eq(command.op == Op.SQUEEZE),
            job.sample.eq(command.op == Op.SAMPLE),
            job.range.address.eq(command.address),
            job.range.length.eq(command.length),
            job.distribution.eq(command.distribution),
            job.dst.eq(command.dst),
        ]
        return jobs.o

    def _add_front(self, m: Module, core: KeccakCore, *, completing: Value) -> Value:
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
            parts.command.eq(self.command.payload),
            parts.push.eq(self.command.valid & self.command.ready),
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
    ) -> None:
        """Gives the core's output to each job in turn, and retires it."""
        m.submodules.squeezer = squeezer = Squeezer(self.config)
        m.submodules.sampler = sampler = Sampler(self.config)
        m.submodules.writer = writer = PolyWriter(self.config)
        wiring.connect(m, squeezer.byte_write, wiring.flipped(self.byte_write))
        wiring.connect(m, writer.row_write, wiring.flipped(self.row_write))
        wiring.connect(m, wiring.flipped(self.wipe), sampler.wipe)
        wiring.connect(m, wiring.flipped(self.wipe), writer.wipe)
        job = jobs.payload

        started = Signal()
        output_open = Signal()  # a SQUEEZE has left output for another one
        closing, retiring = Signal(), Signal()
        for consumer in (squeezer.i, sampler.i):
            m.d.comb += [consumer.valid.eq(core.o.valid), consumer.payload.eq(core.o.payload)]
        m.d.comb += [
            core.o.ready.eq(squeezer.i.ready | sampler.i.ready),
            core.close.eq(closing | sampler.done),
            squeezer.close.eq(closing),
            squeezer.range.eq(job.range),
            sampler.distribution.eq(job.distribution),
            sampler.tau.eq(job.range.length),
            sampler.room.eq(writer.room),
            writer.i.valid.eq(sampler.valid),
            writer.i.payload.eq(sampler.word),
            writer.slot.payload.eq(job.dst),
            self.retire.eq(retiring | writer.done),
            self.busy.eq(jobs.valid | writer.busy),
        ]
        m.d.sync += [
            core.abort.eq(core.exhausted & sampler.starved & ~core.abort),
            closing.eq(0),
            retiring.eq(0),
        ]
        with m.If(writer.slot.ready):
            m.d.sync += writer.slot.valid.eq(0)

        with m.If(started):
            # The writer retires a SAMPLE, so the next one can start while its last rows are
            # stored. Any other command waits for the writer, to keep the order.
            working = squeezer.busy | sampler.busy | writer.slot.valid
            with m.If(absorbed & ~working & (job.sample | writer.slot.ready)):
                m.d.comb += jobs.ready.eq(1)
                m.d.sync += [started.eq(0), retiring.eq(~job.sample)]
        with m.Elif(jobs.valid):
            m.d.sync += output_open.eq(job.squeeze)
            with m.If(output_open & ~job.squeeze):
                m.d.sync += closing.eq(1)
            with m.Else():
                m.d.comb += [squeezer.start.eq(job.squeeze), sampler.start.eq(job.sample)]
                m.d.sync += [started.eq(1), writer.slot.valid.eq(job.sample)]
