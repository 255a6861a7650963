"""The generator that NIST's .rsp files draw their randomness from."""

from cryptography.hazmat.primitives.ciphers import Cipher, CipherContext, algorithms, modes

SEED_BYTES = 48
_KEY_BYTES = 32
_BLOCK_BYTES = 16


class Drbg:
    """CTR_DRBG of SP 800-90A with AES-256, no derivation function and no personalisation."""

    def __init__(self, seed: bytes) -> None:
        self._state = bytes(SEED_BYTES)  # the key, then the counter
        self._state = self._keystream().update(seed)

    def draw(self, size: int) -> bytes:
        """One call of randombytes(). Each renews the state, so two draws differ from a long one."""
        keystream = self._keystream()
        output = keystream.update(bytes(size + -size % _BLOCK_BYTES))[:size]
        self._state = keystream.update(bytes(SEED_BYTES))
        return output

    def _keystream(self) -> CipherContext:
        key, counter = self._state[:_KEY_BYTES], self._state[_KEY_BYTES:]
        keystream = Cipher(algorithms.AES(key), modes.CTR(counter)).encryptor()
        keystream.update(bytes(_BLOCK_BYTES))  # the counter steps before its first use
        return keystream
