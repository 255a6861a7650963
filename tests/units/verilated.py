"""Runs a pipeline under Verilator on numpy arrays, millions of cycles a second."""

import ctypes
from pathlib import Path

import numpy as np
from amaranth.back import rtlil, verilog
from amaranth.hdl import ClockDomain, Fragment, Module, Signal, Value
from amaranth.lib import data

from pqcore.sim.cache import cached
from pqcore.soc.tools import run_tool

DRIVER = Path(__file__).with_suffix(".cpp")
BATCH = 1 << 14  # cycles whose arrays stay in the processor's cache


class Verilated:
    """Each input and output is a port, and the cycle in which the first item passes it.

    The model is never reset: one call goes on from the last.
    """

    def __init__(self, design, inputs, outputs):
        self._inputs, sinks = _columns(inputs)
        self._outputs, sources = _columns(outputs)
        self._widths = len(sinks), len(sources)
        self._depth = max(cycle for _, cycle in [*inputs.values(), *outputs.values()])

        m = Module()
        m.domains.sync = sync = ClockDomain()
        m.submodules.design = design
        i, o = Signal(64 * len(sinks), name="i"), Signal(64 * len(sources), name="o")
        m.d.comb += [sink.eq(i.word_select(n, 64)) for n, sink in enumerate(sinks)]
        m.d.comb += [o.word_select(n, 64).eq(source) for n, source in enumerate(sources)]
        self._run = ctypes.CDLL(_compile(m, [sync.clk, i, o])).run
        self._run.argtypes = ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t

    def __call__(self, **inputs):
        """Takes and gives arrays of cycles by lanes. An integer is held throughout."""
        count = max(len(values) for values in inputs.values() if np.ndim(values))
        given, found = (np.zeros((count + self._depth, n), np.int64) for n in self._widths)
        for name, values in inputs.items():
            columns, cycle = self._inputs[name]
            if np.ndim(values):
                given[cycle : cycle + count, columns] = np.reshape(values, (count, -1))
            else:
                given[:, columns] = values
        self._run(given.ctypes.data, found.ctypes.data, len(given))
        return {
            name: found[cycle : cycle + count, columns]
            for name, (columns, cycle) in self._outputs.items()
        }


def batches(values):
    for start in range(0, len(values), BATCH):
        yield values[start : start + BATCH]


def on_every_lane(values, lanes):
    """Each lane gets every value, and no two at the same time."""
    return np.stack([np.roll(values, 101 * lane) for lane in range(lanes)], axis=1)


def assert_equal(found, expected, **inputs):
    """Names the first inputs that gave a wrong result."""
    if (wrong := found != expected).any():
        row = np.argwhere(wrong)[0][0]
        shown = {"found": found, "expected": expected, **inputs}
        raise AssertionError({k: v[row].tolist() if np.ndim(v) else v for k, v in shown.items()})


def _columns(ports):
    """A 64-bit column for each lane of each port."""
    places, values = {}, []
    for name, (port, cycle) in ports.items():
        lanes = list(port) if isinstance(port.shape(), data.ArrayLayout) else [port]
        places[name] = slice(len(values), len(values) + len(lanes)), cycle
        values += map(Value.cast, lanes)
    return places, values


def _compile(module, ports):
    design = Fragment.get(module, None).prepare(ports, hierarchy=("dut",))
    versions = [run_tool(tool, "--version") for tool in ("verilator", "g++")]
    include = Path(run_tool("verilator", "--getenv", "VERILATOR_ROOT").strip(), "include")
    gxx = ["g++", "-w", "-fPIC", "-fvisibility=hidden", f"-I{include}", f"-I{include}/vltstd"]

    def make_runtime(folder):
        run_tool(
            *gxx, "-c", include / "verilated.cpp", include / "verilated_threads.cpp", cwd=folder
        )

    def make_model(folder):
        runtime = cached("unit-runtime", versions, make_runtime)
        (folder / "dut.v").write_text(verilog.convert_fragment(design)[0])
        flags = ["--cc", "-O3", "-Wno-fatal", "--x-assign", "0", "--x-initial", "0", "--no-timing"]
        run_tool("verilator", *flags, "--Mdir", ".", "dut.v", cwd=folder)
        # As one file, since most of the time goes on Verilator's headers.
        parts = [f"--include={part}" for part in sorted(folder.glob("*.cpp"))]
        run_tool(*gxx, "-O1", "-I.", *parts, "-shared", DRIVER, *runtime.glob("*.o"), cwd=folder)

    sources = [rtlil.convert_fragment(design, emit_src=False)[0], DRIVER.read_text(), *versions]
    return cached("unit", sources, make_model) / "a.out"
