"""One round of Keccak-f[1600] on 25 lanes; lane x + 5y is A[x, y] of FIPS 202."""

from collections.abc import Sequence
from functools import reduce
from operator import xor

from amaranth.hdl import Module, Signal, Value

from ..boundaries import in_own_luts

LANES = 25
LANE_BITS = 64
ROUNDS = 24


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


def keccak_round(m: Module, state: Sequence[Value], addend: Sequence[Value]) -> list[Signal]:
    """chi(pi(rho(theta(state)))), which maps zero to zero, XOR `addend` in the first lanes.

    Iota is the caller's, through `addend`, each bit of which may depend on three others. That makes
    320 + 1600 + 1600 LUTs, three deep.
    """
    parity = [in_own_luts(m, f"parity{x}", reduce(xor, state[x::5])) for x in range(5)]
    effect = [parity[x - 1] ^ parity[(x + 1) % 5].rotate_left(1) for x in range(5)]  # Algorithm 1

    result: list[Signal] = []
    for y in range(5):
        row = []
        for x in range(5):
            column = (x + 3 * y) % 5  # pi: Algorithm 3
            source = column + 5 * x
            lane: Value = in_own_luts(m, f"theta{source}", state[source] ^ effect[column])
            row.append(lane.rotate_left(ROTATIONS[source]))
        for x in range(5):
            index = x + 5 * y
            lane = row[x] ^ ~row[(x + 1) % 5] & row[(x + 2) % 5]  # Algorithm 4
            if index < len(addend):
                lane ^= addend[index]
            result.append(in_own_luts(m, f"chi{index}", lane))
    return result
