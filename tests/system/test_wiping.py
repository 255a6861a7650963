"""After a call, the engine's memories hold nothing but public values."""

import pytest
from dilithium_py.ml_dsa import ML_DSA_44
from kyber_py.ml_kem import ML_KEM_1024

from pqcore.host import Device, InvalidInput
from pqcore.soc.profiles import PROFILES

GENERATOR_END = 192  # the generator's forward-secure state lies below this address


@pytest.fixture(params=PROFILES)
def device(request):
    with Device.open("sim", profile=request.param) as device:
        device.csr.pq_engine_control.zeroize = 1  # of what the self-test left
        yield device


def rows_of(matrix):
    return {tuple(poly.coeffs) for row in matrix._data for poly in row}


def assert_only_public(device, public, *, slots):
    left = {device.poly[slot] for slot in range(slots)} - {(0,) * 256}
    assert left and left <= public
    assert not any(device.mem[GENERATOR_END:])


def test_ml_kem_leaves_only_the_public_key(device, rng):
    kem, seed = device.kem("ML-KEM-1024"), rng.randbytes(64)
    ek, dk = ML_KEM_1024.key_derive(seed)
    _, c = ML_KEM_1024.encaps(ek)
    t_hat = ML_KEM_1024.M.decode_vector(ek[:-32], 4, 12, is_ntt=True)
    public = rows_of(ML_KEM_1024._generate_matrix_from_seed(ek[-32:])) | rows_of(t_hat)

    def refused():
        with pytest.raises(InvalidInput, match="hash check"):
            kem.decaps(dk[:-40] + bytes(8) + dk[-32:], c)

    calls = [lambda: kem.keygen(seed=seed), lambda: kem.encaps(ek), lambda: kem.decaps(dk, c)]
    for call in [*calls, refused]:
        call()
        assert_only_public(device, public, slots=48)


def test_ml_dsa_leaves_only_the_public_matrix(device, rng):
    signer, seed = device.signer("ML-DSA-44"), rng.randbytes(32)
    pk, sk = ML_DSA_44.key_derive(seed)
    public = rows_of(ML_DSA_44._expand_matrix_from_seed(pk[:32]))
    for call in (lambda: signer.keygen(seed=seed), lambda: signer.sign(sk, b"text")):
        call()
        assert_only_public(device, public, slots=96)
