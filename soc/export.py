"""Writes what software needs to know about a SoC.

LiteX's Builder does the same, but only together with its BIOS and that BIOS's C library.
"""

import inspect
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from litex.soc.integration import export
from litex.soc.integration.builder import soc_directory
from litex.soc.integration.soc import SoC

from .firmware import CPU_FLAGS_FILE, compile_firmware
from .headers import write_headers
from .profiles import Build
from .system import PqcoreSoC


def write_sdk(soc: SoC, build: Build, folder: Path) -> None:
    """Finalizes `soc`, and writes its csr.csv, compiler flags and `include` tree to `folder`."""
    soc.finalize()
    csrs, constants, regions = soc.csr.regions, soc.constants, soc.bus.regions
    include = folder / "include"
    generated = include / "generated"
    generated.mkdir(parents=True, exist_ok=True)
    (folder / "csr.csv").write_text(export.get_csr_csv(csrs, constants, regions))
    (generated / "csr.h").write_text(export.get_csr_header(csrs, constants, regions["csr"].origin))
    (generated / "mem.h").write_text(export.get_mem_header(regions))
    (generated / "soc.h").write_text(export.get_soc_header(constants))
    (generated / "regions.ld").write_text(export.get_linker_regions(regions))
    write_headers(build, include)

    # csr.h includes these.
    shutil.copytree(Path(soc_directory, "software/include/hw"), include / "hw", dirs_exist_ok=True)
    for header in Path(inspect.getfile(type(soc.cpu))).parent.glob("*.h"):
        shutil.copy(header, include)

    # GCC finds no libgcc for LiteX's `rv32i2p0_m`. This spelling means the same, and finds it.
    flags = re.sub(r"rv32i2p0_?", "rv32i", soc.cpu.gcc_flags)
    (folder / CPU_FLAGS_FILE).write_text(f"{flags} -misa-spec=2.2\n")


def build_firmware(
    soc: PqcoreSoC, folder: Path, application: Iterable[Path] | None = None
) -> list[int]:
    """Finalizes `soc`, builds its SDK and firmware in `folder`, and returns the ROM's words."""
    write_sdk(soc, soc.pqcore_build, folder)
    return compile_firmware(folder, soc.pqcore_build.schemes, folder, application)
