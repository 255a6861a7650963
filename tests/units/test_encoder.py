"""The encoder against plain integer arithmetic."""

import itertools
import random

import pytest
from bench import DRAIN, WIPE, Bench, make_config
from codec_model import DSA_Q, GAMMA2, KEM_Q, compress, edges, pack, pack_hints, split, use_hint

from pqcore.codec import Encoder
from pqcore.commands import Combine, Op, Rounding, encode
from pqcore.rings import DSA_RING, KEM_RING

N = 256
BOTH = (KEM_RING, DSA_RING)


class Script:
    """Collects commands with the bytes that they should write, and checks all of memory."""

    def __init__(self, lanes, rings=BOTH, stall=0.0, seed=0):
        self.config = make_config(lanes, rings)
        self.bench = Bench(Encoder(self.config), self.config, stall=stall)
        self.rng = random.Random(seed)
        self.expected = bytearray(self.bench.memory)
        self.commands, self.free = [], 1

    def poly(self, q, values=()):
        """`values` and the extremes, among random coefficients."""
        values = [*values, 0, q - 1][:N]
        values += [self.rng.randrange(q) for _ in range(N - len(values))]
        return self.rng.sample(values, N)

    def add(self, op, ring, a, b=(), **fields):
        slots = {}
        for name, poly in (("a", a), ("b", b or self.poly(ring.q))):
            slots[name] = len(self.bench.slots)
            self.bench.slots[slots[name]] = list(poly)
        self.commands.append(encode(op, ring=self.config.rings.index(ring), **slots, **fields))

    def reserve(self, content):
        """The address where `content` should appear, at any alignment and with a gap after it."""
        address = self.free
        self.expected[address : address + len(content)] = content
        self.free += len(content) + self.rng.randrange(1, 9)
        return address

    def operands(self, q, r, combine):
        b = self.poly(q)
        sign = {Combine.A: 0, Combine.SUM: -1, Combine.DIFFERENCE: 1}[combine]
        return [(x + sign * y) % q for x, y in zip(r, b, strict=True)], b

    def packing(self, op, ring, r, model, *, width, **fields):
        combine = Combine(len(self.commands) % len(Combine))
        address = self.reserve(pack([model(x) for x in r], width))
        a, b = self.operands(ring.q, r, combine)
        self.add(op, ring, a, b, combine=combine, address=address, width=width, **fields)

    def pack(self, ring, width):
        self.packing(Op.PACK, ring, self.poly(ring.q), lambda x: x, width=width)

    def compress(self, width):
        steps = [x for x in range(KEM_Q) if compress(x, width) != compress(x - 1, width)]
        r = self.poly(KEM_Q, [x - d for x in steps[:8] + steps[-100:] for d in (0, 1)])
        self.packing(Op.COMPRESS, KEM_RING, r, lambda x: compress(x, width), width=width)

    def high(self, r, rounding, width):
        def model(x):
            return split(x, rounding)[0]

        self.packing(Op.PACK_HIGH, DSA_RING, r, model, rounding=rounding, width=width)

    def low(self, r, rounding, width, log_bias):
        def model(x):
            return (1 << log_bias) - split(x, rounding)[1]

        fields = {"rounding": rounding, "width": width, "log_bias": log_bias}
        self.packing(Op.PACK_LOW, DSA_RING, r, model, **fields)

    def use_hints(self, r, b, rounding, width):
        fields = [use_hint(y & 1, x, rounding) for x, y in zip(r, b, strict=True)]
        address = self.reserve(pack(fields, width))
        self.add(Op.USE_HINTS, DSA_RING, r, b, rounding=rounding, address=address, width=width)

    def norm(self, r, rounding, bound):
        combine = self.rng.choice(list(Combine))
        a, b = self.operands(DSA_Q, r, combine)
        self.add(Op.CHECK_NORM, DSA_RING, a, b, combine=combine, rounding=rounding, bound=bound)

    def make_hints(self, pairs, rounding, omega):
        """One command for each pair of polynomials. Padding keeps what memory held before."""
        rows = [
            [i for i in range(N) if split(a[i], rounding)[0] != split(b[i], rounding)[0]]
            for a, b in pairs
        ]
        positions = bytes(itertools.chain(*rows))[:omega]
        padding = self.expected[self.free + len(positions) : self.free + omega]
        counts = bytes(min(count, 255) for count in itertools.accumulate(map(len, rows)))
        address = self.reserve(positions + padding + counts)
        for row, (a, b) in enumerate(pairs):
            fields = {"rounding": rounding, "address": address, "omega": omega, "row": row}
            self.add(Op.MAKE_HINTS, DSA_RING, a, b, **fields)
        return address

    def hinted(self, positions):
        """Two polynomials whose GAMMA2 high parts differ at `positions`."""
        a = self.poly(DSA_Q)
        return a, [(x + DSA_Q // 2 * (i in positions)) % DSA_Q for i, x in enumerate(a)]

    def mixture(self):
        """One command of each kind that the build has."""
        if KEM_RING in self.config.rings:
            self.pack(KEM_RING, 12)
            self.compress(10)
        if DSA_RING in self.config.rings:
            r = self.poly(DSA_Q)
            self.make_hints([self.hinted({0, 9, 255})], Rounding.GAMMA2_32, 55)
            self.low(r, Rounding.CENTRE, 20, 19)
            self.norm(r, Rounding.POWER2, 4097)
            self.high(r, Rounding.GAMMA2_32, 4)
            self.use_hints(r, self.poly(2), Rounding.GAMMA2_88, 6)
            self.pack(DSA_RING, 23)

    def check(self, rejected=0):
        self.bench.run(self.commands)
        assert self.bench.memory == self.expected
        assert self.bench.flags["rejected"] == rejected
        return self.bench


@pytest.mark.parametrize(("lanes", "stall"), [(2, 0.0), (4, 0.3), (8, 0.3)])
def test_every_width(lanes, stall):
    script = Script(lanes, stall=stall)
    for width in script.rng.sample(range(1, 24), 23):
        script.pack(DSA_RING, width)
    script.check()


@pytest.mark.parametrize(("lanes", "rings"), [(4, BOTH), (8, (KEM_RING,))])
def test_compress(lanes, rings):
    script = Script(lanes, rings)
    for width in range(1, 12):
        script.compress(width)
    script.pack(KEM_RING, 12)
    script.pack(KEM_RING, 7)
    script.check()


@pytest.mark.parametrize(
    ("lanes", "rings"), [(2, BOTH), (4, BOTH[::-1]), (8, BOTH), (2, (KEM_RING,)), (4, (DSA_RING,))]
)
def test_every_build_under_heavy_stalls(lanes, rings):
    script = Script(lanes, rings, stall=0.7)
    script.mixture()
    script.check()


def test_roundings_at_every_edge():
    script = Script(4)
    for rounding in Rounding:
        for values in (edges(rounding)[:180], edges(rounding)[-180:]):
            r = script.poly(DSA_Q, values)
            script.high(r, rounding, 11)
            script.low(r, rounding, 23, script.rng.randrange(2, 23))
            if rounding in GAMMA2:
                b = script.poly(DSA_Q)
                script.use_hints(r, b, rounding, 7)
                script.use_hints(r, [y ^ 1 for y in b], rounding, 7)
    for log_bias in (0, 1):
        script.low(script.poly(DSA_Q), Rounding.CENTRE, 3, log_bias)
    script.check()


@pytest.mark.parametrize(
    ("rounding", "base", "bound"),
    [
        (Rounding.CENTRE, 0, (1 << 19) - 196),
        (Rounding.GAMMA2_88, 0, 95232 - 78),  # below zero, the low part wraps
        (Rounding.GAMMA2_32, 523776, 261888 - 196),
    ],
)
def test_norm_at_the_bound(rounding, base, bound):
    script = Script(4)
    inside = [(base + script.rng.choice((1 - bound, bound - 1, 0))) % DSA_Q for _ in range(N)]
    script.norm(inside, rounding, bound)
    passed = script.check().cycles
    for place, low in itertools.product((0, N - 1), (-bound, bound)):
        script.norm([*inside[:place], (base + low) % DSA_Q, *inside[place + 1 :]], rounding, bound)
        script.norm(inside, rounding, bound)
    assert script.check(rejected=4).cycles == passed + 8 * script.config.words_per_slot


def test_extreme_bounds():
    script = Script(8)
    widest = script.poly(DSA_Q, [DSA_Q // 2, DSA_Q // 2 + 1])
    script.norm([0] * N, Rounding.CENTRE, 1)
    script.norm(widest, Rounding.CENTRE, DSA_Q // 2 + 1)
    script.norm(widest, Rounding.CENTRE, (1 << 23) - 1)
    script.check()
    script.norm([0] * N, Rounding.CENTRE, 0)
    script.norm(widest, Rounding.CENTRE, DSA_Q // 2)
    script.check(rejected=2)


@pytest.mark.parametrize("rounding", Rounding)
def test_hints_between_edges(rounding):
    """Includes a low part of exactly -gamma2, and the two ends that share a high part of zero."""
    script, marks = Script(4), edges(rounding)
    ends = marks[:7] + marks[-10:]
    pairs = [*itertools.product(ends, ends), *itertools.pairwise(marks)]
    for start in range(0, len(pairs), 127):
        a, b = ([pair[side] for pair in pairs[start : start + 127]] for side in (0, 1))
        script.make_hints([((a + [0] * N)[:N], (b + [0] * N)[:N])], rounding, 127)
    script.check()


@pytest.mark.parametrize("lanes", [2, 4, 8])
def test_hint_rows_fill_omega_exactly(lanes):
    script = Script(lanes, stall=0.3)
    rows = [[], [*range(16), 255], sorted(script.rng.sample(range(N), 38)), []]
    pairs = [script.hinted(row) for row in rows]
    address = script.make_hints(pairs, Rounding.GAMMA2_88, 55)
    script.pack(KEM_RING, 1)
    assert script.check().read(address, 59) == pack_hints(rows, 55)


@pytest.mark.parametrize("rows", [([1, 2], range(54), []), (range(N), range(N), range(N))])
def test_too_many_hints(rows):
    script = Script(4)
    address = script.make_hints([script.hinted(row) for row in rows], Rounding.GAMMA2_32, 55)
    script.make_hints([script.hinted([7])], Rounding.GAMMA2_32, 55)  # row 0 starts anew
    bench = script.bench.run(script.commands)
    counts = slice(address + 55, address + 58)
    assert bench.flags["rejected"] == sum(count > 55 for count in script.expected[counts])
    script.expected[counts] = bench.memory[counts]  # arbitrary once rejected
    assert bench.memory == script.expected


def test_hints_take_constant_time():
    times = []
    for row in ([], range(0, N, 5), range(N)):
        script = Script(8)
        script.make_hints([script.hinted(row)], Rounding.GAMMA2_32, 55)
        times.append(script.bench.run(script.commands).retired)
    assert times[0] == times[1] == times[2]


@pytest.mark.parametrize("lanes", [2, 4, 8])
def test_commands_follow_without_a_gap(lanes):
    script = Script(lanes)
    r = script.poly(DSA_Q)
    script.high(r, Rounding.GAMMA2_32, 4)
    script.norm(r, Rounding.POWER2, 4097)
    script.compress(5)
    retired, words = script.check().retired, script.config.words_per_slot
    assert retired[0] <= words + 32
    assert [later - earlier for earlier, later in itertools.pairwise(retired)] == [words] * 2


@pytest.mark.parametrize("interrupted", [False, True])
def test_wipe_leaves_nothing(interrupted):
    states = []
    for seed in range(2):
        script = Script(4, seed=seed)
        script.make_hints([script.hinted(range(seed, 30, 3 + seed))], Rounding.GAMMA2_32, 55)
        script.low(script.poly(DSA_Q), Rounding.CENTRE, 20, 19)
        ending = [("wait", 50) if interrupted else DRAIN, WIPE]
        states.append(script.bench.run(script.commands + ending, keep_state=True).state)
    assert states[0] == states[1]
