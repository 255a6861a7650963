"""The byte unit against Python's slices."""

import random

import pytest
from bench import DRAIN, WIPE, Bench, make_config

from pqcore.codec import ByteUnit
from pqcore.commands import Op, encode

LENGTHS = [*range(18), 31, 32, 33, 400]
SOURCE, TARGET, SECRET, CHOSEN = 3, 1005, 2001, 3006


def make_bench(stall=0.0):
    config = make_config(2)
    return Bench(ByteUnit(config), config, stall=stall)


def compare(length, secret=0):
    return encode(Op.COMPARE, address=TARGET, source=SOURCE, length=length, secret=secret)


def select(address=CHOSEN):
    return encode(Op.SELECT, address=address, source=SECRET, length=32)


@pytest.mark.parametrize("stall", [0.0, 0.7])
def test_copy_and_clear(stall):
    bench, rng = make_bench(stall), random.Random(0)
    expected, commands = bytearray(bench.memory), []
    for length in LENGTHS:
        source, copy, clear = rng.randrange(1000), *rng.sample(range(2000, 15000), 2)
        commands.append(encode(Op.COPY, address=copy, source=source, length=length))
        commands.append(encode(Op.CLEAR, address=clear, length=length))
        expected[copy : copy + length] = expected[source : source + length]
        expected[clear : clear + length] = bytes(length)
    assert bench.run(commands).memory == expected
    assert not bench.flags


def test_clear_all_of_memory():
    bench = make_bench()
    assert not any(bench.run([encode(Op.CLEAR, length=len(bench.memory))]).memory)


@pytest.mark.parametrize("stall", [0.0, 0.5])
@pytest.mark.parametrize("place", [0, 7, 8, 13, 32])
def test_compare_sees_exactly_its_range(place, stall):
    bench = make_bench(stall)
    bench.write(TARGET, bench.read(SOURCE, 400))
    bench.memory[TARGET + place] ^= 1 << place % 8
    before = bytes(bench.memory)
    assert not bench.run([compare(length) for length in LENGTHS if length <= place]).flags
    longer = [compare(length) for length in LENGTHS if length > place]
    assert bench.run([*longer, compare(place)]).flags["differs"] == len(longer)
    assert bench.memory == before


def test_select_follows_a_secret_compare_in_constant_time():
    times = []
    for place in (None, 0, 99):
        bench = make_bench()
        bench.write(TARGET, bench.read(SOURCE, 100))
        expected = bench.read(CHOSEN, 64)
        if place is not None:
            bench.memory[TARGET + place] ^= 0x80
            expected = bench.read(SECRET, 32) + expected[32:]
        # An equal range does not undo a difference, and the second SELECT has forgotten it.
        bench.run([compare(100, secret=1), compare(0, secret=1), select(), select(CHOSEN + 32)])
        assert bench.read(CHOSEN, 64) == expected
        assert not bench.flags
        times.append(bench.retired)
    assert times[0] == times[1] == times[2]


def test_select_ignores_a_public_compare():
    bench = make_bench()
    before = bytes(bench.memory)
    assert bench.run([compare(32), select()]).memory == before
    assert bench.flags["differs"] == 1


@pytest.mark.parametrize(
    ("command", "cycles"),
    [(encode(Op.CLEAR, length=32), 7), (select(), 11), (compare(32), 15), (compare(1088), 279)],
    ids=["clear", "select", "short compare", "long compare"],
)
def test_latency(command, cycles):
    assert make_bench().run([command]).retired == [cycles]


@pytest.mark.parametrize("ending", [DRAIN, ("wait", 20)], ids=["idle", "interrupted"])
def test_wipe_leaves_nothing(ending):
    states = []
    for seed in range(2):
        bench = make_bench()
        bench.write(SOURCE, random.Random(seed).randbytes(400))
        bench.write(TARGET, random.Random(0).randbytes(400))
        script = [compare(32, secret=1), compare(400, secret=1), ending, WIPE]
        states.append(bench.run(script, keep_state=True).state)
    assert states[0] == states[1]
