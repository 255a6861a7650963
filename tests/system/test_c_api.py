"""The C library, called from a program other than the server."""

import struct
from pathlib import Path

from pqcore.host.link import Link
from pqcore.host.transport import SimulatorTransport
from pqcore.sim.image import build_image
from pqcore.sim.simulator import Simulator
from pqcore.soc.profiles import Build


def test_the_checks_in_c_and_the_example_pass():
    image = build_image(Build("compact"), application=[Path(__file__).with_name("c_api.c")])
    with Link(SimulatorTransport(Simulator(image))) as link:
        failed_line, example_status = struct.unpack("<II", link.exchange(b"?"))
    assert (failed_line, example_status) == (0, 0)
