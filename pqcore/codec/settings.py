"""Derives a datapath's settings from the command that it is running."""

from collections.abc import Sequence
from typing import Any

from amaranth.hdl import Const, Module, Signal, Value

from ..arithmetic.modular import choose, delayed
from ..rings import Ring


def modulus(rings: Sequence[Ring], command: Any) -> Value:
    """The q of the command's ring, which is one of `rings`: the engine's, or its first few."""
    return choose(command.ring, [ring.q for ring in rings])


def in_ring(rings: Sequence[Ring], command: Any, *wanted: Ring) -> Value:
    """Whether the command's ring is one of `wanted`; a constant if `rings` leave no doubt."""
    return choose(command.ring, [Const(ring in wanted, 1) for ring in rings])


class Settings:
    """Lets two commands share a pipeline without carrying either through every stage.

    `start` pulses one cycle before a command's first word is at stage 0. Each setting is one
    register, which changes as that word reaches its stage; the command must not change until then.
    """

    def __init__(self, m: Module, start: Value) -> None:
        self._m = m
        self._starts = [start]

    def start(self, stage: int) -> Value:
        """Pulses one cycle before the first word is at `stage`."""
        while len(self._starts) <= stage:
            name = f"start{len(self._starts)}"
            self._starts.append(delayed(self._m, self._starts[-1], name=name, reset_less=False))
        return self._starts[stage]

    def at(self, stage: int, value: Value, *, name: str) -> Signal:
        """`value`, for the command whose word is at `stage`."""
        register, load = Signal(value.shape(), name=name), self.start(stage)
        with self._m.If(load):
            self._m.d.sync += register.eq(value)
        return register
