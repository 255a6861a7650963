"""Each reason for rejecting a signing attempt: alone, at its bound, and one short of it."""

from functools import cache

import numpy as np
import pytest
from attempts import FirstAttempt

# Messages whose first attempt passes with a zero key, and comes near enough to one bound to be
# steered onto it: upwards in the first polynomial, or downwards in the last.
MESSAGES = {
    "ML-DSA-44": {("z", 1): b"44", ("z", -1): b"225", ("r0", 1): b"24", ("r0", -1): b"15"},
    "ML-DSA-65": {("z", 1): b"232", ("z", -1): b"40", ("r0", 1): b"111", ("r0", -1): b"18"},
    "ML-DSA-87": {("z", 1): b"13", ("z", -1): b"126", ("r0", 1): b"31", ("r0", -1): b"504"},
}
CASES = [
    *(
        (name, *check, message)
        for name, found in MESSAGES.items()
        for check, message in found.items()
    ),
    *((name, "hints", 1, found["z", 1]) for name, found in MESSAGES.items()),
    # In the other sets c t0 stays below gamma2 whatever the key: it is at most tau 2^12.
    *(("ML-DSA-44", "ct0", sign, b"44") for sign in (1, -1)),
]


def marked(case):
    """The quick run gives the larger sets one case for each of their bounds."""
    name, check, sign, _ = case
    quick = name == "ML-DSA-44" or (check, sign) in [("z", -1), ("r0", 1)]
    return pytest.param(*case, marks=[] if quick else pytest.mark.slow)


@cache
def crafted(name, check, sign, message, rejected):
    """A secret key, and dilithium-py's signature with it."""
    attempt = FirstAttempt(name, message)
    extreme = attempt.limits[check] - (not rejected)
    attempt.steer(check, sign * extreme)
    assert np.max(sign * attempt.values()[check]) == extreme
    assert attempt.reasons() == ({check} if rejected else set())
    signature = attempt.set._sign_internal(attempt.secret_key(), message, bytes(32))
    assert signature.startswith(attempt.c_tilde) != rejected
    return attempt.secret_key(), signature


@pytest.mark.parametrize("rejected", [False, True], ids=["inside", "at"])
@pytest.mark.parametrize(("name", "check", "sign", "message"), [*map(marked, CASES)])
def test_an_attempt_next_to_a_bound(device, name, check, sign, message, rejected):
    secret_key, signature = crafted(name, check, sign, message, rejected)
    assert device.signer(name).sign_internal(secret_key, message, deterministic=True) == signature
