"""Parameter sets of the schemes. The firmware's tables are generated from these."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import product
from typing import ClassVar

from .experiments import ExperimentalSet
from .rings import DSA_RING, FRODO_RING, KEM_RING, NEWHOPE_RINGS, QTESLA_RINGS, SABER_RING, Ring


@dataclass(frozen=True, kw_only=True)
class MlKem:
    """FIPS 203, Tables 2 and 3; or with `round3`, Kyber as in round 3 of NIST's process."""

    kind: ClassVar[str] = "kem"
    flow: ClassVar[str] = "kem"  # the firmware that runs it, whose files have this prefix
    ring: ClassVar[Ring] = KEM_RING
    seed_bytes: ClassVar[int] = 64
    coins_bytes: ClassVar[int] = 32
    shared_secret_bytes: ClassVar[int] = 32

    id: int  # names the set in C and on the link
    name: str
    k: int
    eta1: int
    du: int
    dv: int
    round3: bool = False

    @property
    def family(self) -> str:
        return "kyber" if self.round3 else "ml-kem"

    @property
    def seed_draws(self) -> tuple[int, ...]:
        """The reference code's calls of randombytes()."""
        return (32, 32) if self.round3 else (64,)

    @property
    def public_key_bytes(self) -> int:
        return 384 * self.k + 32

    @property
    def secret_key_bytes(self) -> int:
        return 768 * self.k + 96

    @property
    def ciphertext_bytes(self) -> int:
        return 32 * (self.du * self.k + self.dv)


@dataclass(frozen=True, kw_only=True)
class MlDsa:
    """FIPS 204, Tables 1 and 2; or with `round3`, Dilithium 3.1, which signs deterministically."""

    kind: ClassVar[str] = "signature"
    flow: ClassVar[str] = "dsa"
    ring: ClassVar[Ring] = DSA_RING
    seed_bytes: ClassVar[int] = 32

    id: int
    name: str
    k: int
    l: int  # noqa: E741 (the standard's name)
    eta: int
    tau: int
    log_gamma1: int
    gamma2_divisor: int  # gamma2 = (q - 1) / gamma2_divisor
    omega: int
    commitment_bytes: int  # lambda / 4
    round3: bool = False

    @property
    def family(self) -> str:
        return "dilithium" if self.round3 else "ml-dsa"

    @property
    def coins_bytes(self) -> int:
        return 0 if self.round3 else 32

    @property
    def beta(self) -> int:
        return self.tau * self.eta

    @property
    def gamma2(self) -> int:
        return (self.ring.q - 1) // self.gamma2_divisor

    @property
    def eta_width(self) -> int:
        return (2 * self.eta).bit_length()

    @property
    def w1_width(self) -> int:
        return (self.gamma2_divisor // 2 - 1).bit_length()

    @property
    def public_key_bytes(self) -> int:
        return 32 + 320 * self.k

    @property
    def secret_key_bytes(self) -> int:
        return (96 if self.round3 else 128) + 32 * (
            (self.k + self.l) * self.eta_width + 13 * self.k
        )

    @property
    def signature_bytes(self) -> int:
        return self.commitment_bytes + 32 * self.l * (self.log_gamma1 + 1) + self.omega + self.k


@dataclass(frozen=True, kw_only=True)
class Saber:
    """Round 3 of NIST's process, with q = 2^13 and p = 2^10."""

    kind: ClassVar[str] = "kem"
    flow: ClassVar[str] = "saber"
    family: ClassVar[str] = "saber"
    ring: ClassVar[Ring] = SABER_RING
    seed_draws: ClassVar[tuple[int, ...]] = (32, 32, 32)
    seed_bytes: ClassVar[int] = 96
    coins_bytes: ClassVar[int] = 32
    shared_secret_bytes: ClassVar[int] = 32

    id: int
    name: str
    k: int  # the specification's l
    mu: int
    dv: int  # epsilon_T

    @property
    def public_key_bytes(self) -> int:
        return 320 * self.k + 32

    @property
    def secret_key_bytes(self) -> int:
        return 416 * self.k + self.public_key_bytes + 64

    @property
    def ciphertext_bytes(self) -> int:
        return 320 * self.k + 32 * self.dv


@dataclass(frozen=True, kw_only=True)
class Frodo:
    """The ISO proposal of 2023. Without a salt it is eFrodoKEM, which is round 3's FrodoKEM."""

    kind: ClassVar[str] = "kem"
    flow: ClassVar[str] = "frodo"
    ring: ClassVar[Ring] = FRODO_RING

    id: int
    name: str
    n: int
    log_q: int  # D
    message_bits: int  # B
    table: int  # which of `samplers.tables.FRODO_TABLES`
    salted: bool
    trivium: bool  # whether it expands A with Trivium, which no other implementation does

    @property
    def family(self) -> str:
        return "frodokem-trivium" if self.trivium else "frodokem"

    @property
    def shared_secret_bytes(self) -> int:
        return 8 * self.message_bits

    @property
    def salt_bytes(self) -> int:
        return 2 * self.shared_secret_bytes * self.salted

    @property
    def noise_seed_bytes(self) -> int:
        return self.salt_bytes or self.shared_secret_bytes

    @property
    def seed_draws(self) -> tuple[int, ...]:
        return (self.seed_bytes,)

    @property
    def seed_bytes(self) -> int:
        return self.shared_secret_bytes + self.noise_seed_bytes + 16

    @property
    def coins_bytes(self) -> int:
        return self.shared_secret_bytes + self.salt_bytes

    @property
    def public_key_bytes(self) -> int:
        return 16 + self.log_q * self.n

    @property
    def secret_key_bytes(self) -> int:
        return 2 * self.shared_secret_bytes + self.public_key_bytes + 16 * self.n

    @property
    def ciphertext_bytes(self) -> int:
        return self.log_q * (self.n + 8) + self.salt_bytes


def _frodo_sets(first_id: int, name: str, *, salted: bool, trivium: bool = False) -> list[Frodo]:
    sizes = ((640, 15, 2), (976, 16, 3), (1344, 16, 4))
    return [
        Frodo(
            id=first_id + table,
            name=name.format(n),
            n=n,
            log_q=log_q,
            message_bits=bits,
            table=table,
            salted=salted,
            trivium=trivium,
        )
        for table, (n, log_q, bits) in enumerate(sizes)
    ]


@dataclass(frozen=True, kw_only=True)
class NewHope:
    """Version 1.1, from round 2 of NIST's process. Without `cca`, a key must be used only once."""

    kind: ClassVar[str] = "kem"
    flow: ClassVar[str] = "newhope"
    family: ClassVar[str] = "newhope"
    coins_bytes: ClassVar[int] = 32
    shared_secret_bytes: ClassVar[int] = 32

    id: int
    name: str
    ring: Ring
    cca: bool

    @property
    def n(self) -> int:
        return self.ring.n

    @property
    def seed_draws(self) -> tuple[int, ...]:
        return (32, 32) if self.cca else (32,)

    @property
    def seed_bytes(self) -> int:
        return sum(self.seed_draws)

    @property
    def public_key_bytes(self) -> int:
        return 14 * self.n // 8 + 32

    @property
    def secret_key_bytes(self) -> int:
        return 14 * self.n // 8 + self.cca * (self.public_key_bytes + 64)

    @property
    def ciphertext_bytes(self) -> int:
        return 17 * self.n // 8 + self.cca * 32


@dataclass(frozen=True, kw_only=True)
class QTesla:
    """The provably secure sets of round 2 of NIST's process, as revised in November 2019."""

    kind: ClassVar[str] = "signature"
    flow: ClassVar[str] = "qtesla"
    family: ClassVar[str] = "qtesla"
    seed_bytes: ClassVar[int] = 32
    coins_bytes: ClassVar[int] = 32
    sigma: ClassVar[float] = 8.5

    id: int
    name: str
    ring: Ring
    k: int
    h: int
    bound: int  # E and S, on the sum of a secret's h largest coefficients
    mask_bits: int  # of y and z: B = 2^(mask_bits - 1) - 1
    d: int
    first_blocks: int  # of cSHAKE128, in GenA's first call
    precision: int  # of the Gaussian sampler
    tail_cut: int

    @property
    def n(self) -> int:
        return self.ring.n

    @property
    def q_bits(self) -> int:
        return self.ring.bits

    @property
    def public_key_bytes(self) -> int:
        return self.k * self.n * self.q_bits // 8 + 32

    @property
    def secret_key_bytes(self) -> int:
        return (self.k + 1) * self.n + 104

    @property
    def signature_bytes(self) -> int:
        return self.n * self.mask_bits // 8 + 32


class MessageFormat(IntEnum):
    """What the data given to ML-DSA signing or verification is."""

    PURE = 0  # the message M: FIPS 204, Algorithms 2 and 3
    PREHASH = 1  # the hash's DER OID, then the digest: Algorithms 4 and 5
    INTERNAL = 2  # the formatted message M': Algorithms 7 and 8
    MU = 3  # the 64-byte message representative


KemSet = MlKem | Saber | Frodo | NewHope | ExperimentalSet
SignatureSet = MlDsa | QTesla
ParameterSet = KemSet | SignatureSet

# fmt: off
_SETS: tuple[ParameterSet, ...] = (
    MlKem(id=1, name="ML-KEM-512", k=2, eta1=3, du=10, dv=4),
    MlKem(id=2, name="ML-KEM-768", k=3, eta1=2, du=10, dv=4),
    MlKem(id=3, name="ML-KEM-1024", k=4, eta1=2, du=11, dv=5),
    MlDsa(id=4, name="ML-DSA-44", k=4, l=4, eta=2, tau=39, log_gamma1=17, gamma2_divisor=88,
          omega=80, commitment_bytes=32),
    MlDsa(id=5, name="ML-DSA-65", k=6, l=5, eta=4, tau=49, log_gamma1=19, gamma2_divisor=32,
          omega=55, commitment_bytes=48),
    MlDsa(id=6, name="ML-DSA-87", k=8, l=7, eta=2, tau=60, log_gamma1=19, gamma2_divisor=32,
          omega=75, commitment_bytes=64),
    Saber(id=7, name="LightSaber", k=2, mu=10, dv=3),
    Saber(id=8, name="Saber", k=3, mu=8, dv=4),
    Saber(id=9, name="FireSaber", k=4, mu=6, dv=6),
    *_frodo_sets(10, "FrodoKEM-{}-SHAKE", salted=True),
    *_frodo_sets(13, "eFrodoKEM-{}-SHAKE", salted=False),
    *_frodo_sets(16, "FrodoKEM-{}-Trivium", salted=True, trivium=True),
    *(NewHope(id=19 + i, name=f"NewHope{ring.n}-{way}", ring=ring, cca=way == "CCA")
      for i, (way, ring) in enumerate(product(("CCA", "CPA"), NEWHOPE_RINGS))),
    QTesla(id=23, name="qTESLA-p-I", ring=QTESLA_RINGS[0], k=4, h=25, bound=554, mask_bits=20,
           d=22, first_blocks=108, precision=62, tail_cut=77),
    QTesla(id=24, name="qTESLA-p-III", ring=QTESLA_RINGS[1], k=5, h=40, bound=901, mask_bits=22,
           d=24, first_blocks=180, precision=124, tail_cut=110),
)
_SETS += tuple(
    replace(s, id=24 + s.id, name=f"Kyber{256 * s.k}", round3=True)
    for s in _SETS if isinstance(s, MlKem)
) + tuple(
    replace(s, id=24 + s.id, name=f"Dilithium{level}", commitment_bytes=32, round3=True)
    for s, level in zip((s for s in _SETS if isinstance(s, MlDsa)), (2, 3, 5), strict=True)
)
# fmt: on

PARAMETER_SETS = {parameters.name: parameters for parameters in _SETS}
FAMILY_FLOWS = {parameters.family: parameters.flow for parameters in _SETS}
FLOWS = (*dict.fromkeys(FAMILY_FLOWS.values()), ExperimentalSet.flow)
DEFAULT_FAMILIES = ("ml-kem", "ml-dsa")


def sets_of(families: Iterable[str]) -> list[ParameterSet]:
    return [parameters for parameters in _SETS if parameters.family in families]


def qtesla_sets(rings: Iterable[Ring]) -> list[QTesla]:
    """Those that use these rings, in their order. The hardware takes its constants from them."""
    return [s for ring in rings for s in _SETS if isinstance(s, QTesla) and s.ring == ring]
