"""The one place where Amaranth meets LiteX."""

import re
from pathlib import Path
from typing import Any

from amaranth.back import verilog
from amaranth.hdl import Shape
from amaranth.lib import wiring
from litex.build.generic_platform import GenericPlatform
from litex.gen import LiteXModule
from migen import ClockSignal, Instance, ResetSignal, Signal

from pqcore.wishbone import Wishbone


def to_verilog(component: wiring.Component, name: str) -> str:
    """Keeps the hierarchy and signal names, but no source paths, which differ between machines.

    Nor does it list enumerations' members, or one build's additions would disturb every layout.
    """
    text = verilog.convert(component, name=name, emit_src=False, strip_internal_attrs=True)
    return re.sub(r"^ *\(\* enum_\w+ = .*\n", "", text, flags=re.MULTILINE)


class AmaranthInstance(LiteXModule):
    """An Amaranth component in the `sys` clock domain, with a Migen signal for each port.

    Finalizing the SoC writes `gateware/<name>.v` in the platform's output folder.
    """

    def __init__(self, platform: GenericPlatform, component: wiring.Component, name: str) -> None:
        self._platform = platform
        self.component = component
        self._name = name
        self._ports: dict[str, Signal] = {}
        connections = {"i_clk": ClockSignal(), "i_rst": ResetSignal()}
        for path, member, _ in component.signature.flatten(component):
            port = "__".join(map(str, path))
            signal = Signal(Shape.cast(member.shape).width, name=f"{name}_{port}")
            self._ports[port] = signal
            connections[f"{'i' if member.flow == wiring.In else 'o'}_{port}"] = signal
        self.specials += Instance(name, name=name, **connections)

    def port(self, *path: str) -> Signal:
        """`port("bus", "ack")` is the component's `bus.ack`."""
        return self._ports["__".join(path)]

    def connect_wishbone(self, name: str, bus: Any) -> None:
        """Joins the component's Wishbone port, initiator or target, to a LiteX interface."""
        members = self.component.signature.members[name].signature.members
        for wire in Wishbone().members:
            ours, theirs = self.port(name, wire), getattr(bus, wire)
            self.comb += ours.eq(theirs) if members[wire].flow == wiring.In else theirs.eq(ours)

    def do_finalize(self) -> None:
        if self._platform.output_dir is None:
            raise ValueError(f"set platform.output_dir, the folder for gateware/{self._name}.v")
        source = Path(self._platform.output_dir, "gateware", f"{self._name}.v")
        source.parent.mkdir(parents=True, exist_ok=True)
        source.write_text(to_verilog(self.component, self._name))
        self._platform.add_source(str(source))
