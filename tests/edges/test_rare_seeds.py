"""Seeds for which a sampler needs more blocks than the sponge expects, and must go back."""

import hashlib
import itertools

import numpy as np
import pytest
from depth import both_depths, cases

from pqcore.host.oracles import KEMS, SIGNERS


def seeds():
    return (number.to_bytes(32, "little") for number in itertools.count())


def needs_a_fourth_block(seed, k, row, column):
    """FIPS 203, Algorithms 13 and 7."""
    rho = hashlib.sha3_512(seed + bytes([k])).digest()[:32]
    output = hashlib.shake_128(rho + bytes([column, row])).digest(3 * 168)
    a, b, c = np.frombuffer(output, np.uint8).astype(int).reshape(-1, 3).T
    return np.sum(np.r_[a + b % 16 * 256, b // 16 + c * 16] < 3329) < 256


@both_depths
@pytest.mark.parametrize("name", ["ML-KEM-512", "ML-KEM-768", "ML-KEM-1024"])
def test_entries_of_the_ml_kem_matrix(device, name, rng, complete):
    """Each entry in turn, and then two in a row."""
    kem, oracle = device.kem(name), KEMS[name]
    entries = list(itertools.product(range(oracle.k), repeat=2))
    singles = [[entry] for entry in cases(entries, complete, rng)]
    for rare in [*singles, *complete * [entries[:2]]]:
        d = next(d for d in seeds() if all(needs_a_fourth_block(d, oracle.k, *e) for e in rare))
        public_key, secret_key = oracle.key_derive(d + bytes(32))
        secret, ciphertext = oracle._encaps_internal(public_key, d)
        assert kem.keygen(seed=d + bytes(32)) == (public_key, secret_key)
        assert kem.encaps(public_key, coins=d) == (ciphertext, secret)
        assert kem.decaps(secret_key, ciphertext) == secret


def needs_a_third_block(seed, index):
    """FIPS 204, Algorithms 6 and 31, for ML-DSA-65."""
    rho = hashlib.shake_256(seed + bytes([6, 5])).digest(96)[32:]
    output = hashlib.shake_256(rho + bytes([index, 0])).hexdigest(2 * 136)
    return sum(map(output.count, "012345678")) < 256


@pytest.mark.parametrize(("number", "index"), [(127478, 4), (137753, 5), (28918, 10)])
def test_a_secret_polynomial_of_ml_dsa_65(device, number, index):
    seed = number.to_bytes(32, "little")
    assert needs_a_third_block(seed, index)
    assert device.signer("ML-DSA-65").keygen(seed=seed) == SIGNERS["ML-DSA-65"].key_derive(seed)
