from contextlib import ExitStack

import pytest

from pqcore.host import Error, InvalidInput, InvalidSignature
from pqcore.host.oracles import KEMS, SIGNERS


@pytest.mark.parametrize("name", KEMS)
def test_key_encapsulation(device, name, rng):
    kem, oracle = device.kem(name), KEMS[name]
    public_key, secret_key = oracle.key_derive(rng.randbytes(64))
    with kem.prepare_public_key(public_key) as public, kem.prepare_secret_key(secret_key) as secret:
        for _ in range(2):
            coins = rng.randbytes(32)
            shared, ciphertext = oracle._encaps_internal(public_key, coins)
            assert kem.encaps(public, coins=coins) == (ciphertext, shared)
            assert kem.decaps(secret, ciphertext) == shared
            false = ciphertext[::-1]
            assert kem.decaps(secret, false) == oracle.decaps(secret_key, false)
            kem.keygen()  # other work leaves the keys as they are


@pytest.mark.parametrize("name", SIGNERS)
def test_signatures(device, name, rng):
    signer, oracle = device.signer(name), SIGNERS[name]
    public_key, secret_key = oracle.key_derive(rng.randbytes(32))
    messages = (b"text", rng.randbytes(40_000))
    signed = {m: oracle.sign(secret_key, m, b"app", deterministic=True) for m in messages}
    with signer.prepare_secret_key(secret_key) as key:
        for message, signature in signed.items():
            assert signer.sign(key, message, context=b"app", deterministic=True) == signature
    with signer.prepare_public_key(public_key) as key:
        for message, signature in signed.items():
            with pytest.raises(InvalidSignature):
                signer.verify(key, message, signature)
            signer.verify(key, message, signature, context=b"app")


def test_a_stale_or_misused_handle_gives_no_result(device, rng):
    kem = device.kem("ML-KEM-512")
    (first, _), (second, _) = (kem.keygen(seed=rng.randbytes(64)) for _ in range(2))
    stale = kem.prepare_public_key(first)
    stale.forget()
    with kem.prepare_public_key(second) as key:
        for call in (
            lambda: kem.encaps(stale),
            lambda: kem.decaps(key, bytes(768)),
            lambda: device.kem("ML-KEM-768").encaps(key),
        ):
            with pytest.raises(InvalidInput, match="no prepared key"):
                call()
        stale.forget()
        kem.encaps(key)


def test_preparing_checks_the_key(device):
    kem = device.kem("ML-KEM-512")
    with pytest.raises(InvalidInput, match="modulus check"):
        kem.prepare_public_key(b"\xff" * 800)
    with pytest.raises(InvalidInput, match="hash check"):
        kem.prepare_secret_key(bytes(1632))
    with pytest.raises(InvalidInput, match="expected 2560 bytes, got 3"):
        device.signer("ML-DSA-44").prepare_secret_key(b"key")


def test_too_many_keys_are_refused(device, rng):
    signer = device.signer("ML-DSA-87")
    with ExitStack() as keys, pytest.raises(Error, match="forget one"):
        for _ in range(5):
            keys.enter_context(signer.prepare_public_key(rng.randbytes(2592)))
    signer.keygen()


def test_equal_keys_share_one_copy(device):
    kem = device.kem("ML-KEM-512")
    public_key, _ = kem.keygen()
    copies = [kem.prepare_public_key(public_key) for _ in range(10)]
    kem.encaps(copies[0])
    copies[-1].forget()
    with pytest.raises(InvalidInput, match="no prepared key"):
        kem.encaps(copies[0])
    with kem.prepare_public_key(public_key) as again:
        copies[-1].forget()
        kem.encaps(again)


def test_a_reset_drops_prepared_keys(device):
    kem = device.kem("ML-KEM-512")
    stale = kem.prepare_public_key(kem.keygen()[0])
    device.reset()
    with kem.prepare_public_key(kem.keygen()[0]), pytest.raises(InvalidInput, match="no prepared"):
        kem.encaps(stale)
