"""Independent implementations that the demo, the benchmark and the tests check results against."""

from collections.abc import Callable

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric import mldsa
from dilithium_py import ml_dsa
from kyber_py import ml_kem

KEMS = {
    "ML-KEM-512": ml_kem.ML_KEM_512,
    "ML-KEM-768": ml_kem.ML_KEM_768,
    "ML-KEM-1024": ml_kem.ML_KEM_1024,
}

SIGNERS = {
    "ML-DSA-44": ml_dsa.ML_DSA_44,
    "ML-DSA-65": ml_dsa.ML_DSA_65,
    "ML-DSA-87": ml_dsa.ML_DSA_87,
}

_PublicKey = mldsa.MLDSA44PublicKey | mldsa.MLDSA65PublicKey | mldsa.MLDSA87PublicKey

_LOAD_PUBLIC_KEY: dict[str, Callable[[bytes], _PublicKey]] = {
    "ML-DSA-44": mldsa.MLDSA44PublicKey.from_public_bytes,
    "ML-DSA-65": mldsa.MLDSA65PublicKey.from_public_bytes,
    "ML-DSA-87": mldsa.MLDSA87PublicKey.from_public_bytes,
}


def is_valid(scheme: str, public_key: bytes, message: bytes, signature: bytes) -> bool:
    """By `cryptography`, which is compiled and so far quicker than dilithium-py."""
    try:
        _LOAD_PUBLIC_KEY[scheme](public_key).verify(signature, message)
    except InvalidSignature:
        return False
    return True
