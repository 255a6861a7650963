"""How each distribution maps a field of random bits to a coefficient."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from amaranth.hdl import Const, Value

from ..arithmetic.modular import choose
from ..commands import Distribution
from ..config import EngineConfig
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


def rules_for(config: EngineConfig) -> dict[Distribution, Rule]:
    """The distributions that this engine has."""
    wanted = TASK_DISTRIBUTIONS[config.task] if config.task else RULES
    return {
        name: rule for name, rule in RULES.items() if name in wanted and rule.ring in config.rings
    }
