"""The polynomial rings that the engine computes in."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Ring:
    """Z_q[X] / (X^n + 1), with the NTT that its standard fixes, if any.

    `zeta` has order 2^(layers + 1). With log2(n) layers the NTT is complete; with one fewer it
    leaves pairs of coefficients, which multiply as linear polynomials.
    """

    name: str
    q: int
    n: int
    zeta: int = 0
    layers: int = 0

    def __post_init__(self) -> None:
        if not self.has_ntt:
            return
        if self.n >> self.layers not in (1, 2):
            raise ValueError(f"{self.layers} layers do not suit n = {self.n}")
        if pow(self.zeta, 1 << self.layers, self.q) != self.q - 1:
            raise ValueError(f"{self.zeta} does not have order {2 << self.layers} mod {self.q}")

    @property
    def has_ntt(self) -> bool:
        return self.layers > 0

    @property
    def binary(self) -> bool:
        """Whether q is a power of two."""
        return self.q.bit_count() == 1

    @property
    def bits(self) -> int:
        """Of a coefficient."""
        return (self.q - 1).bit_length()

    @property
    def paired(self) -> bool:
        return self.n >> self.layers == 2

    def twiddle(self, index: int) -> int:
        """zeta^BitRev(index): FIPS 203, Appendix A; FIPS 204, Appendix B."""
        return pow(self.zeta, reverse_bits(index, self.layers), self.q)


def reverse_bits(value: int, width: int) -> int:
    return sum((value >> bit & 1) << (width - 1 - bit) for bit in range(width))


DERIVED = "lwe"  # the name of a ring that an experiment's parameters give
KEM_RING = Ring(name="kem", q=3329, n=256, zeta=17, layers=7)
DSA_RING = Ring(name="dsa", q=8380417, n=256, zeta=1753, layers=8)
SABER_RING = Ring(name="saber", q=1 << 13, n=256)
FRODO_RING = Ring(name="frodo", q=1 << 16, n=256)  # its slots only hold pieces of matrices
NEWHOPE_RINGS = (
    Ring(name="newhope512", q=12289, n=512, zeta=10968, layers=9),
    Ring(name="newhope1024", q=12289, n=1024, zeta=7, layers=10),
)
QTESLA_RINGS = (
    Ring(name="qtesla_i", q=343576577, n=1024, zeta=249751876, layers=10),
    Ring(name="qtesla_iii", q=856145921, n=2048, zeta=89095543, layers=11),
)
STANDARD_RINGS = (KEM_RING, DSA_RING)  # for which the samplers and the codec are tuned
