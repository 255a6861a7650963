"""The sampler under Verilator, on thousands of crafted streams."""

import itertools
from functools import cache

import numpy as np
import pytest
from amaranth.hdl import Module, ResetInserter, Signal
from amaranth.lib.fifo import SyncFIFO
from bench import make_config
from codec_model import DSA_Q, KEM_Q
from depth import both_depths
from verilated import Verilated, assert_equal

from pqcore.commands import Distribution
from pqcore.samplers.sampler import Sampler

pytestmark = pytest.mark.parametrize("lanes", [2, 4])

MOST_WORDS = 4096


def binomial(x, eta):
    return np.bitwise_count(x % 2**eta).astype(int) - np.bitwise_count(x >> eta)


# A field's width, whether it is accepted, and its coefficient: FIPS 203, Algorithms 7 and 8;
# FIPS 204, Algorithms 14, 15 and 34.
RULES = {
    Distribution.UNIFORM_KEM: (12, lambda x: x < KEM_Q, lambda x: x),
    Distribution.UNIFORM_DSA: (24, lambda x: x % 2**23 < DSA_Q, lambda x: x % 2**23),
    Distribution.BOUNDED_2: (4, lambda x: x < 15, lambda x: (2 - x % 5) % DSA_Q),
    Distribution.BOUNDED_4: (4, lambda x: x < 9, lambda x: (4 - x) % DSA_Q),
    Distribution.BINOMIAL_2: (4, lambda x: x >= 0, lambda x: binomial(x, 2) % KEM_Q),
    Distribution.BINOMIAL_3: (6, lambda x: x >= 0, lambda x: binomial(x, 3) % KEM_Q),
    Distribution.MASK_17: (18, lambda x: x >= 0, lambda x: (2**17 - x) % DSA_Q),
    Distribution.MASK_19: (20, lambda x: x >= 0, lambda x: (2**19 - x) % DSA_Q),
}
rejecting = pytest.mark.parametrize("distribution", list(RULES)[:4], ids=lambda d: d.name)


@cache
def sampler(lanes):
    """A queue, which `start` empties, stands in for the sponge."""
    m, flowing = Module(), Signal()
    m.submodules.sampler = dut = Sampler(make_config(lanes))
    queue = SyncFIFO(width=64, depth=MOST_WORDS)
    m.submodules.queue = ResetInserter(dut.start)(queue)
    m.d.comb += [
        dut.i.valid.eq(queue.r_rdy & flowing),
        dut.i.payload.eq(queue.r_data),
        queue.r_en.eq(dut.i.ready & flowing),
    ]
    inputs = {"start": dut.start, "distribution": dut.distribution, "room": dut.room}
    inputs |= {"flowing": flowing, "push": queue.w_en, "data": queue.w_data}
    outputs = {"valid": (dut.valid, 0), "word": (dut.word, 0)}
    return Verilated(m, {name: (port, 0) for name, port in inputs.items()}, outputs)


def check(lanes, distribution, fields, stall=0.0):
    """Each row of `fields` is the stream for one polynomial, a whole number of words long."""
    width, accepts, coefficient = RULES[distribution]
    accepted = accepts(fields)
    used = accepted & (accepted.cumsum(axis=1) <= 256)
    expected = coefficient(fields[used]).reshape(len(fields), 256)

    bits = np.unpackbits(fields.astype("<u4")[..., None].view(np.uint8), -1, width, "little")
    words = np.packbits(bits.reshape(len(fields), -1), 1, "little").view(np.int64)
    cycles = int((fields.shape[1] / lanes + words.shape[1]) / (1 - stall) ** 2) + 16
    start, push, data = np.zeros((3, len(fields), cycles), np.int64)
    start[:, 0], push[:, 1 : 1 + words.shape[1]], data[:, 1 : 1 + words.shape[1]] = 1, 1, words
    room, flowing = np.random.default_rng(0).random((2, start.size)) >= stall
    inputs = {"start": start.ravel(), "push": push.ravel(), "data": data.ravel()}
    found = sampler(lanes)(**inputs, distribution=distribution, room=room, flowing=flowing)
    assert_equal(found["word"][found["valid"][:, 0] == 1].reshape(-1, 256), expected, fields=fields)


def streams(distribution, verdicts):
    """Random fields, accepted where `verdicts` is true and then to the end of the polynomial."""
    (width, accepts, _), rng = RULES[distribution], np.random.default_rng(0)
    length = (max(len(row) - sum(row) for row in verdicts) // 64 + 5) * 64
    wanted = np.array([[*row, *[1] * (length - len(row))] for row in verdicts])
    pool = rng.integers(1 << width, size=100_000)
    good, bad = (rng.choice(pool[accepts(pool) == kind], wanted.shape) for kind in (True, False))
    return np.where(wanted, good, bad)


@rejecting
@pytest.mark.parametrize("stall", [0, 0.3])
@pytest.mark.parametrize("place", ["first", "last"])
def test_every_two_groups_of_verdicts_at_every_fill(lanes, distribution, place, stall):
    """In the last word, what is accepted beyond the polynomial must not reach the next one."""
    before = [1] * (256 - lanes) if place == "last" else []
    verdicts = [
        [*before, *[1] * fill, *[0] * (lanes - fill), *pattern]
        for fill in range(lanes)
        for pattern in itertools.product((0, 1), repeat=2 * lanes)
    ]
    check(lanes, distribution, streams(distribution, verdicts), stall)


@rejecting
def test_streams_of_almost_nothing_but_rejections(lanes, distribution):
    """Thirty times the usual length: at the start, before the last coefficient, and throughout."""
    drought = [0] * 8000
    verdicts = [drought, [1] * 255 + drought, ([0] * 30 + [1]) * 256]
    check(lanes, distribution, streams(distribution, verdicts), stall=0.2)


@both_depths
@pytest.mark.parametrize("distribution", RULES, ids=lambda d: d.name)
def test_every_field(lanes, distribution, complete):
    """Those of up to 20 bits reach every lane. The quick test takes the ends of each half."""
    half = 2 ** (RULES[distribution][0] - 1)
    reach = half // 2 if complete else min(half // 2, 9000)
    values = np.r_[-reach:reach, half - reach : half + reach]
    values = np.resize(values % (2 * half), (-(-len(values) // 256), 256))
    for shift in range(1 if values.size > 2**20 else lanes):
        for part in np.array_split(values, -(-len(values) // 256)):
            # Zeros, which every rule accepts, make up for the rejected fields.
            spare = 256 * (not RULES[distribution][1](part).all())
            check(lanes, distribution, np.pad(np.roll(part, shift, 1), [(0, 0), (0, spare)]))
