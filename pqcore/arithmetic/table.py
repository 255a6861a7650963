"""Constant tables."""

from collections.abc import Sequence

from amaranth.hdl import Cat, Module, Signal, Value
from amaranth.lib import memory


def lookup(m: Module, index: Value, entries: Sequence[int], *, name: str) -> Signal:
    """entries[index], a cycle later. Index bits that make no difference are left unconnected."""
    bits = [index[bit] for bit in range(len(index))]
    for bit in reversed(range(len(bits))):
        if all(entry == entries[place ^ 1 << bit] for place, entry in enumerate(entries)):
            entries = [entry for place, entry in enumerate(entries) if not place >> bit & 1]
            del bits[bit]
    result = Signal(range(min(entries), max(entries) + 1), name=name, reset_less=True)
    table: memory.Memory = memory.Memory(
        shape=result.shape(), depth=len(entries), init=entries, attrs={"rom_style": "logic"}
    )
    m.submodules[f"{name}_table"] = table
    read = table.read_port(domain="comb")
    m.d.comb += read.addr.eq(Cat(*bits))
    m.d.sync += result.eq(read.data)
    return result
