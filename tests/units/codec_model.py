"""The encodings and roundings of FIPS 203 and 204, on integers or numpy arrays of them."""

from pqcore.commands import Rounding

KEM_Q, DSA_Q = 3329, 8380417
GAMMA2 = {Rounding.GAMMA2_88: (DSA_Q - 1) // 88, Rounding.GAMMA2_32: (DSA_Q - 1) // 32}


def pack(fields, width):
    number = sum((field % (1 << width)) << width * i for i, field in enumerate(fields))
    return number.to_bytes(len(fields) * width // 8, "little")


def compress(x, width):
    return ((x << width + 1) + KEM_Q) // (2 * KEM_Q) % (1 << width)


def decompress(y, width):
    return (y * KEM_Q + (1 << width - 1)) >> width


def centred(r, modulus):
    """r mod+- modulus."""
    r = r % modulus
    return r - modulus * (r > modulus // 2)


def split(r, rounding):
    """(high, low): FIPS 204, Algorithms 35 and 36."""
    if rounding == Rounding.CENTRE:
        return 0 * r, centred(r, DSA_Q)
    if rounding == Rounding.POWER2:
        low = centred(r, 1 << 13)
        return (r - low) >> 13, low
    low = centred(r, 2 * GAMMA2[rounding])
    wraps = r - low == DSA_Q - 1
    return (r - low) // (2 * GAMMA2[rounding]) * (1 - wraps), low - wraps


def use_hint(hint, r, rounding):
    """FIPS 204, Algorithm 40."""
    high, low = split(r, rounding)
    return (high + hint * (2 * (low > 0) - 1)) % ((DSA_Q - 1) // (2 * GAMMA2[rounding]))


def pack_hints(rows, omega):
    """FIPS 204, Algorithm 20, from the positions in each row."""
    positions, counts = [], []
    for row in rows:
        positions += row
        counts.append(len(positions))
    return bytes(positions).ljust(omega, b"\0") + bytes(counts)


def edges(rounding):
    """Every r next to a change in the high part or in the sign of the low part."""
    half = {Rounding.CENTRE: DSA_Q // 2, Rounding.POWER2: 1 << 12, **GAMMA2}[rounding]
    marks = range(0, DSA_Q, half)
    if rounding == Rounding.POWER2:
        marks = [*marks[:8], *marks[1020:1028], *marks[-8:]]
    return sorted({(mark + step) % DSA_Q for mark in marks for step in (-1, 0, 1, 2)})
