"""A discrete Gaussian of high precision, by binary search in its cumulative table."""

from collections.abc import Sequence
from decimal import Decimal, localcontext
from itertools import accumulate

from amaranth.hdl import Cat, Const, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic.modular import delayed
from ..arithmetic.table import lookup
from .tables import Table


def gaussian_table(sigma: float, precision: int, tail_cut: int) -> Table:
    """For magnitudes up to `tail_cut`, with each chance rounded down to `precision` bits."""
    with localcontext(prec=precision):  # digits, so far more than the bits
        weights = [(-Decimal(x * x) / 2 / Decimal(sigma) ** 2).exp() for x in range(tail_cut + 1)]
        *sums, whole = accumulate([weights[0], *(2 * weight for weight in weights[1:])])
        return Table(precision, tuple(int(part / whole * 2**precision) - 1 for part in sums))


class SearchSampler(wiring.Component):
    """`magnitude` is the number of bounds of `tables[table]` that `number` exceeds.

    A stage of the pipeline halves the search, so it takes a number every cycle and `latency` cycles
    for each, whatever its value. A number of less than the highest precision lies at the top.
    """

    table: Signal
    number: Signal
    magnitude: Signal

    def __init__(self, tables: Sequence[Table]) -> None:
        self.tables = tables
        self._steps = max(len(table.bounds) for table in tables).bit_length()
        self.latency = 2 * self._steps
        super().__init__(
            {
                "table": In(range(len(tables))),
                "number": In(max(table.precision for table in tables)),
                "magnitude": Out(self._steps),
            }
        )

    def _bound(self, table: int, index: int) -> int:
        found = self.tables[min(table, len(self.tables) - 1)]
        bound = found.bounds[index] if index < len(found.bounds) else (1 << found.precision) - 1
        return (bound + 1 << len(self.number) - found.precision) - 1

    def elaborate(self, platform: object) -> Module:
        m = Module()
        number, table = self.number, self.table
        found: Value = Const(0, 0)  # the magnitude's top bits
        for step in range(self._steps):
            below = self._steps - 1 - step
            middles = [
                self._bound(which, ((2 * top + 1) << below) - 1)
                for which in range(1 << len(table))
                for top in range(1 << step)
            ]
            middle = lookup(m, Cat(found, table), middles, name=f"middle{step}")
            number = delayed(m, number, name=f"number{step}")
            found = Cat(number > middle, delayed(m, found, name=f"known{step}"))
            found = delayed(m, found, name=f"found{step}")
            number = delayed(m, number, name=f"passed{step}")
            table = delayed(m, table, 2, name=f"table{step}")
        m.d.comb += self.magnitude.eq(found)
        return m
