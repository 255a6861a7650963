"""The decoder against plain integer arithmetic."""

import itertools
import random

import pytest
from bench import DRAIN, WIPE, Bench, make_config
from codec_model import DSA_Q, decompress, pack, pack_hints

from pqcore.codec import Decoder
from pqcore.commands import Op, encode
from pqcore.rings import DSA_RING, KEM_RING

N = 256
BOTH = (KEM_RING, DSA_RING)


class Script:
    """Collects commands with the polynomials that they should give."""

    def __init__(self, lanes, rings=BOTH, stall=0.0, seed=0):
        self.config = make_config(lanes, rings)
        self.bench = Bench(Decoder(self.config), self.config, stall=stall)
        self.rng = random.Random(seed)
        self.commands, self.expected, self.free = [], {}, 3

    def store(self, content):
        address = self.free
        self.bench.write(address, content)
        self.free += len(content) + self.rng.randrange(8)
        return address

    def add(self, op, poly, **fields):
        self.expected[len(self.commands)] = poly
        self.commands.append(encode(op, dst=len(self.commands), **fields))

    def unpacking(self, op, ring, model, values, *, width, **fields):
        poly = [model(x) % ring.q for x in values]
        address, index = self.store(pack(values, width)), self.config.rings.index(ring)
        self.add(op, poly, ring=index, address=address, width=width, **fields)

    def values(self, most):
        return self.rng.sample([0, most] + [self.rng.randint(0, most) for _ in range(N - 2)], N)

    def unpack(self, ring, width, values=None):
        values = values or self.values(min(1 << width, ring.q) - 1)
        self.unpacking(Op.UNPACK, ring, lambda x: x, values, width=width)

    def centred(self, ring, width, log_bias, values=None):
        values = values or self.values(min((1 << width) - 1, 2 << log_bias))
        fields = {"width": width, "log_bias": log_bias}
        self.unpacking(Op.UNPACK_CENTRED, ring, lambda x: (1 << log_bias) - x, values, **fields)

    def high(self, width):
        values = self.values((1 << width) - 1)
        self.unpacking(Op.UNPACK_HIGH, DSA_RING, lambda x: -x << 13, values, width=width)

    def decompress(self, width):
        values = self.values((1 << width) - 1)
        self.unpacking(Op.DECOMPRESS, KEM_RING, lambda x: decompress(x, width), values, width=width)

    def hints(self, rows, omega):
        address = self.store(pack_hints(rows, omega))
        for row, positions in enumerate(rows):
            poly, last = [int(i in positions) for i in range(N)], row == len(rows) - 1
            self.add(Op.UNPACK_HINTS, poly, address=address, omega=omega, row=row, last=last)

    def check(self, *flags):
        self.bench.run(self.commands)
        assert {slot: self.bench.slots[slot] for slot in self.bench.slots} == self.expected
        assert set(self.bench.flags) == set(flags)
        return self.bench


@pytest.mark.parametrize(("lanes", "stall"), [(2, 0.0), (4, 0.3)])
def test_every_width(lanes, stall):
    script = Script(lanes, stall=stall)
    for width in script.rng.sample(range(1, 24), 23):
        script.unpack(DSA_RING, width)
    script.check()


def test_every_scaling():
    script = Script(4)
    for width in range(1, 12):
        script.decompress(width)
    for width, log_bias in ((1, 0), (3, 1), (4, 2), (13, 12), (18, 17), (22, 21), (22, 22)):
        script.centred(DSA_RING, width, log_bias)
    script.centred(KEM_RING, 11, 10)
    script.high(1)
    script.check()


@pytest.mark.parametrize(
    ("lanes", "rings"), [(2, BOTH), (4, BOTH[::-1]), (8, BOTH), (2, (KEM_RING,)), (4, (DSA_RING,))]
)
def test_every_build_under_heavy_stalls(lanes, rings):
    script = Script(lanes, rings, stall=0.7)
    if KEM_RING in rings:
        script.unpack(KEM_RING, 12)
        script.decompress(4)
        script.decompress(11)
    if DSA_RING in rings:
        script.high(10)
        script.hints([[0, 1, 2, 255], [7]], 55)
        script.centred(DSA_RING, 20, 19)
    script.check()


@pytest.mark.parametrize("place", [0, N - 1])
@pytest.mark.parametrize(
    ("ring", "width", "log_bias", "value"),
    [
        (KEM_RING, 12, None, KEM_RING.q),
        (KEM_RING, 12, None, 4095),
        (DSA_RING, 23, None, DSA_Q),
        (DSA_RING, 3, 1, 5),
        (DSA_RING, 4, 2, 9),
    ],
)
def test_out_of_range(ring, width, log_bias, value, place):
    script = Script(4)
    values = [value * (i == place) for i in range(N)]
    if log_bias is None:
        script.unpack(ring, width, values)
    else:
        script.centred(ring, width, log_bias, values)
    script.check("out_of_range")


@pytest.mark.parametrize(("lanes", "omega", "stall"), [(2, 80, 0.0), (4, 55, 0.5), (8, 75, 0.0)])
def test_well_formed_hints(lanes, omega, stall):
    script = Script(lanes, stall=stall)
    rest = sorted(script.rng.sample(range(N), omega - 17))
    script.hints([[], list(range(8)), [0], [], list(range(248, N)), rest, []], omega)
    script.hints([[]], omega)
    script.check()


@pytest.mark.parametrize(
    ("offset", "value", "row"),
    [
        pytest.param(1, 3, 0, id="repeated position"),
        pytest.param(4, 99, 1, id="falling position"),
        pytest.param(4, 0, 1, id="falls to an earlier word"),
        pytest.param(56, 2, 1, id="falling count"),
        pytest.param(55, 56, 0, id="count above omega"),
        pytest.param(56, 255, 1, id="largest count"),
        pytest.param(55, 255, 1, id="largest previous count"),
        pytest.param(5, 1, 1, id="first byte of padding"),
        pytest.param(54, 128, 1, id="last byte of padding"),
    ],
)
def test_malformed_hints(offset, value, row):
    script = Script(4)
    encoding = bytearray(pack_hints([[3, 4, 200], [100, 255]], 55))
    encoding[offset] = value
    script.add(Op.UNPACK_HINTS, None, address=script.store(encoding), omega=55, row=row, last=row)
    script.hints([[9]], 55)
    bench = script.bench.run(script.commands)
    assert set(bench.flags) == {"bad_hints"}
    assert set(bench.slots[0]) <= {0, 1}
    assert bench.slots[1] == script.expected[1]


def test_hints_ignore_other_bytes_and_never_hang():
    """Random encodings with plausible counts, among different neighbours."""
    results = []
    for filler in (b"\x00", b"\xff"):
        script, rng = Script(4), random.Random(0)
        script.bench.write(0, filler * 2048)
        for omega in (0, 1, 8, 55, 80, 127):
            row = rng.randrange(8) if omega else 0
            counts = sorted(rng.randint(0, omega) for _ in range(row + 1))
            address = script.store(rng.randbytes(omega) + bytes(counts))
            script.free += 8
            script.add(Op.UNPACK_HINTS, None, address=address, omega=omega, row=row, last=1)
        bench = script.bench.run(script.commands)
        results.append((dict(bench.slots), bench.flags, bench.retired))
    assert results[0] == results[1]


@pytest.mark.parametrize("lanes", [2, 4])
def test_commands_overlap(lanes):
    script = Script(lanes)
    script.high(10)
    script.unpack(KEM_RING, 12)
    script.centred(DSA_RING, 4, 2)
    retired, words = script.check().retired, script.config.words_per_slot
    assert retired[0] <= words + 24
    assert all(later - earlier <= words + 8 for earlier, later in itertools.pairwise(retired))


@pytest.mark.parametrize("interrupted", [False, True])
def test_wipe_leaves_nothing(interrupted):
    states = []
    for seed in range(2):
        script = Script(4, seed=seed)
        script.hints([[seed, 77 + seed]], 55)
        script.centred(DSA_RING, 13, 12)
        ending = [("wait", 120) if interrupted else DRAIN, WIPE]
        states.append(script.bench.run(script.commands + ending, keep_state=True).state)
    assert states[0] == states[1]
