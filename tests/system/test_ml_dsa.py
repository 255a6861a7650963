import hashlib
import io

import pytest

from pqcore.host import InvalidInput, InvalidSignature, Randomness, external_mu
from pqcore.host.messages import PRE_HASHES
from pqcore.host.oracles import SIGNERS, is_valid

every_set = pytest.mark.parametrize("name", SIGNERS)


@pytest.fixture
def name():
    """The quickest set, for tests of what all sets share."""
    return "ML-DSA-44"


@pytest.fixture
def signer(device, name):
    return device.signer(name)


@pytest.fixture
def keys(name, rng):
    return SIGNERS[name].key_derive(rng.randbytes(32))


@every_set
def test_results_match_dilithium_py(signer, name, rng):
    oracle = SIGNERS[name]
    for message_bytes, context_bytes in [(0, 0), (33, 1), (1000, 255)]:
        seed, coins = rng.randbytes(32), rng.randbytes(32)
        message, context = rng.randbytes(message_bytes), rng.randbytes(context_bytes)
        public_key, secret_key = oracle.key_derive(seed)
        formatted = bytes([0, context_bytes]) + context + message
        signature = oracle._sign_internal(secret_key, formatted, coins)
        assert signer.keygen(seed=seed) == (public_key, secret_key)
        assert signer.sign(secret_key, message, context=context, coins=coins) == signature
        assert signer.verify(public_key, message, signature, context=context) is None


@every_set
def test_every_interface_gives_the_deterministic_signature(signer, name, keys):
    public_key, secret_key = keys
    signature = SIGNERS[name].sign(secret_key, b"text", b"app", deterministic=True)
    mu, formatted = external_mu(public_key, b"text", context=b"app"), b"\0\3apptext"
    assert signer.sign(secret_key, b"text", context=b"app", deterministic=True) == signature
    assert signer.sign_mu(secret_key, mu, deterministic=True) == signature
    assert signer.sign_internal(secret_key, formatted, deterministic=True) == signature
    signer.verify_mu(public_key, mu, signature)
    signer.verify_internal(public_key, formatted, signature)
    with pytest.raises(InvalidSignature):
        signer.verify_mu(public_key, mu[::-1], signature)
    with pytest.raises(InvalidSignature):
        signer.verify_internal(public_key, b"text", signature)


@pytest.mark.parametrize(
    ("prehash", "arc", "digest"),  # FIPS 204, Algorithm 4
    [
        ("SHA2-256", 1, hashlib.sha256(b"text").digest()),
        ("SHA2-512", 3, hashlib.sha512(b"text").digest()),
        ("SHAKE-128", 11, hashlib.shake_128(b"text").digest(32)),
    ],
    ids=["SHA2-256", "SHA2-512", "SHAKE-128"],
)
def test_pre_hash(signer, name, keys, prehash, arc, digest):
    public_key, secret_key = keys
    formatted = b"\1\3app" + bytes.fromhex("06096086480165030402") + bytes([arc]) + digest
    signature = signer.sign(secret_key, b"text", context=b"app", prehash=prehash)
    assert SIGNERS[name]._verify_internal(public_key, formatted, signature)
    signer.verify(public_key, io.BytesIO(b"text"), signature, context=b"app", prehash=prehash)
    for other in {None, *PRE_HASHES} - {prehash}:
        with pytest.raises(InvalidSignature):
            signer.verify(public_key, b"text", signature, context=b"app", prehash=other)


@pytest.mark.parametrize("source", [None, Randomness.DEVICE])
def test_signing_is_hedged(signer, name, source):
    public_key, secret_key = signer.keygen(seed=source)
    first, second = (signer.sign(secret_key, b"text", coins=source) for _ in range(2))
    assert first != second
    assert is_valid(name, public_key, b"text", first)
    assert signer.keygen(seed=source)[0] != public_key


@every_set
def test_a_change_to_any_part_is_refused(signer, name, keys):
    public_key, secret_key = keys
    signature, p = SIGNERS[name].sign(secret_key, b"text", deterministic=True), signer.parameters
    hints = p.signature_bytes - p.omega - p.k
    for index in (0, p.commitment_bytes - 1, p.commitment_bytes, hints - 1, hints, -1):
        forged = bytearray(signature)
        forged[index] ^= 1
        with pytest.raises(InvalidSignature):
            signer.verify(public_key, b"text", bytes(forged))
    for key, message, context in [
        (public_key[::-1], b"text", b""),
        (public_key, b"test", b""),
        (public_key, b"text", b"\0"),
    ]:
        with pytest.raises(InvalidSignature):
            signer.verify(key, message, signature, context=context)
    signer.verify(public_key, b"text", signature)


@every_set
def test_a_secret_key_out_of_range_is_refused(signer, name, keys):
    public_key, secret_key = keys
    with pytest.raises(InvalidInput, match="out of range"):
        signer.sign(secret_key[:128] + b"\xff" + secret_key[129:], b"text")
    assert is_valid(name, public_key, b"text", signer.sign(secret_key, b"text"))


@every_set
def test_buffers_in_ordinary_ram_give_the_same_results(device, signer, name, rng):
    seed, message = rng.randbytes(32), rng.randbytes(32)
    with device.buffers_in_ram():
        public_key, secret_key = signer.keygen(seed=seed)
        signature = signer.sign(secret_key, message, deterministic=True)
        signer.verify(public_key, message, signature)
    assert (public_key, secret_key) == SIGNERS[name].key_derive(seed)
    assert signature == SIGNERS[name].sign(secret_key, message, deterministic=True)


@pytest.mark.parametrize("past", [-1, 0, 1])
@pytest.mark.parametrize("limit", ["signing", "verifying", "piece", "two pieces"])
def test_messages_around_each_limit_of_the_mailbox(device, signer, name, keys, rng, limit, past):
    public_key, secret_key = keys
    piece = device.info.mailbox_bytes - 32  # less the two headers
    signature_space = 2424
    length = {
        "signing": piece - len(secret_key) - 32 - signature_space,
        "verifying": piece - len(public_key) - signature_space,
        "piece": piece,
        "two pieces": 2 * piece,
    }[limit]
    message = rng.randbytes(length + past)
    signature = signer.sign(secret_key, message, deterministic=True)
    assert signature == SIGNERS[name].sign(secret_key, message, deterministic=True)
    signer.verify(public_key, message, signature)


@every_set
def test_streams_from_files_and_iterables(signer, name, keys, rng):
    public_key, secret_key = keys
    message, context = rng.randbytes(40_001), rng.randbytes(255)
    formatted = bytes([0, len(context)]) + context + message
    signature = signer.sign(secret_key, io.BytesIO(message), context=context)
    assert SIGNERS[name].verify(public_key, message, signature, context)
    signer.verify(public_key, iter([message[:5], b"", message[5:]]), signature, context=context)
    signer.verify_internal(public_key, formatted, signature)
    with pytest.raises(InvalidSignature):
        signer.verify(public_key, message[:-1], signature, context=context)
