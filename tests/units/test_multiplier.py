import random

import pytest
from bench import WIPE, Bench, make_config, through
from reference import awkward_poly, multiply_ntts

from pqcore.arithmetic.barrett import BarrettReducer
from pqcore.arithmetic.general import GeneralMultiplier
from pqcore.commands import Op, encode
from pqcore.multiplier import MultiplierUnit
from pqcore.rings import DSA_RING, KEM_RING, NEWHOPE_RINGS, QTESLA_RINGS

BOTH = (KEM_RING, DSA_RING)


def make_bench(config, **options):
    unit = MultiplierUnit(config)
    return Bench(unit, config, turns=unit.turns, **options)


@pytest.mark.parametrize(
    ("lanes", "rings", "stall"),
    [
        *((lanes, BOTH, 0) for lanes in (2, 4, 8)),
        (4, BOTH, 0.97),
        (2, BOTH[:1], 0),
        (4, BOTH[1:], 0),
        (4, NEWHOPE_RINGS, 0),
        (2, QTESLA_RINGS, 0),
    ],
)
def test_sums_and_products(lanes, rings, stall):
    bench, rng = make_bench(make_config(lanes, rings), stall=stall), random.Random(lanes)
    for index, ring in enumerate(rings):
        for slot in range(8):
            extreme = slot % 4 == 0
            poly = [ring.q - 1] * ring.n if extreme else awkward_poly(ring, rng)
            bench.slots[8 * index + slot] = poly[:256]
    jobs = [(Op.DOT, 1), (Op.DOT, 4), (Op.ADD, 0), (Op.DOT, 2), (Op.SUBTRACT, 0)]
    commands, expected = [], {}
    for op, terms in jobs:
        for index, ring in enumerate(rings):
            a, b, dst = 8 * index + (not terms), 8 * index + 4 + (not terms), 100 + len(commands)
            if op == Op.DOT:
                parts = [
                    multiply_ntts(ring, bench.slots[a + i], bench.slots[b + i])
                    for i in range(terms)
                ]
            else:
                parts = [bench.slots[a], [y if op == Op.ADD else -y for y in bench.slots[b]]]
            expected[dst] = [sum(column) % ring.q for column in zip(*parts, strict=True)]
            fields = {"terms": terms} if terms else {}
            commands.append(encode(op, ring=index, dst=dst, a=a, b=b, **fields))
    bench.run(commands)
    assert [slot for slot in expected if bench.slots[slot] != expected[slot]] == []


def test_each_term_takes_one_pass():
    commands = [encode(Op.DOT, dst=20, terms=terms) for terms in (1, 3, 1)]
    first, second, third = make_bench(make_config(4)).run(commands).retired
    assert (second - first, third - second) == (3 * 64, 64)


@pytest.mark.parametrize("lanes", [2, 4])
def test_wipe_leaves_nothing_of_the_data(lanes):
    states = []
    for seed in range(2):
        bench = make_bench(make_config(lanes))
        for slot in range(4):
            bench.slots[slot] = awkward_poly(KEM_RING, random.Random(4 * seed + slot))
        script = [encode(Op.DOT, dst=9, terms=4), ("wait", 200), WIPE]
        states.append(bench.run(script, keep_state=True).state)
    assert states[0] == states[1]


def test_reducer_on_both_sides_of_multiples_of_q():
    moduli = [(3329, 2**27), (8380417, 8380417 * 8380416)]
    dut, rng = BarrettReducer(moduli), random.Random(0)
    cases = []
    for _ in range(1000):
        index = rng.randrange(2)
        q, bound = moduli[index]
        multiple = rng.choice([1, bound // q - 1, rng.randrange(1, bound // q)]) * q
        value = multiple + rng.choice([-1, 0, 1, rng.randrange(q)])
        cases.append({"modulus": index, "i": value})
    expected = [case["i"] % moduli[case["modulus"]][0] for case in cases]
    assert through(dut, cases, dut.o, dut.LATENCY) == expected


@pytest.mark.parametrize(
    "primes", [(343576577, 856145921), (2**31 - 1,), (65537,), (40961, 786433)]
)
def test_general_multiplier_around_multiples_of_q(primes):
    dut, rng, cases = GeneralMultiplier(primes, adds=True), random.Random(0), []
    for _ in range(600):
        index = rng.randrange(len(primes))
        q = primes[index]
        x, y = (rng.choice([0, 1, q - 1, q - 2, *rng.choices(range(q), k=4)]) for _ in range(2))
        addend = (rng.choice([-1, 0, 1, rng.randrange(q)]) - x * y) % q
        cases.append({"modulus": index, "x": x, "y": y, "addend": addend})
    expected = [(c["x"] * c["y"] + c["addend"]) % primes[c["modulus"]] for c in cases]
    assert through(dut, cases, dut.o, dut.LATENCY) == expected
