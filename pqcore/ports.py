"""How a unit meets the rest of the engine. Directions are the unit's."""

from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from .commands import COMMAND
from .config import EngineConfig

ROW_READ_LATENCY = 4
BYTE_READ_LATENCY = 4
WORD_BYTES = 8
WIPE_ADDRESSES = 64  # `Wipe.address` sweeps this many, or more if a unit's memory is deeper
WIPE_SETTLE = 24  # cycles for zeros to run through a pipeline that has no reset


class RowReader(wiring.Signature):
    """Reads polynomial memory a row (BANKS words) at a time.

    `turn` is high one cycle in BANKS, whatever other ports do. If `en` is high then, word k of
    `row` (slot * rows_per_slot + index) is on `data`, with `valid`, ROW_READ_LATENCY + k cycles
    later. At other times `data` is zero. A request at every turn gives a word every cycle.
    """

    def __init__(self, config: EngineConfig) -> None:
        super().__init__(
            {
                "turn": In(1),
                "en": Out(1),
                "row": Out(range(config.slots * config.rows_per_slot)),
                "valid": In(1),
                "data": In(config.word),
            }
        )


class RowWriter(wiring.Signature):
    """Writes polynomial memory a row at a time.

    If `en` is high at `turn`, `data` must hold word k of `row` 1 + k cycles later. Any read
    requested two or more cycles after that turn sees the new row.
    """

    def __init__(self, config: EngineConfig) -> None:
        super().__init__(
            {
                "turn": In(1),
                "en": Out(1),
                "row": Out(range(config.slots * config.rows_per_slot)),
                "data": Out(config.word),
            }
        )


class ByteReader(wiring.Signature):
    """Reads eight bytes at any address, which wraps at the end of byte memory.

    `data` (first byte lowest) comes with `valid` BYTE_READ_LATENCY cycles after `request` is
    taken. It cannot be held back, and at other times it carries other units' data. Units share the
    memory, so a request may wait; drive `request.valid` from a register.
    """

    def __init__(self, config: EngineConfig) -> None:
        super().__init__(
            {
                "request": Out(stream.Signature(config.address_bits)),
                "valid": In(1),
                "data": In(8 * WORD_BYTES),
            }
        )


def byte_writer(config: EngineConfig) -> stream.Signature:
    """Writes byte i of `data` to `address` + i where bit i of `mask` is set.

    Any read requested after the cycle in which the write is taken sees it.
    """
    return stream.Signature(
        data.StructLayout(
            {"address": config.address_bits, "data": 8 * WORD_BYTES, "mask": WORD_BYTES}
        )
    )


class Feed(wiring.Signature):
    """Expands rows of a matrix from a seed. Directions are the matrix unit's.

    Each number on `rows` gives that row's `words` words on `o`. `address` (of the seed) and `words`
    are constant from two cycles before a request until its last word.
    """

    def __init__(self, config: EngineConfig) -> None:
        super().__init__(
            {
                "address": Out(config.address_bits),
                "words": Out(range(config.matrix_columns // 4 + 1)),
                "rows": Out(stream.Signature(COMMAND["rows"].shape)),
                "o": In(stream.Signature(8 * WORD_BYTES)),
            }
        )


class Wipe(wiring.Signature):
    """Clears what a reset cannot reach.

    While `active`, the engine holds the unit in reset and its read ports carry zeros, so
    pipelines without a reset drain by themselves. `address` stays at zero for WIPE_SETTLE
    cycles and then counts up; a unit overwrites its own memories at that address.
    """

    def __init__(self) -> None:
        super().__init__({"active": Out(1), "address": Out(14)})


def unit_members(config: EngineConfig) -> dict[str, wiring.Member]:
    """The ports that all units have.

    `command` is offered only once it is legal and its operands are ready, and stays unchanged
    until taken. `retire` pulses once for each command, in order, when later commands may use its
    results and overwrite its inputs, and never before a flag that it raises. `busy` is high from
    the cycle after a command is taken until its last write. Flags are one-cycle pulses on ports
    named as in `commands.FLAGS`.
    """
    return {
        "command": In(stream.Signature(config.command)),
        "retire": Out(1),
        "busy": Out(1),
        "wipe": In(Wipe()),
    }
