"""The SoC that runs in the simulator and on the board."""

from pathlib import Path

from litex.build.generic_platform import GenericPlatform
from litex.gen import LiteXModule
from litex.soc.integration.soc_core import SoCCore
from litex.soc.interconnect import wishbone
from migen import READ_FIRST, Memory

from .link import Phy, add_link, make_csr
from .memory_map import CONSOLE_BYTES, CSR_BASE, RAM_BASE, RAM_BYTES, ROM_BASE
from .peripheral import add_pqcore
from .profiles import Build
from .registers import LEDS, bank_numbers, identity

BUS_TIMEOUT_CYCLES = 2**16 - 1  # longer than a store can wait for room in the command queue
CACHE_LINE_WORDS = 8


class StatusLeds(LiteXModule):
    """Signals that firmware sets, for a platform to wire to its LEDs."""

    def __init__(self) -> None:
        self.out = make_csr(LEDS)
        self.ready, self.busy, self.failed = self.out.fields.fields


class FetchPort(LiteXModule):
    """A second ROM port that refills the instruction cache at a word a cycle.

    Off the shared bus, a refill neither waits for a store to the engine nor delays one.
    """

    def __init__(self, rom: Memory, bus: wishbone.Interface) -> None:
        port = rom.get_port(mode=READ_FIRST)
        self.specials += port
        line = (CACHE_LINE_WORDS - 1).bit_length()
        last = bus.ack & (bus.cti != wishbone.CTI_BURST_INCREMENTING)
        self.sync += bus.ack.eq(bus.cyc & bus.stb & ~last)
        self.comb += [
            # While one word is acknowledged, read the next. A burst never leaves its line.
            port.adr[:line].eq(bus.adr[:line] + bus.ack),
            port.adr[line:].eq(bus.adr[line:]),
            bus.dat_r.eq(port.dat_r),
        ]


class PqcoreSoC(SoCCore):
    """VexRiscv, ROM, RAM, the engine and the host link.

    The platform adds the `sys` clock domain as `crg`, whose `rst` signal, if it has one, the
    `ctrl_reset` CSR drives. It may wire `leds.ready`, `leds.busy` and `leds.failed`. Finalizing
    writes the Amaranth parts' Verilog to `output_dir/gateware`. Code runs from ROM only.
    """

    mem_map = {"rom": ROM_BASE, "sram": RAM_BASE, "csr": CSR_BASE}

    def __init__(
        self,
        platform: GenericPlatform,
        build: Build,
        sys_clk_freq: int,
        *,
        phy: Phy,
        output_dir: Path,
    ) -> None:
        platform.output_dir = str(output_dir.resolve())
        self.csr_map = bank_numbers(build.config)
        super().__init__(
            platform,
            sys_clk_freq,
            ident=identity(build),
            cpu_type="vexriscv",
            cpu_variant=build.cpu,
            integrated_rom_size=build.rom_bytes,
            integrated_sram_size=RAM_BYTES,
            bus_timeout=BUS_TIMEOUT_CYCLES,
            bus_bursting=build.cpu != "lite",  # only a data cache bursts, and `lite` has none
            with_ctrl=False,
            with_timer=False,
            with_uart=False,
        )
        self.pqcore_build = build
        self.add_controller(with_errors=False)
        self.comb += self.cpu.reset.eq(self.ctrl.soc_rst | self.ctrl.cpu_rst)
        self.fetch = FetchPort(self.rom.mem, self.bus.masters.pop("cpu_bus0"))
        self.leds = StatusLeds()
        self.add_constant("CONSOLE_BYTES", CONSOLE_BYTES)
        add_pqcore(self, build.config)
        add_link(self, build.config, phy)
