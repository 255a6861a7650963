"""Runs the outside programs that a build needs."""

import shutil
import subprocess
from pathlib import Path

_DEBIAN_PACKAGES = {
    "riscv64-unknown-elf-gcc": "gcc-riscv64-unknown-elf",
    "riscv64-unknown-elf-addr2line": "binutils-riscv64-unknown-elf",
    "riscv64-unknown-elf-ar": "binutils-riscv64-unknown-elf",
    "riscv64-unknown-elf-objcopy": "binutils-riscv64-unknown-elf",
}
_LINES_SHOWN = 40


class BuildError(Exception):
    """A tool is missing or has failed."""


def run_tool(program: str, *arguments: str | Path, cwd: Path | None = None) -> str:
    """Returns what the program printed, or raises BuildError with the end of it."""
    if shutil.which(program) is None:
        package = _DEBIAN_PACKAGES.get(program, program)
        raise BuildError(f"{program} is not on PATH; on Debian, run: apt install {package}")
    result = subprocess.run(
        [program, *arguments],
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    if result.returncode:
        tail = "\n".join(result.stdout.splitlines()[-_LINES_SHOWN:])
        raise BuildError(f"{Path(program).name} failed with status {result.returncode}:\n{tail}")
    return result.stdout
