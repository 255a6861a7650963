"""Runs the trials and sums them up."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from statistics import fmean, pstdev
from typing import NamedTuple

from pqcore.requests import RAM_BUFFER_BYTES
from pqcore.schemes import PARAMETER_SETS

from ..client import Timing
from ..device import Device
from ..errors import Error
from ..keys import Key
from .peers import FIRMWARE_DRIVEN, FIXED_CORES, TARGETS, Row
from .traffic import watch_link
from .trials import TRIALS, Trial

# What ordinary RAM costs and a prepared key saves hardly depends on the data. So a few trials are
# repeated each way, and their mean difference is added to the mean of all.
REPEATED_SAMPLES = 5


class Job(NamedTuple):
    scheme: str
    operation: str
    samples: int


@dataclass(frozen=True, kw_only=True)
class Measurement:
    """One operation of one scheme. Figures are engine cycles unless their name says otherwise."""

    scheme: str
    operation: str
    samples: int
    mean: float
    deviation: float
    least: int
    most: int
    microseconds: float
    with_wipe: float
    in_ram: float | None  # None if the buffers do not fit there
    prepared: float | None
    python_milliseconds: float
    payload_bytes: int
    link_bytes: int
    round_trips: int
    simulated_cycles: int | None
    target: int | None
    target_met: bool | None
    fixed_core: int | None
    fixed_core_ratio: float | None  # above 1, this design takes fewer cycles
    firmware_driven: int | None
    firmware_driven_ratio: float | None


def plan(device: Device, samples: int, sign_samples: int) -> Iterator[Job]:
    task = device.debug.build.config.task
    for scheme in device.info.schemes:
        for operation in [task] if task else TRIALS[PARAMETER_SETS[scheme].flow]:
            yield Job(scheme, operation, sign_samples if operation == "sign" else samples)


def measure(device: Device, job: Job, on_sample: Callable[[], None]) -> Measurement:
    """Raises Error if any result is wrong."""
    trials = TRIALS[PARAMETER_SETS[job.scheme].flow]
    timings, durations = [], []
    repeated: list[Trial] = []
    for _ in range(job.samples):
        trial = trials[job.operation](device, job.scheme)
        timing, seconds = _run(device, job, trial, trial.key)
        timings.append(timing)
        durations.append(seconds)
        if len(repeated) < REPEATED_SAMPLES:
            repeated.append(trial)
        on_sample()

    def again(trial: Trial, key: Key, in_ram: bool = False) -> int:
        """The second of two runs, so that each way finds its own code in the cache."""
        return [_run(device, job, trial, key, in_ram)[0].cycles for _ in range(2)][-1]

    ram_costs, savings = [], []
    traffic = watch_link(device.link, repeated[0])
    for trial in repeated if traffic.payload_bytes < RAM_BUFFER_BYTES else ():
        in_place = again(trial, trial.key)
        ram_costs.append(again(trial, trial.key, in_ram=True) - in_place)
        if trial.prepare and not device.debug.build.config.task:
            with trial.prepare(trial.key) as key:
                savings.append(in_place - again(trial, key))

    def look_up(table: Mapping[str, Row]) -> int | None:
        return dict(zip(trials, table.get(job.scheme, ()), strict=False)).get(job.operation) or None

    cycles = [timing.cycles for timing in timings]
    mean = fmean(cycles)
    target = look_up(TARGETS.get(device.info.profile, {}))
    fixed_core, firmware_driven = look_up(FIXED_CORES), look_up(FIRMWARE_DRIVEN)
    return Measurement(
        **job._asdict(),
        mean=mean,
        deviation=pstdev(cycles),
        least=min(cycles),
        most=max(cycles),
        microseconds=mean / device.info.clock_hz * 1e6,
        with_wipe=fmean(timing.cycles_to_return for timing in timings),
        in_ram=mean + fmean(ram_costs) if ram_costs else None,
        prepared=mean - fmean(savings) if savings else None,
        python_milliseconds=fmean(durations) * 1e3,
        **traffic._asdict(),
        target=target,
        target_met=mean <= target if target else None,
        fixed_core=fixed_core,
        fixed_core_ratio=fixed_core / mean if fixed_core else None,
        firmware_driven=firmware_driven,
        firmware_driven_ratio=firmware_driven / mean if firmware_driven else None,
    )


def _run(
    device: Device, job: Job, trial: Trial, key: Key, in_ram: bool = False
) -> tuple[Timing, float]:
    start = time.perf_counter()
    with device.buffers_in_ram() if in_ram else nullcontext():
        result = trial.call(key)
    seconds, timing = time.perf_counter() - start, device.last_timing
    if not trial.is_right(result):
        raise Error(f"{job.scheme} {job.operation} gave a wrong result")
    return timing, seconds
