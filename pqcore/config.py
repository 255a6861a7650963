"""The parameters that size one engine."""

from dataclasses import dataclass
from functools import cached_property

from amaranth.lib import data

from .commands import COMMAND, DEFINITIONS, SHORT_COMMAND, Kind, Op
from .experiments import Experiment
from .repertoire import TASK_OPS, suits
from .rings import DSA_RING, NEWHOPE_RINGS, QTESLA_RINGS, STANDARD_RINGS, Ring

BANKS = 8  # of polynomial memory; also the words in a row, and the most ports each way
MAX_INSTANCES = 4  # of one kind of unit: the command's `unit` field has two bits
SLOT_COEFFICIENTS = 256  # a longer polynomial fills several slots
LONGEST_POLYNOMIAL = 2048
TUNED_BITS = 14  # the tuned multipliers take any prime this short, and ML-DSA's
KECCAK_FOLDS = (1, 2, 4, 8, 16, 32)
MATRIX_ROWS = 8
MATRIX_LANES = (1, 2, 4, 8, 16, 32, 64, 96, 128)
FEED_LANES = 32  # that one sponge keeps busy: four entries a cycle, for each of the matrix's rows


@dataclass(frozen=True, kw_only=True)
class EngineConfig:
    """Which rings an engine knows, and how wide it is. It has only the units that they need."""

    rings: tuple[Ring, ...]  # a command's `ring` field indexes this
    butterflies: int  # in each NTT unit, over the layers of one slot; a longer ring adds layers
    sponges: int = 1
    transforms: int = 1  # NTT units
    multipliers: int = 1  # multiply-accumulate units
    schoolbook_lanes: int = 256  # coefficient products a cycle
    matrix_lanes: int = 32  # likewise
    matrix_columns: int = 1344  # the most that the matrix unit holds
    trivium: bool = False  # whether the matrix unit can expand with Trivium too
    sparse_lanes: int = 16  # terms that the sparse multiplier adds in a cycle
    keccak_fold: int = 1  # cycles for each round
    task: str | None = None  # "keygen", "sign" or "verify": keep only what ML-DSA needs for that
    experiment: Experiment | None = None  # what the samplers and the matrix unit are made for
    slots: int = 128  # polynomials in polynomial memory
    memory_bytes: int = 16384
    workspace_bytes: int = 3072  # the start of byte memory, which the firmware keeps for itself

    def __post_init__(self) -> None:
        if not self.rings or len({min(ring.n, SLOT_COEFFICIENTS) for ring in self.rings}) != 1:
            raise ValueError("an engine needs at least one ring, and all of one slot's length")
        if self.transform_n > LONGEST_POLYNOMIAL or self.coefficient_bits > 31:
            raise ValueError(
                f"a ring may have {LONGEST_POLYNOMIAL} coefficients of 31 bits at most"
            )
        groups = (NEWHOPE_RINGS, QTESLA_RINGS)
        if any(0 < sum(ring in group for ring in self.rings) < len(self.rings) for group in groups):
            raise ValueError("NewHope and qTESLA each need an engine of their own")
        if self.task is not None and (self.task not in TASK_OPS or self.rings != (DSA_RING,)):
            raise ValueError(
                f"a task is one of {', '.join(TASK_OPS)}, for ML-DSA or Dilithium alone"
            )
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
        for name, choices in (
            ("matrix_lanes", MATRIX_LANES),
            ("keccak_fold", KECCAK_FOLDS),
            ("sparse_lanes", (2, 4, 8, 16)),
        ):
            if getattr(self, name) not in choices:
                raise ValueError(f"{name} must be one of {choices}, not {getattr(self, name)}")
        if self.count(Kind.SPARSE) and self.sparse_lanes < self.lanes:
            raise ValueError(f"{self.butterflies} butterflies need {self.lanes} sparse lanes")
        if self.experiment and self.experiment.packed and self.matrix_lanes < 2:
            raise ValueError("packing two products needs two matrix lanes or more")
        if self.feeds and self.matrix_lanes > FEED_LANES * self.sponges and not self.trivium:
            raise ValueError(
                f"{self.matrix_lanes} matrix lanes need {self.matrix_lanes // FEED_LANES} sponges"
            )

    @cached_property
    def ops(self) -> frozenset[Op]:
        """The commands that this engine has."""
        wanted = TASK_OPS[self.task] if self.task else Op
        ops = frozenset(op for op in wanted if any(suits(op, ring) for ring in self.rings))
        if self.experiment:
            return ops - {Op.UNPACK_TABLE, Op.UNPACK_BIG, Op.PACK_BIG} | {Op.SAMPLE}
        return ops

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
    def other_primes(self) -> bool:
        """Whether its NTT is for rings other than those of ML-KEM and ML-DSA."""
        return any(ring not in STANDARD_RINGS for ring in self.ntt_rings)

    @property
    def general_multipliers(self) -> bool:
        return any(r not in STANDARD_RINGS and r.bits > TUNED_BITS for r in self.ntt_rings)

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
        """Coefficients in a slot."""
        return min(self.rings[0].n, SLOT_COEFFICIENTS)

    def slots_in(self, ring: Ring) -> int:
        return ring.n // self.n

    @property
    def transform_n(self) -> int:
        """The length of the NTT's pipeline. A shorter ring leaves some of it empty."""
        return max(ring.n for ring in self.rings)

    @property
    def transform_layers(self) -> int:
        return self.transform_n.bit_length() - 1

    @property
    def transform_words(self) -> int:
        return self.transform_n // self.lanes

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
    def fields(self) -> data.ArrayLayout:
        """What the decoder makes a word from. NewHope's noise takes more bits than it gives."""
        noise_bits = 16 if self.other_primes and Op.UNPACK_BINOMIAL in self.ops else 0
        return data.ArrayLayout(max(self.coefficient_bits, noise_bits), self.lanes)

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
