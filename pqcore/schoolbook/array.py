"""The schoolbook multiplier's datapath."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic.modular import choose, delayed
from ..boundaries import local_copy
from ..rings import Ring
from .products import products_for

GROUP_CELLS = 16  # that share one copy of each signal that all of them need


class ConvolutionArray(wiring.Component):
    """A ring of n sums that turns past a fixed polynomial b, by Horner's rule.

    For each coefficient of a, lowest first, the sum w becomes w / X + a_j b. After all n of them,
    w / X is -(a b + the w / X before). No sum passes a multiplexer, so a lane is only its adder.

    A `step` takes `pace` coefficients on `a`. With fewer lanes than n, each coefficient takes
    `phases` steps, numbered by `phase`, and each cell holds that many sums. `shift` brings a word
    of the next b into a shadow, which `swap` makes the b of later steps. `capture` moves w / X to
    `result`, `latency` cycles later, and clears w. In one cycle, `step` acts first, then `swap`,
    then `shift`; `capture` goes in place of a step.
    """

    step: Signal
    phase: Signal
    a: data.View
    shift: Signal
    codes: data.View
    swap: Signal
    capture: Signal
    result: data.View

    def __init__(self, ring: Ring, *, lanes: int, word_lanes: int) -> None:
        self.products = products = products_for(ring)
        self.pace, self.phases = max(lanes // ring.n, 1), max(ring.n // lanes, 1)
        self.latency = 3 + products.latency
        super().__init__(
            {
                "step": In(1),
                "phase": In(range(self.phases)),
                "a": In(data.ArrayLayout(ring.bits, self.pace)),
                "shift": In(1),
                "codes": In(data.ArrayLayout(products.code_shape, word_lanes)),
                "swap": In(1),
                "capture": In(1),
                "result": Out(data.ArrayLayout(ring.bits, ring.n)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        products, n, phases = self.products, len(self.result), self.phases
        cells = n // phases
        groups = self._broadcast(m, -(-cells // GROUP_CELLS))
        b = self._hold_b(m, [groups[index // phases // GROUP_CELLS] for index in range(n)])

        terms: list[list[Any]] = [[] for _ in range(self.pace)]  # by place in a step, then by cell
        for number, group in enumerate(groups):
            mine = range(cells)[number * GROUP_CELLS :][:GROUP_CELLS]
            options = (b[cell * phases :][:phases][::-1] for cell in mine)
            codes = [_as(products.code_shape, choose(group.phase, option)) for option in options]
            for place, spread in enumerate(group.spreads):
                terms[place] += products.products(m, spread, codes, f"group{number}_{place}")
        late = [
            delayed(m, group, products.latency, name=f"late{number}")
            for number, group in enumerate(groups)
        ]

        # A cell's line holds its sums, lowest first. It works from its highest to its lowest, so
        # each sum comes from the end of the line, or at phase 0 from the start of the next cell's.
        depth = phases + 1 if phases > 1 else 1
        lines = [
            [Signal(products.bits, name=f"sum{cell}_{i}", reset_less=True) for i in range(depth)]
            for cell in range(cells)
        ]
        turned = self._turn(m, [line[0] for line in lines], "wrapped")
        sums: list[Value] = [
            Mux(late[cell // GROUP_CELLS].phase == 0, turned[cell], line[-1])
            if phases > 1
            else turned[cell]
            for cell, line in enumerate(lines)
        ]
        for place in range(self.pace):
            if place:
                sums = self._turn(m, sums, f"wrapped{place}")
            added = [Signal(products.bits, name=f"added{place}_{cell}") for cell in range(cells)]
            m.d.comb += [
                total.eq(products.add(*operands))
                for total, *operands in zip(added, sums, terms[place], strict=True)
            ]
            sums = list(added)

        results = [Signal(products.bits, name=f"result{i}", reset_less=True) for i in range(n)]
        m.d.comb += self.result.eq(Cat(results))
        for cell, line in enumerate(lines):
            group = late[cell // GROUP_CELLS]
            finished = [*line[1:phases], turned[cell]]
            with m.If(group.capture):
                m.d.sync += [register.eq(0) for register in line]
                m.d.sync += [results[cell * phases + i].eq(x) for i, x in enumerate(finished)]
            with m.Elif(group.step):
                m.d.sync += [a.eq(b) for a, b in zip(line, [sums[cell], *line], strict=False)]
        return m

    def _broadcast(self, m: Module, groups: int) -> list[Any]:
        """The inputs, two cycles later, in a copy for each group of cells."""
        layout = data.StructLayout(
            {
                **dict.fromkeys(("step", "shift", "swap", "capture"), 1),
                "phase": self.phase.shape(),
                "spreads": data.ArrayLayout(self.products.spread_shape, self.pace),
            }
        )
        spreads = map(self.products.spread, self.a)
        inputs = Cat(self.step, self.shift, self.swap, self.capture, self.phase, *spreads)
        inputs = delayed(m, inputs, name="inputs")
        return [layout(local_copy(m, f"copy{number}", inputs)) for number in range(groups)]

    def _hold_b(self, m: Module, controls: list[Any]) -> list[Signal]:
        """b, with each coefficient's registers under the controls nearest to it."""
        width = self.codes.shape().size // len(self.codes)
        shadow, b = (
            [Signal(width, name=f"{name}{i}", reset_less=True) for i in range(len(controls))]
            for name in ("shadow", "b")
        )
        arriving = delayed(m, self.codes, 2, name="codes")
        for index, above in enumerate([*shadow[len(arriving) :], *arriving]):
            with m.If(controls[index].shift):
                m.d.sync += shadow[index].eq(above)
            with m.If(controls[index].swap):
                m.d.sync += b[index].eq(shadow[index])
        return b

    def _turn(self, m: Module, values: Any, name: str) -> list[Value]:
        """Division by X, where X^n = -1."""
        wrapped = Signal(self.products.bits, name=name)
        m.d.comb += wrapped.eq(self.products.negate(values[0]))
        return [*values[1:], wrapped]


def _as(shape: Any, value: Value) -> Any:
    return shape(value) if isinstance(shape, data.Layout) else value
