"""The encoder's division constants, over every input."""

import pytest
from codec_model import DSA_Q, KEM_Q, compress, edges, split

from pqcore.codec import rounding
from pqcore.commands import Rounding


def half_steps(x, scale):
    assert x < 1 << 17 and scale < 1 << 24  # one DSP block
    return (x * scale + rounding.OFFSET) >> rounding.FRACTION_BITS


def fold(r):
    upper, lower = divmod(r, 1 << rounding.STICKY_BITS)
    return 2 * upper + (lower != 0)


@pytest.mark.parametrize("width", range(1, rounding.MAX_COMPRESSED_BITS + 1))
def test_compress_scale(width):
    scale = rounding.compress_scale(width)
    for r in range(KEM_Q):
        quotient = half_steps(r << rounding.KEM_SHIFT, scale) >> 1
        assert quotient % (1 << width) == compress(r, width)


def test_identity_scale():
    for r in range(KEM_Q):
        assert half_steps(r << rounding.KEM_SHIFT, rounding.KEM_IDENTITY_SCALE) >> 1 == r


@pytest.mark.parametrize("choice", Rounding)
def test_split_scale(choice):
    """Both sides are monotonic, so the two ends of each run that folds alike stand for it all."""
    constants, run = rounding.SPLITS[choice], 1 << rounding.STICKY_BITS
    scale, half = constants.scale, constants.half
    for base in range(0, DSA_Q, run):
        for r in (base, base + 1, base + run - 1):
            assert r >= DSA_Q or half_steps(fold(r), scale) == -(-r // half)


@pytest.mark.parametrize("choice", Rounding)
def test_half_steps_give_the_standard_split(choice):
    constants = rounding.SPLITS[choice]
    for r in edges(choice):
        quotient, positive = divmod(half_steps(fold(r), constants.scale), 2)
        wrapped = constants.wraps and quotient == constants.steps
        high, low = split(r, choice)
        assert high == (0 if wrapped else quotient)
        assert low == r - quotient * constants.step - wrapped
        assert positive == (low > 0)
