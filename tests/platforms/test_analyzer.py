"""LiteScope's own driver captures the engine, and agrees with the simulator's view of it."""

import csv

import pytest

from pqcore.commands import disassemble
from pqcore.engine.trace import TRACE
from pqcore.host import Device, InvalidInput
from pqcore.host.analyzer import open_analyzer
from pqcore.host.link import Link, open_link
from pqcore.host.transport import SimulatorTransport
from pqcore.sim.image import build_image
from pqcore.sim.simulator import Simulator
from pqcore.soc.analyzer import DEPTH
from pqcore.soc.profiles import Build
from pqcore.soc.registers import register_map

BUILD = Build("compact", ("ml-kem",))
BEFORE = 16  # samples ahead of the trigger


@pytest.fixture(scope="module")
def image():
    return build_image(BUILD, analyzer=True)


def samples(analyzer):
    """Each cycle's probes, by name."""
    for bits in analyzer.upload():
        sample = {}
        for name, width in analyzer.layouts[0]:
            bits, sample[name] = divmod(bits, 1 << width)
        yield sample


def test_a_key_generation_is_captured(image, tmp_path):
    simulator = Simulator(image)
    with Device(Link(SimulatorTransport(simulator))) as device:
        analyzer = open_analyzer(device.link, image.sdk)
        analyzer.add_trigger(cond={"queued": "1"})
        analyzer.run(offset=BEFORE)
        with simulator.recording() as changes:
            device.kem("ML-KEM-768").keygen()
        assert any(analyzer.done() for _ in range(100))
        captured = list(samples(analyzer))
    analyzer.save(str(tmp_path / "keygen.vcd"))

    assert len(captured) >= DEPTH - 8
    seen = [(cycle, sample["command"]) for cycle, sample in enumerate(captured) if sample["queued"]]
    traces = ((cycle, TRACE.from_bits(bits)) for cycle, bits in changes)
    queued = [(cycle, t.command.as_bits()) for cycle, t in traces if any(u.queued for u in t.units)]
    shift = seen[0][0] - queued[0][0]
    assert seen[0][0] <= BEFORE
    assert seen == [(at + shift, word) for at, word in queued if at + shift < len(captured)]
    ops = [disassemble(command).split()[0] for _, command in seen]
    assert ops[0] == "ABSORB" and ops.count("NTT") == 6  # three polynomials each of s and e
    assert any(sample["sponge0_started"] and sample["busy"] for sample in captured)
    assert any(sample["bus_we"] and sample["bus_ack"] for sample in captured)
    assert "sponge0_retired" in (tmp_path / "keygen.vcd").read_text()


def test_it_samples_as_soon_as_it_is_opened(image):
    with Link(SimulatorTransport(Simulator(image))) as link:
        for _ in range(8):
            analyzer = open_analyzer(link, image.sdk)
            analyzer.add_trigger()
            analyzer.run()
            assert any(analyzer.done() for _ in range(100))
            assert analyzer.storage_mem_level.read() >= DEPTH - 8


def test_no_other_register_moves(image):
    with image.csr_csv.open() as file:
        built = {row[1]: int(row[2], 0) for row in csv.reader(file) if row[0] == "csr_register"}
    usual = {name: address for name, (address, _) in register_map(BUILD.config).items()}
    assert usual.items() < built.items()


def test_a_device_or_folder_without_the_analyzer_is_named(image, tmp_path):
    with open_link("sim", profile="compact") as link:
        with pytest.raises(InvalidInput, match="does not exist"):
            open_analyzer(link, tmp_path)
        with pytest.raises(InvalidInput, match="was not built --with-analyzer"):
            open_analyzer(link, image.sdk)
