"""The pre-standard KEMs keep their secrets as ML-KEM does."""

from functools import cache, partial

import pytest
from cpu_trace import timing
from older_schemes import KEM_MODELS as MODELS
from residue import residue
from twins import secret

from pqcore.schemes import PARAMETER_SETS
from pqcore.soc.profiles import Build

SETS = ["LightSaber", "FrodoKEM-640-SHAKE", "NewHope512-CCA", "Kyber512"]
LARGER_SETS = [
    pytest.param(n, marks=pytest.mark.slow)
    for n in ("FireSaber", "eFrodoKEM-976-SHAKE", "NewHope1024-CCA")
]


@pytest.fixture(params=SETS + LARGER_SETS)
def name(request):
    return request.param


@pytest.fixture
def specimen(specimens, name):
    family = PARAMETER_SETS[name].family
    return specimens(Build("fast", ("kyber", "dilithium") if family == "kyber" else (family,)))


def seed(name, number):
    """`number`'s secrets, with number 0's seed of the public matrix."""
    own, first = (secret(n, PARAMETER_SETS[name].seed_bytes) for n in (number, 0))
    return own[:-16] + first[-16:] if "Frodo" in name else first[:32] + own[32:]


@cache
def keys(name, number):
    if "Saber" in name or "Frodo" in name:
        return MODELS[name].keygen(seed(name, number))
    # One seed gives both the matrix and s, so these are number 0's keys with another s and z.
    (pk, sk), (_, own) = (MODELS[name].keygen(secret(n, 64)) for n in (0, number))
    return pk, own[: len(pk) - 32] + sk[len(pk) - 32 : -32] + own[-32:]


@cache
def ciphertext(name):
    """Valid for number 0's key, and false for any other."""
    return MODELS[name].encaps(keys(name, 0)[0], bytes(PARAMETER_SETS[name].coins_bytes))[0]


def keygen(name, number, specimen):
    specimen.device.kem(name).keygen(seed=seed(name, number))


def encaps(name, number, specimen):
    coins = secret(number, PARAMETER_SETS[name].coins_bytes)
    specimen.device.kem(name).encaps(keys(name, 0)[0], coins=coins)


def decaps(name, number, specimen):
    specimen.device.kem(name).decaps(keys(name, number)[1], ciphertext(name))


def zeroized_decaps(name, number, specimen):
    with specimen.interrupted(30_000 if "Frodo" in name else 1500):
        decaps(name, number, specimen)
    specimen.zeroize()


@pytest.mark.parametrize("scenario", [keygen, encaps, decaps, zeroized_decaps])
def test_nothing_is_left(specimen, name, scenario):
    assert not residue(specimen, partial(scenario, name, 0), partial(scenario, name, 1))


def test_decapsulation_takes_the_same_steps_for_a_false_ciphertext(specimen, name):
    observed = []
    for number in range(2):
        specimen.rewind()
        observed.append(timing(specimen, partial(decaps, name, number, specimen)))
    assert observed[0] == observed[1]
