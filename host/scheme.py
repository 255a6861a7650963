"""What key encapsulation and signatures have in common."""

from typing import ClassVar, Generic, TypeVar

from pqcore.requests import Operation, Request
from pqcore.schemes import ParameterSet

from .client import Client, Random, with_randomness

Parameters = TypeVar("Parameters", bound=ParameterSet)


class Scheme(Generic[Parameters]):
    _KEYGEN: ClassVar[Operation]

    def __init__(self, client: Client, parameters: Parameters) -> None:
        self._client = client
        self.parameters = parameters

    def keygen(self, *, seed: Random = None) -> tuple[bytes, bytes]:
        """A public key and its secret key. `seed` is d || z for ML-KEM, and xi for ML-DSA."""
        p = self.parameters
        request = with_randomness(Request(self._KEYGEN, p.id), seed, p.seed_bytes)
        keys = self._client.call(request, random=p.seed_bytes)
        return keys[: p.public_key_bytes], keys[p.public_key_bytes :]
