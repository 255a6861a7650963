"""Samplers that never reject: each maps a field of random bits to a small signed number."""

from collections.abc import Sequence

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic.modular import choose, delayed
from .tables import Table

LATENCY = 2


class TableSampler(wiring.Component):
    """Inversion sampling (Frodo.Sample) from `tables[table]`, `lanes` samples a cycle.

    Every field meets every bound at once, so nothing depends on its value but the result, which
    comes LATENCY cycles later. The tables share one precision.
    """

    table: Signal
    fields: data.View
    samples: data.View

    def __init__(self, tables: Sequence[Table], *, lanes: int) -> None:
        if len({table.precision for table in tables}) != 1:
            raise ValueError("a sampler needs at least one table, and all of one precision")
        self.tables = tables
        self._largest = max(len(table.bounds) for table in tables)
        super().__init__(
            {
                "table": In(range(len(tables))),
                "fields": In(data.ArrayLayout(tables[0].width, lanes)),
                "samples": Out(data.ArrayLayout(range(-self._largest, self._largest + 1), lanes)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        unbeatable = ((1 << self.tables[0].precision) - 1,) * self._largest
        bounds = [
            choose(self.table, [(table.bounds + unbeatable)[index] for table in self.tables])
            for index in range(self._largest)
        ]
        for lane, field in enumerate(self.fields):
            exceeded = delayed(
                m, Cat(field[1:] > bound for bound in bounds), name=f"exceeded{lane}"
            )
            negative = delayed(m, field[0], name=f"negative{lane}")
            m.d.sync += self.samples[lane].eq(0)
            for index, bit in enumerate(exceeded):  # the bounds rise, so the last one counts
                with m.If(bit):
                    m.d.sync += self.samples[lane].eq(Mux(negative, -index - 1, index + 1))
        return m


class BinomialSampler(wiring.Component):
    """The ones in a field's low `half` bits, less the ones above them, LATENCY cycles later.

    A field has 2 * `half` bits, and zeros beyond.
    """

    half: Signal
    fields: data.View
    samples: data.View

    def __init__(self, *, widest_half: int, lanes: int) -> None:
        self.widest_half = widest_half
        super().__init__(
            {
                "half": In(range(widest_half + 1)),
                "fields": In(data.ArrayLayout(2 * widest_half, lanes)),
                "samples": Out(data.ArrayLayout(range(-widest_half, widest_half + 1), lanes)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        for lane, field in enumerate(self.fields):
            low = sum(field[bit] & (self.half > bit) for bit in range(self.widest_half))
            counts = [
                Signal(range(len(field) + 1), name=f"{name}{lane}") for name in ("low", "all")
            ]
            m.d.sync += [
                counts[0].eq(low),
                counts[1].eq(sum(field)),
                self.samples[lane].eq(2 * counts[0] - counts[1]),
            ]
        return m
