"""A plain LiteX SoC with a PicoRV32 and a pqcore engine, which runs main.c. Writes ./build."""

import subprocess
from pathlib import Path

from litex.build.generic_platform import GenericPlatform, Pins, Subsignal
from litex.build.io import CRG
from litex.soc.integration.common import get_mem_data
from litex.soc.integration.soc_core import SoCCore

from pqcore.soc.export import write_library, write_verilog
from pqcore.soc.peripheral import add_pqcore
from pqcore.soc.profiles import Build

HERE, OUT = Path(__file__).parent, Path("build")

# LiteX's `sim` UART passes whole bytes, which testbench.v joins to standard input and output.
serial = [
    Subsignal(f"{way}_{wire}", Pins(width))
    for way in ("source", "sink")
    for wire, width in (("valid", 1), ("ready", 1), ("data", 8))
]
platform = GenericPlatform("", [("clk", 0, Pins(1)), ("serial", 0, *serial)], name="top")
soc = SoCCore(platform, 50e6, cpu_type="picorv32", integrated_rom_size=0x8000, uart_name="sim")
soc.crg = CRG(platform.request("clk"))

build = Build("compact", ("ml-kem",))
add_pqcore(soc, build.config)
write_library(soc, build, OUT)

subprocess.run(
    [
        *("riscv64-unknown-elf-gcc", f"@{OUT}/cpu.flags", "-O2", "-ffreestanding", "-nostdlib"),
        *(f"-I{OUT}", f"-I{OUT}/include", HERE / "start.c", HERE / "main.c"),
        *(f"-L{OUT}", "-lpqcore", "-lgcc", "-T", HERE / "link.ld", "-o", OUT / "main.elf"),
    ],
    check=True,
)
subprocess.run(
    ["riscv64-unknown-elf-objcopy", "-Obinary", OUT / "main.elf", OUT / "main.bin"], check=True
)
soc.init_rom("rom", get_mem_data(str(OUT / "main.bin"), endianness="little"), auto_size=False)
write_verilog(soc, OUT / "top.v")
