"""Signatures that are valid but for one thing, and their valid neighbours."""

import random

import pytest
from depth import both_depths, cases
from forgery import forger

from pqcore.host import InvalidSignature
from pqcore.host.oracles import is_valid


class Trial:
    """Forges signatures, and has the reference, the oracle and the device judge each."""

    def __init__(self, device, name):
        self.name, self.signer, self.forger = name, device.signer(name), forger(name)
        self.set = p = self.forger.set
        self.bound = p.gamma_1 - p.beta
        self.z = random.Random(0).choices(range(1 - self.bound, self.bound), k=256 * p.l)

    def rows(self, hints):
        return [list(hints.get(row, ())) for row in range(self.set.k)]

    def judge(self, fault, hints, *, encoded=None, z=None, clamp=False):
        """`hints` maps rows to positions. `fault` names the only check that fails, if one does."""
        signature = self.forger.sign(z or self.z, self.rows(hints), encoded)
        assert self.forger.failed_checks(signature, clamp=clamp) == ({fault} if fault else set())
        assert is_valid(self.name, self.forger.public_key, b"", signature) == (not fault)
        if fault:
            with pytest.raises(InvalidSignature):
                self.signer.verify(self.forger.public_key, b"", signature)
        else:
            self.signer.verify(self.forger.public_key, b"", signature)


@pytest.fixture(params=["ML-DSA-44", "ML-DSA-65", "ML-DSA-87"])
def trial(request, device):
    return Trial(device, request.param)


@both_depths
def test_z_on_each_side_of_its_bound(trial, complete, rng):
    bound, gamma1 = trial.bound, trial.set.gamma_1
    trial.judge(None, {}, z=[bound - 1] * len(trial.z))
    trial.judge(None, {}, z=[1 - bound] * len(trial.z))
    places = [start + i for start in range(0, len(trial.z), 256) for i in (0, 255)]
    for place in cases(places, complete, rng, sample=0):
        for value in (bound, -bound, *complete * (gamma1, 1 - gamma1)):
            trial.judge("norm", {0: [7]}, z=[*trial.z[:place], value, *trial.z[place + 1 :]])


def test_valid_hints_of_unusual_shapes(trial):
    omega, last = trial.set.omega, trial.set.k - 1
    trial.judge(None, {0: [0, 255], 2: [0], last: [0, 1, 255]})  # an empty row; 0 is not padding
    trial.judge(None, dict.fromkeys(range(last + 1), [9]))  # order counts only within a row
    trial.judge(None, {0: range(omega)})
    trial.judge(None, {last: range(256 - omega, 256)})
    trial.judge(None, {0: [0], last: [255]}, z=[0] * len(trial.z))  # UseHint on zero


@both_depths
def test_indices_that_repeat_or_fall(trial, complete, rng):
    omega, k = trial.set.omega, trial.set.k
    places = [(0, 0), *((n % k, n) for n in range(1, 17)), (k - 1, omega - 2)]
    for row, earlier in cases(places, complete, rng, sample=0):
        trial.judge("index repeats", {row: [*range(earlier), 200, 200]})
        trial.judge("index falls", {row: [*range(earlier), 201, 200]})
    trial.judge("index repeats", {1: [0, 0]})
    trial.judge("index falls", {1: [255, 0]})


@both_depths
def test_nonzero_padding(trial, complete, rng):
    hints = {1: [3, 4], 2: [5]}
    for place in cases(range(3, trial.set.omega), complete, rng):
        encoded = bytearray(trial.forger.encode(trial.rows(hints)))
        encoded[place] = 1 << place % 8
        trial.judge("padding", hints, encoded=bytes(encoded))
    trial.judge("padding", {}, encoded=b"\1".ljust(len(encoded), b"\0"))


@both_depths
def test_counts_that_fall(trial, complete, rng):
    """The one hint is at position 0, so it passes for padding once the count has fallen."""
    omega, k = trial.set.omega, trial.set.k
    for row in cases(range(1, k), complete, rng, sample=0):
        trial.judge("count falls", {0: [0]}, encoded=bytes(omega) + b"\1" * row + bytes(k - row))


def test_counts_that_pass_omega(trial):
    omega, last = trial.set.omega, trial.set.k - 1
    full = trial.forger.encode(trial.rows({0: range(omega)}))[:-1]
    overrun = {0: range(omega), last: [omega]}  # the first count is read as one more index
    trial.judge("count passes omega", overrun, encoded=full + bytes([omega + 1]))
    for count in (omega + 1, omega + 128):
        encoded = full + bytes([count])
        trial.judge("count passes omega", {0: range(omega)}, encoded=encoded, clamp=True)
