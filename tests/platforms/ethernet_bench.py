"""The SoC with LiteEth's MII PHY in Verilator, and a network for it that exists only in here."""

import re
import select
import shutil
import socket
import struct
import threading
import zlib
from contextlib import chdir, suppress
from ipaddress import IPv4Address
from pathlib import Path

from liteeth.phy.mii import LiteEthPHYMII
from litex.build.generic_platform import Pins
from litex.build.sim import SimPlatform
from litex.gen import LiteXModule
from litex.gen.genlib.misc import WaitTimer
from litex.soc.cores.uart import UARTPads
from migen import Cat, If, Record, Signal

from pqcore.sim.image import Image, compile_model
from pqcore.sim.target import _PORTS, SYS_CLK_FREQ, ClockAndReset
from pqcore.soc.ethernet import NetworkPhy, add_ethernet
from pqcore.soc.export import build_firmware
from pqcore.soc.link import SerialPhy
from pqcore.soc.network import ETHERBONE_PORT, LINK_PORT
from pqcore.soc.profiles import Build
from pqcore.soc.system import PqcoreSoC

# These appear only inside simulated frames.
BOARD, HOST = IPv4Address("192.0.2.50"), IPv4Address("192.0.2.1")
HOST_MAC, EVERYONE = bytes.fromhex("020000000001"), b"\xff" * 6
IP, ARP, UDP = b"\x08\x00", b"\x08\x06", 17
ARP_FORMAT = bytes.fromhex("0001 0800 06 04")
PREAMBLE = b"\x55" * 7 + b"\xd5"
VALID = 0x10  # beside each nibble of a frame on the harness's line
GAP_NIBBLES = 24
QUIET_CYCLES = 4096  # after which the stack has nothing left to say


class MiiChip(LiteXModule):
    """Clocks the MII at 25 MHz. Each byte on the harness's line is one cycle of it."""

    def __init__(self, ports):
        self.clocks = Record([("rx", 1), ("tx", 1)])
        self.pads = pads = Record([("rx_dv", 1), ("rx_data", 4), ("tx_en", 1), ("tx_data", 4)])
        self.quiet = WaitTimer(QUIET_CYCLES)
        phase, was_sending = Signal(2), Signal()
        self.comb += [
            ports["rx_ready"].eq(phase == 0),
            self.quiet.wait.eq(~pads.rx_dv & ~pads.tx_en),
        ]
        self.sync += [
            phase.eq(phase + 1),
            self.clocks.rx.eq(phase[1]),
            self.clocks.tx.eq(phase[0] ^ phase[1]),
            ports["tx_valid"].eq(0),
            If(
                phase == 0,
                Cat(pads.rx_data, pads.rx_dv).eq(ports["rx_data"]),
                ports["tx_data"].eq(Cat(pads.tx_data, pads.tx_en)),
                ports["tx_valid"].eq(pads.tx_en | was_sending),
                was_sending.eq(pads.tx_en),
            ),
        ]


def build(design: Build, folder: Path) -> Image:
    platform = SimPlatform("SIM", [(name, 0, Pins(width)) for name, width in _PORTS.items()])
    ports = {name: platform.request(name) for name in _PORTS}
    unplugged = UARTPads()
    link = NetworkPhy(SerialPhy(unplugged, SYS_CLK_FREQ), SYS_CLK_FREQ)
    link.paused = Signal()  # from the harness, as the clock stops while the SoC is idle
    soc = PqcoreSoC(platform, design, SYS_CLK_FREQ, phy=link, output_dir=folder)
    soc.crg, soc.chip = ClockAndReset(ports["clock"]), MiiChip(ports)
    phy = LiteEthPHYMII(soc.chip.clocks, soc.chip.pads)
    phy.model = True  # no timing constraints
    add_ethernet(soc, phy, link, BOARD)
    waiting = soc.pq_link.core.port("idle") & soc.pq_link.core.port("listening")
    soc.settled = WaitTimer(QUIET_CYCLES)
    soc.sync += link.paused.eq(ports["paused"])
    soc.comb += [
        unplugged.rx.eq(1),
        soc.settled.wait.eq(waiting),
        ports["idle"].eq(soc.settled.done & soc.chip.quiet.done),
    ]

    words = build_firmware(soc, folder / "sdk")
    fragment = soc.get_fragment()
    platform.finalize(fragment)
    gateware = folder / "gateware"
    with chdir(gateware):
        platform.get_verilog(fragment, name="sim").write("sim.v")
    (gateware / "sim_rom.init").write_text("".join(f"{word:08x}\n" for word in words))
    for source, *_ in platform.sources:
        with suppress(shutil.SameFileError):
            shutil.copy(source, gateware)
    return Image(compile_model(gateware), folder / "sdk", gateware, uart=False, trace=None)


def checksum(header: bytes) -> int:
    return -sum(struct.unpack(f">{len(header) // 2}H", header)) % 0xFFFF


class Network:
    """Puts a loopback socket in front of each of the board's ports, and answers its ARP.

    `lose` is asked about each datagram on its way to the board, which goes to `destination`.
    """

    def __init__(self, line: socket.socket):
        self.lose = lambda payload: False
        self.destination = BOARD
        self.sockets = {
            port: socket.socket(type=socket.SOCK_DGRAM) for port in (ETHERBONE_PORT, LINK_PORT)
        }
        for each in self.sockets.values():
            each.bind(("127.0.0.1", 0))
        self._line, self._clients, self._nibbles = line, {}, b""
        self._board_mac = None  # until it answers ARP
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *exception):
        self._stopping.set()
        self._thread.join()
        for each in self.sockets.values():
            each.close()

    def port(self, board_port: int) -> int:
        return self.sockets[board_port].getsockname()[1]

    def _run(self):
        while not self._stopping.is_set():
            ports = self.sockets if self._board_mac else {}
            ready, _, _ = select.select([self._line, *ports.values()], [], [], 0.1)
            if self._line in ready:
                received = self._nibbles + self._line.recv(1 << 16)
                *frames, self._nibbles = re.split(b"[\x00-\x0f]", received)
                for frame in frames:
                    self._receive(frame)
            elif not ports and not ready:
                self._send(EVERYONE, ARP, self._arp(1, bytes(6)))
            for port, each in ports.items():
                if each in ready:
                    payload, self._clients[port] = each.recvfrom(1 << 16)
                    if not self.lose(payload):
                        self._send(self._board_mac, IP, self._datagram(port, payload))

    def _arp(self, operation: int, target: bytes) -> bytes:
        return ARP_FORMAT + bytes([0, operation]) + HOST_MAC + HOST.packed + target + BOARD.packed

    def _datagram(self, port: int, payload: bytes) -> bytes:
        udp = struct.pack(">4H", self._clients[port][1], port, 8 + len(payload), 0) + payload
        start = struct.pack(">BBHHHBB", 0x45, 0, 20 + len(udp), 0, 0x4000, 64, UDP)
        addresses = HOST.packed + self.destination.packed
        return start + checksum(start + addresses).to_bytes(2) + addresses + udp

    def _send(self, mac: bytes, kind: bytes, payload: bytes):
        frame = (mac + HOST_MAC + kind + payload).ljust(60, b"\0")
        wire = PREAMBLE + frame + zlib.crc32(frame).to_bytes(4, "little")
        nibbles = bytes(VALID | byte >> shift & 15 for byte in wire for shift in (0, 4))
        self._line.sendall(nibbles + bytes(GAP_NIBBLES))

    def _receive(self, nibbles: bytes):
        pairs = zip(nibbles[::2], nibbles[1::2], strict=True)
        wire = bytes(low & 15 | (high & 15) << 4 for low, high in pairs)
        frame, crc = wire[len(PREAMBLE) : -4], int.from_bytes(wire[-4:], "little")
        assert wire.startswith(PREAMBLE) and len(frame) >= 60 and crc == zlib.crc32(frame)
        target, self._board_mac, kind, body = frame[:6], frame[6:12], frame[12:14], frame[14:]
        if kind == ARP:
            if body[7] == 1 and body[24:28] == HOST.packed:
                self._send(self._board_mac, ARP, self._arp(2, self._board_mac))
            return
        assert (target, kind, body[9], checksum(body[:20])) == (HOST_MAC, IP, UDP, 0)
        assert body[12:20] == BOARD.packed + HOST.packed
        source, destination, length = struct.unpack_from(">3H", body, 20)
        client = self._clients[source]
        assert destination == (client[1] if source == LINK_PORT else ETHERBONE_PORT)
        self.sockets[source].sendto(body[28 : 20 + length], client)
