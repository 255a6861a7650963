"""Commands as integers, as text, and as signals."""

from collections.abc import Collection

from amaranth.hdl import Cat, Const, Value
from amaranth.lib import data, enum

from .definitions import DEFINITIONS
from .layout import (
    COMMAND,
    COMMON_FIELDS,
    FIRST_LONG_OP,
    PAGES,
    SHORT_COMMAND,
    Op,
)


def is_any(command: data.View, ops: Collection[Op]) -> Value:
    """Whether a command is one of `ops`: one five-input LUT, and a comparison for each long op."""
    short = Const(sum(1 << op for op in set(ops) if op < FIRST_LONG_OP), 32).bit_select(
        command.op, 1
    )
    long = [command.long_op == op for op in sorted(ops) if op >= FIRST_LONG_OP]
    return Cat(short, *long).any() if long else short


def byte_address(command: data.View, field: str = "address") -> Value:
    """`address` or `source`, with its page if the command is wide enough to have one."""
    paged = command.shape().size > SHORT_COMMAND.size
    return Cat(command[field], command[PAGES[field]]) if paged else command[field]


def encode(op: Op, **fields: int) -> int:
    """One command as an integer. Fields left out are zero."""
    command = int(op)
    for name, value in fields.items():
        if name not in COMMON_FIELDS + DEFINITIONS[op].fields:
            raise ValueError(f"{op.name} has no field {name!r}")
        if name == "unit" and value and op >= FIRST_LONG_OP:
            raise ValueError(f"only unit 0 runs {op.name}")
        parts = _parts(name)
        if not 0 <= value < 1 << (width := sum(part.width for part in parts)):
            raise ValueError(f"{name}={value} does not fit in {width} bits")
        for part in parts:
            value, bits = divmod(value, 1 << part.width)
            command |= bits << part.offset
    return command


def op_of(command: int) -> Op:
    """Raises ValueError if the command has no legal operation."""
    fields = COMMAND.from_bits(command)
    return Op(fields.op if 0 < fields.op < FIRST_LONG_OP else fields.long_op)


def disassemble(command: int) -> str:
    """The operation and its fields, as `encode` would take them."""
    op = op_of(command)
    values = {name: _read(command, name) for name in ("guarded", *DEFINITIONS[op].fields)}
    shown = (
        f"{name}={COMMAND[name].shape(value).name if _is_enum(name) else value}"
        for name, value in values.items()
        if value or name != "guarded"
    )
    return " ".join([op.name, *shown])


def _parts(field: str) -> list[data.Field]:
    """Where a field's bits lie, least significant first."""
    return [COMMAND[name] for name in (field, PAGES.get(field)) if name]


def _read(command: int, field: str) -> int:
    value = 0
    for part in reversed(_parts(field)):
        value = value << part.width | command >> part.offset & (1 << part.width) - 1
    return value


def _is_enum(field: str) -> bool:
    return isinstance(COMMAND[field].shape, enum.EnumType)
