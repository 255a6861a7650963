import pytest

from pqcore.host import InvalidInput, Randomness
from pqcore.host.oracles import KEMS

pytestmark = pytest.mark.parametrize("name", KEMS)

Q = 3329


def flipped(data, index):
    changed = bytearray(data)
    changed[index] ^= 1
    return bytes(changed)


def with_coefficient(key, index, value):
    number = int.from_bytes(key, "little") & ~(0xFFF << 12 * index) | value << 12 * index
    return number.to_bytes(len(key), "little")


def test_results_match_kyber_py(device, name, rng):
    kem, oracle = device.kem(name), KEMS[name]
    for _ in range(5):
        seed, coins = rng.randbytes(64), rng.randbytes(32)
        public_key, secret_key = oracle.key_derive(seed)
        secret, ciphertext = oracle._encaps_internal(public_key, coins)
        assert kem.keygen(seed=seed) == (public_key, secret_key)
        assert kem.encaps(public_key, coins=coins) == (ciphertext, secret)
        assert kem.decaps(secret_key, ciphertext) == secret


def test_a_false_ciphertext_gives_the_rejection_key_in_the_same_time(device, name, rng):
    kem, oracle = device.kem(name), KEMS[name]
    public_key, secret_key = oracle.key_derive(rng.randbytes(64))
    _, true = oracle._encaps_internal(public_key, rng.randbytes(32))
    kem.decaps(secret_key, true)  # so that every timed call finds the same instruction cache
    timings = set()
    for ciphertext in (true, flipped(true, 0), flipped(true, -1), rng.randbytes(len(true))):
        assert kem.decaps(secret_key, ciphertext) == oracle.decaps(secret_key, ciphertext)
        timings.add(device.last_timing)
    assert len(timings) == 1


@pytest.mark.parametrize("source", [None, Randomness.DEVICE])
def test_randomness_is_fresh(device, name, source):
    kem = device.kem(name)
    public_key, secret_key = kem.keygen(seed=source)
    ciphertext, secret = kem.encaps(public_key, coins=source)
    assert KEMS[name].decaps(secret_key, ciphertext) == secret
    assert kem.keygen(seed=source)[0] != public_key
    assert kem.encaps(public_key, coins=source)[1] != secret


def test_buffers_in_ordinary_ram_give_the_same_results(device, name, rng):
    kem, seed = device.kem(name), rng.randbytes(64)
    with device.buffers_in_ram():
        public_key, secret_key = kem.keygen(seed=seed)
        ciphertext, secret = kem.encaps(public_key)
        assert kem.decaps(secret_key, ciphertext) == secret
    slow = device.last_cycles
    assert (public_key, secret_key) == KEMS[name].key_derive(seed)
    assert kem.decaps(secret_key, ciphertext) == secret
    assert 0 < device.last_cycles < slow


def test_modulus_check(device, name, rng):
    kem = device.kem(name)
    public_key, _ = KEMS[name].key_derive(rng.randbytes(64))
    for index, value in [(0, Q), (256 * kem.parameters.k - 1, Q), (rng.randrange(512), 4095)]:
        for call in (kem.encaps, kem.check_public_key):
            with pytest.raises(InvalidInput, match="modulus check"):
                call(with_coefficient(public_key, index, value))
            call(with_coefficient(public_key, index, Q - 1))


def test_hash_check(device, name, rng):
    kem = device.kem(name)
    public_key, secret_key = KEMS[name].key_derive(rng.randbytes(64))
    secret, ciphertext = KEMS[name]._encaps_internal(public_key, rng.randbytes(32))
    for index in (384 * kem.parameters.k, -65, -64, -33):  # each end of the public key and its hash
        with pytest.raises(InvalidInput, match="hash check"):
            kem.decaps(flipped(secret_key, index), ciphertext)
        with pytest.raises(InvalidInput, match="hash check"):
            kem.check_secret_key(flipped(secret_key, index))
        kem.check_secret_key(secret_key)
        assert kem.decaps(secret_key, ciphertext) == secret
