"""The sampler on crafted streams, which a sponge would practically never give."""

import itertools
import random

import pytest
from amaranth.sim import Simulator
from bench import make_config
from sponge_model import DSA_Q, KEM_Q, sample

from pqcore.commands import Distribution
from pqcore.samplers.sampler import Sampler


def pack(fields, width):
    """The fields, and enough zeros after them to finish any polynomial."""
    fields = list(fields)
    bits = sum(field << width * index for index, field in enumerate(fields))
    return bits.to_bytes((len(fields) * width // 64 + 128) * 8, "little")


def check(lanes, jobs, stall=0.2):
    """Each job is (distribution, stream, tau)."""
    dut, rng = Sampler(make_config(lanes)), random.Random(0)

    async def testbench(ctx):
        for distribution, stream, tau in jobs:
            expected, seen, place = sample(distribution, iter(stream), tau), [], 0
            ctx.set(dut.distribution, distribution)
            ctx.set(dut.tau, tau)
            for cycle in range(3000):
                ctx.set(dut.start, cycle == 0)
                ctx.set(dut.i.payload, int.from_bytes(stream[place : place + 8], "little"))
                ctx.set(dut.i.valid, rng.random() >= stall)
                ctx.set(dut.room, rng.random() >= stall)
                *_, taken, valid, word = await ctx.tick().sample(
                    dut.i.valid & dut.i.ready, dut.valid, dut.word
                )
                place += 8 * taken
                seen += list(word) if valid else []
                if len(seen) == len(expected):
                    break
            assert seen == expected

    simulator = Simulator(dut)
    simulator.add_clock(1e-8)
    simulator.add_testbench(testbench)
    simulator.run()


@pytest.mark.parametrize("lanes", [2, 4])
def test_every_rejection_pattern_at_every_fill(lanes):
    values, groups, fill = itertools.count(1), [], 0
    for wanted, pattern in itertools.product(range(lanes), range(1 << lanes)):
        groups += [(1 << (wanted - fill) % lanes) - 1, pattern]
        fill = (wanted + pattern.bit_count()) % lanes
    fields = [next(values) if g >> lane & 1 else KEM_Q for g in groups for lane in range(lanes)]
    assert next(values) <= 256  # they all fall within one polynomial
    check(lanes, [(Distribution.UNIFORM_KEM, pack(fields, 12), 0)])


def test_extreme_fields():
    def around(*centres):
        return [centre + step for centre in centres for step in (-1, 0, 1)]

    streams = {
        Distribution.UNIFORM_KEM: pack(around(1, KEM_Q, 4094) + [4095] * 1000, 12),
        Distribution.BINOMIAL_2: pack(range(16), 4),
        Distribution.BINOMIAL_3: pack(range(64), 6),
        Distribution.UNIFORM_DSA: pack(around(1, DSA_Q, 2**23, 2**23 + DSA_Q, 2**24 - 2), 24),
        Distribution.BOUNDED_2: pack(range(16), 4),
        Distribution.BOUNDED_4: pack(range(16), 4),
        Distribution.MASK_17: pack(around(1, 2**17, 2**18 - 2), 18),
        Distribution.MASK_19: pack(around(1, 2**19, 2**20 - 2), 20),
    }
    check(4, [(distribution, stream, 0) for distribution, stream in streams.items()])


@pytest.mark.parametrize("lanes", [2, 4, 8])
def test_challenge_with_colliding_positions(lanes):
    rng = random.Random(lanes)
    choices = [
        (64, [7] * 64),  # one position, displaced at every step
        (64, range(192, 256)),  # j = i
        (64, range(191, 255)),  # j = the previous i
        (64, [rng.randrange(185, 256) for _ in range(400)]),  # many rejections, and moves of moves
        (1, [255]),
    ]
    jobs = [(Distribution.CHALLENGE, rng.randbytes(8) + pack(js, 8), tau) for tau, js in choices]
    check(lanes, jobs)
