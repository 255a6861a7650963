"""Runs a C program on the simulated SoC in place of the request server, and serves its calls."""

import os
import shutil
import struct
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from enum import IntEnum
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from pqcore.sim.image import Image, build_image
from pqcore.sim.simulator import Simulator
from pqcore.soc import firmware
from pqcore.soc.memory_map import RAM_BYTES
from pqcore.soc.profiles import Build
from pqcore.soc.tools import run_tool

from .errors import Error, LinkError
from .link import Link
from .transport import SimulatorTransport

DEFAULT_SECONDS = 60.0

_HOSTED = firmware.SOURCES / "runtime" / "hosted"
_TRAP_CAUSES = {  # mcause, in the RISC-V privileged specification
    0: "a jump to a misaligned address",
    1: "a jump to an address that holds no code",
    2: "an illegal instruction",
    3: "a breakpoint",
    4: "a misaligned load",
    5: "a load that the bus refused",
    6: "a misaligned store",
    7: "a store that the bus refused",
    11: "an ecall",
}


class Call(IntEnum):
    """The first word of a message from firmware/runtime/hosted/host.c."""

    WRITE = 1
    ENTROPY = 2
    EXIT = 3
    TRAP = 4
    RESTART = 5


class Crashed(Error):
    """The program's CPU trapped, or started again."""


class TimedOut(Error):
    """The program did not end in time."""


def run_program(
    sources: Sequence[Path],
    build: Build,
    *,
    flags: Iterable[str] = (),
    seconds: float = DEFAULT_SECONDS,
    trace: Path | None = None,
    console: BinaryIO | None = None,
    progress: Callable[[str], object] | None = None,
) -> int:
    """Returns what the program's `main` does, and copies its console to standard output.

    `flags` go to the compiler, and its warnings to standard error. `seconds` of wall time start
    once everything is built.
    """
    image = build_image(build, trace=trace, progress=progress)
    # Not through the cache, whose key cannot know every file that a user's source includes.
    with TemporaryDirectory(prefix="pqcore-run-") as temporary:
        image = _with_program(image, sources, flags, Path(temporary))
        with Link(SimulatorTransport(Simulator(image))) as link:
            return _serve(link, seconds, console or sys.stdout.buffer, image)


def _with_program(
    image: Image, sources: Sequence[Path], flags: Iterable[str], folder: Path
) -> Image:
    library = image.firmware / firmware.LIBRARY_FILE
    flags = [f"-I{_HOSTED}", f"-Wstack-usage={RAM_BYTES * 3 // 4}", *flags]
    flags += [f"-DCALL_{call.name}={call.value}" for call in Call]
    program = [_HOSTED / "host.c", *sources]
    sys.stderr.write(firmware.link_program(image.sdk, library, program, folder, flags))
    for memory in image.firmware.glob("*.init"):
        shutil.copy(memory, folder)
    firmware.write_rom(folder / "sim_rom.init", firmware.rom_words(folder))
    return replace(image, firmware=folder)


def _serve(link: Link, seconds: float, console: BinaryIO, image: Image) -> int:
    deadline, result = time.monotonic() + seconds, b""
    while (remaining := deadline - time.monotonic()) > 0:
        link.timeout = remaining
        try:
            message = link.exchange(result)
        except LinkError:
            if time.monotonic() < deadline:
                raise
            break
        call, data, result = int.from_bytes(message[:4], "little"), message[4:], b""
        match call, len(data):
            case Call.WRITE, _:
                console.write(data)
                console.flush()
            case Call.ENTROPY, size:
                result = os.urandom(size)
            case Call.EXIT, 4:
                return int.from_bytes(data, "little", signed=True)
            case Call.TRAP, 8:
                raise Crashed(_describe_trap(image, *struct.unpack("<II", data)))
            case Call.RESTART, 0:
                raise Crashed("the program jumped to address 0, as through a null function pointer")
            case _:
                raise Crashed("the program used the link, which carries its console and its result")
    raise TimedOut(f"the program was still running after {seconds:g} s")


def _describe_trap(image: Image, cause: int, address: int) -> str:
    program = image.firmware / firmware.PROGRAM_FILE
    place = run_tool(f"{firmware.TRIPLE}-addr2line", "-fps", "-e", program, hex(address)).strip()
    what = _TRAP_CAUSES.get(cause, f"cause {cause:#x}")
    where = "" if place.startswith("??") else f", in {place}"
    return f"the program trapped on {what} at {address:#010x}{where}"
