"""Tells synthesis where one LUT should end and the next begin, and which registers to keep apart.

Left to itself, ABC maps a Keccak round to 4,600 LUTs or more, and `keep` on wires does not help.
A Yosys script gets 3,500 by running KEEP_LUT_BOUNDARIES before it flattens the design, and
REMOVE_LUT_BOUNDARIES after it has mapped it. The logic is the same either way.
"""

from amaranth.hdl import Module, Signal, Value

LUT_BOUNDARY = "lut_boundary"
KEEP_LUT_BOUNDARIES = f"setattr -mod -set keep_hierarchy 1 a:{LUT_BOUNDARY} %m"
REMOVE_LUT_BOUNDARIES = "setattr -mod -unset keep_hierarchy; flatten -noscopeinfo"


def in_own_luts(m: Module, name: str, value: Value) -> Signal:
    """`value`, each bit of which depends on at most six others, from a submodule of its own."""
    m.submodules[name] = inner = Module()
    marked = Signal(len(value), attrs={LUT_BOUNDARY: 1})  # named only inside, so only it is kept
    result = Signal(len(value), name=name)
    inner.d.comb += [marked.eq(value), result.eq(marked)]
    return result


def local_copy(m: Module, name: str, value: Value) -> Signal:
    """`value` a cycle later, from registers that synthesis does not merge with their twins."""
    m.submodules[name] = inner = Module()
    marked = Signal(len(value), attrs={LUT_BOUNDARY: 1}, reset_less=True)
    result = Signal(len(value), name=name)
    inner.d.sync += marked.eq(value)
    inner.d.comb += result.eq(marked)
    return result
