"""After a call, the engine's memories hold nothing but public values."""

import pytest
from dilithium_py.ml_dsa import ML_DSA_44
from kyber_py.ml_kem import ML_KEM_1024

from pqcore.host import Device, InvalidInput
from pqcore.host.engine import EngineView
from pqcore.host.link import open_link
from pqcore.soc.profiles import PROFILES, Build

GENERATOR_END = 192  # the generator's forward-secure state lies below this address


@pytest.fixture(params=PROFILES)
def rig(request):
    with open_link("sim", profile=request.param) as link:
        csr_csv = link.transport.simulator.image.csr_csv
        engine, device = EngineView(link, Build(request.param).config, csr_csv), Device(link)
        engine.control("zeroize")  # of what the self-test left
        yield device, engine


def rows_of(matrix):
    return {tuple(poly.coeffs) for row in matrix._data for poly in row}


def assert_only_public(engine, public, *, slots):
    left = {tuple(engine.read_slot(slot)) for slot in range(slots)} - {(0,) * 256}
    assert left and left <= public
    assert not any(engine.read_bytes(GENERATOR_END, engine.config.memory_bytes - GENERATOR_END))


def test_ml_kem_leaves_only_the_public_key(rig, rng):
    device, engine = rig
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
        assert_only_public(engine, public, slots=48)


def test_ml_dsa_leaves_only_the_public_matrix(rig, rng):
    device, engine = rig
    signer, seed = device.signer("ML-DSA-44"), rng.randbytes(32)
    pk, sk = ML_DSA_44.key_derive(seed)
    public = rows_of(ML_DSA_44._expand_matrix_from_seed(pk[:32]))
    for call in (lambda: signer.keygen(seed=seed), lambda: signer.sign(sk, b"text")):
        call()
        assert_only_public(engine, public, slots=96)
