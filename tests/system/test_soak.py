"""Many mixed operations on fresh inputs, each against an oracle, with no growth in memory.

PQCORE_SOAK_OPERATIONS sets how many, and PQCORE_SOAK_SEED repeats a run that failed.
"""

import gc
import hashlib
import os
import random
import resource
import sys
from collections import Counter
from contextlib import contextmanager, nullcontext
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric import mldsa

from pqcore.host import InvalidInput, InvalidSignature
from pqcore.host.oracles import KEMS, SIGNERS, is_valid

OPERATIONS = int(os.environ.get("PQCORE_SOAK_OPERATIONS", 20_000))
SEED = int(os.environ.get("PQCORE_SOAK_SEED", random.getrandbits(32)))

PROFILE_WEIGHTS = {"compact": 3, "fast": 1}  # compact simulates twice as many cycles a second
OPERATION_WEIGHTS = {
    "kem_keygen": 10,
    "encaps": 22,
    "decaps": 22,
    "dsa_keygen": 4,
    "sign": 7,
    "verify": 15,
    "hash": 20,
}
MOST_GROWTH_BYTES = 2 << 20
MOST_GROWTH_OBJECTS = 1000


class Soak:
    """Each operation uses the latest key pair of its set, and new values for all else."""

    def __init__(self, rng):
        self.rng = rng
        self.keys = {name: KEMS[name].key_derive(rng.randbytes(64)) for name in KEMS}
        self.seeds = {name: rng.randbytes(32) for name in SIGNERS}
        self.keys |= {name: SIGNERS[name].key_derive(seed) for name, seed in self.seeds.items()}

    def one_in(self, count):
        return self.rng.randrange(count) == 0

    def pick(self, oracles):
        name = self.rng.choice([*oracles])
        return name, oracles[name], *self.keys[name]

    def message(self):
        """Now and then too long for a mailbox."""
        return self.rng.randbytes(self.rng.randrange(40_000 if self.one_in(100) else 400))

    def flipped(self, data):
        changed = bytearray(data)
        changed[self.rng.randrange(len(data))] ^= 1 << self.rng.randrange(8)
        return bytes(changed)

    def maybe_prepared(self, prepare, key):
        return prepare(key) if self.one_in(8) else nullcontext(key)

    def kem_keygen(self, device):
        (name, oracle, *_), seed = self.pick(KEMS), self.rng.randbytes(64)
        self.keys[name] = device.kem(name).keygen(seed=seed)
        assert self.keys[name] == oracle.key_derive(seed)

    def encaps(self, device):
        (name, oracle, ek, _), m = self.pick(KEMS), self.rng.randbytes(32)
        kem, ek = device.kem(name), self.flipped(ek) if self.one_in(4) else ek
        with (
            refused_alike(lambda: oracle._encaps_internal(ek, m), "modulus") as expected,
            self.maybe_prepared(kem.prepare_public_key, ek) as key,
        ):
            assert kem.encaps(key, coins=m)[::-1] == expected

    def decaps(self, device):
        name, oracle, ek, dk = self.pick(KEMS)
        kem, (_, c) = device.kem(name), oracle._encaps_internal(ek, self.rng.randbytes(32))
        c = self.flipped(c) if self.one_in(3) else c
        if self.one_in(10):  # in ek, its hash, or z
            dk = dk[: len(ek) - 32] + self.flipped(dk[len(ek) - 32 :])
        with (
            refused_alike(lambda: oracle.decaps(dk, c), "hash check") as expected,
            self.maybe_prepared(kem.prepare_secret_key, dk) as key,
        ):
            assert kem.decaps(key, c) == expected

    def dsa_keygen(self, device):
        name, oracle, *_ = self.pick(SIGNERS)
        seed = self.seeds[name] = self.rng.randbytes(32)
        self.keys[name] = device.signer(name).keygen(seed=seed)
        assert self.keys[name] == oracle.key_derive(seed)

    def sign(self, device):
        """Byte for byte, as a signature that skipped a rejection could still verify."""
        name, oracle, _, sk = self.pick(SIGNERS)
        signer, message, rnd = device.signer(name), self.message(), self.rng.randbytes(32)
        context = self.rng.randbytes(self.rng.randrange(256))
        with self.maybe_prepared(signer.prepare_secret_key, sk) as key:
            signature = signer.sign(key, message, context=context, coins=rnd)
        formatted = bytes([0, len(context)]) + context + message
        assert signature == oracle._sign_internal(sk, formatted, rnd)

    def verify(self, device):
        name, _, pk, _ = self.pick(SIGNERS)
        signer, message = device.signer(name), self.message() + b"."
        private = getattr(mldsa, f"{name.replace('-', '')}PrivateKey")
        inputs = [pk, message, private.from_seed_bytes(self.seeds[name]).sign(message)]
        if self.one_in(2):
            which = self.rng.randrange(len(inputs))
            inputs[which] = self.flipped(inputs[which])
        with (
            nullcontext() if is_valid(name, *inputs) else pytest.raises(InvalidSignature),
            self.maybe_prepared(signer.prepare_public_key, inputs[0]) as key,
        ):
            signer.verify(key, *inputs[1:])

    def hash(self, device):
        name, message = (
            self.rng.choice(["SHA3-256", "SHA3-512", "SHAKE128", "SHAKE256"]),
            self.message(),
        )
        oracle = hashlib.new(name.lower().replace("-", "_").replace("ke", "ke_"), message)
        length = () if oracle.digest_size else (self.rng.randrange(500),)
        assert device.hash(name, message, *length) == oracle.digest(*length)


@contextmanager
def refused_alike(oracle_call, cause):
    """Gives the oracle's result. If the oracle refuses, the block must be refused too."""
    try:
        expected, outcome = oracle_call(), nullcontext()
    except ValueError:
        expected, outcome = None, pytest.raises(InvalidInput, match=cause)
    with outcome:
        yield expected


def memory(devices):
    """Python's live objects, and the resident bytes of this process and its simulators."""
    gc.collect()
    pids = [os.getpid(), *(device.link.transport.simulator.pid for device in devices)]
    pages = sum(int(Path(f"/proc/{pid}/statm").read_text().split()[1]) for pid in pids)
    return sys.getallocatedblocks(), pages * resource.getpagesize()


@pytest.mark.slow
def test_soak(simulated):
    print(f"PQCORE_SOAK_SEED={SEED}")
    rng, done = random.Random(SEED), Counter()
    soak, devices = Soak(rng), {profile: simulated(profile) for profile in PROFILE_WEIGHTS}

    def run(count):
        for _ in range(count):
            (profile,) = rng.choices([*PROFILE_WEIGHTS], [*PROFILE_WEIGHTS.values()])
            (operation,) = rng.choices([*OPERATION_WEIGHTS], [*OPERATION_WEIGHTS.values()])
            getattr(soak, operation)(devices[profile])
            done[profile, operation] += 1
        return memory(devices.values())

    warm_up = min(OPERATIONS // 2, 1000)  # caches fill, and buffers reach their full size
    before, after = run(warm_up), run(OPERATIONS - warm_up)
    objects, resident = (late - early for early, late in zip(before, after, strict=True))
    print(f"{dict(sorted(done.items()))}\nGrowth: {objects} objects, {resident} resident bytes")
    assert objects < MOST_GROWTH_OBJECTS and resident < MOST_GROWTH_BYTES
