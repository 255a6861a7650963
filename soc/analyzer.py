"""LiteScope on the engine. docs/analyzer.md lists the probes."""

from pathlib import Path
from types import SimpleNamespace

from amaranth.lib import data
from litescope import LiteScopeAnalyzer
from migen import Cat, ResetSignal, Signal

from pqcore.engine.registers import ENGINE_BANK, unit_instances
from pqcore.engine.trace import TRACE, UNIT_EVENTS

from .system import PqcoreSoC

DEPTH = 512  # the most that a block RAM holds at its full width
TRIGGER_STEPS = 8


def add_analyzer(soc: PqcoreSoC, csv_path: Path) -> None:
    """Attaches the CSR bank `analyzer`, and describes its samples to LiteScope in `csv_path`."""
    names = {}
    for name, value in _probes(soc).items():
        probe = Signal(len(value), name=f"probe_{name}", reset_less=True)
        soc.sync += probe.eq(value)  # so that no path of the engine's reaches into the analyzer
        names[probe] = name
    soc.analyzer = analyzer = LiteScopeAnalyzer(
        list(names), DEPTH, samplerate=soc.sys_clk_freq, trigger_depth=TRIGGER_STEPS, csr_csv=None
    )
    soc.comb += analyzer.cd_scope.rst.eq(ResetSignal())
    soc.csr.add("analyzer", soc.csr.n_locs - 1)  # the same address in every build
    csv_path.parent.mkdir(parents=True, exist_ok=True)
    analyzer.export_csv(SimpleNamespace(get_name=names.get), str(csv_path))


def _probes(soc: PqcoreSoC) -> dict[str, Signal]:
    """Control only: the data on the bus and in the memories would include keys."""
    engine = soc.pqcore
    command = _field(engine.port("trace"), TRACE, "command")
    units = _field(engine.port("trace"), TRACE, "units")
    probes = {"command": command}
    queued = []
    for index, unit in enumerate(unit_instances(soc.pqcore_build.config)):
        events = units[index * UNIT_EVENTS.size : (index + 1) * UNIT_EVENTS.size]
        probes |= {f"{unit}_{name}": _field(events, UNIT_EVENTS, name) for name, _ in UNIT_EVENTS}
        queued.append(probes[f"{unit}_queued"])
    probes["queued"] = Cat(queued) != 0

    (status,) = (register for register in ENGINE_BANK if register.name == "status")
    for field in status.fields:
        probes[field.name] = engine.port("csr", "engine", "status", field.name)
    bus = {wire: engine.port("bus", wire) for wire in ("cyc", "we", "ack", "adr")}
    return probes | {f"bus_{wire}": signal for wire, signal in bus.items()}


def _field(value: Signal, layout: data.Layout, name: str) -> Signal:
    field = layout[name]
    return value[field.offset : field.offset + field.width]
