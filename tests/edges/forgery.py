"""ML-DSA signatures with any z and any hints, and a verifier whose checks can be switched off.

Under a public key with t1 = 0, the commitment that a verifier recovers does not depend on the
challenge. So z and the hints can be chosen first, and the hash computed to suit them.
"""

import hashlib
from functools import cache

from pqcore.host.oracles import SIGNERS

RHO = bytes(range(32))


class Forger:
    def __init__(self, name):
        self.set = SIGNERS[name]
        self.public_key = RHO + bytes(320 * self.set.k)
        self._matrix = self.set._expand_matrix_from_seed(RHO)
        self._product = cache(self._product)
        self._commitment = cache(self._commitment)

    def sign(self, z, rows, encoded_hints=None, *, message=b"", context=b""):
        """`z` is a flat list, and `rows` has the positions of each row's hints."""
        p = self.set
        packed = self._vector(z[i : i + 256] for i in range(0, len(z), 256)).bit_pack_z(p.gamma_1)
        c_tilde = self._hash(message, context, packed, rows)
        return c_tilde + packed + (encoded_hints or self.encode(rows))

    def encode(self, rows):
        """FIPS 204, Algorithm 20, in the order given."""
        counts = [sum(map(len, rows[: i + 1])) for i in range(len(rows))]
        return bytes(sum(rows, [])).ljust(self.set.omega, b"\0") + bytes(counts)

    def failed_checks(self, signature, *, clamp=False):
        """Algorithms 8 and 21 on the empty message, going on after each check that fails.

        A count above omega makes it read on into the counts, or with `clamp` stop at omega.
        """
        p, failed = self.set, set()
        packed, y = signature[p.c_tilde_bytes : -p.omega - p.k], signature[-p.omega - p.k :]
        rows, index = [], 0
        for count in y[p.omega :]:
            if count < index:
                failed.add("count falls")
            if count > p.omega:
                failed.add("count passes omega")
            row = list(y[index : min(count, p.omega) if clamp else count])
            for earlier, later in zip(row, row[1:], strict=False):
                if earlier >= later:
                    failed.add("index repeats" if earlier == later else "index falls")
            rows.append(row)
            index += len(row)
        if any(y[index : p.omega]):
            failed.add("padding")
        if p.M.bit_unpack_z(packed, p.l, p.gamma_1).check_norm_bound(p.gamma_1 - p.beta):
            failed.add("norm")
        if self._hash(b"", b"", packed, rows) != signature[: p.c_tilde_bytes]:
            failed.add("hash")
        return failed

    def _hash(self, message, context, packed_z, rows):
        mu = self.set.prehash_external_mu(self.public_key, message, context)
        w1 = self._commitment(packed_z, tuple(map(frozenset, rows)))
        return hashlib.shake_256(mu + w1).digest(self.set.c_tilde_bytes)

    def _commitment(self, packed_z, rows):
        hints = self._vector([int(i in row) for i in range(256)] for row in rows)
        w1 = hints.use_hint(self._product(packed_z), 2 * self.set.gamma_2)
        return w1.bit_pack_w(self.set.gamma_2)

    def _product(self, packed_z):
        p = self.set
        return (self._matrix @ p.M.bit_unpack_z(packed_z, p.l, p.gamma_1).to_ntt()).from_ntt()

    def _vector(self, polynomials):
        return self.set.M.vector([self.set.R(coefficients) for coefficients in polynomials])


forger = cache(Forger)
