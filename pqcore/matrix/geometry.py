"""How the matrix unit's lanes divide a product."""

from dataclasses import dataclass

from amaranth.hdl import Cat, Value
from amaranth.lib import data
from amaranth.utils import exact_log2

from ..config import FEED_LANES, MATRIX_ROWS, EngineConfig
from ..rings import FRODO_RING

ENTRY_BITS = FRODO_RING.bits


def entries(*counts: int) -> data.ArrayLayout:
    """An array of entries, with the outermost count first."""
    return data.ArrayLayout(entries(*counts[1:]) if counts[1:] else ENTRY_BITS, counts[0])


@dataclass(frozen=True)
class Geometry:
    """Each of `feeds` works on a row of X, and on one `height` x `width` block of M in a cycle.

    So `width` entries of X stay for `phases` cycles, while the blocks of their columns pass.
    """

    feeds: int
    height: int
    width: int

    @classmethod
    def of(cls, config: EngineConfig) -> "Geometry":
        lanes = min(config.matrix_lanes, FEED_LANES)
        width = 1 << exact_log2(lanes) // 2
        return cls(config.matrix_lanes // lanes, lanes // width, width)

    @property
    def phases(self) -> int:
        return MATRIX_ROWS // self.height

    @property
    def block(self) -> data.ArrayLayout:
        return entries(self.height, self.width)

    def split_row(self, row: Value) -> tuple[Value, Value]:
        """A row's place in its block, and that block's phase."""
        return row[: exact_log2(self.height)], row[exact_log2(self.height) :]

    def place(self, phase: Value, column: Value) -> Value:
        """Where a block lies in M's memory."""
        return Cat(phase, column[exact_log2(self.width) :])
