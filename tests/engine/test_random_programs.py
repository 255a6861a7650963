"""Guarded and spread commands in random programs, and words that are no commands at all."""

import hashlib

import pytest
from depth import both_depths
from programs import BYTES, DSA, FIRST_BYTE, MOST_TIMES, SLOTS, random_command, repetitions
from test_engine import engine as engine

from pqcore.commands import (
    COMMAND,
    DEFINITIONS,
    REPEAT,
    Distribution,
    Function,
    Kind,
    Op,
    Spread,
    encode,
)
from pqcore.engine.registers import (
    BYTES_OFFSET,
    QUEUE_OFFSET,
    SLOTS_OFFSET,
    WINDOW_BYTES,
    unit_instances,
)
from pqcore.soc.memory_map import PQCORE_BASE

FAILING_CHECK = encode(Op.CHECK_NORM, ring=DSA, bound=0)


def equivalent_programs(rng, config, rejected):
    """One program with guards and repeats, and one without that must have the same effect.

    A guard's outcome is certain if `rejected` is set from the start, or if nothing can set it.
    """
    together, apart = [], []
    while len(together) < 250:
        op, fields = random_command(rng, config)
        if op in (Op.CHECK_NORM, Op.MAKE_HINTS) and not rejected:
            continue
        guarded = op is not Op.WIPE and rng.random() < 0.3
        times = 1 if op is Op.WIPE else rng.randint(1, MOST_TIMES)
        by_rows = fields.get("distribution") != Distribution.CHALLENGE and rng.random() < 0.5
        spreads = op is Op.SAMPLE or DEFINITIONS[op].kind is not Kind.SPONGE
        spread = rng.choice(list(Spread)) if spreads else Spread.NONE
        if op is Op.SAMPLE and spread != Spread.NONE:  # any sponge will do once all are empty
            emptying = [encode(Op.SAMPLE, unit=i, dst=SLOTS) for i in range(config.sponges)]
            together += emptying
            apart += emptying
        repeat = {"times": times, "spread": spread, "by_rows": by_rows}
        together.append((encode(op, guarded=guarded, **fields), repeat))
        if not (guarded and rejected):
            apart += repetitions(op, fields, times, by_rows)
    return together, apart


@both_depths
@pytest.mark.parametrize("rejected", [False, True])
def test_guards_and_spreading_change_nothing_else(engine, rng, rejected, complete):
    for _ in range(15 if complete else 1):
        start, outcomes = rng.randbytes(BYTES), []
        for one_at_a_time, program in enumerate(equivalent_programs(rng, engine.config, rejected)):
            engine.csr.pq_engine_control.clear_flags = 1
            engine.play([encode(Op.WIPE, dst=0, a=SLOTS), *rejected * [FAILING_CHECK]])
            engine.mem.write(FIRST_BYTE, start)
            status = engine.play(program, one_at_a_time=one_at_a_time)
            assert (status["error"], status["rejected"]) == (False, rejected)
            outcomes.append((status, engine.snapshot()))
        assert outcomes[0] == outcomes[1]
        assert outcomes[0][1][1] != start


def garbage(rng, config):
    """Nearly all random words are illegal, so half of these are commands with a few bits wrong."""
    op, fields = random_command(rng, config)
    word = encode(op, **fields)
    for _ in range(rng.randint(1, 4)):
        word ^= 1 << rng.randrange(64)
    repeat = REPEAT.from_bits(rng.getrandbits(REPEAT.size))
    return rng.choice([word, rng.getrandbits(64)]), rng.choice([{}, repeat])


def assert_works(engine):
    engine.csr.pq_engine_control.clear_errors = 1
    engine.mem.write(FIRST_BYTE, b"text")
    sha3 = {"function": Function.SHA3_256, "address": FIRST_BYTE}
    program = [encode(Op.ABSORB, length=4, **sha3), encode(Op.SQUEEZE, length=32, **sha3)]
    assert not engine.play([encode(Op.WIPE), *program])["error"]
    assert engine.mem.read(FIRST_BYTE, 32) == hashlib.sha3_256(b"text").digest()


@both_depths
def test_a_flood_of_garbage_never_hangs(engine, rng, complete):
    for _ in range(30 if complete else 1):
        status = engine.play([garbage(rng, engine.config) for _ in range(150)])
        assert (status["error"], status["busy"]) == (True, False)
        assert_works(engine)


@both_depths
def test_any_word_either_runs_or_sets_error(engine, rng, complete):
    counters = [engine.csr[f"pq_{unit}_busy_cycles"] for unit in unit_instances(engine.config)]
    outcomes = set()
    for _ in range(2000 if complete else 60):
        word, _ = garbage(rng, engine.config)
        for action in ("clear_flags", "clear_errors", "clear_counters"):
            setattr(engine.csr.pq_engine_control, action, 1)
        status = engine.play([word])
        ran = status["marked"] or any(counter.count for counter in counters)
        if word % (1 << COMMAND["op"].width) != Op.WIPE:  # which no unit runs
            assert ran != status["error"], hex(word)
            outcomes.add(ran)
    assert outcomes == {False, True}
    assert_works(engine)


def test_the_bus_answers_past_the_end_of_each_memory(engine):
    config = engine.config
    engine.mem.write(0, b"kept")
    engine.poly[0] = [1] * config.n
    for offset in (
        BYTES_OFFSET + config.memory_bytes,
        QUEUE_OFFSET - 4,
        QUEUE_OFFSET + 16,
        SLOTS_OFFSET + 4 * config.n * config.slots,
        WINDOW_BYTES - 4,
    ):
        engine.link.write_words(PQCORE_BASE + offset, [0xFFFF_FFFF])
        assert engine.link.read_words(PQCORE_BASE + offset, 1) == [0]
    assert (engine.mem.read(0, 4), set(engine.poly[0])) == (b"kept", {1})
    assert not engine.play([])["error"]


def test_no_command_is_lost_when_the_intake_is_full(engine):
    """Firmware's stores then wait on the bus, each for as long as a slow command takes."""
    slow = encode(Op.ABSORB, function=Function.SHA3_512, length=engine.config.memory_bytes)
    words = [number.to_bytes(4, "little") for number in range(600)]
    absorb = {"function": Function.SHA3_256, "count": 4}
    program = [
        *[slow] * 4,
        encode(Op.SAMPLE),
        *(encode(Op.ABSORB_WORD, word=number, **absorb) for number in range(len(words))),
        encode(Op.SQUEEZE, address=FIRST_BYTE, length=32),
    ]
    assert not engine.play(program)["error"]
    assert engine.mem.read(FIRST_BYTE, 32) == hashlib.sha3_256(b"".join(words)).digest()


def test_a_command_that_waits_too_long_for_the_intake_sets_error(engine):
    size = engine.config.memory_bytes
    slow = [encode(Op.ABSORB, function=Function.SHA3_512, length=size)] * (500_000 // size)
    assert engine.play([*slow, encode(Op.WIPE), *[encode(Op.MARK)] * 600])["error"]
    assert_works(engine)
