"""Expressions that the datapaths share."""

from collections.abc import Sequence
from typing import Any

from amaranth.hdl import Const, Module, Mux, Signal, Value


def delayed(m: Module, value: Any, cycles: int = 1, *, name: str, reset_less: bool = True) -> Any:
    """`value`, `cycles` later. Data drains without a reset; ask for one on control signals."""
    for cycle in range(1, cycles + 1):
        register = Signal(value.shape(), name=f"{name}_{cycle}", reset_less=reset_less)
        m.d.sync += register.eq(value)
        value = register
    return value


def multiply_add(m: Module, a: Value, b: Value, c: Value | int = 0, *, name: str) -> Signal:
    """a * b + c one cycle later: one DSP block if a fits 25 signed bits, b 18 and c 48.

    Pass a and b through `delayed`, or from another `multiply_add`, so that both sides of the
    multiplier are registered.
    """
    total = a * b + c if isinstance(c, Value) or c else a * b
    # `keep` makes this the block's own output register; Yosys might give it to the next block.
    result = Signal(
        total[:48].shape() if len(total) > 48 else total.shape(),
        name=name,
        reset_less=True,
        attrs={"keep": 1},
    )
    m.d.sync += result.eq(total)
    return result


def choose(index: Value, options: Sequence[Value | int]) -> Value:
    """options[index], as a tree of multiplexers; beyond the end it is one of the options."""
    values = [Value.cast(option) for option in options]
    for bit in range(len(index)):
        pairs = [values[start : start + 2] for start in range(0, len(values), 2)]
        values = [
            pair[0] if _same(pair[0], pair[-1]) else Mux(index[bit], pair[1], pair[0])
            for pair in pairs
        ]
    return values[0]


def _same(a: Value, b: Value) -> bool:
    return a is b or (isinstance(a, Const) and isinstance(b, Const) and a.value == b.value)


def add_if_negative(value: Value, q: Value | int, width: int) -> Value:
    """Brings a signed value in [-q, q) to [0, q)."""
    return (value + Mux(value[-1], q, 0))[:width]


def window(
    m: Module, value: Value, position: Value, *, step: int, width: int, staged: bool = False
) -> Value:
    """`width` bits of `value` from bit `position` * `step`.

    The coarse shifts come first, two bits of `position` to a LUT, so each level is narrower.
    With `staged`, a register stands between each level and the next.
    """
    for top in range(len(position), 0, -2):
        low = max(top - 2, 0)
        stride = step << low
        level = Signal(width + stride - step, name=f"window{low}")
        options = [value[i * stride :][: len(level)] for i in range(1 << top - low)]
        m.d.comb += level.eq(choose(position[low:top], options))
        value = level
        if staged and low:
            value = delayed(m, level, name=f"window{low}")
            position = delayed(m, position[:low], name=f"position{low}")
    return value[:width]


def centred(value: int, modulus: int) -> int:
    """`value` mod+- `modulus`: the residue of least magnitude."""
    return (value + modulus // 2) % modulus - modulus // 2
