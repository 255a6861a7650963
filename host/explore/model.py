"""The generic scheme in plain arithmetic, to check the device against.

It shares only the parameters with the firmware and the units: its transform is the definition,
an evaluation at each root, and its products are taken on plain coefficients.
"""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pqcore.experiments import ExperimentalSet

Matrix = NDArray[np.int64]  # rows x columns x n
SLOT = 256  # coefficients that one hash gives


def _fields(data: bytes, width: int) -> Matrix:
    bits = np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little")
    return bits.reshape(-1, width).astype(np.int64) @ (1 << np.arange(width))


def _packed(values: Matrix, width: int) -> bytes:
    bits = values.reshape(-1, 1) >> np.arange(width) & 1
    return np.packbits(bits.astype(np.uint8), bitorder="little").tobytes()


def trivium(key_and_iv: bytes, size: int) -> bytes:
    """Each register is a number with its newest bit at the top, and takes 64 steps at once."""
    a, b = (int.from_bytes(key_and_iv[i : i + 10], "little") for i in (0, 10))
    a, b, c, mask, words = a << 13, b << 4, 7, 2**64 - 1, []
    for _ in range(18 + -(-size // 8)):
        x, y, z = a >> 27 ^ a, b >> 15 ^ b, c >> 45 ^ c
        words.append(((x ^ y ^ z) & mask).to_bytes(8, "little"))
        a, b, c = (
            a >> 64 | ((z ^ c >> 2 & c >> 1 ^ a >> 24) & mask) << 29,
            b >> 64 | ((x ^ a >> 2 & a >> 1 ^ b >> 6) & mask) << 20,
            c >> 64 | ((y ^ b >> 2 & b >> 1 ^ c >> 24) & mask) << 47,
        )
    return b"".join(words[18:])[:size]


@dataclass(frozen=True)
class Model:
    parameters: ExperimentalSet

    def _draw(self, function: str, seed: bytes, nonces: range, width: int, stretch: bool) -> Matrix:
        """`width` bits for each coefficient."""
        data = b""
        for nonce in nonces:
            state = getattr(hashlib, function)(seed + nonce.to_bytes(2, "little"))
            size = SLOT * width // 8
            data += trivium(state.digest(20), size) if stretch else state.digest(size)
        return _fields(data, 1).reshape(-1, width)

    def _noise(self, seed: bytes, number: int, columns: int) -> Matrix:
        s = self.parameters.scheme
        count = s.m * columns * s.n
        nonces = range(256 * number, 256 * number + -(-count // SLOT))
        bits = self._draw("shake_256", seed, nonces, 2 * s.noise, s.generator == "trivium")
        values = bits[:count, : s.noise].sum(axis=1) - bits[:count, s.noise :].sum(axis=1)
        return values.reshape(s.m, columns, s.n)

    def _a(self, seed: bytes) -> Matrix:
        s = self.parameters.scheme
        if s.n == 1:
            numbers = (i.to_bytes(2, "little") for i in range(s.k))
            rows = (
                hashlib.shake_128(i + seed[:16]).digest(2 * s.k)
                if s.generator == "shake"
                else trivium(seed[:16] + i + bytes(2), 2 * s.k)
                for i in numbers
            )
            return np.frombuffer(b"".join(rows), "<u2").astype(np.int64).reshape(s.k, s.k, 1)
        nonces, width = range(s.k**2 * s.n // SLOT), s.q_bits * (s.steps + 1)
        bits = self._draw("shake_128", seed, nonces, width, s.generator != "shake")
        tries = bits.reshape(-1, s.steps + 1, s.q_bits) @ (1 << np.arange(s.q_bits))
        values = [next((x for x in row if x < s.q), row[-1] - s.q) for row in tries.tolist()]
        return self._plain(np.reshape(values, (s.k, s.k, s.n)).swapaxes(0, 1))

    @cached_property
    def _powers(self) -> Matrix:
        """Entry (i, j) is the j-th power of the i-th root, in bit-reversed order."""
        ring = self.parameters.ring
        points, order = 1 << ring.layers, 2 << ring.layers
        odd = [2 * int(f"{i:0{ring.layers}b}"[::-1], 2) + 1 for i in range(points)]
        table = np.array([pow(ring.zeta, exponent, ring.q) for exponent in range(order)])
        return table[np.outer(odd, range(points)) % order]

    def _apply(self, table: Matrix, matrix: Matrix) -> Matrix:
        """To each polynomial; or if the transform leaves pairs, to its even and odd halves."""
        q, polys = (
            self.parameters.scheme.q,
            matrix.reshape(-1, len(table), matrix.shape[2] // len(table)),
        )
        return (self._times(table, polys % q) % q).reshape(matrix.shape)

    def _times(self, left: Matrix, right: Matrix) -> Matrix:
        """A product mod q, in two halves so that no sum overflows."""
        q = self.parameters.scheme.q
        return ((left @ (right >> 16) % q << 16) + left @ (right & 0xFFFF)) % q

    def _stored(self, matrix: Matrix) -> Matrix:
        return matrix if matrix.shape[2] == 1 else self._apply(self._powers, matrix)

    def _plain(self, matrix: Matrix) -> Matrix:
        if matrix.shape[2] == 1:
            return matrix
        q, powers = self.parameters.scheme.q, self._powers
        # Reversing the order of the roots inverts each one.
        return self._apply(powers[::-1].T * pow(len(powers), -1, q) % q, matrix)

    def _inner(self, left: Matrix, small: Matrix) -> Matrix:
        """left small^T, mod X^n + 1."""
        n = left.shape[2]
        if n == 1:
            return (left[..., 0] @ small[..., 0].T)[..., None]
        full = np.array([[sum(map(np.convolve, x, y)) for y in small] for x in left])
        return full[..., :n] - np.pad(full[..., n:], ((0, 0), (0, 0), (0, 1)))

    def _read(self, data: bytes, width: int) -> Matrix:
        s = self.parameters.scheme
        return _fields(data, width).reshape(s.m, -1, s.n)

    def keygen(self, seed: bytes) -> tuple[bytes, bytes]:
        s, seeds = self.parameters.scheme, hashlib.shake_256(seed[:32]).digest(64)
        secret, error = (self._noise(seeds[32:], number, s.k) for number in range(2))
        b = self._inner(self._a(seeds[:32]), secret).swapaxes(0, 1) + error
        pk = _packed(self._stored(b), s.q_bits) + seeds[:32]
        sk = _packed(self._stored(secret), s.ring.bits)
        return pk, sk + (pk + seed[32:] if self.parameters.cca else b"")

    def _encrypt(self, pk: bytes, message: bytes, seed: bytes) -> bytes:
        s = self.parameters.scheme
        e1, e2, e3 = (self._noise(seed, *part) for part in enumerate((s.k, s.k, s.m)))
        c1 = self._inner(self._a(pk[-32:]).swapaxes(0, 1), e1).swapaxes(0, 1) + e2
        encoded = self._read(message, s.message_bits) * (s.q + 1 >> s.message_bits)
        c2 = self._inner(self._plain(self._read(pk[:-32], s.q_bits)), e1) + e3 + encoded
        return _packed(self._stored(c1), s.q_bits) + _packed(c2 % s.q, s.q_bits)

    def encaps(self, pk: bytes, coins: bytes) -> tuple[bytes, bytes]:
        """Without CCA, the secret is the message."""
        if not self.parameters.cca:
            return self._encrypt(pk, coins[:-32], coins[-32:]), coins[:-32]
        seeds = hashlib.shake_256(pk + coins).digest(64)
        ciphertext = self._encrypt(pk, coins, seeds[:32])
        return ciphertext, hashlib.sha3_256(ciphertext + seeds[32:]).digest()

    def rejection(self, sk: bytes, ciphertext: bytes) -> bytes:
        return hashlib.sha3_256(ciphertext + sk[-32:]).digest()
