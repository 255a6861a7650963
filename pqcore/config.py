"""The parameters that size one engine."""

from dataclasses import dataclass

from amaranth.lib import data

from .rings import Ring

BANKS = 8  # of polynomial memory; also the words in a row, and the most ports each way
MAX_INSTANCES = 4  # of one kind of unit: the command's `unit` field has two bits


@dataclass(frozen=True, kw_only=True)
class EngineConfig:
    """Which rings an engine knows, and how wide it is."""

    rings: tuple[Ring, ...]  # a command's `ring` field indexes this
    butterflies: int  # in each NTT unit, spread evenly over its log2(n) layers
    sponges: int = 1
    transforms: int = 1  # NTT units
    multipliers: int = 1  # multiply-accumulate units
    slots: int = 128  # polynomials in polynomial memory
    memory_bytes: int = 16384
    workspace_bytes: int = 3072  # the start of byte memory, which the firmware keeps for itself

    def __post_init__(self) -> None:
        if len({ring.n for ring in self.rings}) != 1:
            raise ValueError("an engine needs at least one ring, and all of one length")
        allowed = [self.log_n << shift for shift in range(3)]
        if self.butterflies not in allowed:
            raise ValueError(f"butterflies must be one of {allowed}, not {self.butterflies}")
        for name in ("sponges", "transforms", "multipliers"):
            if not 1 <= getattr(self, name) <= MAX_INSTANCES:
                raise ValueError(f"{name} must be 1 to {MAX_INSTANCES}, not {getattr(self, name)}")
        for name, most in (("slots", 256), ("memory_bytes", 65536)):
            value = getattr(self, name)
            if value.bit_count() != 1 or value > most:
                raise ValueError(f"{name} must be a power of two up to {most}, not {value}")

    @property
    def n(self) -> int:
        return self.rings[0].n

    @property
    def log_n(self) -> int:
        return self.n.bit_length() - 1

    @property
    def lanes(self) -> int:
        """Coefficients in a memory word, which every unit takes or gives in one cycle."""
        return 2 * self.butterflies // self.log_n

    @property
    def coefficient_bits(self) -> int:
        return max(ring.q.bit_length() for ring in self.rings)

    @property
    def word(self) -> data.ArrayLayout:
        """Word w of a polynomial holds coefficients w * lanes and up, each in [0, q)."""
        return data.ArrayLayout(self.coefficient_bits, self.lanes)

    @property
    def words_per_slot(self) -> int:
        return self.n // self.lanes

    @property
    def rows_per_slot(self) -> int:
        return self.words_per_slot // BANKS

    @property
    def mailbox_bytes(self) -> int:
        """What follows the workspace, as far as a frame's 16-bit size reaches."""
        return min(self.memory_bytes - self.workspace_bytes, 0xFFF8)

    @property
    def address_bits(self) -> int:
        return self.memory_bytes.bit_length() - 1
