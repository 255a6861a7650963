"""The SoC on LiteX's simulation platform. As a program, writes its Verilog and SDK to a folder."""

import argparse
import logging
import shutil
from contextlib import chdir
from pathlib import Path

from litex.build.generic_platform import Pins
from litex.build.sim import SimPlatform
from litex.gen import LiteXModule
from litex.soc.cores.uart import RS232PHY, UARTPads
from litex.soc.interconnect import stream
from migen import Cat, ClockDomain, If, Signal

from pqcore.link.frames import DEFAULT_BAUD
from pqcore.soc.export import write_sdk
from pqcore.soc.link import SerialPhy
from pqcore.soc.profiles import Build
from pqcore.soc.system import PqcoreSoC

SYS_CLK_FREQ = 100_000_000

# The top module's ports, which harness.cpp drives.
_PORTS = {
    "clock": 1,
    "rx_data": 8,
    "rx_valid": 1,
    "rx_ready": 1,
    "tx_data": 8,
    "tx_valid": 1,
    "paused": 1,
    "use_uart": 1,
    "idle": 1,
    "command": 64,
    "events": 64,
}
_BYTE = [("data", 8)]


class ClockAndReset(LiteXModule):
    """Holds the SoC in reset for its first cycle, and for one after `rst`."""

    def __init__(self, clock: Signal) -> None:
        self.rst = Signal()
        self.cd_sys = ClockDomain("sys")
        resetting = Signal(reset=1, reset_less=True)
        self.sync += resetting.eq(self.rst)
        self.comb += [self.cd_sys.clk.eq(clock), self.cd_sys.rst.eq(resetting)]


class HarnessPhy(LiteXModule):
    """Bytes to and from the harness: directly or, with `use_uart`, over a wire between two UARTs.

    The harness also says when the host has paused, since the clock stops while the SoC is idle.
    """

    def __init__(self, ports: dict[str, Signal]) -> None:
        self.source, self.sink, outbox = (stream.Endpoint(_BYTE) for _ in range(3))
        # Verilator evaluates all that depends on an input twice a cycle, so registers come first.
        self.inbox = inbox = stream.Buffer(_BYTE)
        self.paused, use_uart = Signal(), Signal()
        self.sync += [self.paused.eq(ports["paused"]), use_uart.eq(ports["use_uart"])]
        self.comb += [
            inbox.sink.data.eq(ports["rx_data"]),
            inbox.sink.valid.eq(ports["rx_valid"]),
            ports["rx_ready"].eq(inbox.sink.ready),
            ports["tx_data"].eq(outbox.data),
            ports["tx_valid"].eq(outbox.valid),
            outbox.ready.eq(1),
        ]

        near, far = UARTPads(), UARTPads()
        self.device = SerialPhy(near, SYS_CLK_FREQ)
        self.host = RS232PHY(far, SYS_CLK_FREQ, DEFAULT_BAUD)
        self.comb += [near.rx.eq(far.tx), far.rx.eq(near.tx)]
        self.comb += If(
            use_uart,
            inbox.source.connect(self.host.sink),
            self.device.source.connect(self.source),
            self.sink.connect(self.device.sink),
            self.host.source.connect(outbox),
        ).Else(
            inbox.source.connect(self.source),
            self.sink.connect(outbox),
        )


def write_design(build: Build, folder: Path, *, with_analyzer: bool = False) -> None:
    """Writes `gateware`, whose top module `sim` reads sim_rom.init when it starts, and `sdk`."""
    platform = SimPlatform("SIM", [(name, 0, Pins(width)) for name, width in _PORTS.items()])
    ports = {name: platform.request(name) for name in _PORTS}
    phy = HarnessPhy(ports)
    soc = PqcoreSoC(platform, build, SYS_CLK_FREQ, phy=phy, output_dir=folder)
    soc.crg = ClockAndReset(ports["clock"])

    link = soc.pq_link.core
    engine = soc.pq_engine.status.fields
    cpu_waiting = link.port("listening") | link.port("sending") | soc.ctrl.cpu_rst
    awaiting_step = engine.holding & ~engine.running
    link_waiting = link.port("idle") & ~phy.inbox.source.valid
    soc.comb += ports["idle"].eq(link_waiting & (cpu_waiting & ~engine.busy | awaiting_step))
    soc.sync += Cat(ports["command"], ports["events"]).eq(soc.pqcore.port("trace"))

    if with_analyzer:
        from pqcore.soc.analyzer import add_analyzer  # only such a build needs LiteScope

        (folder / "sdk").mkdir(parents=True, exist_ok=True)
        add_analyzer(soc, folder / "sdk" / "analyzer.csv")
    write_sdk(soc, build, folder / "sdk")
    design = soc.get_fragment()
    platform.finalize(design)
    with chdir(folder / "gateware"):
        platform.get_verilog(design, name="sim").write("sim.v")
        Path("sim_rom.init").unlink()
        for source, *_ in platform.sources:
            if not Path(Path(source).name).exists():
                shutil.copy(source, ".")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("build", type=Build.parse)
    parser.add_argument("--with-analyzer", action="store_true", help="add LiteScope")
    options = parser.parse_args()
    logging.basicConfig(level=logging.WARNING)
    write_design(options.build, options.folder, with_analyzer=options.with_analyzer)


if __name__ == "__main__":
    main()
