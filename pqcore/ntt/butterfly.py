"""The arithmetic of the NTT.

Values between stages are signed and only congruent to the true ones. They grow by a few bits in
all, which costs less than a correction in every butterfly; the last multiplication reduces them.
"""

from collections.abc import Callable, Sequence
from typing import Any

from amaranth.hdl import Cat, Const, Module, Mux, Shape, Signal, Value, signed
from amaranth.lib import data
from amaranth.utils import bits_for

from ..arithmetic.barrett import BarrettReducer
from ..arithmetic.modular import centred, choose, delayed, multiply_add
from ..arithmetic.montgomery import bound_after_digit, digit_factor, drop_digit
from ..boundaries import local_copy
from ..config import EngineConfig
from ..rings import Ring
from .plan import Exchange, final_factor, index_at, twiddle_at
from .timer import Timer

DIGIT = 13  # the most bits for which 2^-DIGIT mod 8380417 is small
BUTTERFLY_LATENCY = 5
SCALER_LATENCY = 3 + BarrettReducer.LATENCY


def value_bound(ring: Ring, stages: int) -> int:
    """The largest magnitude after `stages` layers of butterflies."""
    bound = ring.q - 1
    lower_twiddle = _lower_twiddle_bound(ring)
    for _ in range(stages):
        bound += bound_after_digit(_product_bound(bound, lower_twiddle, ring.q // 2), ring.q, DIGIT)
    return bound


def value_shape(config: EngineConfig, stages: int) -> Shape:
    bound = max(value_bound(ring, stages) for ring in config.ntt_rings)
    return Shape.cast(range(-bound, bound + 1))


def _lower_twiddle_bound(ring: Ring) -> int:
    return bound_after_digit(ring.q // 2, ring.q, DIGIT)


def _product_bound(bound: int, for_low: int, for_high: int) -> int:
    return for_low * (1 << DIGIT) + for_high * ((bound >> DIGIT) + 1)


def _split_product(
    m: Module, value: Value, for_low: Value, for_high: Value, addend: Value | int, name: str
) -> Signal:
    """low digit * for_low + high part * for_high + addend, in two chained DSP blocks.

    `for_low` and `addend` come one cycle after `value`, `for_high` two, and the result three.
    """
    low = delayed(m, value[:DIGIT], name=f"{name}_low")
    high = delayed(m, value.shift_right(DIGIT), 2, name=f"{name}_high")
    partial = multiply_add(m, for_low, low, addend, name=f"{name}_partial")
    return multiply_add(m, for_high, high, partial, name=f"{name}_product")


def butterflies(
    m: Module, timer: Timer, word: data.View, exchanges: Sequence[Exchange], stage: int
) -> data.View:
    """One layer: (a, b) becomes (a + w b, a - w b), BUTTERFLY_LATENCY cycles later.

    The table holds w 2^26. Dropping a digit of it gives w 2^13, and dropping one of
    b_low w 2^13 + b_high w 2^26 gives w b.
    """
    config = timer.config
    half = config.lanes // 2

    def table(lane: int) -> Callable[[Ring, bool, int], int]:
        return lambda ring, inverse, time: centred(
            (twiddle_at(exchanges, ring, inverse, time * config.lanes + lane) or 0) << 2 * DIGIT,
            ring.q,
        )

    factors = [digit_factor(ring.q, DIGIT) for ring in config.ntt_rings]
    factor: Value
    if len(set(factors)) > 1:
        factor = delayed(m, choose(timer.o.ring, factors), name="factor")
    else:  # Yosys would see through a constant, and then leave the DSP's adder unused
        constant = Const(factors[0], signed(bits_for(factors[0], require_sign_bit=True)))
        factor = local_copy(m, "factor", constant).as_signed()
    skips = [
        twiddle_at(exchanges, r, inverse, 0) is None
        for r in config.ntt_rings
        for inverse in (False, True)
    ]
    skipped = delayed(m, choose(Cat(timer.o.inverse, timer.o.ring), skips), name="skipped")

    lower_shape = Shape.cast(range(-max(map(_lower_twiddle_bound, config.ntt_rings)), 0))
    result: Any = Signal(data.ArrayLayout(value_shape(config, stage + 1), config.lanes))
    for lane in range(half):
        name = f"butterfly{lane}"
        upper = timer.tabulate(m, table(lane), name=f"{name}_twiddle")
        dropped = drop_digit(m, upper, factor, DIGIT, name=f"{name}_lower_twiddle")
        lower = dropped[: lower_shape.width].as_signed()
        upper = delayed(m, upper, 2, name=f"{name}_upper_twiddle")
        product = _split_product(m, word[half + lane], lower, upper, 0, name)
        product = drop_digit(m, product, factor, DIGIT, name=f"{name}_reduced")
        a = delayed(m, word[lane], 4, name=f"{name}_a")
        difference = a - product
        if any(skips):  # there the twiddle is zero, so the sum is already a
            b = delayed(m, word[half + lane], 4, name=f"{name}_b")
            difference = Mux(skipped, b, difference)
        m.d.sync += [result[lane].eq(a + product), result[half + lane].eq(difference)]
    return result


def scalers(m: Module, timer: Timer, word: data.View, last_inverse: Exchange) -> data.View:
    """Multiplies by `final_factor` and reduces to [0, q), SCALER_LATENCY cycles later."""
    config = timer.config
    half_ranges = [
        _product_bound(value_bound(ring, config.transform_layers), ring.q // 2, ring.q // 2)
        for ring in config.ntt_rings
    ]
    # A multiple of q that makes every product positive.
    offsets = [
        -(-bound // r.q) * r.q for bound, r in zip(half_ranges, config.ntt_rings, strict=True)
    ]
    offset = delayed(m, choose(timer.o.ring, offsets), name="offset")

    def table(lane: int, shift: int) -> Callable[[Ring, bool, int], int]:
        def entry(ring: Ring, inverse: bool, time: int) -> int:
            index = index_at(last_inverse.order, time * config.lanes + lane)
            return centred(final_factor(ring, index, inverse=inverse) << shift, ring.q)

        return entry

    result: Any = Signal(config.word)
    for lane in range(config.lanes):
        name = f"scaler{lane}"
        lower = timer.tabulate(m, table(lane, 0), name=f"{name}_lower")
        upper = timer.tabulate(m, table(lane, DIGIT), name=f"{name}_upper")
        lower = delayed(m, lower, name=f"{name}_lower")
        upper = delayed(m, upper, 2, name=f"{name}_upper")
        m.submodules[name] = reducer = BarrettReducer(
            [(ring.q, 2 * offset) for ring, offset in zip(config.ntt_rings, offsets, strict=True)]
        )
        m.d.comb += [
            reducer.i.eq(_split_product(m, word[lane], lower, upper, offset, name)),
            reducer.modulus.eq(timer.o.ring),
            result[lane].eq(reducer.o),
        ]
    return result
