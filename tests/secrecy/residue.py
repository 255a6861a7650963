"""Runs two scenarios that differ in a secret, and finds what differs in the SoC afterwards.

A scenario is a function of a `Specimen`, and may return the `Public` values that are allowed to
stay. Besides those, only the generator's key and the units' cycle counters are let off.
"""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np
from specimen import Specimen

from pqcore.config import BANKS
from pqcore.ports import WORD_BYTES

GENERATOR_KEY = slice(64, 128)  # in byte memory: firmware/lib/engine.h

_CLOCK = r".*pqcore_engine_csr__engine__cycles__count"
_UNIT_COUNTERS = r".*pqcore_engine_csr__\w+__(busy|stalled)_cycles__count"
_HOST_UART = r"harnessphy_host_[rt]x_data"  # the far end of the wire, which is not the device


class Public(NamedTuple):
    polynomials: Collection[tuple[int, ...]]  # may stay in any slot


def _byte_places(specimen: Specimen) -> np.ndarray:
    """Where each address of byte memory is in a dump."""
    places = np.arange(len(specimen.seeded))
    halves = (specimen.model.variables[f"pqcore_engine.byte_memory.{h}"] for h in ("even", "odd"))
    return np.hstack([half.rows(places)[:, :WORD_BYTES] for half in halves]).ravel()


def _slot_places(specimen: Specimen) -> np.ndarray:
    """Where each byte of each coefficient of each slot is in a dump."""
    config, places = specimen.build.config, np.arange(len(specimen.seeded))
    rams = [
        specimen.model.variables[f"pqcore_engine.polynomials.bank{bank}_lane{lane}"].rows(places)
        for bank in range(BANKS)
        for lane in range(config.lanes)
    ]
    return np.stack(rams, axis=1).reshape(config.slots, config.n, -1)


def generator_key(specimen: Specimen) -> bytes:
    return specimen.model.dump()[_byte_places(specimen)[GENERATOR_KEY]].tobytes()


def _state_after(specimen: Specimen, scenario) -> np.ndarray:
    """A dump, with zeros in place of all that is let off."""
    specimen.rewind()
    public, model = scenario(specimen), specimen.model
    state = model.dump()
    for counter in model.find(_UNIT_COUNTERS):
        counter.rows(state)[:] = 0
    model.load(state)  # for the wires that they drive to follow

    state = model.dump()
    state[_byte_places(specimen)[GENERATOR_KEY]] = 0
    for places in _slot_places(specimen) if isinstance(public, Public) else ():
        coefficients = state[places].ravel().view(f"u{places.shape[1]}")
        if tuple(coefficients.tolist()) in public.polynomials:
            state[places] = 0
    for variable in model.find(_HOST_UART):
        variable.rows(state)[:] = 0
    return state


def residue(specimen: Specimen, first, second) -> dict[str, list[int]]:
    """Each variable that differs after the two scenarios, with the words of it that do."""
    differs = _state_after(specimen, first) != _state_after(specimen, second)
    return {
        name: np.flatnonzero(variable.rows(differs).any(axis=1)).tolist()
        for name, variable in specimen.model.variables.items()
        if differs[variable.offset : variable.offset + variable.size].any()
    }


def equally_long(specimen: Specimen, scenarios: Iterable):
    """The first two that take the same time, for operations whose time varies with public values.

    Times end up in registers and on the stack, where they could not be told from a secret.
    """
    (clock,), seen = specimen.model.find(_CLOCK), {}
    for scenario in scenarios:
        specimen.rewind()
        scenario(specimen)
        times = clock.rows(specimen.model.dump()).tobytes(), specimen.device.last_timing
        if times in seen:
            return seen[times], scenario
        seen[times] = scenario
    raise AssertionError("no two scenarios took the same time")
