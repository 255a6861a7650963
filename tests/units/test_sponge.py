"""The sponge unit against hashlib, pycryptodome and plain-integer samplers."""

import hashlib
import random

import pytest
from bench import WIPE
from Crypto.Hash import cSHAKE128, cSHAKE256
from depth import both_depths
from sponge_model import RATE_AND_SUFFIX, Script, sponge, take

from pqcore.commands import Distribution, Function
from pqcore.rings import DSA_RING, KEM_RING

SHAKE128, SHAKE256 = Function.SHAKE128, Function.SHAKE256
# The function, seed words, nonce bytes and tau with which the standards use each distribution.
STANDARD = {
    Distribution.UNIFORM_KEM: (SHAKE128, 4, 2, 0),
    Distribution.BINOMIAL_2: (SHAKE256, 4, 1, 0),
    Distribution.BINOMIAL_3: (SHAKE256, 4, 1, 0),
    Distribution.UNIFORM_DSA: (SHAKE128, 4, 2, 0),
    Distribution.BOUNDED_2: (SHAKE256, 8, 2, 0),
    Distribution.BOUNDED_4: (SHAKE256, 8, 2, 0),
    Distribution.MASK_17: (SHAKE256, 8, 2, 0),
    Distribution.MASK_19: (SHAKE256, 8, 2, 0),
    Distribution.CHALLENGE: (SHAKE256, 6, 0, 49),
}


def sample_as_standard(script, distribution, address=0, nonce=0):
    function, seed_words, count, tau = STANDARD[distribution]
    script.sample(
        distribution, function, address, seed_words=seed_words, nonce=tau or nonce, count=count
    )


@pytest.mark.parametrize("name", ["shake_128", "shake_256", "sha3_256", "sha3_512"])
def test_hashes_around_block_boundaries(name):
    function = Function[name.upper().replace("SHAKE_", "SHAKE")]
    rate, script = RATE_AND_SUFFIX[function][0], Script(stall=0.2)
    for address, length in enumerate([0, 1, 7, 8, 9, rate - 1, rate, rate + 1, 2 * rate]):
        script.absorb(function, address, length)
        oracle = hashlib.new(name, script.bench.read(address, length))
        digest = oracle.digest() if oracle.digest_size else oracle.digest(rate + 1)  # type: ignore
        assert script.squeeze(function, len(digest)) == digest
    script.check()


@pytest.mark.parametrize(
    ("function", "oracle"), [(Function.CSHAKE128, cSHAKE128), (Function.CSHAKE256, cSHAKE256)]
)
def test_cshake(function, oracle):
    rate, script = RATE_AND_SUFFIX[function][0], Script()
    for length in (1, 31):
        script.absorb_word(function, int.from_bytes([1, rate, 1, 0], "little"), 4)
        script.absorb_word(function, int.from_bytes([1, 8 * length], "little"), 2)
        script.absorb(function, 5, length, align=1)
        script.absorb(function, 0, 0, align=1)  # at a boundary: adds nothing
        script.absorb(function, 100, 200)
        reference = oracle.new(script.bench.read(100, 200), custom=script.bench.read(5, length))
        assert script.squeeze(function, 200) == reference.read(200)
    script.check()


def test_pieces_continue_at_every_offset():
    script = Script(stall=0.2)
    for length in range(1, 34):
        script.absorb(SHAKE256, 3 * length, length)
        script.absorb_word(SHAKE128, 0x01234567 * length, length % 5)
    for length in [0, 136, 0, *range(1, 25)]:
        script.squeeze(SHAKE128, length)
    script.check()


@pytest.mark.parametrize("lanes", [2, 4, 8])
def test_every_distribution(lanes):
    script = Script(lanes)
    for index, distribution in enumerate(STANDARD):
        sample_as_standard(script, distribution, index, nonce=0x1234 + index)
    script.check()


@pytest.mark.parametrize("ring", [KEM_RING, DSA_RING])
def test_one_ring(ring):
    script = Script(4, rings=(ring,))
    for distribution in list(STANDARD)[:3] if ring is KEM_RING else list(STANDARD)[3:]:
        sample_as_standard(script, distribution)
    script.check()


@pytest.mark.parametrize("lanes", [pytest.param(2, marks=pytest.mark.slow), 4])
def test_output_beyond_the_expected_blocks(lanes):
    """The unit has to go back for more, with later commands of each kind already under way."""
    script = Script(lanes, stall=0.2)
    seed = script.bench.read(0, 32)

    def runs_out(nonce):
        output = hashlib.shake_128(seed + nonce.to_bytes(2, "little")).digest(3 * 168)
        bits = int.from_bytes(output, "little")
        return sum(bits >> 12 * index & 0xFFF < 3329 for index in range(336)) < 256

    for index, nonce in enumerate(filter(runs_out, range(600))):
        sample_as_standard(script, Distribution.UNIFORM_KEM, nonce=nonce)
        if index % 2:
            script.absorb(SHAKE256, 1, 500)
            script.squeeze(SHAKE256, 20)
    assert len(script.slots) >= 3
    for distribution in STANDARD:  # SHA3-512's blocks are short
        script.sample(distribution, Function.SHA3_512, nonce=64)
    script.check()


@both_depths
@pytest.mark.parametrize("lanes", [2, 4])
def test_fields_that_straddle_blocks(lanes, complete):
    """Of the rates, 136 bytes holds a whole number of no field wider than four bits."""
    script = Script(lanes, stall=0.1)
    straddling = [Distribution.UNIFORM_KEM, Distribution.UNIFORM_DSA]  # not at their usual rate
    for function in Function if complete else [SHAKE256]:
        for distribution in STANDARD if complete else straddling:
            script.sample(distribution, function, address=function, nonce=64)
    script.check()


@pytest.mark.parametrize(("lanes", "stall"), [(2, 0.0), (4, 0.5), (8, 0.1)])
def test_random_commands(lanes, stall):
    rng, script = random.Random(lanes), Script(lanes, stall=stall)
    for _ in range(70):
        function, address = rng.choice(list(Function)), rng.randrange(3000)
        length = rng.choice([0, rng.randrange(20), rng.randrange(300)])
        match rng.randrange(6):
            case 0:
                script.absorb(function, address, length, align=rng.random() < 0.3)
            case 1:
                script.absorb_word(function, rng.getrandbits(32), rng.randrange(5))
            case 2 | 3:
                script.squeeze(function, length)
            case 4:
                distribution = rng.choice(list(STANDARD))
                has_tau = distribution == Distribution.CHALLENGE
                script.sample(
                    distribution,
                    function,
                    address,
                    seed_words=rng.choice([0, 4, 9, 15]),
                    nonce=rng.randint(1, 64) if has_tau else rng.getrandbits(16),
                    count=0 if has_tau else rng.randrange(3),
                )
            case 5:
                script.commands.append(("wait", rng.randrange(60)))
    script.check()


def test_model_agrees_with_hashlib():
    assert take(sponge(SHAKE128, b"x" * 400), 900) == hashlib.shake_128(b"x" * 400).digest(900)


def test_speed():
    def cycles(absorbed, squeezed):
        script = Script()
        script.absorb(SHAKE256, 0, absorbed)
        script.squeeze(SHAKE256, squeezed)
        return script.check().retired[-1]

    assert cycles(32, 32) <= 47
    assert cycles(4 * 136, 32) - cycles(136, 32) == 3 * 24
    assert cycles(32, 4 * 136) - cycles(32, 136) == 3 * 24

    for distribution, most in [(Distribution.UNIFORM_DSA, 122), (Distribution.UNIFORM_KEM, 90)]:
        script = Script(4)
        for nonce in range(5):
            sample_as_standard(script, distribution, nonce=nonce)
        retired = script.check().retired
        assert retired[-1] - retired[0] <= 4 * most


def run_on_secret(secret, distributions, *, wipe_after=None):
    script = Script()
    script.bench.write(0, random.Random(secret).randbytes(512))
    for distribution in distributions:
        sample_as_standard(script, distribution, nonce=secret)
    script.absorb_word(SHAKE256, 0x01010101 * secret, 4)
    script.absorb(SHAKE256, 0, 300)
    script.squeeze(SHAKE256, 200)
    ending = [("wait", wipe_after), WIPE] if wipe_after else []
    return script.bench.run(script.commands + ending, keep_state=True)


def test_timing_without_rejection_ignores_the_data():
    fixed = [Distribution.BINOMIAL_3, Distribution.MASK_19]
    assert run_on_secret(1, fixed).retired == run_on_secret(2, fixed).retired


@pytest.mark.parametrize("wipe_after", [10, 80, 290, 430])
def test_wipe_leaves_nothing(wipe_after):
    """The cuts fall in absorbing, shuffling, rejection sampling and squeezing."""
    distributions = [Distribution.CHALLENGE, Distribution.BOUNDED_2]
    first, second = (run_on_secret(s, distributions, wipe_after=wipe_after) for s in (1, 2))
    assert first.state == second.state


def test_works_after_a_wipe():
    script = Script()
    sample_as_standard(script, Distribution.CHALLENGE)
    script.absorb(SHAKE256, 0, 300)
    script.commands += [("wait", 80), WIPE]
    script.slots, script.message = {}, None
    sample_as_standard(script, Distribution.CHALLENGE, 64)
    script.squeeze(SHAKE128, 16)
    script.check()


@pytest.mark.parametrize("fold", [2, pytest.param(8, marks=pytest.mark.slow)])
def test_a_folded_sponge_gives_the_same_results(fold):
    script = Script(2, stall=0.2, keccak_fold=fold)
    for function in (SHAKE128, Function.SHA3_512):
        script.absorb(function, 3, 200)
        script.squeeze(function, 200)
    for distribution in (Distribution.UNIFORM_KEM, Distribution.CHALLENGE, Distribution.BINOMIAL_2):
        sample_as_standard(script, distribution)
    script.check()
