"""The arithmetic of the NTT for any prime: as `butterfly`, but every value stays in [0, q)."""

from collections.abc import Callable, Sequence
from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import data

from ..arithmetic.general import GeneralMultiplier
from ..arithmetic.modular import add_if_negative, choose, delayed
from ..rings import Ring
from .plan import Exchange, final_factor, index_at, twiddle_at
from .timer import Timer

BUTTERFLY_LATENCY = GeneralMultiplier.LATENCY + 2
SCALER_LATENCY = GeneralMultiplier.LATENCY + 1


def _times_table(
    m: Module, timer: Timer, value: Value, entry: Callable[[Ring, bool, int], int], name: str
) -> Value:
    multiplier = GeneralMultiplier([ring.q for ring in timer.config.ntt_rings])
    m.submodules[name] = multiplier
    m.d.comb += [
        multiplier.x.eq(value),
        multiplier.y.eq(timer.tabulate(m, entry, name=f"{name}_factor")),
        multiplier.modulus.eq(timer.o.ring),
    ]
    return multiplier.o


def butterflies(
    m: Module, timer: Timer, word: data.View, exchanges: Sequence[Exchange], stage: int
) -> data.View:
    """One layer: (a, b) becomes (a + w b, a - w b). A ring that skips it has w = 1, and gets b."""
    config, bits = timer.config, timer.config.coefficient_bits
    half = config.lanes // 2

    def table(lane: int) -> Callable[[Ring, bool, int], int]:
        return lambda ring, inverse, time: (
            twiddle_at(exchanges, ring, inverse, time * config.lanes + lane) or 1
        )

    skips = [
        twiddle_at(exchanges, r, i, 0) is None for r in config.ntt_rings for i in (False, True)
    ]
    skipped = delayed(m, choose(Cat(timer.o.inverse, timer.o.ring), skips), name="skipped")
    q = delayed(m, choose(timer.o.ring, [ring.q for ring in config.ntt_rings]), name="q")
    result: Any = Signal(config.word)
    for lane in range(half):
        name = f"butterfly{lane}"
        product = _times_table(m, timer, word[half + lane], table(lane), name)
        a = delayed(m, word[lane], GeneralMultiplier.LATENCY - 1, name=f"{name}_a")
        lowered = delayed(m, a - q, name=f"{name}_lowered")
        a = delayed(m, a, name=f"{name}_late")
        pair = (lowered + Mux(skipped, 0, product), Mux(skipped, product, a - product))
        for place, value in zip((lane, half + lane), pair, strict=True):
            value = delayed(m, value[: bits + 1].as_signed(), name=f"{name}_centred")
            m.d.sync += result[place].eq(add_if_negative(value, q, bits))
    return result


def scalers(m: Module, timer: Timer, word: data.View, last_inverse: Exchange) -> data.View:
    """Multiplies by `final_factor`."""
    config = timer.config

    def table(lane: int) -> Callable[[Ring, bool, int], int]:
        return lambda ring, inverse, time: final_factor(
            ring, index_at(last_inverse.order, time * config.lanes + lane), inverse=inverse
        )

    result: Any = Signal(config.word)
    for lane in range(config.lanes):
        m.d.sync += result[lane].eq(
            _times_table(m, timer, word[lane], table(lane), f"scaler{lane}")
        )
    return result
