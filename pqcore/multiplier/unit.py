"""Runs DOT, ADD and SUBTRACT commands."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import Out

from ..arithmetic.modular import delayed
from ..commands import Op
from ..config import BANKS, EngineConfig
from ..ports import ROW_READ_LATENCY, RowReader, RowWriter, unit_members
from ..stream.delayline import DelayLine
from .lanes import GeneralLanes, MultiplierLanes, Twister


class MultiplierUnit(wiring.Component):
    """Makes one pass of `words_per_slot` cycles for each term, with no gap between commands.

    The sum so far goes round a delay line, and only the last pass writes. Nothing can stall, so
    the ports' turns must be as far apart as `turns` says. A command retires with its first row:
    the rest follow at full rate, and no other unit can overtake them.
    """

    command: stream.Interface
    retire: Signal
    busy: Signal
    wipe: Any
    row_read_a: Any
    row_read_b: Any
    row_write: Any

    # Cycles from a row's turn on port a. That operand comes early, to pass the Twister.
    _OPERANDS = ROW_READ_LATENCY + Twister.LATENCY

    def __init__(self, config: EngineConfig) -> None:
        self.config = config
        self._lanes = GeneralLanes if config.general_multipliers else MultiplierLanes
        self._write = self._OPERANDS + self._lanes.LATENCY - 1
        self.turns = {
            "row_read_a": 0,
            "row_read_b": Twister.LATENCY,
            "row_write": self._write % BANKS,
        }
        ports = {
            "row_read_a": Out(RowReader(config)),
            "row_read_b": Out(RowReader(config)),
            "row_write": Out(RowWriter(config)),
        }
        super().__init__(unit_members(config) | ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config = self.config
        step = self._sequence(m)
        steps = [step]  # and the rows requested at earlier turns, back to the one being written
        for turn in range(-(-self._write // BANKS)):
            steps.append(Signal.like(step, name=f"step_{turn + 1}"))
            with m.If(self.row_read_a.turn):
                m.d.sync += steps[-1].eq(steps[-2])
        step_1, written = steps[1], steps[-1]
        now = delayed(m, step_1, self._OPERANDS - 1, name="step", reset_less=False)

        m.submodules.lanes = lanes = self._lanes(config)
        loop = config.words_per_slot - lanes.LATENCY
        m.submodules.sums = sums = DelayLine(config.word.size, longest=loop)
        wiring.connect(m, wiring.flipped(self.wipe), sums.wipe)
        writing = Signal()
        a = delayed(m, self.row_read_a.data, Twister.LATENCY, name="a")
        m.d.comb += [
            self.row_read_b.en.eq(step_1.valid),
            self.row_read_b.row.eq(Cat(step_1.row, step_1.b)),
            lanes.x.eq(self.row_read_b.data),
            lanes.y.eq(a),
            lanes.addend.eq(Mux(now.adds, a, Mux(now.continues, sums.o, 0))),
            lanes.ring.eq(now.ring),
            lanes.unit.eq(now.adds),
            lanes.negate.eq(now.negates),
            sums.i.eq(lanes.o),
            sums.cycles.eq(loop),
            self.row_write.en.eq(written.valid & (written.remaining == 1)),
            self.row_write.row.eq(Cat(written.row, written.dst)),
            self.row_write.data.eq(lanes.o),
            self.retire.eq(self.row_write.turn & self.row_write.en & (written.row == 0)),
            self.busy.eq(Cat(writing, *(each.valid for each in steps)).any()),
        ]
        with m.If(self.row_write.turn):
            m.d.sync += writing.eq(self.row_write.en)
        for ring in (ring for ring in config.ntt_rings if ring.paired):
            m.submodules.twister = twister = Twister(config, ring)
            m.d.sync += twister.time.eq(twister.time + self.row_read_a.valid)
            m.d.comb += [twister.i.eq(self.row_read_a.data), lanes.twisted.eq(twister.o)]
        return m

    def _sequence(self, m: Module) -> data.View:
        """Walks the rows of each term, and requests them on port a."""
        config, command = self.config, self.command.payload
        slot = range(config.slots)
        step: Any = Signal(
            data.StructLayout(
                {
                    "valid": 1,
                    "a": slot,
                    "b": slot,
                    "dst": slot,
                    "row": range(config.rows_per_slot),
                    "remaining": command.terms.shape(),  # terms, this one included
                    "continues": 1,  # not the first term
                    "adds": 1,
                    "negates": 1,
                    "ring": range(len(config.ntt_rings)),
                }
            )
        )
        m.d.comb += [
            self.command.ready.eq(~step.valid),
            self.row_read_a.en.eq(step.valid),
            self.row_read_a.row.eq(Cat(step.row, step.a)),
        ]
        with m.If(~step.valid):
            m.d.sync += [
                step.valid.eq(self.command.valid),
                step.a.eq(command.a),
                step.b.eq(command.b),
                step.dst.eq(command.dst),
                step.remaining.eq(Mux(command.op == Op.DOT, command.terms, 1)),
                step.continues.eq(0),
                step.adds.eq(command.op != Op.DOT),
                step.negates.eq(command.op == Op.SUBTRACT),
                step.ring.eq(command.ring),
            ]
        with m.Elif(self.row_read_a.turn):
            m.d.sync += step.row.eq(step.row + 1)
            with m.If(step.row.all()):
                m.d.sync += [
                    step.valid.eq(step.remaining != 1),
                    step.a.eq(step.a + 1),
                    step.b.eq(step.b + 1),
                    step.remaining.eq(step.remaining - 1),
                    step.continues.eq(1),
                ]
        return step
