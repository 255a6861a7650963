"""The serial port and UDP take turns on the link."""

from litex.gen import LiteXModule
from litex.soc.interconnect import stream
from migen import run_simulation

from pqcore.link.frames import PAUSE_SECONDS
from pqcore.soc.ethernet import FLUSH_CYCLES, NetworkPhy

PAUSE_CYCLES = 3 * FLUSH_CYCLES


def test_each_byte_is_echoed_to_its_sender_and_ends_a_pause():
    serial = LiteXModule()
    serial.source, serial.sink = (stream.Endpoint([("data", 8)]) for _ in range(2))
    phy = NetworkPhy(serial, round(PAUSE_CYCLES / PAUSE_SECONDS))
    datagrams = phy.sender.source
    phy.comb += [phy.source.connect(phy.sink), serial.sink.ready.eq(1), datagrams.ready.eq(1)]
    echoes, pauses = [], []

    def send(endpoint, byte):
        yield [endpoint.valid.eq(1), endpoint.data.eq(byte)]
        yield
        yield endpoint.valid.eq(0)
        for cycle in range(PAUSE_CYCLES + 4):
            yield
            if (yield serial.sink.valid):
                echoes.append(("serial", (yield serial.sink.data)))
            if (yield datagrams.valid):
                echoes.append(((yield datagrams.dst_port), (yield datagrams.data)))
            if cycle in (1, PAUSE_CYCLES + 3):
                pauses.append((yield phy.paused))

    def host():
        yield from send(serial.source, 1)
        for port in (5000, 5001):
            yield phy.received.src_port.eq(port)
            yield from send(phy.received, 2)
        yield from send(serial.source, 3)

    run_simulation(phy, host())
    assert echoes == [("serial", 1), (5000, 2), (5001, 2), ("serial", 3)]
    assert pauses == [0, 1] * 4
