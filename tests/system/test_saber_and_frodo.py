"""What is particular to Saber and to FrodoKEM, in the simulated SoC."""

import hashlib

import pytest
from older_schemes import KEM_MODELS as MODELS
from older_schemes import exchange, flipped

from pqcore.host import InvalidInput

slow = pytest.mark.slow

FRODO = "FrodoKEM-640-SHAKE"


def matches_the_model(device, name, rng):
    kem, model = device.kem(name), MODELS[name]
    seed, coins = map(rng.randbytes, (kem.parameters.seed_bytes, kem.parameters.coins_bytes))
    pk, sk = model.keygen(seed)
    ct, ss = model.encaps(pk, coins)
    found = kem.keygen(seed=seed), kem.encaps(pk, coins=coins), kem.decaps(sk, ct)
    return found == ((pk, sk), (ct, ss), ss)


def test_a_saber_key_with_a_large_coefficient_is_refused(device_for, rng):
    kem, (_, sk, ct, ss) = device_for("Saber").kem("Saber"), exchange("Saber", rng)
    for index in (1, 3 * 416 - 1):
        with pytest.raises(InvalidInput, match="out of range"):
            kem.decaps(flipped(sk, index), ct)
    assert kem.decaps(sk, ct) == ss


def test_frodo_multiplies_fresh_shares_of_s(device_for, rng):
    device, (_, sk, ct, ss) = device_for(FRODO), exchange(FRODO, rng)
    runs = []

    def keep_shares(command):
        if command.startswith("MATRIX_LOAD a=5 columns=8 "):  # the first after both products
            runs.append([list(device.poly[slot])[:64] for slot in (4, 5)])

    for _ in range(2):
        with device.stepping(keep_shares):
            assert device.kem(FRODO).decaps(sk, ct) == ss
    sums = [[(a + b) % 2**16 for a, b in zip(*shares, strict=True)] for shares in runs]
    assert sums[0] == sums[1]
    assert sum(a == b for a, b in zip(runs[0][0], runs[1][0], strict=True)) < 8


def test_a_product_ends_an_open_hash(device_for):
    """The matrix unit borrows the sponges, whatever state it finds them in."""
    device = device_for(FRODO)
    rows = [hashlib.shake_128(bytes([i, 0]) + bytes(16)).digest(16) for i in range(5)]
    with device.halted():
        device.poly[0] = [int(i % 9 == 0) for i in range(64)] + [0] * 192  # the identity
        device.run("MATRIX_LOAD", a=0, columns=8)
        for leftover in ("ABSORB", "SQUEEZE"):
            device.run(leftover, function=3, address=4096, length=100)
            device.run("MATRIX_DOT", dst=1, address=8192, rows=5, columns=8)
            assert b"".join(x.to_bytes(2, "little") for x in device.poly[1]) == b"".join(
                rows
            ) + bytes(432)
            device.run("SQUEEZE", function=2, address=4096, length=32)
            assert device.mem[4096:4128] == hashlib.sha3_256().digest()
            device.run("WIPE", dst=1, a=1)
            device.run("MATRIX_LOAD", a=0, columns=8)


@slow
@pytest.mark.parametrize(
    ("profile", "schemes", "names"),
    [
        ("fast", ("frodokem-trivium",), ["FrodoKEM-640-Trivium", "FrodoKEM-976-Trivium"]),
        (
            "compact,matrix_lanes=8,schoolbook_lanes=64,masking=0",
            ("ml-kem", "ml-dsa", "saber", "frodokem"),
            ["FireSaber", FRODO],
        ),
    ],
)
def test_other_builds(simulated, profile, schemes, names, rng):
    device = simulated(profile, schemes)  # whose self-test covers ML-KEM and ML-DSA
    for name in names:
        assert matches_the_model(device, name, rng)
