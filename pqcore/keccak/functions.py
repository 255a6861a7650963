"""What sets the members of the Keccak family apart: FIPS 202, Section 6; SP 800-185, Section 3."""

from typing import NamedTuple

from amaranth.hdl import Value

from ..arithmetic.modular import choose
from ..commands import Function


class Parameters(NamedTuple):
    rate: int  # in lanes
    suffix: int  # the domain's bits and the first bit of pad10*1, as a byte


PARAMETERS = {
    Function.SHAKE128: Parameters(rate=21, suffix=0x1F),
    Function.SHAKE256: Parameters(rate=17, suffix=0x1F),
    Function.SHA3_256: Parameters(rate=17, suffix=0x06),
    Function.SHA3_512: Parameters(rate=9, suffix=0x06),
    Function.CSHAKE128: Parameters(rate=21, suffix=0x04),
    Function.CSHAKE256: Parameters(rate=17, suffix=0x04),
}
RATES = sorted({parameters.rate for parameters in PARAMETERS.values()})
MAX_RATE = RATES[-1]


def last_lane(function: Value) -> Value:
    """The number of a block's last lane."""
    return choose(Value.cast(function), [PARAMETERS[member].rate - 1 for member in Function])


def suffix(function: Value) -> Value:
    """The byte that follows a message."""
    return choose(Value.cast(function), [PARAMETERS[member].suffix for member in Function])
