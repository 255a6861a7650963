"""The whole engine in the simulated SoC, given commands directly."""

import gc
import hashlib
import struct
from pathlib import Path

import pytest
from programs import BYTES, DSA, FIRST_BYTE, KEM, MOST_TIMES, SLOTS, random_command, repetitions

from pqcore.commands import REPEAT, Distribution, Function, Op, Rounding, Spread, encode
from pqcore.config import EngineConfig
from pqcore.engine import Engine
from pqcore.engine.registers import unit_instances
from pqcore.host.debug import Debugger
from pqcore.host.link import Link
from pqcore.host.transport import SimulatorTransport
from pqcore.rings import DSA_RING
from pqcore.sim.image import build_image
from pqcore.sim.simulator import Simulator
from pqcore.soc.profiles import PROFILES, Build


class Player(Debugger):
    def play(self, commands, *, one_at_a_time=False):
        """Each command is an integer, or one with its REPEAT fields."""
        request = struct.pack("<I", one_at_a_time)
        for item in commands:
            command, repeat = item if isinstance(item, tuple) else (item, {})
            request += struct.pack("<QI", command, REPEAT.const(repeat).as_bits())
        self.link.exchange(request)
        return self.csr.pq_engine_status.fields()

    def snapshot(self):
        return [self.poly[slot] for slot in range(SLOTS)], self.mem.read(FIRST_BYTE, BYTES)


@pytest.fixture(params=PROFILES)
def engine(request):
    build = Build(request.param)
    image = build_image(build, application=[Path(__file__).with_name("player.c")])
    with Link(SimulatorTransport(Simulator(image))) as link:
        player = Player(link)
        player.play([])  # once the wipe after reset is over
        yield player


@pytest.mark.parametrize("round_", range(3))
def test_overlapping_commands_act_as_if_run_one_at_a_time(engine, rng, round_):
    start = rng.randbytes(BYTES)
    together, apart = [], []
    for _ in range(250):
        op, fields = random_command(rng, engine.config)
        times = 1 if op is Op.WIPE else rng.choice([1, 1, rng.randint(2, MOST_TIMES)])
        together.append((encode(op, **fields), {"times": times}))
        apart += repetitions(op, fields, times)

    outcomes = []
    for program, one_at_a_time in ((together, False), (apart, True)):
        engine.play([encode(Op.WIPE, dst=0, a=SLOTS)])
        engine.csr.pq_engine_control.clear_flags = 1
        engine.mem.write(FIRST_BYTE, start)
        status = engine.play(program, one_at_a_time=one_at_a_time)
        assert not status["error"]
        outcomes.append((status, engine.snapshot()))
    assert outcomes[0] == outcomes[1]
    assert outcomes[0][1][1] != start


def test_a_command_still_waits_after_hundreds_have_overtaken_it(engine):
    """Its wait is kept as a short count, which must not wrap around meanwhile."""
    digest, copy, other = FIRST_BYTE, FIRST_BYTE + 64, FIRST_BYTE + 128
    long_hash = [encode(Op.ABSORB, function=Function.SHA3_512, length=2048)] * 24
    program = [
        *long_hash,
        encode(Op.COPY, address=copy, source=other, length=8),
        encode(Op.SQUEEZE, address=digest, length=64),
        encode(Op.ABSORB, function=Function.SHA3_512, address=copy, length=8),
        *[encode(Op.CLEAR, address=other + 64, length=8)] * 450,
        encode(Op.SQUEEZE, address=digest, length=64),
    ]
    engine.mem.write(other, b"overtake")
    engine.play(program)
    assert engine.mem.read(digest, 64) == hashlib.sha3_512(b"overtake").digest()


def test_spread_commands_go_round_the_sponges(engine):
    sponges = engine.config.sponges
    sample = encode(Op.SAMPLE, distribution=Distribution.BINOMIAL_2)
    for spread, first in ((Spread.ALL, 0), (Spread.OTHERS, min(1, sponges - 1))):
        engine.csr.pq_engine_control.clear_counters = 1
        engine.play([(sample, {"times": 6, "spread": spread})])
        busy = [engine.csr[f"pq_sponge{i}_busy_cycles"].count for i in range(sponges)]
        assert [cycles > 0 for cycles in busy] == [i >= first for i in range(sponges)]


def test_guarded_commands_are_dropped_after_a_failed_check(engine):
    engine.poly[0] = [5] * 256
    check = {"ring": DSA, "a": 0, "rounding": Rounding.CENTRE}
    double = {"ring": DSA, "a": 0, "b": 0}
    for bound, kept in ((6, True), (5, False)):
        engine.csr.pq_engine_control.clear_flags = 1
        program = [
            encode(Op.WIPE, dst=1, a=2),
            encode(Op.CHECK_NORM, bound=bound, **check),
            encode(Op.NTT, ring=DSA, dst=3, a=0),  # time for the check to fail
            encode(Op.NTT, guarded=1, ring=DSA, dst=1, a=3),
            encode(Op.ADD, dst=2, **double),
            encode(Op.MARK),
        ]
        status = engine.play(program)
        assert (status["rejected"], status["marked"]) == (not kept, 1)
        assert (any(engine.poly[1]), engine.poly[2]) == (kept, (10,) * 256)


def illegal_commands(config):
    """Each with the unit that should report it."""
    end = config.memory_bytes
    yield from ((op, None) for op in (0, 28, 31))
    yield encode(Op.WIPE, dst=2, a=1), None
    yield encode(Op.NTT, unit=3), None
    yield encode(Op.NTT, ring=2), "ntt0"
    yield encode(Op.DOT, terms=0), "multiplier0"
    yield encode(Op.DOT, terms=2, b=config.slots - 1), "multiplier0"
    yield encode(Op.ABSORB, function=6), "sponge0"
    yield encode(Op.ABSORB_WORD, count=5), "sponge0"
    yield encode(Op.SQUEEZE, address=end - 8, length=9), "sponge0"
    yield encode(Op.SAMPLE, distribution=9), "sponge0"
    yield encode(Op.SAMPLE, distribution=Distribution.CHALLENGE, nonce=65), "sponge0"
    yield encode(Op.UNPACK, ring=KEM, width=13), "decoder"
    yield encode(Op.UNPACK, ring=DSA, width=1, address=end - 31), "decoder"
    yield encode(Op.DECOMPRESS, ring=DSA, width=4), "decoder"
    yield encode(Op.PACK, width=0), "encoder"
    yield encode(Op.PACK, width=1, combine=3), "encoder"
    yield encode(Op.CHECK_NORM, ring=KEM), "encoder"
    yield encode(Op.USE_HINTS, ring=DSA, width=4, rounding=Rounding.POWER2), "encoder"
    yield encode(Op.COPY, source=end - 1, length=2), "bytes"
    yield encode(Op.COPY, address=107, source=100, length=8), "bytes"
    yield encode(Op.SELECT, address=100, source=107, length=8), "bytes"


def test_an_illegal_command_is_reported_and_the_next_one_runs(engine):
    for command, unit in illegal_commands(engine.config):
        engine.csr.pq_engine_control.clear_errors = 1
        engine.mem.write(FIRST_BYTE, b"next" + bytes(4))
        copy = encode(Op.COPY, address=FIRST_BYTE + 4, source=FIRST_BYTE, length=4)
        assert engine.play([command, copy])["error"], hex(command)
        units = unit_instances(engine.config)
        blamed = [name for name in units if engine.csr[f"pq_{name}_status"].error]
        assert blamed == ([unit] if unit else []), hex(command)
        assert engine.mem.read(FIRST_BYTE, 8) == b"nextnext"


def test_a_wipe_clears_its_ranges_and_no_more(engine, rng):
    last = engine.config.slots - 1
    poly = tuple(rng.randrange(DSA_RING.q) for _ in range(256))
    for slot in (2, 3, 4, 5, last):
        engine.poly[slot] = poly
    engine.mem.write(FIRST_BYTE, b"\xff" * 32)
    engine.play([encode(Op.WIPE, dst=3, a=4, address=FIRST_BYTE + 3, length=21)])
    assert [engine.poly[slot] for slot in range(2, 6)] == [poly, (0,) * 256, (0,) * 256, poly]
    assert engine.mem.read(FIRST_BYTE, 32) == b"\xff" * 3 + bytes(21) + b"\xff" * 8

    engine.csr.pq_engine_control.zeroize = 1
    assert engine.play([])["error"]
    assert not any(engine.poly[2] + engine.poly[last])
    assert engine.mem.read(FIRST_BYTE, 32) == bytes(32)


@pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")
def test_too_many_ports_are_refused():
    with pytest.raises(ValueError, match="11 read and 7 write ports"):
        Engine(EngineConfig(rings=(DSA_RING,), butterflies=8, multipliers=4))
    gc.collect()  # so that the unused units' warnings come here
