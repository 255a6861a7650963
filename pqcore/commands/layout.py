"""The fields of a command, and the values that they take."""

from amaranth.lib import data, enum


class Kind(enum.Enum):
    """The kinds of unit. Each instance has its own queue and runs its commands in order."""

    SPONGE = "sponge"
    TRANSFORM = "ntt"
    MULTIPLIER = "multiplier"
    DECODER = "decoder"
    ENCODER = "encoder"
    BYTES = "bytes"
    SCHOOLBOOK = "schoolbook"
    MATRIX = "matrix"
    SIEVE = "sieve"
    REORDER = "reorder"
    SPARSE = "sparse"


class Function(enum.IntEnum, shape=3):
    """FIPS 202 and SP 800-185. For cSHAKE the caller absorbs the encoded name and string."""

    SHAKE128 = 0
    SHAKE256 = 1
    SHA3_256 = 2
    SHA3_512 = 3
    CSHAKE128 = 4
    CSHAKE256 = 5


class Distribution(enum.IntEnum, shape=4):
    UNIFORM_KEM = 0  # SampleNTT: FIPS 203, Algorithm 7
    BINOMIAL_2 = 1  # SamplePolyCBD: FIPS 203, Algorithm 8
    BINOMIAL_3 = 2
    UNIFORM_DSA = 3  # RejNTTPoly: FIPS 204, Algorithm 30
    BOUNDED_2 = 4  # RejBoundedPoly: FIPS 204, Algorithm 31
    BOUNDED_4 = 5
    MASK_17 = 6  # one polynomial of ExpandMask, gamma1 = 2^17: FIPS 204, Algorithm 34
    MASK_19 = 7
    CHALLENGE = 8  # SampleInBall: FIPS 204, Algorithm 29
    EXPERIMENTAL_UNIFORM = 9  # these two follow an experiment's parameters and its generator
    EXPERIMENTAL_NOISE = 10


class Combine(enum.IntEnum, shape=2):
    """The value r that the encoder works on."""

    A = 0  # slot b is not read
    SUM = 1  # a + b mod q
    DIFFERENCE = 2  # a - b mod q


class Rounding(enum.IntEnum, shape=2):
    """How the encoder splits r into a high part and a signed low part."""

    CENTRE = 0  # high = 0, low = r mod+- q
    POWER2 = 1  # Power2Round with d = 13: FIPS 204, Algorithm 35
    GAMMA2_88 = 2  # Decompose with gamma2 = (q - 1) / 88: FIPS 204, Algorithm 36
    GAMMA2_32 = 3


class Origin(enum.IntEnum, shape=2):
    """Where the matrix unit gets row i of X. Entries are 16 bits, least significant byte first."""

    SHAKE = 0  # SHAKE128 of i, as two bytes, and the 16 bytes at `address`: Frodo.Gen
    TRIVIUM = 1  # Trivium's keystream, with those 16 bytes, i and two zeros as its key and IV
    SLOTS = 2  # the slots from `a` on, row after row
    MASKED_SLOTS = 3  # SLOTS minus SHAKE


class Rule(enum.IntEnum, shape=2):
    """What the sieve makes of its bytes."""

    UNIFORM = 0  # two bytes, if below a multiple of a small q; or four, cut to q's bits, if below q
    CENTRED = 1  # three bytes, cut to `bits`, less B = 2^(bits - 1) - 1, unless that is B + 1
    GAUSSIAN = 2  # qTESLA's secret distribution, from 8 or 16 bytes
    SHORT = 3  # one signed byte


class Spread(enum.IntEnum, shape=2):
    """Which sponge or multiplier runs each repetition of a command."""

    NONE = 0  # the one that the command names
    ALL = 1  # each in turn, going on from the last command that was spread
    OTHERS = 2  # likewise, but unit 0 only if there is no other


class Op(enum.IntEnum, shape=7):
    """Zero is illegal, so that a cleared word does nothing.

    Those from FIRST_LONG_OP on are for units that exist once, and take the bits of `unit` too.
    """

    ABSORB = 1
    ABSORB_WORD = 2
    SQUEEZE = 3
    SAMPLE = 4
    NTT = 5
    INVERSE_NTT = 6
    DOT = 7
    ADD = 8
    SUBTRACT = 9
    UNPACK = 10
    UNPACK_CENTRED = 11
    UNPACK_HIGH = 12
    DECOMPRESS = 13
    UNPACK_HINTS = 14
    PACK = 15
    COMPRESS = 16
    PACK_HIGH = 17
    PACK_LOW = 18
    USE_HINTS = 19
    MAKE_HINTS = 20
    CHECK_NORM = 21
    MARK = 22
    COPY = 23
    CLEAR = 24
    COMPARE = 25
    SELECT = 26
    WIPE = 27
    CONVOLVE = 0x1C
    UNPACK_SHIFTED = 0x1D
    UNPACK_BIG = 0x3D
    UNPACK_BINOMIAL = 0x5D
    UNPACK_TABLE = 0x7D
    PACK_SHIFTED = 0x1E
    PACK_BIG = 0x3E
    MATRIX_LOAD = 0x1F
    MATRIX_STORE = 0x3F
    MATRIX_DOT = 0x5F
    MATRIX_SUM = 0x7F
    UNPACK_SIGNED = 0x3C
    PACK_CENTRED = 0x5E
    CHECK_MARGIN = 0x7E
    REVERSE = 0x5C
    VOTE = 0x7C
    SIEVE = 0x20
    SPARSE_CHOOSE = 0x40
    SPARSE_MULTIPLY = 0x60


FIRST_LONG_OP = 0x1C
SEED_BYTES = 16  # that an `Origin` expands
CHOICE_BYTES = 336  # that SPARSE_CHOOSE reads: two blocks, which fail less often than 2^-300

# Fields overlap; each command uses a set that does not.
COMMAND = data.FlexibleLayout(
    80,
    {
        "op": data.Field(5, 0),
        "long_op": data.Field(Op, 0),
        "unit": data.Field(2, 5),
        "guarded": data.Field(1, 7),
        "dst": data.Field(8, 8),
        "combine": data.Field(Combine, 8),
        "rounding": data.Field(Rounding, 10),
        "secret": data.Field(1, 8),
        "a": data.Field(8, 16),
        "b": data.Field(8, 24),
        "source": data.Field(16, 16),
        "function": data.Field(Function, 16),
        "align": data.Field(1, 19),
        "count": data.Field(3, 20),
        "seed_words": data.Field(4, 24),
        "distribution": data.Field(Distribution, 28),
        "address": data.Field(16, 32),
        "word": data.Field(32, 32),
        "bound": data.Field(23, 32),
        "length": data.Field(16, 48),
        "nonce": data.Field(16, 48),
        "terms": data.Field(4, 48),
        "width": data.Field(5, 48),
        "log_bias": data.Field(5, 53),
        "omega": data.Field(7, 48),
        "row": data.Field(3, 55),
        "last": data.Field(1, 58),
        "shift": data.Field(4, 53),
        "table": data.Field(2, 53),
        "columns": data.Field(11, 48),
        "transposed": data.Field(1, 59),
        "origin": data.Field(Origin, 59),
        "margin": data.Field(16, 32),
        "span": data.Field(6, 16),
        "rule": data.Field(Rule, 22),
        "bits": data.Field(5, 24),
        "anew": data.Field(1, 29),
        "block": data.Field(1, 30),
        "size": data.Field(14, 48),
        "ring": data.Field(2, 62),
        "address_page": data.Field(1, 64),
        "source_page": data.Field(1, 65),
        "offset": data.Field(14, 66),
        "rows": data.Field(11, 66),
    },
)
SHORT_COMMAND = data.FlexibleLayout(64, {name: f for name, f in COMMAND if f.offset < 64})
PAGES = {"address": "address_page", "source": "source_page"}  # bit 16 of each of these
COMMON_FIELDS = ("op", "unit", "guarded")

# Applies to the next command alone; 0 `times` counts as 1. Each repetition moves to the next
# polynomial: slots step by one, but with `terms`, `a` by that and `b` not at all; byte ranges that
# have a `length` or `width` follow on; `row` steps by one, and `nonce` by one or `by_rows` by 256.
REPEAT = data.StructLayout({"times": 5, "spread": Spread, "by_rows": 1})

# Sticky results of checks, which firmware reads and clears.
FLAGS = {
    "out_of_range": "An unpacked coefficient was outside its range.",
    "bad_hints": "A hint encoding was malformed.",
    "differs": "A public comparison found a difference.",
    "rejected": "A norm check failed or there were too many hints. Guarded commands are skipped.",
    "marked": "The encoder has reached a MARK, or the sieve has filled its slots.",
}
