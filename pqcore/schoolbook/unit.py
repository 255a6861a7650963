"""Runs CONVOLVE commands."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import Out

from ..arithmetic.modular import choose, delayed
from ..commands import COMMAND, Op
from ..config import EngineConfig
from ..ports import RowReader, RowWriter, unit_members
from ..repertoire import suits
from ..stream.fifo import Fifo
from ..stream.gearbox import Gearbox
from ..stream.polyreader import PolyReader, share_port
from ..stream.polywriter import PolyWriter
from .array import ConvolutionArray


class SchoolbookUnit(wiring.Component):
    """Takes n^2 / `schoolbook_lanes` cycles for each term, whatever the data.

    Four parts go through the terms at their own pace, so that the array does not wait: one requests
    the slots, one loads the next b, one streams a, and one stores the last command's result.
    """

    command: stream.Interface
    retire: Signal
    busy: Signal
    wipe: Any
    row_read: Any
    row_write: Any
    out_of_range: Signal

    def __init__(self, config: EngineConfig) -> None:
        self.config = config
        self.ring = next(ring for ring in config.rings if suits(Op.CONVOLVE, ring))
        ports = {
            "row_read": Out(RowReader(config)),
            "row_write": Out(RowWriter(config)),
            "out_of_range": Out(1),
        }
        super().__init__(unit_members(config) | ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config = self.config
        array = ConvolutionArray(self.ring, lanes=config.schoolbook_lanes, word_lanes=config.lanes)
        m.submodules.array = array
        m.submodules.reader_a = reader_a = PolyReader(config)
        m.submodules.reader_b = reader_b = PolyReader(config)
        m.submodules.writer = writer = PolyWriter(config)
        term = data.StructLayout({"dst": COMMAND["dst"].shape, "last": 1, "negated": 1})
        m.submodules.terms = terms = Fifo(term, depth=4)
        share_port(m, self.row_read, [reader_a, reader_b])
        wiring.connect(m, writer.row_write, wiring.flipped(self.row_write))
        wipes = (part.wipe for part in (reader_a, reader_b, writer, terms))
        wiring.connect(m, wiring.flipped(self.wipe), *wipes)

        self._request(m, [reader_a.slot, reader_b.slot], terms.i)
        loaded = self._load_b(m, array, reader_b.o)
        storing = self._store(m, array, writer)
        self._multiply(m, array, reader_a.o, terms.o, writer.slot, loaded=loaded, storing=storing)
        with m.If(self.wipe.active):  # the array has no reset: zeros run through it
            m.d.comb += [array.shift.eq(1), array.swap.eq(1), array.capture.eq(1)]

        unfinished = Signal(range(16))
        m.d.sync += unfinished.eq(
            unfinished + (self.command.valid & self.command.ready) - writer.done
        )
        m.d.comb += [self.retire.eq(writer.done), self.busy.eq(unfinished.any() | writer.busy)]
        return m

    def _request(self, m: Module, slots: list[stream.Interface], terms: stream.Interface) -> None:
        """Hands each term to both readers and to `terms`."""
        command, (a, b) = self.command.payload, slots
        remaining = Signal.like(command.terms)  # this one included
        pending = Cat(a.valid, b.valid, terms.valid)
        m.d.comb += [
            self.command.ready.eq(remaining == 0),
            terms.p.last.eq(remaining == 1),
            terms.p.negated.eq(remaining[0]),  # each pass of the array negates all that it holds
        ]
        m.d.sync += pending.eq(pending & ~Cat(a.ready, b.ready, terms.ready))
        with m.If(self.command.ready):
            with m.If(self.command.valid):
                m.d.sync += [remaining.eq(command.terms), pending.eq(-1)]
                m.d.sync += [a.p.eq(command.a), b.p.eq(command.b), terms.p.dst.eq(command.dst)]
        with m.Elif(~pending.any()):
            m.d.sync += [remaining.eq(remaining - 1), pending.eq(Mux(terms.p.last, 0, -1))]
            m.d.sync += [a.p.eq(a.p + 1), b.p.eq(b.p + 1)]

    def _load_b(self, m: Module, array: ConvolutionArray, words: stream.Interface) -> Value:
        """Fills the array's shadow. Returns whether it is full."""
        count = Signal(range(self.config.words_per_slot + 1))
        full = count[-1]
        codes, too_large = zip(*map(array.products.code, words.payload), strict=True)
        m.d.comb += [
            words.ready.eq(~full),
            array.shift.eq(words.valid & ~full),
            *(target.eq(code) for target, code in zip(array.codes, codes, strict=True)),
        ]
        m.d.sync += [
            count.eq(Mux(array.swap, 0, count + array.shift)),
            self.out_of_range.eq(array.shift & Cat(too_large).any()),
        ]
        return full

    def _multiply(
        self,
        m: Module,
        array: ConvolutionArray,
        words: stream.Interface,
        terms: stream.Interface,
        target: stream.Interface,
        *,
        loaded: Value,
        storing: Value,
    ) -> None:
        """Steps through each term's a, and captures the sum after a command's last."""
        gearbox = Gearbox(self.config.coefficient_bits, taken=self.config.lanes, given=array.pace)
        m.submodules.gearbox = gearbox
        wiring.connect(m, words, gearbox.i)
        count = Signal(range(self.ring.n * array.phases // array.pace))
        phase = count[: len(array.phase)]
        running, finished = Signal(), Signal()  # finished: the array holds a whole sum
        stepping = running & gearbox.o.valid
        ending = stepping & count.all()
        starts = loaded & terms.valid & ~running & ~finished
        captures = finished & ~storing & ~target.valid

        negated, dst = Signal(), Signal.like(target.payload)
        m.d.comb += [gearbox.o.ready.eq(running & phase.all()), terms.ready.eq(ending)]
        m.d.sync += [count.eq(count + stepping), negated.eq(terms.p.negated)]
        with m.If(starts):
            m.d.comb += array.swap.eq(1)
            m.d.sync += running.eq(1)
        with m.If(ending):
            m.d.sync += [running.eq(0), finished.eq(terms.p.last), dst.eq(terms.p.dst)]
        with m.If(target.ready):
            m.d.sync += target.valid.eq(0)
        with m.If(captures):
            m.d.sync += [finished.eq(0), target.valid.eq(1), target.payload.eq(dst)]

        m.d.comb += [
            array.step.eq(stepping),
            array.phase.eq(phase),
            array.capture.eq(captures),
            *(
                target_a.eq(Mux(negated, array.products.negate(a[: self.ring.bits]), a))
                for target_a, a in zip(array.a, gearbox.o.payload, strict=True)
            ),
        ]

    def _store(self, m: Module, array: ConvolutionArray, writer: PolyWriter) -> Value:
        """Reads each result out, a word a cycle. Returns whether `array.result` is in use."""
        index = Signal(range(self.config.words_per_slot))
        in_use, reading = Signal(), Signal()
        taking = reading & writer.room
        ready = delayed(m, array.capture, array.latency - 1, name="captured", reset_less=False)
        m.d.sync += [
            index.eq(index + taking),
            reading.eq(ready | reading & ~(taking & index.all())),
            in_use.eq(array.capture | in_use & ~(taking & index.all())),
        ]
        # Neighbours meet first, four to a LUT, so that few wires cross the array.
        width = self.ring.bits * self.config.lanes
        words = [array.result.as_value().word_select(i, width) for i in range(1 << len(index))]
        valid, digits = taking, index
        while len(words) > 1:
            fours = (choose(digits[:2], words[i : i + 4]) for i in range(0, len(words), 4))
            words = [delayed(m, word, name="picked") for word in fours]
            valid = delayed(m, valid, name="valid", reset_less=False)
            digits = delayed(m, digits[2:], name="digits")
        m.d.comb += writer.i.valid.eq(valid)
        for lane, coefficient in enumerate(writer.i.payload):
            m.d.comb += coefficient.eq(words[0].word_select(lane, self.ring.bits))
        return in_use
