"""The parameters that size one engine."""

from dataclasses import dataclass
from functools import cached_property

from amaranth.lib import data

from .commands import COMMAND, DEFINITIONS, SHORT_COMMAND, Kind, Op
from .repertoire import suits
from .rings import Ring

BANKS = 8  # of polynomial memory; also the words in a row, and the most ports each way
MAX_INSTANCES = 4  # of one kind of unit: the command's `unit` field has two bits
MATRIX_ROWS = 8
MATRIX_LANES = (1, 2, 4, 8, 16, 32, 64, 96, 128)
FEED_LANES = 32  # that one sponge keeps busy: four entries a cycle, for each of the matrix's rows


@dataclass(frozen=True, kw_only=True)
class EngineConfig:
    """Which rings an engine knows, and how wide it is. It has only the units that they need."""

    rings: tuple[Ring, ...]  # a command's `ring` field indexes this
    butterflies: int  # in each NTT unit, spread evenly over its log2(n) layers
    sponges: int = 1
    transforms: int = 1  # NTT units
    multipliers: int = 1  # multiply-accumulate units
    schoolbook_lanes: int = 256  # coefficient products a cycle
    matrix_lanes: int = 32  # likewise
    matrix_columns: int = 1344  # the most that the matrix unit holds
    trivium: bool = False  # whether the matrix unit can expand with Trivium too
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
        for name, most in (("slots", 256), ("memory_bytes", 1 << 17)):
            value = getattr(self, name)
            if value.bit_count() != 1 or value > most:
                raise ValueError(f"{name} must be a power of two up to {most}, not {value}")
        if sorted(self.rings, key=lambda ring: not ring.has_ntt) != list(self.rings):
            raise ValueError("the rings that have an NTT must come first")
        allowed = [self.n // 4 << shift for shift in range(4)]
        if Op.CONVOLVE in self.ops and self.schoolbook_lanes not in allowed:
            raise ValueError(
                f"schoolbook_lanes must be one of {allowed}, not {self.schoolbook_lanes}"
            )
        if self.matrix_lanes not in MATRIX_LANES:
            raise ValueError(f"matrix_lanes must be one of {MATRIX_LANES}, not {self.matrix_lanes}")
        if self.feeds and self.matrix_lanes > FEED_LANES * self.sponges and not self.trivium:
            raise ValueError(
                f"{self.matrix_lanes} matrix lanes need {self.matrix_lanes // FEED_LANES} sponges"
            )

    @cached_property
    def ops(self) -> frozenset[Op]:
        """The commands that this engine has."""
        return frozenset(op for op in Op if any(suits(op, ring) for ring in self.rings))

    @cached_property
    def command(self) -> data.FlexibleLayout:
        """Commands have their extension only if something needs it."""
        fields = (COMMAND[name] for op in self.ops for name in DEFINITIONS[op].fields)
        extended = any(field.offset >= SHORT_COMMAND.size for field in fields)
        return COMMAND if extended or self.memory_bytes > 1 << 16 else SHORT_COMMAND

    def count(self, kind: Kind) -> int:
        """How many units of a kind there are."""
        counts = {
            Kind.SPONGE: self.sponges,
            Kind.TRANSFORM: self.transforms,
            Kind.MULTIPLIER: self.multipliers,
        }
        return counts.get(kind, 1) if any(DEFINITIONS[op].kind is kind for op in self.ops) else 0

    @property
    def ntt_rings(self) -> tuple[Ring, ...]:
        return tuple(ring for ring in self.rings if ring.has_ntt)

    @property
    def feeds(self) -> int:
        """The sponges that expand rows for the matrix unit."""
        return min(-(-self.matrix_lanes // FEED_LANES), self.sponges) * self.count(Kind.MATRIX)

    @property
    def matrix_words(self) -> int:
        """The depth of the matrix unit's memory, which gives each feed's lanes an entry a cycle."""
        entries = MATRIX_ROWS * self.matrix_columns * self.count(Kind.MATRIX)
        return entries // min(self.matrix_lanes, FEED_LANES)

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
        return max(ring.bits for ring in self.rings)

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
        """What follows the workspace, within a frame's 16-bit size.

        In the largest memory that leaves a slot's worth, for unpacking to overshoot a matrix's end.
        """
        return min(self.memory_bytes - self.workspace_bytes, 0xFE00)

    @property
    def granule_bytes(self) -> int:
        """The scoreboard tracks byte memory in pieces of this size."""
        return max(64, self.memory_bytes // 512)

    @property
    def address_bits(self) -> int:
        return self.memory_bytes.bit_length() - 1
