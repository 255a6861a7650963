"""The link and Etherbone through all of LiteEth, from the pins of its MII."""

import hashlib
import socket
from contextlib import closing

import ethernet_bench
import pytest
from litex.tools.remote.comm_udp import CommUDP
from typer.testing import CliRunner

from pqcore.host import Device, InvalidInput
from pqcore.host.cli.board import app
from pqcore.host.errors import LinkError
from pqcore.host.link import open_link
from pqcore.sim.simulator import Simulator
from pqcore.soc.memory_map import RAM_BASE
from pqcore.soc.network import DATAGRAM_BYTES, ETHERBONE_PORT, LINK_PORT
from pqcore.soc.profiles import Build

SPARE_RAM = RAM_BASE + 0x1000


@pytest.fixture(scope="module")
def simulator(tmp_path_factory):
    image = ethernet_bench.build(Build("compact", ("ml-kem",)), tmp_path_factory.mktemp("ethernet"))
    with Simulator(image) as running:
        yield running


@pytest.fixture
def network(simulator):
    with ethernet_bench.Network(simulator.socket) as running:
        yield running


def connect(network, timeout=30):
    return open_link(f"udp://127.0.0.1:{network.port(LINK_PORT)}", timeout=timeout)


def test_a_device_works_over_udp(network, rng):
    """The keys take several datagrams each way."""
    with Device(connect(network)) as device:
        kem = device.kem("ML-KEM-1024")
        public, secret = kem.keygen()
        ciphertext, shared = kem.encaps(public)
        assert kem.decaps(secret, ciphertext) == shared
        assert hashlib.sha3_256(public).digest() == secret[-64:-32]


def test_a_long_request_keeps_up_with_the_wire(network, rng):
    message, sizes = rng.randbytes(12_000), []
    with Device(connect(network)) as device:
        network.lose = lambda payload: sizes.append(len(payload))
        assert device.hash("SHA3-256", message) == hashlib.sha3_256(message).digest()
    assert sum(sizes) < len(message) + DATAGRAM_BYTES  # nothing had to be sent again


@pytest.mark.parametrize("lost", [0, 1])
def test_a_request_survives_a_lost_datagram(network, rng, lost):
    message, seen = rng.randbytes(3 * DATAGRAM_BYTES), []

    def lose(payload):
        seen.append(payload)
        return len(seen) == lost + 1

    with Device(connect(network)) as device:
        network.lose = lose
        assert device.hash("SHA3-256", message) == hashlib.sha3_256(message).digest()
    assert seen.count(seen[lost]) >= 2


def test_litex_and_the_link_reach_one_bus(simulator, network, rng):
    words = [rng.getrandbits(32) for _ in range(255)]  # the longest burst of either
    etherbone = CommUDP("127.0.0.1", network.port(ETHERBONE_PORT), simulator.image.csr_csv)
    etherbone.socket = socket.socket(type=socket.SOCK_DGRAM)  # `open` listens on every interface
    etherbone.socket.bind(("127.0.0.1", 0))
    etherbone.socket.settimeout(10)
    with closing(etherbone), connect(network) as link:
        assert etherbone.probe(etherbone.server, etherbone.port)
        etherbone.write(SPARE_RAM, words)
        assert etherbone.read(SPARE_RAM + 4 * 254) == words[254]
        assert link.read_words(SPARE_RAM, 255) == words
        link.write_words(SPARE_RAM, words[::-1])
        assert etherbone.read(SPARE_RAM, 8) == words[::-1][:8]
        assert etherbone.regs.pq_engine_cycles.read() < etherbone.regs.pq_engine_cycles.read()


def test_the_board_ignores_another_address(network):
    network.destination = ethernet_bench.BOARD + 1
    with connect(network, timeout=1) as link:
        with pytest.raises(LinkError, match="no answer"):
            link.read_words(SPARE_RAM, 1)
        network.destination, link.timeout = ethernet_bench.BOARD, 30
        assert link.capacity > 0


@pytest.mark.parametrize("url", ["udp://", "udp://127.0.0.1:0", "udp://127.0.0.1:x", "udp://["])
def test_a_malformed_target_is_refused(url):
    with pytest.raises(InvalidInput, match="not of the form"):
        Device.open(url)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("--ip 192.0.2.50", "needs --with-etherbone"),
        ("--with-etherbone --ip 192.0.2", "must be IPv4"),
        ("--with-etherbone --ip ::1", "must be IPv4"),
        *((f"--with-etherbone --ip {ip}", "cannot have") for ip in ("127.0.0.1", "0.0.0.0")),
        *(
            (f"--with-etherbone --ip {ip}", "cannot have")
            for ip in ("224.0.0.1", "255.255.255.255")
        ),
    ],
)
def test_a_bad_address_stops_the_build_before_it_starts(options, reason, tmp_path):
    result = CliRunner().invoke(app, ["bitstream", "--folder", str(tmp_path), *options.split()])
    assert reason in str(result.exception)
    assert not any(tmp_path.iterdir())
