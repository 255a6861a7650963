"""Symmetric distributions given by a cumulative table."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Table:
    """The magnitude of a sample is the number of `bounds` that a uniform number exceeds."""

    precision: int  # bits of that number
    bounds: tuple[int, ...]

    def __post_init__(self) -> None:
        if list(self.bounds) != sorted(self.bounds) or self.bounds[-1] >> self.precision:
            raise ValueError(f"{self.bounds} are not rising numbers of {self.precision} bits")

    @property
    def width(self) -> int:
        """Random bits for a sample: its sign, and then the number."""
        return 1 + self.precision


# T_chi of FrodoKEM-640, -976 and -1344, less the last entry, which nothing exceeds.
FRODO_TABLES = (
    Table(15, (4643, 13363, 20579, 25843, 29227, 31145, 32103, 32525, 32689, 32745, 32762, 32766)),
    Table(15, (5638, 15915, 23689, 28571, 31116, 32217, 32613, 32731, 32760, 32766)),
    Table(15, (9142, 23462, 30338, 32361, 32725, 32765)),
)
