"""Whatever came before, the next operation gives the oracle's result."""

import hashlib
import itertools
from functools import cache

import pytest
from depth import both_depths

from pqcore.host import InvalidInput, InvalidSignature
from pqcore.host.oracles import KEMS, SIGNERS


@cache
def kem_steps(name):
    """Functions of a device: those that must succeed, and those that must be refused."""
    public_key, secret_key = KEMS[name].key_derive(bytes(64))
    secret, ciphertext = KEMS[name]._encaps_internal(public_key, bytes(32))

    def keygen(device):
        assert device.kem(name).keygen(seed=bytes(64)) == (public_key, secret_key)

    def encaps(device):
        assert device.kem(name).encaps(public_key, coins=bytes(32)) == (ciphertext, secret)

    def decaps(device):
        assert device.kem(name).decaps(secret_key, ciphertext) == secret

    def false_ciphertext(device):
        assert device.kem(name).decaps(secret_key, ciphertext[::-1]) != secret

    def modulus_check(device):
        with pytest.raises(InvalidInput, match="modulus check"):
            device.kem(name).encaps(b"\xff\xff" + public_key[2:])

    def hash_check(device):
        with pytest.raises(InvalidInput, match="hash check"):
            device.kem(name).decaps(secret_key[:-64] + bytes(64), ciphertext)

    return [keygen, encaps, decaps], [false_ciphertext, modulus_check, hash_check]


@cache
def dsa_steps(name):
    public_key, secret_key = SIGNERS[name].key_derive(bytes(32))
    signature = SIGNERS[name].sign(secret_key, b"text", deterministic=True)

    def keygen(device):
        assert device.signer(name).keygen(seed=bytes(32)) == (public_key, secret_key)

    def sign(device):
        assert device.signer(name).sign(secret_key, b"text", deterministic=True) == signature

    def verify(device):
        device.signer(name).verify(public_key, b"text", signature)

    def failing_every_check(device):
        with pytest.raises(InvalidSignature):
            device.signer(name).verify(public_key, b"text", b"\xff" * len(signature))

    def key_out_of_range(device):
        with pytest.raises(InvalidInput, match="out of range"):
            device.signer(name).sign(b"\xff" * len(secret_key), b"text")

    return [keygen, sign, verify], [failing_every_check, key_out_of_range]


def short_hash(device):
    assert device.hash("SHAKE128", b"text", 200) == hashlib.shake_128(b"text").digest(200)


def abandoned_stream(device):
    def source():
        yield bytes(device.info.mailbox_bytes)
        raise OSError

    with pytest.raises(OSError):
        device.hash("SHA3-512", source())


def zeroize(device):
    device.debug.csr.pq_engine_control.zeroize = 1


OTHER_STEPS = [short_hash], [abandoned_stream, zeroize]


@both_depths
def test_each_operation_after_each_other_one(device, complete):
    kem, dsa = kem_steps("ML-KEM-768"), dsa_steps("ML-DSA-44")
    valid, refused = (sum(kind, []) for kind in zip(kem, dsa, OTHER_STEPS, strict=True))
    if complete:
        pairs = itertools.product(refused + valid, valid)
    else:  # each refusal before each scheme, and some changes of scheme
        pairs = [*itertools.product(refused, [kem[0][-1], dsa[0][-1]])]
        pairs += zip(valid[::-1], valid, strict=True)
    for earlier, later in pairs:
        earlier(device)
        later(device)
    device.seed()  # for later tests, after the zeroize
