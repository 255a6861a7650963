"""What each command does, which unit runs it, and which fields it has."""

from dataclasses import dataclass

from .layout import Kind, Op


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
        Kind.TRANSFORM,
        "ring dst a",
        "dst = NTT(a). A polynomial of a long ring fills several slots.",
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
        Kind.DECODER,
        "ring dst address width",
        "dst = Decompress_width(x), for `width` up to 11 in ML-KEM's ring and 8 in NewHope's.",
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
        "Set `rejected` if adding up to `margin` to any r, or taking it away, could carry "
        "r mod+- q past q / 2 or change how PACK_CENTRED rounds it.",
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
        "`anew`, in `span` slots from dst. With `block`, stop at the next multiple of 64. The "
        "slots are defined once they are full, which sets `marked`. If the largest coefficients "
        "of a GAUSSIAN or SHORT run then add up to more than qTESLA allows, it sets `rejected`.",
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
