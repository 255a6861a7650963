"""The users' Verilator model under a harness that makes every run repeat cycle for cycle."""

import re
import struct
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pqcore.sim.cache import cached
from pqcore.sim.image import Image
from pqcore.soc.tools import run_tool

_HARNESS = Path(__file__).with_name("lockstep.cpp")
_SIZE, _SPAN = struct.Struct("=I"), struct.Struct("=II")

_INSTANCE = re.compile(r"^ +(Vsim\w+) +(TOP\w*);", re.MULTILINE)
_STATE = re.compile(r"// DESIGN SPECIFIC STATE(.*?)// INTERNAL VARIABLES", re.DOTALL)
_MEMBER = re.compile(r"VL_(?:IN|OUT)\w*\(&?(\w+),.*\);|.* (\w+);")
_DEPTH = re.compile(r"VlUnpacked<.*, (\d+)>")


class Variable(NamedTuple):
    offset: int
    size: int
    depth: int  # 1 unless it is a memory

    def rows(self, state):
        """A view of this variable in a dump, with a row of bytes for each of its words."""
        return state[self.offset : self.offset + self.size].reshape(self.depth, -1)


def _members(model: Path):
    """The C++ path and depth of each register, memory and wire that Verilator's headers declare."""
    for kind, instance in _INSTANCE.findall((model / "Vsim__Syms.h").read_text()):
        for line in _STATE.search((model / f"{kind}.h").read_text())[1].splitlines():
            if member := _MEMBER.fullmatch(line.strip()):
                name, depth = member[1] or member[2], _DEPTH.search(line)
                if not name.startswith("__V"):  # Verilator's own temporaries
                    yield f"{instance}.{name}", int(depth[1]) if depth else 1


def _verilog_name(path: str) -> str:
    name = path.replace("__PVT__", "").replace("__DOT__", ".")
    name = re.sub(r"^TOP(__sim)?(__|\.)", lambda top: "" if top[1] else "port.", name)
    return re.sub(r"__0([0-9A-F]{2})", lambda code: chr(int(code[1], 16)), name)


def _link(model: Path, paths) -> Path:
    def make(folder: Path) -> None:
        (folder / "variables.inc").write_text("".join(f"VARIABLE({path})\n" for path in paths))
        include = Path(run_tool("verilator", "--getenv", "VERILATOR_ROOT").strip(), "include")
        run_tool(
            *("g++", "-O1", "-Wno-invalid-offsetof", "-faligned-new", "-pthread", "-olockstep"),
            *(f"-I{path}" for path in (folder, model, include, include / "vltstd")),
            *(_HARNESS, model / "Vsim__ALL.a", *model.glob("*.o")),
            cwd=folder,
        )

    return cached("lockstep", [str(model), _HARNESS.read_bytes(), *paths], make) / "lockstep"


class Lockstep:
    def __init__(self, image: Image) -> None:
        members = dict(_members(image.executable.parent))
        self._process = subprocess.Popen(
            [_link(image.executable.parent, members)],
            cwd=image.firmware,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        spans = _SPAN.iter_unpack(self._receive())
        self.variables = {
            _verilog_name(path): Variable(*span, depth)
            for (path, depth), span in zip(members.items(), spans, strict=True)
        }

    def close(self) -> None:
        self._process.communicate()

    def find(self, pattern: str) -> list[Variable]:
        found = [v for name, v in self.variables.items() if re.fullmatch(pattern, name)]
        assert found, f"the model has no variable {pattern}"
        return found

    def dump(self) -> np.ndarray:
        self._send(b"d")
        return np.frombuffer(self._receive(), np.uint8).copy()

    def load(self, state: np.ndarray) -> None:
        self._send(b"l", state.tobytes())

    def run(self, data: bytes, cycles: int, *, watched=(), paused=False, uart=False):
        """Sends `data`, and runs for `cycles` more or until the SoC is idle.

        Returns the link's output, the `watched` variables at each cycle, and whether it fell idle.
        """
        spans = b"".join(_SPAN.pack(variable.offset, variable.size) for variable in watched)
        self._send(b"r", data, spans, struct.pack("=III", cycles, paused, uart))
        return self._receive(), self._receive(), any(self._receive())

    def _send(self, *blobs: bytes) -> None:
        for blob in blobs:
            self._process.stdin.write(_SIZE.pack(len(blob)) + blob)
        self._process.stdin.flush()

    def _receive(self) -> bytes:
        (size,) = _SIZE.unpack(self._process.stdout.read(_SIZE.size))
        return self._process.stdout.read(size)
