"""Runs one call in the simulator, and collects the engine's counters and command trace."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from pqcore.commands import disassemble
from pqcore.engine.registers import unit_instances
from pqcore.engine.trace import TRACE
from pqcore.sim.simulator import Simulator

from ..client import Timing
from ..device import Device


@dataclass(frozen=True)
class Span:
    """One command's life, in cycles from the first command's.

    It ends when it retires: for the NTT and the multipliers, as its first results appear.
    """

    unit: str
    text: str
    queued: int
    started: int
    ended: int
    dropped: bool

    @property
    def op(self) -> str:
        return self.text.split()[0]


@dataclass(frozen=True)
class Recording:
    timing: Timing
    busy: dict[str, int]  # cycles, by unit, from the hardware counters
    stalled: dict[str, int]
    spans: list[Span]


def record(simulator: Simulator, device: Device, call: Callable[[], object]) -> Recording:
    units = list(unit_instances(device.debug.config))
    device.csr.pq_engine_control.clear_counters = 1
    with simulator.recording() as changes:
        call()
    busy, stalled = (
        {unit: device.csr[f"pq_{unit}_{counter}"].read() for unit in units}
        for counter in ("busy_cycles", "stalled_cycles")
    )
    timing = device.last_timing
    spans = [span for span in to_spans(units, changes) if span.queued < timing.cycles_to_return]
    return Recording(timing, busy, stalled, spans)


def to_spans(units: Sequence[str], changes: Iterable[tuple[int, int]]) -> list[Span]:
    """Matches up each unit's events, which come in the order of its commands."""
    waiting: dict[str, deque[Span]] = defaultdict(deque)
    running: dict[str, deque[Span]] = defaultdict(deque)
    spans, origin = [], None
    for cycle, bits in changes:
        trace = TRACE.from_bits(bits)
        for unit, events in zip(units, trace.units, strict=False):
            if events.queued:
                origin = cycle if origin is None else origin
                text = disassemble(trace.command.as_bits())
                waiting[unit].append(Span(unit, text, cycle - origin, 0, 0, dropped=False))
            if origin is None:  # the end of an earlier request
                continue
            now = cycle - origin
            if events.retired and running[unit]:
                spans.append(replace(running[unit].popleft(), ended=now))
            if events.started and waiting[unit]:
                running[unit].append(replace(waiting[unit].popleft(), started=now))
            if events.dropped:
                spans.append(replace(waiting[unit].popleft(), started=now, ended=now, dropped=True))
    return sorted(spans, key=lambda span: span.queued)
