"""Secret keys crafted so that the first signing attempt lands exactly on a chosen value.

An attempt's y, w and c depend on the message and on the seeds in the key, but not on s1, s2 or t0.
So those three can be chosen afterwards, to steer z, r0, c t0 and the number of hints.
"""

import hashlib

import numpy as np
from dilithium_py.utilities.utils import decompose

from pqcore.host.oracles import SIGNERS

Q = 8380417
RHO, KEY, TR = bytes([1] * 32), bytes([2] * 32), bytes([3] * 64)


class FirstAttempt:
    """FIPS 204, Algorithm 7, for deterministic signing of M' = `message`."""

    def __init__(self, name, message):
        self.set = p = SIGNERS[name]
        mu = hashlib.shake_256(TR + message).digest(64)
        y = p._expand_mask_vector(hashlib.shake_256(KEY + bytes(32) + mu).digest(64), 0)
        w = (p._expand_matrix_from_seed(RHO) @ y.to_ntt()).from_ntt()
        w1 = w.high_bits(2 * p.gamma_2).bit_pack_w(p.gamma_2)
        self.c_tilde = hashlib.shake_256(mu + w1).digest(p.c_tilde_bytes)
        self.c = _centred(np.array(p.R.sample_in_ball(self.c_tilde, p.tau).coeffs))
        self.y, self.w = _array(y), _array(w)
        self.s1, self.s2, self.t0 = (np.zeros((rows, 256), int) for rows in (p.l, p.k, p.k))
        # The least magnitude, or number, for which lines 23 and 28 reject.
        self.limits = {"z": p.gamma_1 - p.beta, "r0": p.gamma_2 - p.beta, "ct0": p.gamma_2}
        self.limits["hints"] = p.omega + 1

    def values(self):
        """What the checks look at."""
        r, ct0 = self.w - self._times_c(self.s2), self._times_c(self.t0)
        high, low = self._decompose(r)
        hints = np.sum(self._decompose(r + ct0)[0] != high)
        return {
            "z": _centred(self.y + self._times_c(self.s1)),
            "r0": low,
            "ct0": ct0,
            "hints": hints,
        }

    def reasons(self):
        return {name for name, v in self.values().items() if np.abs(v).max() >= self.limits[name]}

    def steer(self, name, target):
        """Makes `target` the extreme of that value."""
        if name == "hints":
            return self._steer_hints(target)
        secret, sign, most = {
            "z": (self.s1, 1, self.set.eta),
            "r0": (self.s2, -1, self.set.eta),
            "ct0": (self.t0, 1, 4095),
        }[name]
        values = self.values()[name]
        row, place = np.unravel_index(np.argmax(np.sign(target) * values), values.shape)
        missing = sign * (target - values[row, place])
        for i in np.flatnonzero(self.c):
            step = np.clip(missing, -most, most)
            secret[row, place - i] = step * self.c[i] * (1 if i <= place else -1)
            missing -= step

    def secret_key(self):
        p = self.set
        vectors = (self.s1, self.s2, self.t0)
        return p._pack_sk(RHO, KEY, TR, *(p.M.vector([*map(p.R, v.tolist())]) for v in vectors))

    def _steer_hints(self, target):
        """The number grows with t0, so bisects on how many of its coefficients are large."""
        rng = np.random.default_rng(0)
        while True:
            large = rng.choice([-4095, 4095], self.t0.size)
            fewest, most = 0, len(large)
            while fewest + 1 < most:
                count = (fewest + most) // 2
                self.t0.flat = large * (np.arange(len(large)) < count)
                if (hints := self.values()["hints"]) == target:
                    return
                fewest, most = (count, most) if hints < target else (fewest, count)

    def _times_c(self, vector):
        products = np.array([np.append(np.convolve(self.c, row), 0) for row in vector])
        return products[:, :256] - products[:, 256:]

    def _decompose(self, r):
        return np.vectorize(decompose)(r, 2 * self.set.gamma_2, Q)


def _centred(values):
    return (values + Q // 2) % Q - Q // 2


def _array(vector):
    return np.array([polynomial.coeffs for row in vector._data for polynomial in row])
