"""The generic LWE encryption of Zijlstra, Bigou and Tisserand, for the design-space explorer.

These are experiments and no standard: nothing here judges whether a set is secure.
"""

from dataclasses import dataclass, fields
from functools import cached_property
from math import isqrt, sqrt
from typing import Any, ClassVar

from .rings import DERIVED, FRODO_RING, Ring

GENERATORS = ("shake", "hybrid", "trivium")  # hybrid: Trivium for A, and SHAKE for the noise
LENGTHS = (1, 256, 512, 1024, 2048)
MOST_NOISE = 15
MOST_STEPS = 4
PAIRED_BITS = 12  # the most for which the multipliers take an NTT that leaves pairs
SEED_BYTES = 32
# How many deviations of the noise fit within a decoding's margin.
LEAST_MARGIN = 7  # or a set is refused: a coefficient fails less often than once in 10^11
AMPLE_MARGIN = 12  # before a coefficient carries a further bit


@dataclass(frozen=True, kw_only=True)
class Experiment:
    """Matrices of polynomials of n coefficients mod q: A is k x k, and a secret m x k."""

    n: int
    m: int
    k: int
    q: int
    noise: int  # lambda, of the centred binomial distribution
    generator: str = "shake"
    steps: int = 1  # of rejection: a uniform coefficient is the first of steps + 1 that is below q
    packed: int = 0  # whether a DSP block makes two products of the matrix unit's

    def __post_init__(self) -> None:
        if reason := self._fault():
            raise ValueError(reason)

    def _fault(self) -> str | None:
        n, q = self.n, self.q
        limits = {
            "noise": range(1, MOST_NOISE + 1),
            "steps": range(MOST_STEPS + 1),
            "packed": range(2),
            "q": range(2, 1 << 23),  # so that decoding's product fits a DSP block's 48 bits
            "m": range(8, 9) if n == 1 else range(1, 9),
            "k": range(8, 1345) if n == 1 else range(1, 16),
        }
        if n not in LENGTHS:
            return f"n must be one of {LENGTHS}, not {n}"
        if self.generator not in GENERATORS:
            return f"the generator must be one of {GENERATORS}, not {self.generator!r}"
        for name, allowed in limits.items():
            if (value := getattr(self, name)) not in allowed:
                name = {"noise": "lambda", "steps": "the rejection steps"}.get(name, name)
                return f"with n = {n}, {name} must be {allowed[0]} to {allowed[-1]}, not {value}"
        if n == 1 and (self.k % 8 or q.bit_count() != 1 or q > FRODO_RING.q):
            return "the matrix unit needs k a multiple of 8, and q a power of two up to 65536"
        if n > 1 and (q % n != 1 or any(q % d == 0 for d in range(2, isqrt(q) + 1))):
            return f"an NTT of length {n} needs a prime q that is 1 mod {n}, and {q} is not"
        if (n > 256 or n > 1 and q >> PAIRED_BITS) and q % (2 * n) != 1:
            return f"q must be 1 mod {2 * n}, unless n is 256 and q has {PAIRED_BITS} bits or fewer"
        if n == 1 and self.steps != Experiment.steps:
            return "a power of two needs no rejection, so its steps cannot be set"
        if n > 1 and self.packed:
            return "only the matrix unit packs products, so `packed` needs n = 1"
        if (margin := self._margin(1)) < LEAST_MARGIN:
            return (
                f"decryption would fail too often: q / 4 is {margin:.1f} deviations of the noise, "
                f"and {LEAST_MARGIN} are needed"
            )
        return None

    def _margin(self, bits: int) -> float:
        variance = self.noise / 2
        return (self.q >> bits + 1) / sqrt(2 * self.k * self.n * variance**2 + variance)

    def __str__(self) -> str:
        return "/".join(["lwe", *(f"{f.name}={getattr(self, f.name)}" for f in fields(self))])

    @classmethod
    def parse(cls, text: str) -> "Experiment":
        """The inverse of `str`."""
        pairs = (part.partition("=") for part in text.split("/")[1:])
        values: dict[str, Any] = {name: int(x) if x.isdecimal() else x for name, _, x in pairs}
        return cls(**values)

    @property
    def q_bits(self) -> int:
        return (self.q - 1).bit_length()

    @property
    def message_bits(self) -> int:
        """That a coefficient carries."""
        wider = range(2, 5) if self.n == 1 else ()
        return max([1, *(bits for bits in wider if self._margin(bits) >= AMPLE_MARGIN)])

    @cached_property
    def ring(self) -> Ring:
        """Its NTT has the least root of unity, and leaves pairs if q is not 1 mod 2n."""
        if self.n == 1:
            return FRODO_RING
        q, order = self.q, 2 * self.n if self.q % (2 * self.n) == 1 else self.n
        powers = (pow(x, (q - 1) // order, q) for x in range(2, q))
        root = next(root for root in powers if pow(root, order // 2, q) == q - 1)
        zeta = min(pow(root, exponent, q) for exponent in range(1, order, 2))
        return Ring(name=DERIVED, q=q, n=self.n, zeta=zeta, layers=order.bit_length() - 2)

    @property
    def sets(self) -> list["ExperimentalSet"]:
        """For CPA and for CCA. Their ids lie beyond those that a device can advertise."""
        return [ExperimentalSet(id=32 + cca, scheme=self, cca=bool(cca)) for cca in range(2)]


@dataclass(frozen=True, kw_only=True)
class ExperimentalSet:
    """Without `cca`, the coins are a message and a seed, and the shared secret is that message."""

    kind: ClassVar[str] = "kem"
    flow: ClassVar[str] = "lwe"
    family: ClassVar[str] = "lwe"
    seed_draws: ClassVar[tuple[int, ...]] = (2 * SEED_BYTES,)
    seed_bytes: ClassVar[int] = 2 * SEED_BYTES  # that of the keys, and the rejection secret

    id: int
    scheme: Experiment
    cca: bool

    @property
    def name(self) -> str:
        return "LWE-CCA" if self.cca else "LWE-CPA"

    @property
    def ring(self) -> Ring:
        return self.scheme.ring

    def _bytes(self, columns: int, bits: int) -> int:
        return self.scheme.m * columns * self.scheme.n * bits // 8

    @property
    def message_bytes(self) -> int:
        return self._bytes(self.scheme.m, self.scheme.message_bits)

    @property
    def coins_bytes(self) -> int:
        return self.message_bytes + (0 if self.cca else SEED_BYTES)

    @property
    def shared_secret_bytes(self) -> int:
        return SEED_BYTES if self.cca else self.message_bytes

    @property
    def public_key_bytes(self) -> int:
        return self._bytes(self.scheme.k, self.scheme.q_bits) + SEED_BYTES

    @property
    def secret_key_bytes(self) -> int:
        s = self._bytes(self.scheme.k, self.ring.bits)
        return s + self.cca * (self.public_key_bytes + SEED_BYTES)

    @property
    def ciphertext_bytes(self) -> int:
        return self._bytes(self.scheme.k + self.scheme.m, self.scheme.q_bits)


# The paper's Table I. It gives no lambda for q = 3329, so that is round-2 Kyber's.
PRESETS = {
    "LWE-640": Experiment(n=1, m=8, k=640, q=1 << 15, noise=15),
    "LWE-976": Experiment(n=1, m=8, k=976, q=1 << 16, noise=10),
    "LWE-1344": Experiment(n=1, m=8, k=1344, q=1 << 16, noise=4),
    "RLWE-1024": Experiment(n=1024, m=1, k=1, q=12289, noise=8),
    **{f"MLWE-{256 * k}": Experiment(n=256, m=1, k=k, q=7681, noise=7 - k) for k in (2, 3, 4)},
    **{f"MLWE-{256 * k}-3329": Experiment(n=256, m=1, k=k, q=3329, noise=2) for k in (2, 3, 4)},
}
