"""The engine, or one unit, as plain Verilog for a design that does not use LiteX."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from litex.build.generic_platform import GenericPlatform, Pins
from litex.build.io import CRG
from litex.soc.integration.soc import SoCRegion
from litex.soc.integration.soc_core import SoCMini
from litex.soc.interconnect import axi, wishbone

from pqcore.engine.registers import WINDOW_BYTES, unit_instances
from pqcore.engine.units import UNIT_TYPES

from . import reference
from .bridge import to_verilog
from .export import write_includes, write_public_header, write_verilog
from .firmware import SOURCES, library_sources
from .memory_map import CSR_BANK_BYTES, PQCORE_BASE
from .peripheral import add_pqcore
from .profiles import Build
from .registers import bank_numbers
from .system import BUS_TIMEOUT_CYCLES

CORE_BYTES = 2 * WINDOW_BYTES

_BUSES = {"wishbone": wishbone.Interface, "axi-lite": axi.AXILiteInterface}
_NOMINAL_HZ = 100_000_000  # LiteX wants one, but nothing in the core depends on it


class StandaloneCore(SoCMini):
    """The engine and its CSRs behind one target port, which decodes CORE_BYTES of addresses.

    `base` is where the CPU sees it. That shapes the headers, and not what the ports do.
    """

    def __init__(self, build: Build, bus: str, base: int) -> None:
        if bus not in _BUSES:
            raise ValueError(f"unknown bus {bus!r}: choose from {', '.join(_BUSES)}")
        if base % CORE_BYTES or not 0 <= base < 1 << 32:
            raise ValueError(f"the base must be a 32-bit multiple of {CORE_BYTES:#x}: {base:#x}")
        port = _BUSES[bus](data_width=32, address_width=32)
        wires = [(name, 0, Pins(1)) for name in ("clk", "rst", "irq")]
        platform = GenericPlatform("", [*wires, *port.get_ios("bus")], name="pqcore")
        self.csr_map = bank_numbers(build.config)
        super().__init__(
            platform,
            _NOMINAL_HZ,
            bus_timeout=BUS_TIMEOUT_CYCLES,
            csr_paging=CSR_BANK_BYTES,
            with_ctrl=False,
        )
        self.mem_map = {"csr": base + reference.CSR_OFFSET}
        self.crg = CRG(platform.request("clk"), platform.request("rst"))
        self.bus.add_master("port", port, SoCRegion(origin=base, size=CORE_BYTES))
        self.comb += port.connect_to_pads(platform.request("bus"), mode="slave")
        add_pqcore(self, build.config, origin=base)
        self.comb += platform.request("irq").eq(self.pq_engine.ev.irq)


def write_core(
    build: Build, folder: Path, *, bus: str = "wishbone", base: int = PQCORE_BASE
) -> None:
    """Writes pqcore.v, the C library's `include` and `src`, csr.csv and the reference pages."""
    core = StandaloneCore(build, bus, base)
    with TemporaryDirectory() as scratch:
        core.platform.output_dir = scratch
        write_includes(core, build, folder)
        write_verilog(core, folder / "pqcore.v")
    include, source = folder / "include", folder / "src"
    write_public_header(include, include)
    (include / "generated" / "pqcore_requests.h").unlink()  # only the request server needs it
    shutil.copy(SOURCES / "standalone" / "system.h", include)

    source.mkdir(exist_ok=True)
    for path in (SOURCES / "lib").glob("*.c"):
        (source / path.name).unlink(missing_ok=True)  # of a family that an earlier build had
    headers = [*(SOURCES / "lib").glob("*.h"), SOURCES / "runtime" / "string.h"]
    for path in (*library_sources(build.schemes), *headers):
        shutil.copy(path, source)
    reference.write_pages(build, folder, standalone=True)


def write_unit(build: Build, name: str, folder: Path) -> None:
    """Writes pqcore_<name>.v, a header that encodes its commands, and a page on each."""
    kinds = {kind.value: kind for kind, _ in unit_instances(build.config).values()}
    if name not in kinds:
        raise ValueError(f"'{build}' has no unit {name!r}: choose from {', '.join(kinds)}")
    kind = kinds[name]
    unit = UNIT_TYPES[kind](build.config)
    module = f"pqcore_{name}"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{module}.v").write_text(to_verilog(unit, module))
    (folder / f"{module}.h").write_text(reference.command_header(build, kind))
    (folder / "ports.md").write_text(reference.port_page(build, module, unit))
    (folder / "commands.md").write_text(reference.command_page(kind))
