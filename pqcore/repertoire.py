"""Which commands work in which rings. An engine has a command only if one of its rings suits it."""

from .commands import Kind, Op, ops_of, ops_with
from .rings import DSA_RING, FRODO_RING, KEM_RING, SABER_RING, Ring

_ONE_RING = {
    **dict.fromkeys((Op.COMPRESS, Op.DECOMPRESS), KEM_RING),
    **dict.fromkeys((Op.UNPACK_HIGH, Op.UNPACK_HINTS, *ops_with("rounding")), DSA_RING),
    Op.UNPACK_BINOMIAL: SABER_RING,
    **dict.fromkeys((Op.UNPACK_BIG, Op.PACK_BIG, Op.UNPACK_TABLE), FRODO_RING),
    **dict.fromkeys(ops_of(Kind.MATRIX), FRODO_RING),
}
_WITH_NTT = {Op.SAMPLE, Op.UNPACK_CENTRED} | ops_of(Kind.TRANSFORM) | ops_of(Kind.MULTIPLIER)


def suits(op: Op, ring: Ring) -> bool:
    if op in _ONE_RING:
        return ring == _ONE_RING[op]
    if op in _WITH_NTT:
        return ring.has_ntt
    if op is Op.CONVOLVE:
        return not ring.has_ntt and ring != FRODO_RING
    return ring.binary or op not in ops_with("shift")
