"""Independent implementations that the demo, the benchmark and the tests check results against."""

from collections.abc import Callable
from copy import copy
from io import BytesIO
from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric import mldsa
from dilithium_py import dilithium, ml_dsa
from kyber_py import kyber, ml_kem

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

ROUND3 = {
    **{name: getattr(kyber, name) for name in ("Kyber512", "Kyber768", "Kyber1024")},
    **{name: getattr(dilithium, name) for name in ("Dilithium2", "Dilithium3", "Dilithium5")},
}
ORACLES = KEMS | SIGNERS | ROUND3

_PublicKey = mldsa.MLDSA44PublicKey | mldsa.MLDSA65PublicKey | mldsa.MLDSA87PublicKey

_LOAD_PUBLIC_KEY: dict[str, Callable[[bytes], _PublicKey]] = {
    "ML-DSA-44": mldsa.MLDSA44PublicKey.from_public_bytes,
    "ML-DSA-65": mldsa.MLDSA65PublicKey.from_public_bytes,
    "ML-DSA-87": mldsa.MLDSA87PublicKey.from_public_bytes,
}


def drawing(scheme: str, randomness: bytes) -> Any:
    """The scheme's oracle, with these bytes in place of random ones."""
    oracle = copy(ORACLES[scheme])
    oracle.random_bytes = BytesIO(randomness).read
    return oracle


def is_valid(scheme: str, public_key: bytes, message: bytes, signature: bytes) -> bool:
    """By `cryptography`, which is compiled and so far quicker than dilithium-py, if it can."""
    if scheme in ROUND3:
        return bool(ROUND3[scheme].verify(public_key, message, signature))
    try:
        _LOAD_PUBLIC_KEY[scheme](public_key).verify(signature, message)
    except InvalidSignature:
        return False
    return True
