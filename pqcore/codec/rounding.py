"""Division by multiplication: the constants behind Compress, Power2Round and Decompose.

All three are one multiply-add, `(x * scale + OFFSET) >> FRACTION_BITS`, that counts half steps.
Bit 0 of the count says that the remainder is positive, and the rest is the rounded quotient.
"""

from dataclasses import dataclass

from ..commands import Rounding
from ..rings import DSA_RING, KEM_RING

FRACTION_BITS = 28
OFFSET = (1 << FRACTION_BITS) - 1  # rounds the count up
DROPPED_BITS = 13  # d: FIPS 204, Table 1
MAX_COMPRESSED_BITS = 11

# A DSP block multiplies 17 unsigned bits by 24. For ML-KEM, x is the coefficient shifted up by
# KEM_SHIFT. For ML-DSA every half step is a multiple of 2^STICKY_BITS, so x is the coefficient
# with that many low bits folded into one, which is set if any of them is.
KEM_SHIFT = 5
STICKY_BITS = 8

_KEM_ONE = 1 << FRACTION_BITS + 1 - KEM_SHIFT
KEM_IDENTITY_SCALE = _KEM_ONE - 1  # fits 24 bits, and rounding makes up the difference


def compress_scale(width: int) -> int:
    """The scale for which the quotient is Compress_width: FIPS 203, equation 4.7."""
    return ((_KEM_ONE << width) + KEM_RING.q // 2) // KEM_RING.q


@dataclass(frozen=True)
class Split:
    """r = high * step + low, with low in (-step / 2, step / 2].

    If the split `wraps`, the quotient `steps` stands for high = 0, and low is then one less:
    FIPS 204, Algorithm 36, lines 3 to 5.
    """

    step: int
    wraps: bool = True

    @property
    def half(self) -> int:
        return self.step // 2

    @property
    def steps(self) -> int:
        return (DSA_RING.q - 1) // self.step

    @property
    def scale(self) -> int:
        """The scale for which the count is ceil(r / half)."""
        return (1 << FRACTION_BITS) // (self.half >> STICKY_BITS - 1)


SPLITS = {
    Rounding.CENTRE: Split(DSA_RING.q - 1),
    Rounding.POWER2: Split(1 << DROPPED_BITS, wraps=False),
    Rounding.GAMMA2_88: Split((DSA_RING.q - 1) // 44),
    Rounding.GAMMA2_32: Split((DSA_RING.q - 1) // 16),
}
