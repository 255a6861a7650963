"""No default is predictable, and a device that has been given no entropy makes none up."""

import hashlib
from dataclasses import replace
from itertools import chain

import pytest
from residue import generator_key
from twins import kem_keys, secret, signing_key

from pqcore.host import Device
from pqcore.host.client import Randomness
from pqcore.host.oracles import KEMS, SIGNERS
from pqcore.link.frames import Frame, Kind, take_frame
from pqcore.requests import Flag, Operation, Reply, Request
from pqcore.schemes import PARAMETER_SETS
from pqcore.soc.profiles import PROFILES
from pqcore.status import Status

KEM, DSA = "ML-KEM-512", "ML-DSA-44"
SEED = Request(Operation.SEED, random=secret(0, 32))


def drawing_requests():
    """Every call that takes randomness, asking for the generator's."""
    for name in KEMS:
        yield Request(Operation.KEM_KEYGEN, PARAMETER_SETS[name].id)
        yield Request(Operation.KEM_ENCAPS, PARAMETER_SETS[name].id, key=kem_keys(name)[0])
    for name in SIGNERS:
        yield Request(Operation.DSA_KEYGEN, PARAMETER_SETS[name].id)
        yield Request(Operation.DSA_SIGN, PARAMETER_SETS[name].id, key=signing_key(name))


def prepared_drawing_requests(device):
    public = device.kem(KEM).prepare_public_key(kem_keys(KEM)[0])
    private = device.signer(DSA).prepare_secret_key(signing_key(DSA))
    for operation, name, key in (
        (Operation.KEM_ENCAPS, KEM, public),
        (Operation.DSA_SIGN, DSA, private),
    ):
        yield Request(operation, PARAMETER_SETS[name].id, flags=Flag.PREPARED, key=key.handle)


def draw(specimen, request, flags=Flag.USE_GENERATOR):
    return specimen.ask(replace(request, flags=request.flags | flags))


@pytest.mark.parametrize("profile", PROFILES)
def test_two_fresh_devices_agree_on_nothing(profile):
    results = []
    for _ in range(2):
        with Device.open("sim", profile=profile) as device:
            kem, signer = device.kem(KEM), device.signer(DSA)
            for source in (Randomness.DEVICE, Randomness.DEVICE, None, None):
                ek, dk = kem.keygen(seed=source)
                results += ek, dk[-32:], signer.keygen(seed=source)[0]
                results += kem.encaps(kem_keys(KEM)[0], coins=source)
                results.append(signer.sign(signing_key(DSA), b"", coins=source))
    assert len(set(results)) == len(results)


UNSEEDINGS = {
    "power-on": lambda specimen: specimen.rewind(specimen.unseeded),
    "zeroize": lambda specimen: specimen.zeroize(),
    "reset": lambda specimen: specimen.reset(),
}


@pytest.mark.parametrize("event", UNSEEDINGS)
def test_without_entropy_every_draw_is_refused(specimen, event):
    UNSEEDINGS[event](specimen)
    assert specimen.ask(replace(SEED, random=bytes(31))).status == Status.SEED_LENGTH
    assert draw(specimen, SEED).status == Status.SEED_LENGTH  # it cannot seed itself
    assert not any(generator_key(specimen))  # nor has the self-test, with its fixed seeds

    for request in chain(drawing_requests(), prepared_drawing_requests(specimen.device)):
        reply = draw(specimen, request)
        assert (reply.status, reply.output) == (Status.UNSEEDED, b"")
        assert draw(specimen, request, Flag(0)).status in (Status.SEED_LENGTH, Status.COINS_LENGTH)
    keygen = next(drawing_requests())
    assert draw(specimen, keygen, Flag.USE_GENERATOR | Flag.IN_RAM).status == Status.UNSEEDED


def test_the_host_reseeds_with_fresh_entropy(specimen):
    keys = set()
    for _ in range(2):
        specimen.rewind(specimen.unseeded)
        keys.add(specimen.device.kem(KEM).keygen(seed=Randomness.DEVICE))
    assert len(keys) == 2


def test_the_generator_is_the_documented_one(specimen):
    specimen.rewind(specimen.unseeded)
    key = bytes(64)
    for entropy in (secret(1, 32), secret(2, 500)):
        specimen.device.seed(entropy)
        key = hashlib.shake_256(key + b"\0" + entropy).digest(64)
        for _ in range(2):
            stream = hashlib.shake_256(key + b"\1").digest(128)
            seed, key = stream[:64], stream[64:]
            keys = specimen.device.kem(KEM).keygen(seed=Randomness.DEVICE)
            assert keys == KEMS[KEM].key_derive(seed)
            assert generator_key(specimen) == key


def zeroized_during(specimen, request, cycles):
    """The reply, if it had not left by then: the link is opened again for it."""
    specimen.rewind(specimen.unseeded)
    specimen.run(specimen.frame(request.encode()), cycles)
    received = bytearray(specimen.run(specimen.zeroizing() + Frame(Kind.OPEN, 1).encode()))
    replies = (frame for frame in iter(lambda: take_frame(received), None) if frame.payload)
    return next((Reply.decode(frame.payload) for frame in replies), None)


@pytest.mark.parametrize("flags", [Flag(0), Flag.IN_RAM], ids=["in-place", "in-ram"])
def test_a_seed_that_zeroize_has_wiped_is_never_used(specimen, flags):
    seed = secret(3, 64)
    keygen = Request(Operation.KEM_KEYGEN, PARAMETER_SETS[KEM].id, flags=flags, random=seed)
    right = b"".join(KEMS[KEM].key_derive(seed))
    seeded = hashlib.shake_256(bytes(64) + b"\0" + seed).digest(64)
    statuses = set()
    for cycles in range(0, 800, 50):
        reply = zeroized_during(specimen, keygen, cycles)
        assert reply.output == (right if reply.status == Status.OK else b"")
        statuses.add(reply.status)

        zeroized_during(specimen, Request(Operation.SEED, flags=flags, random=seed), cycles)
        if generator_key(specimen) != seeded:
            assert draw(specimen, keygen).status == Status.UNSEEDED
    assert Status.ENGINE_FAULT in statuses
