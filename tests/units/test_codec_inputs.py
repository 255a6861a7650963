"""The codec's arithmetic on every input, in every lane.

ML-DSA's eight million coefficients take minutes in all. The quick tests take those next to each
point where a result can jump, and a sample of the rest.
"""

from functools import cache

import numpy as np
import pytest
from bench import DSA, KEM, make_config
from codec_model import DSA_Q, GAMMA2, KEM_Q, compress, decompress, split, use_hint
from depth import DEPTHS
from verilated import Verilated, assert_equal, batches, on_every_lane

from pqcore.codec.combiner import Combiner
from pqcore.codec.rounder import Rounder
from pqcore.codec.scaler import Scaler
from pqcore.commands import Combine, Op, Rounding, encode

pytestmark = pytest.mark.parametrize("lanes", [2, 4])

MODULI = {KEM: KEM_Q, DSA: DSA_Q}
NORM_BOUNDS = [  # FIPS 204, Algorithm 7, lines 23 and 28, for each parameter set
    *((Rounding.CENTRE, bound) for bound in (2**17 - 78, 2**19 - 196, 2**19 - 120)),
    *((Rounding.CENTRE, gamma2) for gamma2 in GAMMA2.values()),
    (Rounding.GAMMA2_88, GAMMA2[Rounding.GAMMA2_88] - 78),
    *((Rounding.GAMMA2_32, GAMMA2[Rounding.GAMMA2_32] - beta) for beta in (196, 120)),
]


@pytest.fixture(params=DEPTHS)
def below(request):
    """A function that gives the numbers below a limit, in batches."""

    def numbers(limit):
        if request.param or limit <= 1 << 16:
            return batches(np.arange(limit))
        steps = [*((gamma2, 200) for gamma2 in GAMMA2.values()), (1 << 17, 200), (1 << 12, 2)]
        near = [
            np.add.outer(np.r_[0:limit:step, limit], np.r_[-reach : reach + 1]).ravel()
            for step, reach in steps
        ]
        near += [limit - 1 - offsets for offsets in near]
        sample = np.random.default_rng(0).integers(limit, size=10_000)
        return batches(np.unique(np.concatenate([*near, sample]) % limit))

    return numbers


@cache
def rounder(lanes):
    dut = Rounder(make_config(lanes))
    inputs = {"command": (dut.command, 0), "start": (dut.start, 0), "r": (dut.r, 1)}
    outputs = {"fields": (dut.fields, 1 + dut.latency), "outside": (dut.outside, 2 + dut.latency)}
    return Verilated(dut, inputs | {"b": (dut.b, 1)}, outputs)


def check_rounder(lanes, op, r, expected, b=None, **fields):
    """`expected` holds the packed fields or, for a command with no width, the verdicts."""
    b = DSA_Q - 1 - r if b is None else b  # which must make no difference
    r, b, expected = (on_every_lane(values, lanes) for values in (r, b, expected))
    found = rounder(lanes)(command=encode(op, **fields), start=1, r=r, b=b)
    if "width" in fields:
        mask = (1 << fields["width"]) - 1
        assert_equal(found["fields"] & mask, expected & mask, r=r, b=b, **fields)
    else:
        assert_equal(found["outside"] >> np.arange(lanes) & 1, expected, r=r, b=b, **fields)


def test_compress(lanes):
    r = np.arange(KEM_Q)
    for width in range(1, 12):
        check_rounder(lanes, Op.COMPRESS, r, compress(r, width), ring=KEM, width=width)


def test_plain_packing(lanes, below):
    for ring, q in MODULI.items():
        for r in below(q):
            check_rounder(lanes, Op.PACK, r, r, ring=ring, width=q.bit_length())


@pytest.mark.parametrize("rounding", Rounding)
def test_power2round_and_decompose(lanes, below, rounding):
    log_bias = 12 if rounding == Rounding.POWER2 else 19
    for r in below(DSA_Q):
        high, low = split(r, rounding)
        fields = {"ring": DSA, "rounding": rounding, "width": 23}
        check_rounder(lanes, Op.PACK_HIGH, r, high, **fields)
        check_rounder(lanes, Op.PACK_LOW, r, 2**log_bias - low, log_bias=log_bias, **fields)


@pytest.mark.parametrize("rounding", GAMMA2)
def test_use_hint(lanes, below, rounding):
    for r in below(DSA_Q):
        for hint in (r & 1, ~r & 1):
            expected = use_hint(hint, r, rounding)
            check_rounder(
                lanes, Op.USE_HINTS, r, expected, hint, ring=DSA, rounding=rounding, width=6
            )


@pytest.mark.parametrize("rounding", GAMMA2)
def test_make_hint(lanes, below, rounding):
    """Each b, against the values whose distance from its high part is gamma2 or next to it."""
    gamma2 = GAMMA2[rounding]
    for b in below(DSA_Q):
        high, _ = split(b, rounding)
        distances = (-gamma2 - 1, -gamma2, -gamma2 + 1, gamma2, gamma2 + 1, b * 7919)
        for distance in distances:
            r = (2 * gamma2 * high + distance) % DSA_Q
            differs = split(r, rounding)[0] != high
            check_rounder(lanes, Op.MAKE_HINTS, r, differs, b, ring=DSA, rounding=rounding)


@pytest.mark.parametrize(("rounding", "bound"), NORM_BOUNDS)
def test_norm(lanes, below, rounding, bound):
    for r in below(DSA_Q):
        fails = abs(split(r, rounding)[1]) >= bound
        check_rounder(lanes, Op.CHECK_NORM, r, fails, ring=DSA, rounding=rounding, bound=bound)


@cache
def combiner(lanes):
    dut = Combiner(make_config(lanes))
    inputs = {"command": (dut.command, 0), "start": (dut.start, 0)}
    inputs |= {"a": (dut.a, 1), "b": (dut.b, 2)}
    return Verilated(dut, inputs, {"r": (dut.r, 1 + dut.LATENCY)})


@pytest.mark.parametrize(
    ("combine", "sign"), [(Combine.A, 0), (Combine.SUM, 1), (Combine.DIFFERENCE, -1)]
)
def test_sums_and_differences(lanes, below, combine, sign):
    """Every pair modulo 3329. Modulo 8380417, each a with the b that give 0 and -1."""

    def check(ring, a, b):
        expected = (a + sign * b) % MODULI[ring]
        a, b, expected = (on_every_lane(values, lanes) for values in (a, b, expected))
        command = encode(Op.PACK, ring=ring, combine=combine)
        assert_equal(combiner(lanes)(command=command, start=1, a=a, b=b)["r"], expected, a=a, b=b)

    for pairs in below(KEM_Q**2):
        check(KEM, *divmod(pairs, KEM_Q))
    for a in below(DSA_Q):
        for result in (0, -1):
            check(DSA, a, (sign or 1) * (result - a) % DSA_Q)


@cache
def scaler(lanes):
    dut = Scaler(make_config(lanes))
    outputs = {"values": (dut.coefficients, dut.LATENCY), "flag": (dut.out_of_range, dut.LATENCY)}
    return Verilated(dut, {"command": (dut.command, 0), "x": (dut.fields, 0)}, outputs)


def check_scaler(lanes, op, x, expected, largest=2**23, **fields):
    """Fields above `largest` raise the flag, which the lanes share: so each also goes alone."""
    command, spread = encode(op, **fields), on_every_lane(x, lanes)
    found = scaler(lanes)(command=command, x=spread)
    assert_equal(found["values"], on_every_lane(expected, lanes), x=spread, **fields)
    assert_equal(found["flag"][:, 0], (spread > largest).any(axis=1), x=spread, **fields)
    for lane in range(lanes * (x.max() > largest)):
        alone = np.outer(x, np.arange(lanes) == lane)
        assert_equal(scaler(lanes)(command=command, x=alone)["flag"][:, 0], x > largest, x=alone)


def test_decompress(lanes):
    for width in range(1, 12):
        x = np.arange(1 << width)
        check_scaler(lanes, Op.DECOMPRESS, x, decompress(x, width), ring=KEM, width=width)


def test_unpacking_t1(lanes):
    x = np.arange(1 << 10)
    check_scaler(lanes, Op.UNPACK_HIGH, x, -x * 2**13 % DSA_Q, ring=DSA, width=10)


def test_plain_unpacking(lanes, below):
    for ring, q in MODULI.items():
        for x in below(1 << q.bit_length()):
            check_scaler(lanes, Op.UNPACK, x, x % q, q - 1, ring=ring, width=q.bit_length())


def test_centred_unpacking(lanes, below):
    for width, log_bias in [(3, 1), (4, 2), (13, 12), (18, 17), (20, 19)]:  # s, t0 and z
        fields, bias = {"ring": DSA, "width": width, "log_bias": log_bias}, 1 << log_bias
        for x in below(1 << width):
            check_scaler(lanes, Op.UNPACK_CENTRED, x, (bias - x) % DSA_Q, 2 * bias, **fields)
