"""One round of Keccak-f[1600] on 25 lanes; lane x + 5y is A[x, y] of FIPS 202."""

from collections.abc import Sequence
from functools import reduce
from operator import xor

from amaranth.hdl import Module, Signal, Value

LANES = 25
LANE_BITS = 64
ROUNDS = 24

# Left to itself, ABC maps a round to 4,600 LUTs or more, and `keep` on wires does not help.
# A Yosys script gets 2,900 by running KEEP_LUT_BOUNDARIES before it flattens the design.
LUT_BOUNDARY = "lut_boundary"
KEEP_LUT_BOUNDARIES = f"setattr -mod -set keep_hierarchy 1 a:{LUT_BOUNDARY} %m"


def _rotations() -> list[int]:
    """FIPS 202, Algorithm 2."""
    offsets = [0] * LANES
    x, y = 1, 0
    for t in range(LANES - 1):
        offsets[x + 5 * y] = (t + 1) * (t + 2) // 2 % LANE_BITS
        x, y = y, (2 * x + 3 * y) % 5
    return offsets


def _round_constants() -> list[int]:
    """FIPS 202, Algorithms 5 and 6."""
    constants, register = [0] * ROUNDS, 1
    for index in range(ROUNDS):
        for j in range(7):
            constants[index] |= (register & 1) << (1 << j) - 1
            register = register << 1 ^ (0x171 if register & 0x80 else 0)
    return constants


ROTATIONS = _rotations()
ROUND_CONSTANTS = _round_constants()


def _xor_in_own_luts(m: Module, name: str, *lanes: Value) -> Signal:
    """The XOR of `lanes`, in a submodule of its own that carries LUT_BOUNDARY."""
    m.submodules[name] = inner = Module()
    marked = Signal(LANE_BITS, attrs={LUT_BOUNDARY: 1})
    result = Signal(LANE_BITS, name=name)
    inner.d.comb += [marked.eq(reduce(xor, lanes)), result.eq(marked)]
    return result


def round_without_iota(m: Module, state: Sequence[Value]) -> list[Value]:
    """chi(pi(rho(theta(state)))), which maps zero to zero.

    A result depends on three neighbours in a row, each the XOR of a state bit and theta's effect.
    With two of a row's five formed beforehand that makes at most five inputs, so the caller can
    XOR in a sixth for nothing: 320 + 320 + 640 + 1600 LUTs, three deep.
    """
    parity = [_xor_in_own_luts(m, f"parity{x}", *state[x::5]) for x in range(5)]
    sides = [(parity[x - 1], parity[(x + 1) % 5].rotate_left(1)) for x in range(5)]
    effect = [_xor_in_own_luts(m, f"effect{x}", *sides[x]) for x in range(5)]  # Algorithm 1

    result = []
    for y in range(5):
        row = []
        for x in range(5):
            column = (x + 3 * y) % 5  # pi: Algorithm 3
            source = column + 5 * x
            if x in (0, 2):
                lane = _xor_in_own_luts(m, f"theta{source}", state[source], *sides[column])
            else:
                lane = Signal(LANE_BITS, name=f"theta{source}")
                m.d.comb += lane.eq(state[source] ^ effect[column])
            row.append(lane.rotate_left(ROTATIONS[source]))
        result += [row[x] ^ ~row[(x + 1) % 5] & row[(x + 2) % 5] for x in range(5)]  # Algorithm 4
    return result
