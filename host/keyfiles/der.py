"""SubjectPublicKeyInfo and PKCS#8 (RFC 5958), as RFC 9881 and RFC 9935 fill them in."""

from typing import Annotated, Any, Literal, TypeVar

from cryptography.hazmat import asn1
from cryptography.x509 import ObjectIdentifier

from ..errors import InvalidInput
from .keys import PrivateKey, PublicKey

OIDS = {
    "ML-KEM-512": "2.16.840.1.101.3.4.4.1",
    "ML-KEM-768": "2.16.840.1.101.3.4.4.2",
    "ML-KEM-1024": "2.16.840.1.101.3.4.4.3",
    "ML-DSA-44": "2.16.840.1.101.3.4.3.17",
    "ML-DSA-65": "2.16.840.1.101.3.4.3.18",
    "ML-DSA-87": "2.16.840.1.101.3.4.3.19",
}
_SCHEMES = {oid: scheme for scheme, oid in OIDS.items()}

_OTHER_ALGORITHMS = {
    "1.2.840.113549.1.1.1": "RSA",
    "1.2.840.113549.1.1.10": "RSA-PSS",
    "1.2.840.10040.4.1": "DSA",
    "1.2.840.10045.2.1": "elliptic curves",
    "1.3.101.110": "X25519",
    "1.3.101.111": "X448",
    "1.3.101.112": "Ed25519",
    "1.3.101.113": "Ed448",
    **{f"2.16.840.1.101.3.4.3.{arc}": "SLH-DSA" for arc in range(20, 32)},
}

PUBLIC, PRIVATE = "PUBLIC KEY", "PRIVATE KEY"

# DER has no label. The tags of its first three fields tell which one PEM would give it.
_INTEGER, _BITS, _OCTETS, _SEQUENCE, _CURVE = b"\x02", b"\x03", b"\x04", b"\x30", b"\xa0"
_LABELS = {
    _SEQUENCE + _BITS: PUBLIC,
    _INTEGER + _SEQUENCE + _OCTETS: PRIVATE,
    _SEQUENCE + _OCTETS: "ENCRYPTED PRIVATE KEY",
    _SEQUENCE + _SEQUENCE + _BITS: "CERTIFICATE",
    _INTEGER + _INTEGER + _INTEGER: "RSA PRIVATE KEY",
    _INTEGER + _OCTETS + _CURVE: "EC PRIVATE KEY",
    _INTEGER + _SEQUENCE + _SEQUENCE: "PKCS12",
}


_Algorithm = list[asn1.TLV]  # an OID and, for other algorithms, parameters of any type


@asn1.sequence
class _SubjectPublicKeyInfo:
    algorithm: _Algorithm
    key: asn1.BitString


@asn1.sequence
class _OneAsymmetricKey:
    version: int
    algorithm: _Algorithm
    private: bytes
    attributes: Annotated[list[asn1.TLV] | None, asn1.Implicit(0)]
    public: Annotated[asn1.BitString | None, asn1.Implicit(1)]


@asn1.sequence
class _Both:
    seed: bytes
    expanded: bytes


@asn1.sequence
class _TaggedSeed:
    """The library writes a tag only on a field."""

    seed: Annotated[bytes, asn1.Implicit(0)]


_FORMS: Any = (
    Annotated[asn1.Variant[bytes, Literal["seed"]], asn1.Implicit(0)]
    | asn1.Variant[bytes, Literal["expanded"]]
    | asn1.Variant[_Both, Literal["both"]]
)


def label_of(data: bytes) -> str | None:
    """None if this is not the DER of a key, nor of anything that is mistaken for one."""
    try:
        fields = asn1.decode_der(list[asn1.TLV], data)
    except ValueError:
        return None
    return _LABELS.get(b"".join(field.tag_bytes for field in fields[:3]))


def decode_public(data: bytes) -> PublicKey:
    info = _decode(_SubjectPublicKeyInfo, data, "the public key is not a SubjectPublicKeyInfo")
    return PublicKey(_scheme_of(info.algorithm), _whole_bytes(info.key))


def decode_private(data: bytes) -> PrivateKey:
    info = _decode(_OneAsymmetricKey, data, "the private key is not PKCS#8")
    scheme = _scheme_of(info.algorithm)
    if info.version not in (0, 1):
        raise InvalidInput("the private key has an unknown version of PKCS#8")
    public = None if info.public is None else _whole_bytes(info.public)
    problem = f"the {scheme} private key is in none of the forms seed, expanded and both"
    form = _decode(_FORMS, info.private, problem)
    if form.tag == "both":
        return PrivateKey(scheme, form.value.seed, form.value.expanded, public)
    return PrivateKey(scheme, public=public, **{form.tag: form.value})


def encode_public(key: PublicKey) -> bytes:
    bits = asn1.BitString(key.key, 0)
    return asn1.encode_der(_SubjectPublicKeyInfo(algorithm=_algorithm(key.scheme), key=bits))


def encode_private(key: PrivateKey) -> bytes:
    """In the form that holds the key's parts, and as version 1, which every reader takes."""
    if key.seed is None:
        private = asn1.encode_der(key.expanded)
    elif key.expanded is None:
        private = bytes(_as_field(_TaggedSeed(seed=key.seed)).data)
    else:
        private = asn1.encode_der(_Both(seed=key.seed, expanded=key.expanded))
    algorithm = _algorithm(key.scheme)
    return asn1.encode_der(
        _OneAsymmetricKey(
            version=0, algorithm=algorithm, private=private, attributes=None, public=None
        )
    )


def _as_field(value: object) -> asn1.TLV:
    return asn1.decode_der(asn1.TLV, asn1.encode_der(value))


def _algorithm(scheme: str) -> _Algorithm:
    return [_as_field(ObjectIdentifier(OIDS[scheme]))]


def _scheme_of(algorithm: _Algorithm) -> str:
    try:
        first, *parameters = algorithm
        oid = first.parse(ObjectIdentifier).dotted_string
    except ValueError:
        raise InvalidInput("the key does not name its algorithm") from None
    if oid not in _SCHEMES:
        other = _OTHER_ALGORITHMS.get(oid, f"the algorithm {oid}")
        raise InvalidInput(f"it is a key for {other}, not for ML-KEM or ML-DSA")
    if parameters:
        raise InvalidInput(f"the key's algorithm has parameters, which {_SCHEMES[oid]} forbids")
    return _SCHEMES[oid]


def _whole_bytes(bits: asn1.BitString) -> bytes:
    if bits.padding_bits():
        raise InvalidInput("the public key is not a whole number of bytes")
    return bits.as_bytes()


_Decoded = TypeVar("_Decoded")


def _decode(kind: type[_Decoded], data: bytes, problem: str) -> _Decoded:
    try:
        return asn1.decode_der(kind, data)
    except ValueError:
        raise InvalidInput(problem) from None  # the library's words could quote a secret
