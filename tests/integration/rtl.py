"""Compiles test benches with Verilator."""

import shutil
from pathlib import Path

from pqcore.sim.cache import cached
from pqcore.soc.tools import run_tool

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "docs" / "example"
FLAGS = "--binary --top-module testbench -Wno-fatal -Wno-lint -Wno-style -Wno-COMBDLY"


def verilate(sources: list[Path], *flags: str) -> Path:
    """The executable for the module `testbench`, from the cache if the sources are as before."""
    flags = (*FLAGS.split(), *flags)

    def make(folder: Path) -> None:
        names = [Path(shutil.copy(source, folder)).name for source in sources]
        quickly = ("-MAKEFLAGS", "OPT_FAST=-O0 OPT_GLOBAL=-O0")  # these runs are short
        run_tool("verilator", *flags, *quickly, *names, cwd=folder)
        (folder / "obj_dir" / "Vtestbench").rename(folder / "Vtestbench")
        shutil.rmtree(folder / "obj_dir")

    inputs = [run_tool("verilator", "--version"), *flags, *(path.read_bytes() for path in sources)]
    return cached("testbench", inputs, make) / "Vtestbench"
