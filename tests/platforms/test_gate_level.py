"""The synthesized, repaired netlist of the real design, with its firmware patched in."""

from pathlib import Path

import pytest
from answer_files import rsp_text
from gate_level import compile_simulator

from pqcore.host import Device
from pqcore.host.kat import Result, Verdict, load_cases
from pqcore.host.link import Link
from pqcore.host.transport import SimulatorTransport
from pqcore.platforms.arty import SYS_CLK_FREQ, elaborate
from pqcore.platforms.flow import Flow
from pqcore.sim.image import Image
from pqcore.sim.simulator import Simulator
from pqcore.soc.link import MIN_CYCLES_PER_BIT
from pqcore.soc.profiles import PROFILES, Build

TIMEOUT_SECONDS = 3600


@pytest.mark.slow
@pytest.mark.parametrize("profile", PROFILES)
def test_the_netlist_boots_and_gives_known_answers(profile: str, tmp_path: Path):
    """One entry of a .rsp file takes key generation and both other operations of its scheme."""
    # Most cycles go on the serial line, so it runs as fast as it can.
    design = elaborate(Build(profile), tmp_path, baud=SYS_CLK_FREQ // MIN_CYCLES_PER_BIT)
    netlist, _ = Flow(design, tmp_path).synthesize()
    design.rom.fill(netlist)
    executable = compile_simulator(netlist, MIN_CYCLES_PER_BIT, tmp_path / "model")
    simulator = Simulator(Image(executable, tmp_path / "sdk", tmp_path, uart=True, trace=None))

    with Device(Link(SimulatorTransport(simulator), timeout=TIMEOUT_SECONDS)) as device:
        for scheme in ("ML-KEM-512", "ML-DSA-44"):
            (answers := tmp_path / f"{scheme}.rsp").write_text(rsp_text(scheme))
            assert [case.run(device) for case in load_cases([answers])] == [Result(Verdict.PASSED)]
