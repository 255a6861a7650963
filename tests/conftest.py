"""Simulated devices. Each build starts once, when a test first asks for it."""

import random
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache

import pytest

from pqcore.schemes import DEFAULT_FAMILIES, PARAMETER_SETS
from pqcore.soc.profiles import PROFILES


def pytest_configure() -> None:
    """A shell's background job ignores Ctrl-C, as would the programs that tests stop with it."""
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def simulated() -> Iterator:
    """A function from a profile and scheme families to the running device."""
    from pqcore.host import Device  # the units' tests run without the host library

    with ExitStack() as devices:

        @cache
        def start(profile: str, schemes: tuple[str, ...] = DEFAULT_FAMILIES) -> Device:
            return devices.enter_context(Device.open("sim", profile=profile, schemes=schemes))

        yield start


@pytest.fixture(params=PROFILES)
def device(request: pytest.FixtureRequest, simulated):
    return simulated(request.param)


@pytest.fixture(params=["fast", pytest.param("compact", marks=pytest.mark.slow)])
def device_for(request: pytest.FixtureRequest, simulated):
    """A function from the name of a pre-standard set to a device that has it."""

    def device(name: str):
        family = PARAMETER_SETS[name].family
        round3 = ("kyber", "dilithium")
        return simulated(request.param, round3 if family in round3 else (family,))

    return device


@pytest.fixture
def rng(request: pytest.FixtureRequest) -> random.Random:
    """Inputs that differ from test to test, and never from run to run."""
    return random.Random(request.node.name)
