"""Which commands work in which rings. An engine has a command only if one of its rings suits it."""

from .commands import Distribution, Kind, Op, ops_of, ops_with
from .rings import (
    DERIVED,
    DSA_RING,
    FRODO_RING,
    KEM_RING,
    NEWHOPE_RINGS,
    QTESLA_RINGS,
    SABER_RING,
    STANDARD_RINGS,
    Ring,
)

_RINGS: dict[Op, tuple[Ring, ...]] = {
    **dict.fromkeys((Op.SAMPLE, Op.UNPACK_CENTRED), STANDARD_RINGS),
    **dict.fromkeys((Op.COMPRESS, Op.DECOMPRESS), (KEM_RING, *NEWHOPE_RINGS)),
    **dict.fromkeys((Op.UNPACK_HIGH, Op.UNPACK_HINTS, *ops_with("rounding")), (DSA_RING,)),
    Op.UNPACK_BINOMIAL: (SABER_RING, *NEWHOPE_RINGS),
    **dict.fromkeys((Op.UNPACK_BIG, Op.PACK_BIG, Op.UNPACK_TABLE), (FRODO_RING,)),
    **dict.fromkeys(ops_of(Kind.MATRIX), (FRODO_RING,)),
    Op.SIEVE: NEWHOPE_RINGS + QTESLA_RINGS,
    **dict.fromkeys(ops_of(Kind.REORDER), NEWHOPE_RINGS),
    **dict.fromkeys((Op.UNPACK_SIGNED, Op.PACK_CENTRED, Op.CHECK_MARGIN), QTESLA_RINGS),
    **dict.fromkeys(ops_of(Kind.SPARSE), QTESLA_RINGS),
}
_WITH_NTT = ops_of(Kind.TRANSFORM) | ops_of(Kind.MULTIPLIER)

# Those that work on all the slots of a long polynomial. Any other takes one slot at a time.
WHOLE_POLYNOMIAL_OPS = ops_of(Kind.TRANSFORM) | ops_of(Kind.REORDER) | {Op.SPARSE_MULTIPLY}

# All that an engine keeps for one operation of ML-DSA.
_ANY_TASK = ops_of(Kind.SPONGE) | ops_of(Kind.TRANSFORM) | {Op.DOT, Op.WIPE}
_ANY_TASK |= {Op.COPY, Op.CLEAR, Op.COMPARE}
_CHECKING = _ANY_TASK | {Op.UNPACK_CENTRED, Op.CHECK_NORM}
_PACKING = {Op.PACK_HIGH, Op.PACK_LOW}
TASK_OPS = {
    "keygen": _ANY_TASK | _PACKING,
    "sign": _CHECKING | _PACKING | {Op.ADD, Op.SUBTRACT, Op.MAKE_HINTS, Op.MARK},
    "verify": _CHECKING | {Op.UNPACK_HIGH, Op.UNPACK_HINTS, Op.USE_HINTS},
}
_MATRIX_AND_CHALLENGE = {Distribution.UNIFORM_DSA, Distribution.CHALLENGE}
TASK_DISTRIBUTIONS = {
    "keygen": {Distribution.UNIFORM_DSA, Distribution.BOUNDED_2, Distribution.BOUNDED_4},
    "sign": _MATRIX_AND_CHALLENGE | {Distribution.MASK_17, Distribution.MASK_19},
    "verify": _MATRIX_AND_CHALLENGE,
}


def suits(op: Op, ring: Ring) -> bool:
    if ring.name == DERIVED and op in (Op.COMPRESS, Op.DECOMPRESS):
        return True
    if op in _RINGS:
        return ring in _RINGS[op]
    if op in _WITH_NTT:
        return ring.has_ntt
    if op is Op.CONVOLVE:
        return not ring.has_ntt and ring != FRODO_RING
    return ring.binary or op not in ops_with("shift")
