"""Ethernet by LiteEth: Etherbone for LiteX's tools, and the host link on a UDP port beside it."""

from ipaddress import IPv4Address

from liteeth.common import eth_udp_user_description
from litex.gen import LiteXModule
from litex.gen.genlib.misc import WaitTimer
from litex.soc.integration.soc import SoC
from litex.soc.interconnect import stream, wishbone
from migen import FSM, If, Mux, NextState, NextValue, Signal
from migen.genlib.fifo import SyncFIFOBuffered

from pqcore.link.frames import PAUSE_SECONDS

from .link import Phy
from .network import DATAGRAM_BYTES, ETHERBONE_PORT, LINK_PORT

ETHERBONE_BURST_WORDS = 256  # a write that is longer than Etherbone's buffer would hang it
FLUSH_CYCLES = 64  # with no byte from the link for this long, its answer is taken to be whole
LOCAL_MAC_PREFIX = 0x0200 << 32  # locally administered; the IP address makes it unique

_BYTE = [("data", 8)]


class DatagramSender(LiteXModule):
    """Gathers bytes into datagrams, since a datagram starts with its length and cannot pause."""

    def __init__(self) -> None:
        self.sink = sink = stream.Endpoint(_BYTE)
        self.source = source = stream.Endpoint(eth_udp_user_description(8))
        self.peer_address, self.peer_port = Signal(32), Signal(16)

        self.fifo = fifo = SyncFIFOBuffered(8, DATAGRAM_BYTES)
        self.quiet = quiet = WaitTimer(FLUSH_CYCLES)
        room = Signal()
        remaining = Signal.like(fifo.level)
        self.comb += [
            room.eq(fifo.level < DATAGRAM_BYTES),
            sink.ready.eq(room),
            fifo.din.eq(sink.data),
            fifo.we.eq(sink.valid & room),
            quiet.wait.eq(~fifo.we),  # so a full buffer is sent too
            source.src_port.eq(LINK_PORT),
            source.data.eq(fifo.dout),
            source.last.eq(remaining == 1),
            source.last_be.eq(source.last),
        ]
        self.fsm = fsm = FSM()
        fsm.act(
            "GATHER",
            NextValue(remaining, fifo.level),
            NextValue(source.length, fifo.level),
            NextValue(source.ip_address, self.peer_address),
            NextValue(source.dst_port, self.peer_port),
            If(fifo.readable & quiet.done, NextState("SEND")),
        )
        fsm.act(
            "SEND",
            source.valid.eq(1),
            If(
                source.ready,
                fifo.re.eq(1),
                NextValue(remaining, remaining - 1),
                If(source.last, NextState("GATHER")),
            ),
        )


class NetworkPhy(LiteXModule):
    """The link's bytes, by datagrams as well as by `serial`. Answers go to whoever spoke last.

    Like a UART, it drops a byte that finds no room: waiting would block ARP and Etherbone.
    """

    def __init__(self, serial: Phy, sys_clk_freq: int) -> None:
        self.source, self.sink = stream.Endpoint(_BYTE), stream.Endpoint(_BYTE)
        self.received = received = stream.Endpoint(eth_udp_user_description(8))
        self.serial = serial
        self.sender = sender = DatagramSender()
        self.timer = WaitTimer(PAUSE_SECONDS * sys_clk_freq)
        self.paused = self.timer.done

        by_network = Signal()
        self.sync += [
            self.source.valid.eq(received.valid | serial.source.valid),
            self.source.data.eq(Mux(received.valid, received.data, serial.source.data)),
            If(
                received.valid,
                by_network.eq(1),
                sender.peer_address.eq(received.ip_address),
                sender.peer_port.eq(received.src_port),
            ).Elif(serial.source.valid, by_network.eq(0)),
        ]
        self.comb += [
            received.ready.eq(1),
            serial.source.ready.eq(1),
            self.timer.wait.eq(~self.source.valid),
            If(by_network, self.sink.connect(sender.sink)).Else(self.sink.connect(serial.sink)),
        ]


class BusRegister(LiteXModule):
    """Repeats each access of `master` on `bus`, with a register on every wire between them."""

    def __init__(self, master: wishbone.Interface) -> None:
        self.bus = bus = wishbone.Interface.like(master)
        self.comb += bus.cyc.eq(bus.stb)
        self.sync += [
            *(
                getattr(bus, wire).eq(getattr(master, wire))
                for wire in ("adr", "dat_w", "sel", "we")
            ),
            bus.stb.eq(master.cyc & master.stb & ~bus.ack & ~master.ack),
            master.ack.eq(bus.stb & bus.ack),
            master.dat_r.eq(bus.dat_r),
        ]


def add_ethernet(soc: SoC, phy: LiteXModule, link: NetworkPhy, address: IPv4Address) -> None:
    """Serves Etherbone and `link`, which is the SoC's own `phy`, at `address` on a LiteEth PHY."""
    soc.ethphy = phy
    soc.add_etherbone(
        phy=phy,
        mac_address=LOCAL_MAC_PREFIX | int(address),
        ip_address=str(address),
        udp_port=ETHERBONE_PORT,
        buffer_depth=ETHERBONE_BURST_WORDS,
        with_ip_broadcast=False,  # with it, LiteEth takes packets for any address as its own
    )
    # Etherbone's address comes straight from an adder, too late in the cycle to cross the bus.
    soc.etherbone_register = BusRegister(soc.bus.masters["etherbone"])
    soc.bus.masters["etherbone"] = soc.etherbone_register.bus
    # LiteEth runs on the PHY's clock, and calls the SoC's `etherbone`.
    port = soc.ethcore_etherbone.udp.crossbar.get_port(LINK_PORT, cd="etherbone")
    soc.comb += [port.source.connect(link.received), link.sender.source.connect(port.sink)]
