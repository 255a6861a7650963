"""The real SoC, running echo.c in place of the request server."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from pqcore.host.link import Link
from pqcore.host.transport import SimulatorTransport
from pqcore.sim.image import Image, build_image
from pqcore.sim.simulator import Simulator
from pqcore.soc.profiles import Build


@pytest.fixture(scope="session")
def echo_source() -> Path:
    return Path(__file__).with_name("echo.c")


@pytest.fixture(scope="session")
def echo_image(echo_source: Path) -> Image:
    return build_image(Build("compact"), application=[echo_source])


@pytest.fixture
def echo(echo_image: Image) -> Iterator[Link]:
    with Link(SimulatorTransport(Simulator(echo_image))) as link:
        yield link
