"""Which coefficients meet in which butterfly, when, and under which twiddle factor.

A polynomial streams through one stage for each layer. A coefficient's *place* in the stream is
time * lanes + lane, and an *order* says which bit of its index each bit of its place holds. A
butterfly pairs the places that differ in the top lane bit, so before each stage the index bit of
that layer is exchanged into it. Those exchanges rotate the time bits by one in all; a buffer at the
forward transform's start, and at the inverse's end, rotates them back.

Both directions use Cooley-Tukey butterflies. The forward one is FIPS 203, Algorithm 9 and FIPS 204,
Algorithm 41. The inverse is a cyclic decimation in time followed by a multiplication of
coefficient j by zeta^-j / 2^layers, which gives the same result as Algorithms 10 and 42.

A ring shorter than the pipeline skips the layers of the index bits that it lacks.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from ..rings import Ring

Order = tuple[int, ...]


@dataclass(frozen=True)
class Exchange:
    """What happens ahead of one stage: lanes are permuted, or the top one swaps with time."""

    lanes: tuple[int, ...]  # the source of each lane
    time_bit: int | None
    order: Order  # afterwards

    @property
    def latency(self) -> int:
        return 0 if self.time_bit is None else 1 << self.time_bit


def index_at(order: Order, place: int) -> int:
    return sum((place >> position & 1) << bit for position, bit in enumerate(order))


def exchanges(log_n: int, lanes: int, *, inverse: bool) -> list[Exchange]:
    """One for each layer, and a last one that puts the lanes back in their natural order."""
    top = lanes.bit_length() - 2
    layers = list(range(log_n))
    order = layers.copy()
    if not inverse:
        layers.reverse()
        order.insert(top + 1, order.pop())
    steps = []
    for bit in [*layers, top]:
        position, sources, time_bit = order.index(bit), tuple(range(lanes)), None
        if position > top:
            order[position], order[top] = order[top], bit
            time_bit = position - top - 1
        else:
            before = [index_at(tuple(order), lane) for lane in range(lanes)]
            order[: top + 1] = [*sorted(set(order[: top + 1]) - {bit}), bit]
            sources = tuple(before.index(index_at(tuple(order), lane)) for lane in range(lanes))
        steps.append(Exchange(sources, time_bit, tuple(order)))
    return steps


def twiddle(ring: Ring, bit: int, index: int, *, inverse: bool) -> int | None:
    """For the butterfly on `index` and `index` + 2^`bit`; None if the ring skips that layer."""
    bit, point, points = bit - ring.paired, index % ring.n >> ring.paired, 1 << ring.layers
    if not 0 <= bit < ring.layers:
        return None
    if inverse:
        return pow(ring.zeta, -(point % (1 << bit)) * (points >> bit), ring.q)
    return ring.twiddle(points + point >> bit + 1)


def twiddle_at(steps: Sequence[Exchange], ring: Ring, inverse: bool, place: int) -> int | None:
    """For the butterfly whose lower input is at `place`, after one of each direction's steps."""
    order, top = steps[inverse].order, len(steps[inverse].lanes).bit_length() - 2
    return twiddle(ring, order[top], index_at(order, place), inverse=inverse)


def final_factor(ring: Ring, index: int, *, inverse: bool) -> int:
    if not inverse:
        return 1
    return (
        pow(ring.zeta, -(index % ring.n >> ring.paired), ring.q)
        * pow(2, -ring.layers, ring.q)
        % ring.q
    )
