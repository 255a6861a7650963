"""Gives a part of the engine a reset of its own."""

from amaranth.hdl import (
    ClockDomain,
    ClockSignal,
    DomainRenamer,
    Elaboratable,
    Module,
    ResetSignal,
    Value,
)

from ..boundaries import local_copy


def island(m: Module, name: str, part: Elaboratable, reset: Value) -> Value:
    """Adds `part`, reset only by a registered copy of `reset`, which it returns.

    The open tools do not buffer a net, and one reset for the whole engine takes 10 ns to cross it.
    """
    m.domains += ClockDomain(name, local=True)
    copy = local_copy(m, f"{name}_reset", reset)
    m.d.comb += [ClockSignal(name).eq(ClockSignal()), ResetSignal(name).eq(copy)]
    m.submodules[name] = DomainRenamer(name)(part)
    return copy
