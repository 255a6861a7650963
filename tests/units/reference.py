"""Ring arithmetic from its definition: evaluation at the roots of X^n + 1."""

from pqcore.rings import reverse_bits


def roots(ring):
    return [
        pow(ring.zeta, 2 * reverse_bits(i, ring.layers) + 1, ring.q) for i in range(2**ring.layers)
    ]


def ntt(ring, poly):
    step = 2 if ring.paired else 1
    result = []
    for root in roots(ring):
        for part in range(step):
            value = 0
            for coefficient in reversed(poly[part::step]):
                value = (value * root + coefficient) % ring.q
            result.append(value)
    return result


def multiply_ntts(ring, a, b):
    if not ring.paired:
        return [x * y % ring.q for x, y in zip(a, b, strict=True)]
    result = []
    for i, gamma in enumerate(roots(ring)):
        (a0, a1), (b0, b1) = a[2 * i : 2 * i + 2], b[2 * i : 2 * i + 2]
        result += [(a0 * b0 + a1 * b1 * gamma) % ring.q, (a0 * b1 + a1 * b0) % ring.q]
    return result


def awkward_poly(ring, rng):
    """Random coefficients, half of them at the ends of the range."""
    return [rng.choice([0, 1, ring.q - 1, *rng.choices(range(ring.q), k=3)]) for _ in range(ring.n)]
