"""The pre-standard KEMs in the simulated SoC, against published digests and independent models."""

import hashlib

import pytest
from answer_files import VECTORS, needs_vectors
from lwe_models import MODELS

from pqcore.host import InvalidInput
from pqcore.host.kat import Verdict, load_cases
from pqcore.host.kat.drbg import Drbg
from pqcore.schemes import PARAMETER_SETS

slow = pytest.mark.slow

# SHA-256 of the first entry of each set's .rsp file, as PQClean and liboqs publish them.
DIGESTS = {
    "LightSaber": "dc2233ae221cfabbb1db5ab1a76c93967d37de9f87a8092561f95ab28eff6061",
    "Saber": "c9e2c16f41f162c607a1d5704107159e5e12713b9bb8c356b1d68b216e79096e",
    "FireSaber": "937d9b2e139112e13d4093a6afe715deff476e4d578208b9e8e1809de43835cd",
    "FrodoKEM-640-SHAKE": "ceaa59032f4faa06a9d0040802282a391a3e6d91ffb17ce960eab7e988232299",
    "FrodoKEM-976-SHAKE": "4699638b07d1831a4c90719c8c5a2112d48fedc8a997ee2f2b52038fc1dde6f2",
    "FrodoKEM-1344-SHAKE": "d0c10bc93644a079e22dfe0d96870f0c009c19ce602def4abc70c9fbc3546820",
    "eFrodoKEM-640-SHAKE": "df2b77b8e108c61d16c78a99e79f3351ab15840a690f25c1f87a8e89295e9219",
    "eFrodoKEM-976-SHAKE": "0d3d3a3ad11b69a93e72f1233b310884e97be8d16c9981bf1eb1321880cd0658",
    "eFrodoKEM-1344-SHAKE": "6e54e319cc590c3f136af81990a04cd0009ef78dec92825d2eb834adfec661dc",
}
FRODO = "FrodoKEM-640-SHAKE"


@pytest.fixture(params=["fast", pytest.param("compact", marks=slow)])
def device_for(request, simulated):
    return lambda name: simulated(request.param, (PARAMETER_SETS[name].family,))


def exchange(name, rng):
    """A key pair, a ciphertext and its secret, from the model."""
    model, sizes = MODELS[name], PARAMETER_SETS[name]
    pk, sk = model.keygen(rng.randbytes(sizes.seed_bytes))
    return pk, sk, *model.encaps(pk, rng.randbytes(sizes.coins_bytes))


def flipped(data, index):
    changed = bytearray(data)
    changed[index] ^= 1
    return bytes(changed)


def matches_the_model(device, name, rng):
    kem, model = device.kem(name), MODELS[name]
    seed, coins = map(rng.randbytes, (kem.parameters.seed_bytes, kem.parameters.coins_bytes))
    pk, sk = model.keygen(seed)
    ct, ss = model.encaps(pk, coins)
    found = kem.keygen(seed=seed), kem.encaps(pk, coins=coins), kem.decaps(sk, ct)
    return found == ((pk, sk), (ct, ss), ss)


@pytest.mark.parametrize("name", DIGESTS)
def test_the_first_known_answer_has_its_published_digest(device_for, name):
    kem, seed = device_for(name).kem(name), Drbg(bytes(range(48))).draw(48)
    drbg = Drbg(seed)
    pk, sk = kem.keygen(seed=b"".join(map(drbg.draw, kem.parameters.seed_draws)))
    ct, ss = kem.encaps(pk, coins=drbg.draw(kem.parameters.coins_bytes))
    fields = {"seed": seed, "pk": pk, "sk": sk, "ct": ct, "ss": ss}
    entry = "count = 0\n" + "".join(f"{key} = {x.hex().upper()}\n" for key, x in fields.items())
    assert hashlib.sha256(entry.encode()).hexdigest() == DIGESTS[name]
    assert kem.decaps(sk, ct) == ss == MODELS[name].decaps(sk, ct)


@pytest.mark.parametrize(
    "name", ["LightSaber", "FireSaber", FRODO, pytest.param("eFrodoKEM-976-SHAKE", marks=slow)]
)
def test_a_changed_ciphertext_gives_the_rejection_key_in_the_same_time(device_for, name, rng):
    device, (pk, sk, ct, ss) = device_for(name), exchange(name, rng)
    kem, salt = device.kem(name), getattr(PARAMETER_SETS[name], "salt_bytes", 0)
    kem.decaps(sk, ct)  # fills the instruction cache
    assert kem.decaps(sk, ct) == ss
    timing = device.last_timing
    # The last bit of each part is too small a change to alter the message, so only COMPARE sees it.
    c1_bytes = len(pk) - (32 if "Saber" in name else 16)
    for index in {0, c1_bytes - 1, len(ct) - salt - 1, len(ct) - 1}:
        changed = flipped(ct, index)
        assert ss != kem.decaps(sk, changed) == MODELS[name].decaps(sk, changed)
        assert device.last_timing == timing
    _, other_sk, other_ct, other_ss = exchange(name, rng)
    assert (kem.decaps(other_sk, other_ct), device.last_timing) == (other_ss, timing)


@pytest.mark.parametrize("name", ["Saber", FRODO])
def test_wrong_lengths_are_refused_by_name(device_for, name, rng):
    kem, (pk, sk, ct, ss) = device_for(name).kem(name), exchange(name, rng)
    calls = {
        "seed": (lambda seed: kem.keygen(seed=seed), bytes(kem.parameters.seed_bytes)),
        "coins": (lambda coins: kem.encaps(pk, coins=coins), bytes(kem.parameters.coins_bytes)),
        "public key": (kem.encaps, pk),
        "secret key": (lambda key: kem.decaps(key, ct), sk),
        "ciphertext": (lambda text: kem.decaps(sk, text), ct),
    }
    for part, (call, right) in calls.items():
        for wrong in (right[:-1], right + bytes(99_999)):
            with pytest.raises(InvalidInput, match=f"{part} ha.* expected {len(right)} bytes"):
                call(wrong)
    with pytest.raises(InvalidInput, match=f"{name} has no prepared keys"):
        kem.prepare_secret_key(sk)
    assert kem.decaps(sk, ct) == ss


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


@needs_vectors
@pytest.mark.parametrize("family", ["saber", "frodokem"])
@pytest.mark.parametrize("stride", [59, pytest.param(1, marks=slow)])
def test_vectors(simulated, family, stride):
    device = simulated("fast", (family,))
    for case in load_cases([VECTORS / family])[stride // 2 :: stride]:
        result = case.run(device)
        if family == "frodokem" and "shake" not in case.source:
            assert result.verdict is Verdict.SKIPPED and "-AES is unsupported" in result.reason
        else:
            assert result.verdict is Verdict.PASSED, (case.source, case.number, result.reason)
