"""The engine's address map and registers. The SoC turns each bank into a LiteX CSR bank."""

from dataclasses import dataclass
from typing import Literal

from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..commands import FLAGS, SHORT_COMMAND, Kind
from ..config import EngineConfig

# Byte offsets in the engine's Wishbone window.
BYTES_OFFSET = 0x00_0000  # byte memory
QUEUE_OFFSET = 0x10_0000  # a command's lower word; upper word +4, REPEAT +8, extension +12
SLOTS_OFFSET = 0x20_0000  # polynomial memory, one coefficient in each 32-bit word
WINDOW_BYTES = 0x40_0000


@dataclass(frozen=True)
class Field:
    name: str
    width: int
    doc: str


@dataclass(frozen=True)
class Register:
    """Fields are packed from bit 0. A `pulse` register's fields last one cycle after a write."""

    name: str
    access: Literal["read", "write", "pulse"]
    doc: str
    fields: tuple[Field, ...]


def _counter(name: str, width: int, doc: str) -> Register:
    return Register(name, "read", doc, (Field("count", width, "Wraps around."),))


def _held(part: str, width: int) -> Register:
    doc = f"The {part} word of the held command, one repetition at a time."
    field = Field("word", width, "Meaningful only while `holding`.")
    return Register(f"next_{part}", "read", doc, (field,))


ENGINE_BANK = (
    Register(
        "status",
        "read",
        "State of the whole engine.",
        (
            Field("busy", 1, "A command is queued or running, or a wipe is under way."),
            Field("error", 1, "A command was dropped: illegal, zeroized, or it found no room."),
            *(Field(name, 1, doc) for name, doc in FLAGS.items()),
            Field("holding", 1, "`pause` holds back the command in the `next_` registers."),
            Field("running", 1, "A unit or a wipe is at work on a command that was let through."),
        ),
    ),
    Register(
        "control",
        "pulse",
        "Actions.",
        (
            Field("clear_flags", 1, "Clear the flags."),
            Field("clear_errors", 1, "Clear `error`, and each unit's."),
            Field("clear_counters", 1, "Zero each unit's counters."),
            Field("zeroize", 1, "Drop all commands and wipe every memory and unit."),
            Field("step", 1, "Let the held command through."),
        ),
    ),
    _counter("cycles", 32, "Engine clock cycles since reset."),
    Register(
        "debug",
        "write",
        "For a debugger.",
        (Field("pause", 1, "Hold each command until `step`. Any that find no room are lost."),),
    ),
    _held("lower", 32),
    _held("upper", 32),
)

UNIT_BANK = (
    Register(
        "status",
        "read",
        "State of this unit.",
        (
            Field("busy", 1, "A command is running."),
            Field("stalled", 1, "Idle, while its next command waits for another unit."),
            Field("error", 1, "A command for this unit had an illegal field and was dropped."),
            Field("pending", 6, "Commands queued or running."),
        ),
    ),
    _counter("busy_cycles", 20, "Cycles spent busy."),
    _counter("stalled_cycles", 20, "Cycles spent stalled."),
)


def unit_instances(config: EngineConfig) -> dict[str, tuple[Kind, int]]:
    """Each unit's name, with its kind and the value of `unit` that selects it."""
    numbered = (Kind.SPONGE, Kind.TRANSFORM, Kind.MULTIPLIER)
    return {
        f"{kind.value}{index if kind in numbered else ''}": (kind, index)
        for kind in Kind
        for index in range(config.count(kind))
    }


def register_banks(config: EngineConfig) -> dict[str, tuple[Register, ...]]:
    extension = config.command.size - SHORT_COMMAND.size
    engine = (*ENGINE_BANK, _held("extension", extension)) if extension else ENGINE_BANK
    return {"engine": engine} | dict.fromkeys(unit_instances(config), UNIT_BANK)


def csr_signature(config: EngineConfig) -> wiring.Signature:
    """One port for each field, reached as `csr.<bank>.<register>.<field>`."""

    def ports(register: Register) -> wiring.Member:
        flow = Out if register.access == "read" else In
        return Out(wiring.Signature({field.name: flow(field.width) for field in register.fields}))

    return wiring.Signature(
        {
            name: Out(wiring.Signature({register.name: ports(register) for register in bank}))
            for name, bank in register_banks(config).items()
        }
    )
