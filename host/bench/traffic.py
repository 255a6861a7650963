"""What one call costs on the link."""

from typing import NamedTuple

from ..link import Link
from ..transport import SimulatorTransport, Transport
from .trials import Trial


class Traffic(NamedTuple):
    payload_bytes: int  # of the arguments and results
    link_bytes: int  # both ways
    round_trips: int
    simulated_cycles: int | None  # of the whole SoC, the transfers included


class _Tap:
    """A transport that counts what passes through another."""

    def __init__(self, inner: Transport) -> None:
        self._inner, self.name, self.close = inner, inner.name, inner.close
        self.bytes = self.sends = 0

    def send(self, data: bytes, timeout: float) -> None:
        self.bytes += len(data)
        self.sends += 1
        self._inner.send(data, timeout)

    def receive(self, timeout: float) -> bytes:
        data = self._inner.receive(timeout)
        self.bytes += len(data)
        return data


def watch_link(link: Link, trial: Trial) -> Traffic:
    transport = link.transport
    simulator = transport.simulator if isinstance(transport, SimulatorTransport) else None
    trial.call(trial.key)  # so that the cycles take in one request's clean-up, and no other's
    start = simulator.cycles() if simulator else 0
    link.transport = tap = _Tap(transport)
    try:
        result = trial.call(trial.key)
    finally:
        link.transport = transport
    results = result if isinstance(result, tuple) else [result or b""]
    payload = len(trial.key) + trial.other_bytes + sum(map(len, results))
    cycles = simulator.cycles() - start if simulator else None
    return Traffic(payload, tap.bytes, tap.sends, cycles)
