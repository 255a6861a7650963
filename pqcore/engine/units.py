"""Builds an engine's units and connects them to the memories."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from amaranth.hdl import Module
from amaranth.lib import wiring

from ..codec import ByteUnit, Decoder, Encoder
from ..commands import Kind
from ..config import BANKS, EngineConfig
from ..matrix import MatrixUnit
from ..memory import ByteMemory, PolyMemory
from ..multiplier import MultiplierUnit
from ..ntt import TransformUnit
from ..reorder import ReorderUnit
from ..schoolbook import SchoolbookUnit
from ..sieve import SieveUnit
from ..sparse import SparseUnit
from ..sponge import SpongeUnit
from .registers import unit_instances

Unit = Any  # a component with `ports.unit_members`

UNIT_TYPES: dict[Kind, Callable[[EngineConfig], Unit]] = {
    Kind.SPONGE: SpongeUnit,
    Kind.TRANSFORM: TransformUnit,
    Kind.MULTIPLIER: MultiplierUnit,
    Kind.DECODER: Decoder,
    Kind.ENCODER: Encoder,
    Kind.BYTES: ByteUnit,
    Kind.SCHOOLBOOK: SchoolbookUnit,
    Kind.MATRIX: MatrixUnit,
    Kind.SIEVE: SieveUnit,
    Kind.REORDER: ReorderUnit,
    Kind.SPARSE: SparseUnit,
}


def make_units(config: EngineConfig) -> dict[str, Unit]:
    return {
        name: SpongeUnit(config, feeds=index < config.feeds)
        if kind is Kind.SPONGE
        else UNIT_TYPES[kind](config)
        for name, (kind, index) in unit_instances(config).items()
    }


def connect_feeds(m: Module, units: Mapping[str, Unit]) -> None:
    """Gives the matrix unit, if there is one, the first sponges."""
    sponges = [unit for unit in units.values() if isinstance(unit, SpongeUnit)]
    for matrix in (unit for unit in units.values() if isinstance(unit, MatrixUnit)):
        for port, sponge in zip(matrix.feeds, sponges, strict=False):
            wiring.connect(m, port, sponge.feed)


def ports_of(units: Sequence[wiring.Component], prefix: str) -> list[Any]:
    return [
        getattr(unit, name)
        for unit in units
        for name in unit.signature.members
        if name.startswith(prefix)
    ]


def may_conflict(first: wiring.Component, second: wiring.Component) -> bool:
    """Whether one of two units writes a memory that the other reaches."""
    return any(
        ports_of([writer], f"{memory}_write") and ports_of([other], memory)
        for writer, other in ((first, second), (second, first))
        for memory in ("row", "byte")
    )


def assign_turns(units: Sequence[wiring.Component]) -> list[dict[str, int]]:
    """A turn for each row port of each unit, keeping the spacing in the unit's `turns`."""

    def place(index: int, used: frozenset[tuple[bool, int]]) -> list[dict[str, int]] | None:
        if index == len(units):
            return []
        unit = units[index]
        names = [name for name in unit.signature.members if name.startswith("row")]
        spacing = getattr(unit, "turns", dict.fromkeys(names, 0))
        for shift in range(BANKS if names else 1):
            turns = {name: (spacing[name] + shift) % BANKS for name in names}
            wanted = {("write" in name, turn) for name, turn in turns.items()}
            if not wanted & used and (rest := place(index + 1, used | wanted)) is not None:
                return [turns, *rest]
        return None

    ports = [len(ports_of(units, f"row_{way}")) for way in ("read", "write")]
    turns = place(0, frozenset()) if max(ports) <= BANKS else None
    if turns is None:
        raise ValueError(
            f"these units need {ports[0]} read and {ports[1]} write ports on polynomial memory, "
            f"which do not fit its {BANKS} turns each way"
        )
    return turns


class Memories:
    """Both memories, with a port for each one of the units', and for the bus and wiper."""

    def __init__(self, config: EngineConfig, units: Sequence[wiring.Component]) -> None:
        self._units = units
        # The NTT comes first in polynomial memory, as it ignores the data of borrowed turns.
        self._row_units = sorted(units, key=lambda unit: not isinstance(unit, TransformUnit))
        turns = [item for unit in assign_turns(self._row_units) for item in unit.items()]
        self.polynomials = PolyMemory(
            config,
            read_turns=[turn for name, turn in turns if "read" in name],
            write_turns=[turn for name, turn in turns if "write" in name],
        )
        self.bytes = ByteMemory(
            config,
            readers=1 + len(ports_of(units, "byte_read")),
            writers=2 + len(ports_of(units, "byte_write")),
        )

    def connect(self, m: Module, *, bus: wiring.Component, wiper: wiring.Component) -> None:
        """The bus has the first claim on byte memory, and the wiper the last."""
        clients = [bus, *self._units, wiper]
        pairs = [
            (ports_of(self._row_units, "row_read"), self.polynomials.readers),
            (ports_of(self._row_units, "row_write"), self.polynomials.writers),
            (ports_of(clients, "byte_read"), self.bytes.readers),
            (ports_of(clients, "byte_write"), self.bytes.writers),
        ]
        for ports, memory_ports in pairs:
            for port, memory_port in zip(ports, memory_ports, strict=True):
                wiring.connect(m, port, memory_port)
