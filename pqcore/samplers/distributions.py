"""How each distribution maps a field of random bits to a coefficient."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from amaranth.hdl import Const, Mux, Value

from ..arithmetic.modular import choose
from ..commands import Distribution, Function
from ..config import EngineConfig
from ..experiments import Experiment
from ..keccak.core import HEADER
from ..keccak.functions import PARAMETERS
from ..repertoire import TASK_DISTRIBUTIONS
from ..rings import DSA_RING, KEM_RING, Ring


class Candidate(NamedTuple):
    """If accepted, the coefficient is value + offset, plus q if that sum is `negative`."""

    accept: Value
    value: Value
    negative: Value


@dataclass(frozen=True)
class Rule:
    ring: Ring
    decode: Callable[[Value], Candidate]
    width: int  # of a field
    blocks: int  # of output that nearly always suffice, under the standard's choice of function
    offset: int = 0
    keystream: bool = False  # whether the output only keys Trivium, which gives the fields


def _uniform(q: int, field: Value) -> Candidate:
    """FIPS 203, Algorithm 7, line 8; FIPS 204, Algorithm 14."""
    value = field[: q.bit_length()]
    return Candidate(value < q, value, Const(0))


def _small(table: list[int | None], field: Value) -> Candidate:
    """Looks the field up; None rejects it."""
    return Candidate(
        accept=choose(field, [entry is not None for entry in table]),
        value=choose(field, [entry or 0 for entry in table]),
        negative=choose(field, [(entry or 0) < 0 for entry in table]),
    )


def _binomial(eta: int) -> Callable[[Value], Candidate]:
    """FIPS 203, Algorithm 8."""
    counts = [bits.bit_count() for bits in range(1 << eta)]
    return partial(_small, [x - y for y in counts for x in counts])


def _bounded(eta: int) -> Callable[[Value], Candidate]:
    """FIPS 204, Algorithm 15."""
    values = 2 * eta + 1
    return partial(_small, [eta - b % values if b < 16 - 16 % values else None for b in range(16)])


def _mask(field: Value) -> Candidate:
    """gamma1 - x: FIPS 204, Algorithm 19. Inverting x's low bits gives one less, with no adder."""
    gamma1 = 1 << len(field) - 1
    value = (field ^ (gamma1 - 1)).as_signed()
    return Candidate(Const(1), value, field[-1] & field[:-1].any())


def _signed(field: Value) -> Candidate:
    return Candidate(Const(1), field.as_signed(), field[-1])


# UNIFORM_KEM needs a fourth block for one polynomial in 120; no other rule runs out for as many
# as one in 50,000.
RULES = {
    Distribution.UNIFORM_KEM: Rule(KEM_RING, partial(_uniform, KEM_RING.q), width=12, blocks=3),
    Distribution.BINOMIAL_2: Rule(KEM_RING, _binomial(2), width=4, blocks=1),
    Distribution.BINOMIAL_3: Rule(KEM_RING, _binomial(3), width=6, blocks=2),
    Distribution.UNIFORM_DSA: Rule(DSA_RING, partial(_uniform, DSA_RING.q), width=24, blocks=5),
    Distribution.BOUNDED_2: Rule(DSA_RING, _bounded(2), width=4, blocks=2),
    Distribution.BOUNDED_4: Rule(DSA_RING, _bounded(4), width=4, blocks=2),
    Distribution.MASK_17: Rule(DSA_RING, _mask, width=18, blocks=5, offset=1),
    Distribution.MASK_19: Rule(DSA_RING, _mask, width=20, blocks=5, offset=1),
    # Its fields come from the shuffle, not straight from the sponge.
    Distribution.CHALLENGE: Rule(DSA_RING, _signed, width=2, blocks=1),
}


def _stepped(q: int, field: Value) -> Candidate:
    """The first part that is below q; or else the last, less q."""
    bits = q.bit_length()
    parts = [field[start : start + bits] for start in range(0, len(field), bits)]
    value = parts[-1] - q
    for part in reversed(parts):
        value = Mux(part < q, part, value)
    return Candidate(Const(1), value, Const(0))


def _counted(field: Value) -> Candidate:
    """The ones in its low half, less those in the high half."""

    def ones(bits: Value) -> Value:
        middle = len(bits) // 2
        return ones(bits[:middle]) + ones(bits[middle:]) if middle else bits

    difference = ones(field[: len(field) // 2]) - ones(field[len(field) // 2 :])
    return Candidate(Const(1), difference, difference < 0)


def _experimental_rules(scheme: Experiment, n: int) -> dict[Distribution, Rule]:
    def rule(
        decode: Callable[[Value], Candidate], width: int, way: Function, trivium: bool
    ) -> Rule:
        blocks = 1 if trivium else -(-n * width // (64 * PARAMETERS[way].rate))
        limit = blocks if blocks >> HEADER["blocks"].width == 0 else 0  # zero sets no limit
        return Rule(scheme.ring, decode, width, limit, keystream=trivium)

    noise = rule(_counted, 2 * scheme.noise, Function.SHAKE256, scheme.generator == "trivium")
    rules = {Distribution.EXPERIMENTAL_NOISE: noise}
    if scheme.ring.has_ntt:
        decode, width = partial(_stepped, scheme.q), scheme.q_bits * (scheme.steps + 1)
        uniform = rule(decode, width, Function.SHAKE128, scheme.generator != "shake")
        rules[Distribution.EXPERIMENTAL_UNIFORM] = uniform
    return rules


def rules_for(config: EngineConfig) -> dict[Distribution, Rule]:
    """The distributions that this engine has."""
    if config.experiment:
        return _experimental_rules(config.experiment, config.n)
    wanted = TASK_DISTRIBUTIONS[config.task] if config.task else RULES
    return {
        name: rule for name, rule in RULES.items() if name in wanted and rule.ring in config.rings
    }
