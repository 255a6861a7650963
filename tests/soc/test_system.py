"""The SoC's bus, CSRs and firmware runtime, seen from the host."""

import random
import re
import struct
from pathlib import Path

import pytest
from litex.tools.remote.csr_builder import CSRBuilder

from pqcore.host.debug import Debugger
from pqcore.host.errors import InvalidInput, LinkError
from pqcore.host.link import Link
from pqcore.host.transport import SimulatorTransport
from pqcore.sim.image import Image, build_image
from pqcore.sim.simulator import Simulator
from pqcore.soc.memory_map import CONSOLE_BYTES, IDENTIFIER_BASE, RAM_BASE, RESET_CSR
from pqcore.soc.profiles import PROFILES, Build
from pqcore.soc.registers import register_map
from pqcore.soc.tools import BuildError

SPARE_RAM = RAM_BASE + 0x1000


def test_a_build_ignores_the_order_of_its_schemes() -> None:
    assert Build("fast", ("ml-dsa", "ml-kem", "ml-dsa")) == Build()


@pytest.mark.parametrize(
    ("profile", "schemes", "message"),
    [
        ("huge", ("ml-kem",), "unknown profile 'huge'.*compact"),
        ("fast", ("rsa",), "unknown scheme family 'rsa'.*ml-kem"),
        ("fast", (), "at least one"),
    ],
)
def test_unknown_names_are_refused(profile: str, schemes: tuple[str, ...], message: str) -> None:
    with pytest.raises(ValueError, match=message):
        Build(profile, schemes)


def test_the_hosts_register_map_is_the_one_that_litex_made(echo_image: Image) -> None:
    ours = register_map(Build("compact").config)
    rows = CSRBuilder.get_csr_items(echo_image.csr_csv)
    assert {row[1]: (int(row[2], 16), row[4]) for row in rows if row[0] == "csr_register"} == {
        name: (address, "ro" if register.access == "read" else "rw")
        for name, (address, register) in ours.items()
    }
    assert ours["ctrl_reset"][0] == RESET_CSR
    assert ["csr_base", "identifier_mem", hex(IDENTIFIER_BASE), "", ""] in rows

    header = (echo_image.sdk / "include" / "generated" / "csr.h").read_text()
    theirs = re.findall(r"CSR_(\w+)_OFFSET (\d+)\n#define CSR_\1_SIZE (\d+)", header)
    places = set()
    for name, (_, register) in ours.items():
        for index, field in enumerate(register.fields):
            offset = sum(earlier.width for earlier in register.fields[:index])
            places.add((f"{name}_{field.name}".upper(), str(offset), str(field.width)))
    assert places == {*theirs, ("CTRL_SCRATCH_VALUE", "0", "32")}  # which LiteX leaves unnamed


def test_going_idle_raises_the_interrupt(echo: Link) -> None:
    echo.exchange(b"")
    csr = Debugger(echo).csr
    csr.pq_engine_ev_pending.idle = 1
    assert not csr.pq_engine_ev_pending.idle
    csr.pq_engine_control.zeroize = 1
    assert any(csr.pq_engine_ev_pending.idle for _ in range(1000))


# VexRiscv `lite` leaves the bus idle for a cycle between two stores.
@pytest.mark.parametrize(("profile", "store_cycles"), [("compact", 3), ("fast", 2)])
def test_stores_and_cold_code_are_fast(profile: str, store_cycles: int, echo_source: Path) -> None:
    image = build_image(Build(profile), application=[echo_source])
    with Link(SimulatorTransport(Simulator(image))) as link:
        assert link.capacity == PROFILES[profile].memory_bytes - 3072
        _, stores, cold = struct.unpack("<3I", link.exchange(b"t".ljust(12)))
    assert stores // 256 <= store_cycles
    assert cold / 256 < 2.75  # two cycles a word would add about 0.9


def test_raw_access_spans_bursts(echo: Link) -> None:
    echo.exchange(b"")  # the firmware has finished clearing RAM
    words = [random.Random(index).getrandbits(32) for index in range(600)]
    echo.write_words(SPARE_RAM, words)
    assert echo.read_words(SPARE_RAM, len(words)) == words
    assert echo.read_words(0x4000_0000, 1) == [0xFFFF_FFFF]  # unmapped, so the bus times out
    for address, count in (2, 1), (-4, 1), (0, -1), (0xFFFF_FFFC, 2):
        with pytest.raises(InvalidInput):
            echo.read_words(address, count)


def test_reset_clears_ram_and_restarts_the_firmware(echo: Link) -> None:
    first = echo.exchange(b"e")
    echo.write_words(SPARE_RAM, [0x5EC2E7])
    echo.reset()
    assert echo.exchange(b"e") == first
    assert echo.read_words(SPARE_RAM, 1) == [0]


def test_an_unread_console_keeps_the_latest_text(echo: Link) -> None:
    echo.exchange(b"")
    assert echo.read_console() == "echo ready\n"
    text = " ".join(map(str, range(500)))
    echo.exchange(b"c" + text.encode() + b"\0")
    assert echo.read_console() == text[-CONSOLE_BYTES:]


def test_a_trap_is_reported_and_a_reset_recovers(echo: Link) -> None:
    echo.exchange(b"")
    timeout, echo.timeout = echo.timeout, 0.5
    with pytest.raises(LinkError, match="may have run"):
        echo.exchange(b"x")
    echo.timeout = timeout
    assert "trap: cause 00000002" in echo.read_console()
    echo.reset()
    assert echo.exchange(b"ealive")[1:] == b"alive"


def test_memmove_and_memset_at_every_alignment(echo: Link) -> None:
    rng = random.Random(0)
    for to in range(8, 16):
        for source, size in [(rng.randrange(4, 20), size) for size in (0, 3, 16, 37, 64)]:
            data = bytearray([0, to, source, size]) + rng.randbytes(96)
            moved, filled = data.copy(), data.copy()
            moved[to : to + size] = data[source : source + size]
            filled[to : to + size] = [source] * size
            assert echo.exchange(b"m" + data[1:])[1:] == moved[1:]
            assert echo.exchange(b"s" + data[1:])[1:] == filled[1:]


def test_an_error_fails_the_firmware_build(tmp_path: Path) -> None:
    source = tmp_path / "main.c"
    source.write_text("int main(void) { return missing; }")
    with pytest.raises(BuildError, match="missing.* undeclared"):
        build_image(Build("compact"), application=[source])
