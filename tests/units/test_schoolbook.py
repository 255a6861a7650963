import random

import pytest
from bench import WIPE, Bench

from pqcore.commands import Op, encode
from pqcore.config import EngineConfig
from pqcore.rings import Ring
from pqcore.schoolbook import SchoolbookUnit


def make_bench(q, n, lanes, word_lanes=4):
    butterflies = (n.bit_length() - 1) * word_lanes // 2
    ring = Ring(name="test", q=q, n=n)
    config = EngineConfig(rings=(ring,), butterflies=butterflies, schoolbook_lanes=lanes)
    return Bench(SchoolbookUnit(config), config)


def dot(left, right, q):
    n = len(left[0])
    total = [0] * n
    for a, b in zip(left, right, strict=True):
        for i, x in enumerate(a):
            for j, y in enumerate(b):
                total[(i + j) % n] += x * y if i + j < n else -x * y
    return [value % q for value in total]


@pytest.mark.parametrize(
    ("q", "n", "lanes", "word_lanes"),
    [
        *((8192, 64, lanes, 4) for lanes in (16, 64, 128)),
        (8192, 64, 32, 2),
        (7681, 64, 16, 4),
        pytest.param(7681, 64, 128, 4, marks=pytest.mark.slow),
        pytest.param(7681, 256, 256, 4, marks=pytest.mark.slow),
    ],
)
def test_sums_of_products_and_their_time(q, n, lanes, word_lanes):
    bench, rng = make_bench(q, n, lanes, word_lanes), random.Random(lanes)
    largest = 5 if q == 8192 else q // 2
    a = [[rng.choice([0, q - 1, rng.randrange(q)]) for _ in range(n)] for _ in range(3)]
    b = [[rng.randint(-largest, largest) % q for _ in range(n)] for _ in range(2)]
    bench.slots.update(enumerate(a + b))
    bench.run(
        [
            encode(Op.CONVOLVE, dst=8, a=0, b=3, terms=2),
            encode(Op.CONVOLVE, dst=9, a=2, b=4, terms=1),
        ]
    )
    assert bench.slots[8] == dot(a[:2], b, q)
    assert bench.slots[9] == dot(a[2:], b[1:], q)
    assert not bench.flags
    assert bench.retired[1] - bench.retired[0] <= n * n // lanes + 16


@pytest.mark.parametrize("value", [6, -6, 8, 4096 + 5, -9])
def test_a_large_secret_coefficient_is_reported(value):
    bench = make_bench(8192, 64, 64)
    bench.slots[1][63] = value % 8192
    assert bench.run([encode(Op.CONVOLVE, dst=2, a=0, b=1, terms=1)]).flags == {"out_of_range": 1}


def test_a_wipe_in_mid_product_leaves_nothing():
    states = []
    for seed in range(2):
        bench, rng = make_bench(8192, 64, 32), random.Random(seed)
        bench.slots.update({i: [rng.randrange(5) for _ in range(64)] for i in range(2)})
        product = encode(Op.CONVOLVE, dst=2, a=0, b=1, terms=1)
        states.append(bench.run([product, product, ("wait", 190), WIPE], keep_state=True).state)
    assert states[0] == states[1]
