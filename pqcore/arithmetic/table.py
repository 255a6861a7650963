"""Constant tables."""

from collections.abc import Sequence

from amaranth.hdl import Cat, Module, Shape, Signal, Value
from amaranth.lib import memory
from amaranth.utils import bits_for

MOST_IN_LOGIC = 512  # entries; a longer table goes in block RAM


def lookup(m: Module, index: Value, entries: Sequence[int], *, name: str) -> Signal:
    """entries[index], a cycle later. Index bits that make no difference are left unconnected."""
    bits = [index[bit] for bit in range(len(index))]
    for bit in reversed(range(len(bits))):
        if all(entry == entries[place ^ 1 << bit] for place, entry in enumerate(entries)):
            entries = [entry for place, entry in enumerate(entries) if not place >> bit & 1]
            del bits[bit]
    result = Signal(_shape_of(entries), name=name, reset_less=True)
    style = "block" if len(entries) > MOST_IN_LOGIC else "logic"
    table: memory.Memory = memory.Memory(
        shape=result.shape(), depth=len(entries), init=entries, attrs={"rom_style": style}
    )
    m.submodules[f"{name}_table"] = table
    read = table.read_port(domain="sync" if style == "block" else "comb")
    m.d.comb += read.addr.eq(Cat(*bits))
    m.d["comb" if style == "block" else "sync"] += result.eq(read.data)
    return result


def _shape_of(entries: Sequence[int]) -> Shape:
    """As that of their range, which may be too long for Python to measure."""
    signed = min(entries) < 0
    return Shape(max(bits_for(entry, signed) for entry in entries) if any(entries) else 0, signed)
