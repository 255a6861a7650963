"""Keys and ciphertexts that are right but for one coefficient."""

import hashlib

import pytest
from depth import both_depths, cases

from pqcore.host import InvalidInput
from pqcore.host.oracles import KEMS, SIGNERS

every_kem = pytest.mark.parametrize("name", ["ML-KEM-512", "ML-KEM-768", "ML-KEM-1024"])
every_signer = pytest.mark.parametrize("name", ["ML-DSA-44", "ML-DSA-65", "ML-DSA-87"])
Q = 3329


def with_field(data, first_bit, width, value):
    number = int.from_bytes(data, "little") & ~((1 << width) - 1 << first_bit) | value << first_bit
    return number.to_bytes(len(data), "little")


def ends_of_polynomials(count):
    return [256 * polynomial + index for polynomial in range(count) for index in (0, 255)]


@both_depths
@every_kem
def test_a_coefficient_of_q_or_more_in_an_encapsulation_key(device, name, rng, complete):
    kem, k = device.kem(name), KEMS[name].k
    public_key, _ = KEMS[name].key_derive(rng.randbytes(64))
    for index in cases(range(256 * k), complete, rng, sample=8):
        with pytest.raises(InvalidInput, match="modulus check"):
            kem.check_public_key(with_field(public_key, 12 * index, 12, Q))
    for index in ends_of_polynomials(k):
        for call in (kem.encaps, kem.prepare_public_key):
            with pytest.raises(InvalidInput, match="modulus check"):
                call(with_field(public_key, 12 * index, 12, rng.choice([Q, 4095])))

    largest = ((Q - 1) * 0x1001).to_bytes(3, "little") * 128 * k + public_key[-32:]
    secret, ciphertext = KEMS[name]._encaps_internal(largest, bytes(32))
    kem.check_public_key(largest)
    assert kem.encaps(largest, coins=bytes(32)) == (ciphertext, secret)


@both_depths
@every_kem
def test_a_ciphertext_changed_in_one_byte(device, name, rng, complete):
    """The change is too small to alter the message, so only comparing that byte can find it."""
    kem, oracle = device.kem(name), KEMS[name]
    public_key, secret_key = oracle.key_derive(rng.randbytes(64))
    coins = rng.randbytes(32)
    _, ciphertext = oracle._encaps_internal(public_key, coins)
    u_bytes = 32 * oracle.du * oracle.k
    seams = {start + step for start in range(0, u_bytes + 1, 32 * oracle.du) for step in (-1, 0)}

    def significance(bit):
        return bit % oracle.du if bit < 8 * u_bytes else (bit - 8 * u_bytes) % oracle.dv

    others = cases(range(0, len(ciphertext), 17), complete, rng)
    for index in sorted({*others, *seams, len(ciphertext) - 1} - {-1}):
        changed = bytearray(ciphertext)
        changed[index] ^= 1 << min(range(8 * index, 8 * index + 8), key=significance) % 8
        assert oracle._k_pke_decrypt(secret_key[: 384 * oracle.k], bytes(changed)) == coins
        rejection_key = hashlib.shake_256(secret_key[-32:] + changed).digest(32)
        assert kem.decaps(secret_key, bytes(changed)) == rejection_key, index


@both_depths
@every_signer
def test_a_coefficient_of_s1_or_s2_out_of_range(device, name, rng, complete):
    signer, oracle = device.signer(name), SIGNERS[name]
    _, secret_key = oracle.key_derive(rng.randbytes(32))
    largest = 2 * oracle.eta
    width = largest.bit_length()

    def assert_refused(index, field):
        damaged = with_field(secret_key, 8 * 128 + width * index, width, field)
        with pytest.raises(InvalidInput, match="out of range"):
            signer.sign(damaged, b"text", deterministic=True)
        with pytest.raises(InvalidInput, match="out of range"):
            signer.prepare_secret_key(damaged)

    ends = ends_of_polynomials(oracle.l + oracle.k)
    for vector in (ends[: 2 * oracle.l], ends[2 * oracle.l :]):
        for index in cases(vector, complete, rng, sample=0):
            assert_refused(index, largest + 1)
    for field in cases(range(largest + 2, 1 << width), complete, rng, sample=0):
        assert_refused(rng.randrange(ends[-1]), field)
