"""Compiles the firmware against an SDK folder from `export.write_sdk`. Needs no LiteX."""

import struct
from collections.abc import Iterable, Sequence
from importlib import resources
from pathlib import Path

from .tools import run_tool

TRIPLE = "riscv64-unknown-elf"
SOURCES = Path(str(resources.files("pqcore.firmware")))
CPU_FLAGS_FILE = "cpu.flags"

# A file with one of these prefixes is compiled only for a build with a family that has it.
_FAMILY_PREFIXES = {
    "ml-kem": "kem",
    "ml-dsa": "dsa",
    "saber": "saber",
    "frodokem": "frodo",
    "frodokem-trivium": "frodo",
}
_FLAGS = (
    "-std=gnu11",
    "-O2",
    "-g",
    "-Wall",
    "-Wextra",
    "-Werror",
    "-ffreestanding",
    "-ffunction-sections",
    "-fdata-sections",
)


def _sources(folder: str, families: Sequence[str]) -> list[Path]:
    needed = {_FAMILY_PREFIXES.get(family) for family in families}
    unused = tuple(set(_FAMILY_PREFIXES.values()) - needed)
    paths = sorted((SOURCES / folder).glob("*.[cS]"))
    return [path for path in paths if not path.name.startswith(unused)]


def _gcc(sdk: Path, *arguments: str | Path, cwd: Path) -> None:
    includes = [sdk / "include", SOURCES / "include", SOURCES / "runtime"]
    flags = [f"@{sdk / CPU_FLAGS_FILE}", *_FLAGS, *(f"-I{folder}" for folder in includes)]
    run_tool(f"{TRIPLE}-gcc", *flags, *arguments, cwd=cwd)


def compile_library(sdk: Path, families: Sequence[str], folder: Path) -> Path:
    """Builds `folder/libpqcore.a`, which implements pqcore.h."""
    sdk, folder = sdk.resolve(), folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    sources = _sources("lib", families)
    _gcc(sdk, "-c", *sources, cwd=folder)
    library = folder / "libpqcore.a"
    library.unlink(missing_ok=True)  # ar would keep an earlier build's members
    run_tool(f"{TRIPLE}-ar", "rcsD", library, *(f"{path.stem}.o" for path in sources), cwd=folder)
    return library


def compile_firmware(
    sdk: Path, families: Sequence[str], folder: Path, application: Iterable[Path] | None = None
) -> list[int]:
    """Links a program with the runtime and the library, and returns the ROM's words.

    `application` lists the program's sources; the default is the request server. Leaves
    firmware.elf, firmware.map and firmware.bin in `folder`.
    """
    sdk, folder = sdk.resolve(), folder.resolve()
    library = compile_library(sdk, families, folder)
    program = _sources("server", families) if application is None else application
    _gcc(
        sdk,
        *_sources("runtime", families),
        *(path.resolve() for path in program),
        library,
        "-nostdlib",
        "-lgcc",
        f"-L{sdk / 'include'}",
        f"-T{SOURCES / 'runtime' / 'firmware.ld'}",
        "-Wl,--gc-sections,--fatal-warnings,-Map=firmware.map",
        "-ofirmware.elf",
        cwd=folder,
    )
    run_tool(f"{TRIPLE}-objcopy", "-Obinary", "firmware.elf", "firmware.bin", cwd=folder)
    image = (folder / "firmware.bin").read_bytes()
    return [word for (word,) in struct.iter_unpack("<I", image)]
