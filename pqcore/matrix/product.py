"""Runs MATRIX_DOT and MATRIX_SUM."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic.modular import choose, delayed
from ..commands import Op, Origin
from ..config import MATRIX_ROWS, EngineConfig
from ..stream.gearbox import Gearbox
from .array import SUMS_LATENCY
from .geometry import ENTRY_BITS, Geometry, entries

SETTLING = SUMS_LATENCY + 4  # for the last step to be stored, or the last result to leave


class Product(wiring.Component):
    """Takes X `stride` rows at a time, one for each feed, and steps the array along them.

    Before each such band, MATRIX_SUM takes its rows' weights from `i`; after it, MATRIX_DOT gives
    their results on `o`. Both fit in the time by which a sponge is slower than the array.

    Pulse `start` while `busy` is low, with `command` constant from a cycle before. `o` cannot be
    held back, and has at most four words after a cycle with `room`. It reads `i` no further than it
    needs, and discards whatever comes while `finishing`. No timing depends on data.
    """

    command: data.View
    start: Signal
    busy: Signal
    finishing: Signal
    stride: Signal
    rows: list[stream.Interface]
    i: stream.Interface
    o: stream.Interface
    room: Signal
    array: Any

    def __init__(self, config: EngineConfig) -> None:
        self.config = config
        self.geometry = shape = Geometry.of(config)
        array = {
            **dict.fromkeys(("dots", "weighs", "first", "stores"), Out(1)),
            "place": Out(range(config.matrix_words)),
            "phase": Out(range(shape.phases)),
            "x": Out(entries(shape.feeds, shape.width)),
            "weights": Out(entries(shape.feeds, MATRIX_ROWS)),
            "sums": In(entries(shape.feeds, shape.height, shape.width)),
        }
        super().__init__(
            {
                "command": In(config.command),
                **dict.fromkeys(("start", "finishing", "room"), In(1)),
                "busy": Out(1),
                "stride": In(range(shape.feeds + 1)),
                "rows": In(stream.Signature(entries(shape.width))).array(shape.feeds),
                "i": In(stream.Signature(entries(config.lanes))),
                "o": Out(stream.Signature(entries(config.lanes), always_ready=True)),
                "array": Out(wiring.Signature(array)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        shape, command, array = self.geometry, self.command, self.array
        m.submodules.slots = gearbox = Gearbox(
            ENTRY_BITS, taken=self.config.lanes, given=shape.width
        )
        wiring.connect(m, wiring.flipped(self.i), gearbox.i)
        slots = gearbox.o

        left = Signal(len(command.rows) + 1)  # rows, from this band on; below zero after the last
        active = Signal(shape.feeds)
        feed, row = Signal(range(shape.feeds)), Signal(range(MATRIX_ROWS))
        column, timer = Signal.like(command.columns), Signal(range(SETTLING))
        stepping, reading = Signal(), Signal()
        last_feed = ~(active >> 1).bit_select(feed, 1)
        m.d.sync += array.phase.eq(Mux(self.start, 0, array.phase + 1))

        def advance(rows: int, *, then: str) -> None:
            """Goes through the rows of M, for each active feed."""
            m.d.sync += row.eq(row + rows)
            with m.If(row == MATRIX_ROWS - rows):
                m.d.sync += feed.eq(Mux(last_feed, 0, feed + 1))
                with m.If(last_feed):
                    m.next = then

        with m.FSM() as fsm:
            with m.State("IDLE"):
                weighs = command.long_op == Op.MATRIX_SUM
                m.d.comb += slots.ready.eq(self.finishing)
                m.d.sync += [
                    left.eq(command.rows),
                    array.weighs.eq(self.start & weighs),
                    array.dots.eq(self.start & ~weighs),
                ]
                with m.If(self.start):
                    m.next = "BAND"
            with m.State("BAND"):
                m.d.sync += [
                    active.eq(Cat((left > f) & (self.stride > f) for f in range(shape.feeds))),
                    left.eq(left - self.stride),
                ]
                with m.If(left[-1] | (left == 0)):
                    m.next = "FINISH"
                with m.Elif(array.weighs):
                    m.next = "WEIGHTS"
                with m.Else():
                    m.next = "STEPS"
            with m.State("WEIGHTS"):
                m.d.comb += slots.ready.eq(1)
                with m.If(slots.valid):
                    for index, weights in enumerate(array.weights):
                        with m.If(feed == index):
                            m.d.sync += weights.eq(
                                Cat(*list(weights)[shape.width :], slots.payload)
                            )
                    advance(shape.width, then="STEPS")
            with m.State("STEPS"):
                with m.If(stepping & array.phase.all()):
                    m.d.sync += column.eq(column + shape.width)
                    with m.If(column + shape.width == command.columns):
                        m.d.sync += column.eq(0)
                        with m.If(array.weighs):
                            m.next = "SETTLE"
                        with m.Else():
                            m.next = "RESULTS"
            with m.State("RESULTS"):
                m.d.comb += reading.eq(self.room & (array.phase == shape.split_row(row)[1]))
                with m.If(reading):
                    advance(1, then="BAND")
            for state, following in (("SETTLE", "BAND"), ("FINISH", "IDLE")):
                with m.State(state):
                    m.d.sync += timer.eq(timer + 1)
                    with m.If(timer == SETTLING - 1):
                        m.d.sync += timer.eq(0)
                        m.next = following

        first_band = Signal()
        m.d.sync += first_band.eq(self.start | first_band & ~fsm.ongoing("SETTLE"))
        m.d.comb += [
            self.busy.eq(~fsm.ongoing("IDLE")),
            array.place.eq(shape.place(array.phase, column)),
            array.first.eq(Mux(array.weighs, first_band, stepping & (column == 0))),
            array.stores.eq(stepping & array.weighs),
        ]
        self._step(m, slots, active, stepping, enabled=fsm.ongoing("STEPS"))
        self._add_up(m, reading, Cat(shape.split_row(row)[0], feed))
        return m

    def _step(
        self, m: Module, slots: Any, active: Value, stepping: Signal, *, enabled: Value
    ) -> None:
        """Gives the array its x, for a whole round of phases, once every active feed has one."""
        array, origin = self.array, self.command.origin
        from_slots = delayed(m, origin >= Origin.SLOTS, name="from_slots")
        expanded = delayed(m, origin != Origin.SLOTS, name="expanded")
        used = [(slots, from_slots), *((s, expanded & active[f]) for f, s in enumerate(self.rows))]
        was_stepping = delayed(m, stepping, name="stepping", reset_less=False)
        available = enabled & Cat(source.valid | ~wanted for source, wanted in used).all()
        m.d.comb += stepping.eq(Mux(array.phase == 0, available, was_stepping))
        for source, wanted in used:
            with m.If(wanted & stepping & array.phase.all()):
                m.d.comb += source.ready.eq(1)
        for feed, (source, wanted) in enumerate(used[1:]):
            for column, entry in enumerate(source.payload):
                x = Mux(wanted & stepping, entry, 0)
                if feed == 0:
                    x = Mux(from_slots, Mux(stepping, slots.payload[column], 0) - x, x)
                m.d.comb += array.x[feed][column].eq(x)

    def _add_up(self, m: Module, reading: Value, lanes: Value) -> None:
        """Adds the sums of one feed's lanes for one row of M, and sends that to `o`."""
        m.submodules.results = results = Gearbox(ENTRY_BITS, taken=1, given=self.config.lanes)
        options = [row.as_value() for feed in self.array.sums for row in feed]
        parts = Signal(entries(self.geometry.width), reset_less=True)
        m.d.sync += [
            parts.eq(choose(delayed(m, lanes, SUMS_LATENCY, name="lanes"), options)),
            results.i.payload.eq(sum(parts)),
            results.i.valid.eq(
                delayed(m, reading, SUMS_LATENCY + 1, name="read", reset_less=False)
            ),
        ]
        m.d.comb += [
            results.o.ready.eq(1),
            self.o.valid.eq(results.o.valid),
            self.o.payload.eq(results.o.payload),
        ]
