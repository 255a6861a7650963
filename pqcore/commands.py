"""The command set. The hardware's decoders, the C header and the reference all come from here.

A command is 64 bits, or 80 in an engine that needs them. Firmware stores a REPEAT word and the
extension (bits 64 and up) if it wants them, the upper word, and the lower one, which queues it.
"""

from collections.abc import Collection
from dataclasses import dataclass

from amaranth.hdl import Cat, Const, Value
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


@dataclass(frozen=True)
class Definition:
    kind: Kind | None  # None: the engine itself runs it
    fields: tuple[str, ...]
    doc: str


def _define(kind: Kind | None, fields: str, doc: str) -> Definition:
    return Definition(kind, tuple(fields.split()), doc)


DEFINITIONS = {
    Op.ABSORB: _define(
        Kind.SPONGE,
        "function address length align",
        "Append `length` bytes to the sponge's open message, or to a new one under `function` if "
        "none is open. With `align`, then append zeros up to a block boundary (cSHAKE's bytepad).",
    ),
    Op.ABSORB_WORD: _define(
        Kind.SPONGE,
        "function word count",
        "As ABSORB, for the low `count` bytes (0 to 4) of `word`, least significant first.",
    ),
    Op.SQUEEZE: _define(
        Kind.SPONGE,
        "function address length",
        "Pad and close the open message and write the first `length` bytes of output; straight "
        "after a SQUEEZE, write the next ones. With no message at all, hash the empty one.",
    ),
    Op.SAMPLE: _define(
        Kind.SPONGE,
        "dst distribution function address seed_words nonce count",
        "Absorb 8 x `seed_words` bytes and the low `count` bytes (0 to 2) of `nonce`, pad, and "
        "sample a polynomial from the output, whose rest is dropped. For CHALLENGE, `nonce` is "
        "tau (1 to 64) and `count` is 0.",
    ),
    Op.NTT: _define(
        Kind.TRANSFORM, "ring dst a", "dst = NTT(a). A polynomial of a long ring fills several slots."
    ),
    Op.INVERSE_NTT: _define(Kind.TRANSFORM, "ring dst a", "dst = NTT^-1(a), scaling included."),
    Op.DOT: _define(
        Kind.MULTIPLIER,
        "ring dst a b terms",
        "dst = the sum of slot (a + i) times slot (b + i) for i below `terms` (1 to 15), in the "
        "NTT domain.",
    ),
    Op.ADD: _define(Kind.MULTIPLIER, "ring dst a b", "dst = a + b."),
    Op.SUBTRACT: _define(Kind.MULTIPLIER, "ring dst a b", "dst = a - b."),
    Op.UNPACK: _define(
        Kind.DECODER,
        "ring dst address width",
        "dst = x mod q for each `width`-bit field x, where `width` is at most q's own. A field of "
        "q or more sets `out_of_range`.",
    ),
    Op.UNPACK_CENTRED: _define(
        Kind.DECODER,
        "ring dst address width log_bias",
        "dst = 2^`log_bias` - x mod q (BitUnpack), where `width` and `log_bias` are below q's "
        "width. A field above twice the bias sets `out_of_range`.",
    ),
    Op.UNPACK_HIGH: _define(
        Kind.DECODER,
        "ring dst address width",
        "dst = -x * 2^13 mod q, for `width` up to 10: the part that Power2Round kept, negated as "
        "verification needs it.",
    ),
    Op.DECOMPRESS: _define(
        Kind.DECODER, "ring dst address width", "dst = Decompress_width(x), for `width` up to 11 in ML-KEM's ring and 8 in NewHope's."
    ),
    Op.UNPACK_HINTS: _define(
        Kind.DECODER,
        "dst address omega row last",
        "dst = row `row` of the hints encoded at `address`, as zeros and ones (HintBitUnpack). A "
        "malformed row, or with `last` nonzero padding after it, sets `bad_hints`.",
    ),
    Op.PACK: _define(
        Kind.ENCODER, "ring a b combine address width", "Write the low `width` bits of each r."
    ),
    Op.COMPRESS: _define(
        Kind.ENCODER,
        "ring a b combine address width",
        "Write Compress_width(r), for `width` as in DECOMPRESS.",
    ),
    Op.PACK_HIGH: _define(
        Kind.ENCODER,
        "ring a b combine rounding address width",
        "Write the low `width` bits of each r's high part.",
    ),
    Op.PACK_LOW: _define(
        Kind.ENCODER,
        "ring a b combine rounding address width log_bias",
        "Write the low `width` bits of 2^`log_bias` minus each r's low part (BitPack).",
    ),
    Op.USE_HINTS: _define(
        Kind.ENCODER,
        "ring a b rounding address width",
        "Write UseHint(b, a) for a GAMMA2 rounding, taking bit 0 of each coefficient of b as its "
        "hint.",
    ),
    Op.MAKE_HINTS: _define(
        Kind.ENCODER,
        "ring a b rounding address omega row",
        "Append the positions where a and b have different high parts to the hints at `address`, "
        "and write the running count at `address` + `omega` + `row` (HintBitPack; row 0 starts "
        "anew, and the caller clears the padding first). More than `omega` sets `rejected`.",
    ),
    Op.CHECK_NORM: _define(
        Kind.ENCODER,
        "ring a b combine rounding bound",
        "Set `rejected` if any r has a low part of magnitude `bound` or more.",
    ),
    Op.MARK: _define(
        Kind.ENCODER, "", "Set `marked` once the encoder's earlier commands are complete."
    ),
    Op.COPY: _define(
        Kind.BYTES,
        "address source length",
        "Copy `length` bytes from `source` to `address`. The ranges must not overlap.",
    ),
    Op.CLEAR: _define(Kind.BYTES, "address length", "Write `length` zero bytes."),
    Op.COMPARE: _define(
        Kind.BYTES,
        "address source length secret",
        "If the two ranges differ, set `differs`, or with `secret` a bit that only SELECT sees.",
    ),
    Op.SELECT: _define(
        Kind.BYTES,
        "address source length",
        "COPY if a secret COMPARE found a difference, in the same time either way; then forget "
        "that result.",
    ),
    Op.WIPE: _define(
        None,
        "dst a address length",
        "After all earlier commands, zero slots `dst` to `a`, `length` bytes, and all that the "
        "units hold. It is never skipped, even if guarded.",
    ),
    Op.CONVOLVE: _define(
        Kind.SCHOOLBOOK,
        "dst a b terms",
        "dst = the sum of slot (a + i) times slot (b + i) for i below `terms` (1 to 15), in "
        "Saber's ring. A coefficient of b beyond 5 in magnitude sets `out_of_range`.",
    ),
    Op.UNPACK_SHIFTED: _define(
        Kind.DECODER,
        "ring dst address width shift",
        "dst = x * 2^`shift`, where q is a power of two of at least `width` + `shift` bits.",
    ),
    Op.UNPACK_BIG: _define(
        Kind.DECODER,
        "ring dst address width",
        "As UNPACK, but bytes and fields have their most significant bit first (Frodo.Unpack).",
    ),
    Op.UNPACK_BINOMIAL: _define(
        Kind.DECODER,
        "ring dst address width",
        "dst = the ones in the lower half of each field, less those in its upper half, mod q. "
        "`width` is even.",
    ),
    Op.UNPACK_TABLE: _define(
        Kind.DECODER,
        "ring dst address width table",
        "dst = the sample that each field picks from cumulative table number `table`, mod q, with "
        "bit 0 as its sign (Frodo.Sample). `width` is one more than the tables' precision.",
    ),
    Op.PACK_SHIFTED: _define(
        Kind.ENCODER,
        "ring a b combine address width shift offset",
        "Write the low `width` bits of (r + `offset`) / 2^`shift`, rounded down, where q is a "
        "power of two of at least `width` + `shift` bits.",
    ),
    Op.PACK_BIG: _define(
        Kind.ENCODER,
        "ring a b combine address width",
        "As PACK, but bytes and fields have their most significant bit first (Frodo.Pack).",
    ),
    Op.MATRIX_LOAD: _define(
        Kind.MATRIX,
        "a columns transposed",
        "Fill the next entries of the unit's matrix M, of 8 rows and `columns` (a multiple of 8) "
        "columns, from slot a: row after row, or with `transposed` column after column. It starts "
        "anew once M is full, and after any other matrix command or fields.",
    ),
    Op.MATRIX_STORE: _define(
        Kind.MATRIX,
        "dst columns transposed",
        "As MATRIX_LOAD, but from M to slot dst, with zeros after the last entry.",
    ),
    Op.MATRIX_DOT: _define(
        Kind.MATRIX,
        "dst a address rows columns origin",
        "Write X M^T, of `rows` rows and 8 columns, to the slots from dst on, mod 2^16 and padded "
        "with zeros. X has `rows` rows. Slot numbers wrap around. It runs alone, and expanding X "
        "with SHAKE ends whatever the sponges had open.",
    ),
    Op.MATRIX_SUM: _define(
        Kind.MATRIX,
        "a address rows columns origin",
        "M = W^T X, where the slots from a on hold W, of `rows` rows and 8 columns. Otherwise as "
        "MATRIX_DOT, but X cannot come from slots.",
    ),
    Op.UNPACK_SIGNED: _define(
        Kind.DECODER, "ring dst address width", "dst = x mod q for each two's complement field x."
    ),
    Op.PACK_CENTRED: _define(
        Kind.ENCODER,
        "ring a b combine address width log_bias",
        "Write the low `width` bits of (r mod+- q) / 2^`log_bias`, rounded with halves down.",
    ),
    Op.CHECK_MARGIN: _define(
        Kind.ENCODER,
        "ring a b combine margin log_bias",
        "Set `rejected` if adding up to `margin` to any r, or taking it away, could carry r mod+- q "
        "past q / 2 or change how PACK_CENTRED rounds it.",
    ),
    Op.REVERSE: _define(
        Kind.REORDER,
        "ring dst a",
        "dst = the whole polynomial a, with the bits of each coefficient's index reversed.",
    ),
    Op.VOTE: _define(
        Kind.REORDER,
        "ring dst a",
        "Slot dst = 1 where the coefficients at that place in each slot of the polynomial a are on "
        "average within q / 4 of q / 2, and otherwise 0 (NewHope's Decode).",
    ),
    Op.SIEVE: _define(
        Kind.SIEVE,
        "ring dst span address size rule bits anew block",
        "Append what `rule` accepts of `size` bytes to a run of coefficients, which begins with "
        "`anew`, in `span` slots from dst. With `block`, stop at the next multiple of 64. The slots "
        "are defined once they are full, which sets `marked`. If the largest coefficients of a "
        "GAUSSIAN or SHORT run then add up to more than qTESLA allows, it sets `rejected`.",
    ),
    Op.SPARSE_CHOOSE: _define(
        Kind.SPARSE,
        "ring address",
        "Take the unit's polynomial c from 336 bytes, as qTESLA's Enc does.",
    ),
    Op.SPARSE_MULTIPLY: _define(Kind.SPARSE, "ring dst a", "dst = c times the whole polynomial a."),
}


def ops_of(kind: Kind | None) -> set[Op]:
    return {op for op, definition in DEFINITIONS.items() if definition.kind is kind}


def ops_with(field: str) -> set[Op]:
    return {op for op, definition in DEFINITIONS.items() if field in definition.fields}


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
