"""The matrix unit's datapath: the memory that holds M, and a DSP block for each lane."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, memory, wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic.modular import choose, delayed, multiply_add
from ..boundaries import local_copy
from ..config import MATRIX_ROWS, EngineConfig
from ..ports import Wipe
from .geometry import ENTRY_BITS, Geometry, entries

BLOCK_LATENCY = 3
SUMS_LATENCY = BLOCK_LATENCY + 2
SMALL_BITS = 5  # of a signed factor that shares its DSP block
PAIR_SHIFT = ENTRY_BITS + SMALL_BITS - 1  # a product with one has this many bits, with its sign


class MatrixArray(wiring.Component):
    """Takes a step every cycle: `x`, which is zero in an idle one, meets the block at `place`.

    With `dots`, each lane adds its entry of x times its entry of the block to a sum of its own, one
    for each phase, which `first` starts anew. Those are on `sums` SUMS_LATENCY cycles after a step
    of that phase.

    With `weighs`, the feeds form a chain, a cycle apart, that adds x times each row's weight to
    the block, or with `first` to zero. `stores` writes that back, within `settling` cycles.

    Otherwise `block` gives what was at `place` BLOCK_LATENCY cycles before, and `enables` write
    entries of `loaded` there.
    """

    dots: Signal
    weighs: Signal
    place: Signal
    phase: Signal
    first: Signal
    stores: Signal
    x: data.View
    weights: data.View
    sums: data.View
    block: data.View
    loaded: data.View
    enables: Signal
    wipe: Any

    def __init__(self, config: EngineConfig) -> None:
        self.config = config
        self.geometry = shape = Geometry.of(config)
        self.settling = SUMS_LATENCY + shape.feeds
        super().__init__(
            {
                **dict.fromkeys(("dots", "weighs", "first", "stores"), In(1)),
                "place": In(range(config.matrix_words)),
                "phase": In(range(shape.phases)),
                "x": In(entries(shape.feeds, shape.width)),
                "weights": In(entries(shape.feeds, MATRIX_ROWS)),
                "sums": Out(entries(shape.feeds, shape.height, shape.width)),
                "block": Out(shape.block),
                "loaded": In(shape.block),
                "enables": In(shape.height * shape.width),
                "wipe": In(Wipe()),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        first = delayed(m, self.first, BLOCK_LATENCY, name="first")
        phase = delayed(m, self.phase, BLOCK_LATENCY, name="phase")
        chain = self.block
        for feed in range(self.geometry.feeds):
            m.submodules[f"feed{feed}"] = lanes = Module()
            self._multiply(lanes, feed, chain, first=first, phase=phase)
            chain = self.sums[feed]
        self._add_memory(m, chain)
        return m

    def _multiply(self, m: Module, feed: int, chain: Any, *, first: Value, phase: Value) -> None:
        shape = self.geometry
        x = delayed(m, self.x[feed], BLOCK_LATENCY, name="x")
        if feed:
            x = x.shape()(Mux(self.weighs, delayed(m, x, feed, name="skewed"), x))
        x = delayed(m, x, name="operand")
        controls = Cat(self.weighs, self.dots & ~first, self.weighs & ~(first & (feed == 0)))
        packed = self.config.experiment and self.config.experiment.packed
        pending: dict[int, tuple[Value, Value, Value]] = {}
        for row in range(shape.height):
            weighs, keeps, chained = local_copy(m, f"controls{row}", controls)
            weight = choose(phase, list(self.weights[feed])[row :: shape.height])
            for column in range(shape.width):
                name, total = f"{row}_{column}", self.sums[feed][row][column]
                factor = Mux(weighs, weight, self.block[row][column])
                factor = factor if packed else delayed(m, factor, name=f"y{name}")
                own = delayed(m, total, shape.phases - 1, name=f"own{name}")
                addend = Mux(keeps, own, 0) | Mux(chained, chain[row][column], 0)
                lane = total, factor, addend
                if not packed:
                    result = multiply_add(m, x[column], factor, addend, name=f"sum{name}")
                    m.d.comb += total.eq(result)
                elif row % 2:
                    _multiply_pair(m, x[column], pending[column], lane, name=f"sum{name}")
                pending[column] = lane

    def _add_memory(self, m: Module, weighed: Any) -> None:
        storage: memory.Memory = memory.Memory(
            shape=self.geometry.block.size, depth=self.config.matrix_words, init=[]
        )
        m.submodules.storage = storage
        read, write = storage.read_port(), storage.write_port(granularity=ENTRY_BITS)
        # The chain needs its block a cycle later than the multipliers do.
        late_place = delayed(m, self.place, name="place")
        write_place = delayed(m, late_place, self.settling - 2, name="write_place")
        stores = delayed(m, self.stores, self.settling - 1, name="stores", reset_less=False)
        weighs = local_copy(m, "weighs", self.weighs)
        address = Mux(self.wipe.active, self.wipe.address, Mux(weighs, write_place, self.place))
        every = (self.wipe.active | stores).replicate(len(self.enables))
        m.d.comb += [
            read.addr.eq(delayed(m, Mux(weighs, late_place, self.place), name="read_place")),
            self.block.eq(delayed(m, read.data, name="block")),
            write.addr.eq(delayed(m, address, name="address")),
            write.en.eq(delayed(m, self.enables | every, name="enables")),
            write.data.eq(delayed(m, Mux(weighs, weighed, self.loaded), name="written")),
        ]


def _multiply_pair(m: Module, x: Value, *lanes: tuple[Value, Value, Value], name: str) -> None:
    """total = x * factor + addend for two lanes with small factors, in one DSP block."""
    low, high = (factor[:SMALL_BITS].as_signed() for _, factor, _ in lanes)
    both = (low + high.shift_left(PAIR_SHIFT))[: PAIR_SHIFT + SMALL_BITS].as_signed()
    product = Signal(PAIR_SHIFT + ENTRY_BITS, name=name)
    m.d.comb += product.eq(x.as_signed() * delayed(m, both, name=f"{name}_factors"))
    borrowed = product[PAIR_SHIFT - 1]  # by a negative low product
    for (total, _, addend), part, carry in zip(
        lanes, (product, product[PAIR_SHIFT:]), (0, borrowed), strict=True
    ):
        result = (addend + part[:ENTRY_BITS] + carry)[:ENTRY_BITS]
        m.d.comb += total.eq(delayed(m, result, name=f"{name}_total"))
