"""Keys that know their parameter set."""

import os
from dataclasses import dataclass, field
from hmac import compare_digest

from pqcore.schemes import DEFAULT_FAMILIES, PARAMETER_SETS, ParameterSet, sets_of

from ..device import Device
from ..errors import InvalidInput, InvalidSignature


def find_set(scheme: str) -> ParameterSet:
    """The parameter set of this name, in upper or lower case."""
    for name, parameters in PARAMETER_SETS.items():
        if name.lower() == scheme.lower():
            return parameters
    standards = ", ".join(parameters.name for parameters in sets_of(DEFAULT_FAMILIES))
    raise InvalidInput(f"unknown scheme {scheme!r}: choose from {standards} or an older set")


def is_kem(scheme: str) -> bool:
    return hasattr(find_set(scheme), "ciphertext_bytes")


@dataclass(frozen=True)
class PublicKey:
    scheme: str
    key: bytes = field(repr=False)

    def __post_init__(self) -> None:
        parameters = find_set(self.scheme)
        object.__setattr__(self, "scheme", parameters.name)
        _check_size(self.scheme, "public key", self.key, parameters.public_key_bytes)


@dataclass(frozen=True)
class PrivateKey:
    """The parts that a file holds. Only `expand` checks that they belong together."""

    scheme: str
    seed: bytes | None = field(default=None, repr=False)
    expanded: bytes | None = field(default=None, repr=False)
    public: bytes | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        parameters = find_set(self.scheme)
        object.__setattr__(self, "scheme", parameters.name)
        if self.seed is None and self.expanded is None:
            raise InvalidInput("a private key needs a seed or an expanded key")
        _check_size(self.scheme, "seed", self.seed, parameters.seed_bytes)
        _check_size(self.scheme, "expanded key", self.expanded, parameters.secret_key_bytes)
        _check_size(self.scheme, "public key", self.public, parameters.public_key_bytes)

    def expand(self, device: Device) -> bytes:
        """The secret key that `Kem.decaps` and `Signer.sign` take. The device expands a seed."""
        if self.seed is None:
            assert self.expanded is not None
            secret = self.expanded
            public = self.public or _public_part(self.scheme, secret)
            agrees = not public or _is_pair(device, self.scheme, public, secret)
        else:
            public, secret = _keygen(device, self.scheme, self.seed)
            if self.expanded is not None and not compare_digest(self.expanded, secret):
                raise InvalidInput("the private key's seed disagrees with its expanded key")
            agrees = self.public in (None, public)
        if not agrees:
            raise InvalidInput("the private key disagrees with the public key stored with it")
        return secret


def generate(
    device: Device, scheme: str, *, seed: bytes | None = None
) -> tuple[PublicKey, PrivateKey]:
    """A key pair, made on the device from `seed` or the operating system's randomness."""
    parameters = find_set(scheme)
    seed = os.urandom(parameters.seed_bytes) if seed is None else seed
    public, secret = _keygen(device, parameters.name, seed)
    return PublicKey(parameters.name, public), PrivateKey(parameters.name, seed, secret)


def _keygen(device: Device, scheme: str, seed: bytes) -> tuple[bytes, bytes]:
    return (device.kem(scheme) if is_kem(scheme) else device.signer(scheme)).keygen(seed=seed)


def _public_part(scheme: str, secret: bytes) -> bytes:
    """ML-KEM's expanded key holds its public key, and ends with H(ek) and z. Others give b""."""
    parameters = find_set(scheme)
    return secret[:-64][-parameters.public_key_bytes :] if parameters.family == "ml-kem" else b""


def _is_pair(device: Device, scheme: str, public: bytes, secret: bytes) -> bool:
    """With no seed to derive the public key from, the two must be seen to work together."""
    if is_kem(scheme):
        kem = device.kem(scheme)
        ciphertext, shared = kem.encaps(public)
        return compare_digest(kem.decaps(secret, ciphertext), shared)
    signer = device.signer(scheme)
    try:
        signer.verify(public, b"", signer.sign(secret, b""))
    except InvalidSignature:
        return False
    return True


def _check_size(scheme: str, part: str, value: bytes | None, size: int) -> None:
    if value is not None and len(value) != size:
        raise InvalidInput(f"the {part} has {len(value)} bytes, but {scheme} needs {size}")
