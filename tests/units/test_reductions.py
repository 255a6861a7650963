"""The reducers, the multipliers and the NTT's unreduced values, at their extremes."""

import itertools
from functools import cache
from unittest import mock

import numpy as np
import pytest
from amaranth.hdl import Fragment, Module
from bench import DSA, KEM, make_config
from codec_model import DSA_Q, KEM_Q
from depth import both_depths
from verilated import Verilated, assert_equal, batches

from pqcore.arithmetic.barrett import BarrettReducer
from pqcore.multiplier.lanes import MultiplierLanes, Twister
from pqcore.ntt import butterfly, pipeline
from pqcore.rings import KEM_RING

both_widths = pytest.mark.parametrize("lanes", [2, 4])
MODULI = {KEM: KEM_Q, DSA: DSA_Q}


def roots(ring):
    """FIPS 203, Section 4.3; FIPS 204, Section 2.5."""
    zeta, bits = {KEM: (17, 7), DSA: (1753, 8)}[ring]
    reverse = (int(f"{i:0{bits}b}"[::-1], 2) for i in range(1 << bits))
    return [pow(zeta, 2 * i + 1, MODULI[ring]) for i in reverse]


def reducers(fragment):
    for origin in fragment.origins or ():
        if isinstance(origin, BarrettReducer):
            yield tuple(zip(origin.primes, origin.bounds, strict=True))
    for child, *_ in fragment.subfragments:
        yield from reducers(child)


@both_depths
@pytest.mark.parametrize("user", [MultiplierLanes, pipeline.TransformPipeline])
def test_reducers(user, complete):
    """Every input modulo 3329. Modulo 8380417, both sides of every multiple of q.

    The estimate of the quotient never falls as the input rises, so those stand for all between.
    """
    (moduli,) = {
        m for lanes in (2, 4) for m in reducers(Fragment.get(user(make_config(lanes)), None))
    }
    dut = BarrettReducer(moduli)
    model = Verilated(dut, {"i": (dut.i, 0), "ring": (dut.modulus, 0)}, {"o": (dut.o, dut.LATENCY)})
    for ring, (q, bound) in enumerate(moduli):
        assert q == MODULI[ring]
        multiples = np.arange(0, bound + q, q)
        if not complete and len(multiples) > 100_000:
            multiples = np.r_[multiples[:1000], multiples[::101], multiples[-10_000:]]
        for offset in range(q) if complete and ring == KEM else (-1, 0, q // 2):
            for i in batches(np.clip(multiples + offset, 0, bound)):
                assert_equal(model(i=i, ring=ring)["o"][:, 0], i % q, i=i)


@cache
def multiplier(lanes):
    m, config = Module(), make_config(lanes)
    m.submodules.twister = twister = Twister(config, KEM_RING)
    m.submodules.lanes = dut = MultiplierLanes(config)
    m.d.comb += dut.twisted.eq(twister.o)
    names = ("x", "y", "addend", "ring", "unit", "negate")
    inputs = {name: (getattr(dut, name), twister.LATENCY) for name in names}
    inputs |= {"early_y": (twister.i, 0), "time": (twister.time, 0)}
    return Verilated(m, inputs, {"o": (dut.o, twister.LATENCY + dut.LATENCY)})


def check_products(lanes, ring, x, y, addend):
    """Each operand is a run of polynomials, which need not end on a whole one."""
    if ring == KEM:  # FIPS 203, Algorithm 12
        gamma = np.resize(roots(KEM), len(x) // 2)
        (x0, x1), (y0, y1) = x.reshape(-1, 2).T, y.reshape(-1, 2).T
        product = np.stack([x0 * y0 + x1 * y1 * gamma, x0 * y1 + x1 * y0], axis=1)
    else:
        product = x * y
    x, y, addend, product = (values.reshape(-1, lanes) for values in (x, y, addend, product))
    operands = {"x": x, "y": y, "addend": addend, "time": np.arange(len(x)) % (256 // lanes)}
    for unit, negate, term in ((0, 0, product), (1, 0, x), (1, 1, -x)):
        found = multiplier(lanes)(**operands, early_y=y, ring=ring, unit=unit, negate=negate)
        assert_equal(found["o"], (addend + term) % MODULI[ring], **operands)


@both_widths
def test_products_of_extremes(lanes):
    """The ends of the range and of each DSP block's share, in every combination and place."""
    ends = np.array(list(itertools.product([0, 1, KEM_Q - 1], repeat=6))).reshape(-1, 3, 1, 2)
    check_products(lanes, KEM, *np.tile(ends, (128, 1)).swapaxes(0, 1).reshape(3, -1))

    powers = [2**bit + step for bit in range(23) for step in (-1, 0)]
    ends = [*powers, *(DSA_Q - 1 - power for power in powers), DSA_Q // 2, DSA_Q // 2 + 1]
    x, y = np.repeat(list(itertools.product(ends, repeat=2)), lanes, axis=0).T
    for addend in (0 * x, 0 * x + DSA_Q - 1, -x * y % DSA_Q, (-1 - x * y) % DSA_Q):
        check_products(lanes, DSA, x, y, addend)


@both_widths
def test_every_twist(lanes):
    """Each y1 meets each pair's gamma, among operands as large as they can be."""
    for y1 in np.array_split(np.arange(KEM_Q), 32):
        x, y, addend = np.full((3, 256 * len(y1)), KEM_Q - 1)
        y[1::2] = np.repeat(y1, 128)
        check_products(lanes, KEM, x, y, addend)


@both_widths
@both_depths
def test_products_throughout_the_range(lanes, complete):
    """Every pair of factors modulo 3329, and as many random ones modulo 8380417."""
    rng = np.random.default_rng(lanes)
    count = KEM_Q**2 + 3 if complete else 1 << 16  # whole words
    for pairs in batches(np.arange(count) * 1_000_003 % KEM_Q**2):
        addend = rng.integers(KEM_Q, size=len(pairs))
        check_products(lanes, KEM, *divmod(pairs, KEM_Q), addend)
        check_products(lanes, DSA, *rng.integers(DSA_Q, size=(3, len(pairs))))


class Transforms:
    """The NTT's pipeline, with a probe on the values that leave its last layer."""

    def __init__(self, lanes):
        dut = pipeline.TransformPipeline(make_config(lanes))
        with mock.patch.object(butterfly, "scalers", wraps=butterfly.scalers) as scalers:
            design = Fragment.get(dut, None)
        token = dut.i_token
        inputs = {name: (token[name], 0) for name in ("start", "ring", "inverse")}
        outputs = {}
        for inverse, (*_, to_scalers, _, to_end) in enumerate(dut._entries):
            outputs["unreduced", inverse] = scalers.call_args.args[2], 2 + to_scalers
            outputs["results", inverse] = dut.o, 2 + to_end
        self.lanes, self.model = lanes, Verilated(design, inputs | {"i": (dut.i, 2)}, outputs)

    def check(self, ring, inverse, polys):
        """Returns the unreduced values of each polynomial."""
        words = polys.reshape(-1, self.lanes)
        start = np.arange(len(words)) % (256 // self.lanes) == 0
        found = self.model(i=words, start=start, ring=ring, inverse=inverse)
        results = found["results", inverse].reshape(-1, 256)
        plain, transformed = (results, polys) if inverse else (polys, results)
        assert results.max() < MODULI[ring]
        assert_equal(evaluate(ring, plain), transformed, given=polys)
        return found["unreduced", inverse].reshape(-1, 256)


transforms = cache(Transforms)


@cache
def powers_of_roots(ring):
    matrix = [[pow(root, power, MODULI[ring]) for root in roots(ring)] for power in range(256)]
    return np.kron(matrix[:128], np.eye(2, dtype=int)) if ring == KEM else np.array(matrix)


def evaluate(ring, polys):
    """The NTT by its definition."""
    return polys @ powers_of_roots(ring) % MODULI[ring]


@both_widths
@pytest.mark.parametrize("inverse", [0, 1])
@pytest.mark.parametrize("ring", MODULI)
class TestTransforms:
    def test_square_waves_and_impulses(self, lanes, ring, inverse):
        waves = np.bitwise_count(np.bitwise_and.outer(np.arange(256), np.arange(256))) & 1
        for shapes in (waves, 1 - waves, np.eye(256)):
            transforms(lanes).check(ring, inverse, shapes.astype(int) * (MODULI[ring] - 1))

    @both_depths
    def test_inputs_bred_for_growth(self, lanes, ring, inverse, complete):
        """Keeps whichever change drives a value furthest from zero, in each direction."""
        rng, q = np.random.default_rng(0), MODULI[ring]
        for sign in (1, -1):
            best, records = rng.integers(q, size=256), []
            for _ in range(300 if complete else 15):
                polys = np.tile(best, (32, 1))
                polys[np.arange(1, 32), rng.integers(256, size=31)] = rng.integers(q, size=31)
                growth = (sign * transforms(lanes).check(ring, inverse, polys)).max(axis=1)
                best = polys[growth.argmax()]
                records.append(growth.max())
            assert records == sorted(records) and records[-1] > records[0]
