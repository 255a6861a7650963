"""The power-on self-test, on devices with a fault planted."""

import hashlib
import re
import shutil
from dataclasses import replace

import pytest
from dilithium_py.ml_dsa import ML_DSA_65
from kyber_py.ml_kem import ML_KEM_768

from pqcore.host import Device, Error
from pqcore.host.link import Link
from pqcore.host.transport import SimulatorTransport
from pqcore.sim.image import build_image, compile_model
from pqcore.sim.simulator import Simulator
from pqcore.soc.profiles import Build

BUILD = Build("compact")


def kem_answer():
    pk, sk = ML_KEM_768.key_derive(bytes(64))
    secret, c = ML_KEM_768._encaps_internal(pk, bytes(32))
    return hashlib.sha3_256(pk + sk + c + secret + secret).digest()


def dsa_answer():
    pk, sk = ML_DSA_65.key_derive(bytes(32))
    return hashlib.sha3_256(pk + sk + ML_DSA_65.sign(sk, bytes(5), deterministic=True)).digest()


def assert_refuses(image, reason):
    with Link(SimulatorTransport(Simulator(image))) as link:
        for _ in range(2):
            with pytest.raises(Error, match=f"self-test failed: {reason}"):
                Device(link)
        leds = Device(link, attach=True).csr.leds_out
        assert leds.fields() == {"ready": 0, "busy": 0, "failed": 1}


@pytest.mark.parametrize(("answer", "reason"), [(kem_answer, "ML-KEM"), (dsa_answer, "ML-DSA")])
def test_a_wrong_answer_stops_the_device(tmp_path, answer, reason):
    image = build_image(BUILD)
    firmware = shutil.copytree(image.firmware, tmp_path / "firmware")
    rom = bytearray((firmware / "firmware.bin").read_bytes())
    rom[rom.index(answer()) + 31] ^= 1  # which also shows that the ROM has the oracle's answer
    words = (rom[start : start + 4][::-1].hex() for start in range(0, len(rom), 4))
    (firmware / "sim_rom.init").write_text("\n".join(words))
    assert_refuses(replace(image, firmware=firmware), reason)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("memory", "reason"), [("odd", "byte memory"), ("bank5_lane1", "polynomial memory")]
)
def test_a_stuck_bit_stops_the_device(tmp_path, memory, reason):
    image = build_image(BUILD)
    gateware = shutil.copytree(image.sdk.parent / "gateware", tmp_path / "gateware")
    source = gateware / "pqcore_engine.v"
    verilog, reads = re.subn(rf"(<= {memory}\[[^;]*\]);", r"\1 & ~64'h400000;", source.read_text())
    assert reads == 1
    source.write_text(verilog)
    assert_refuses(replace(image, executable=compile_model(gateware)), reason)
