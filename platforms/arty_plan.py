"""Where each build's large parts go on its Arty. docs/bitstream.md says why they need a plan."""

from typing import NamedTuple

from pqcore.soc.profiles import Build

from .boards import ARTY_100T, BOARDS
from .floorplan import Column, Region

# The CPU and the sponges surround the gap in the die's left half, and the arithmetic and memories
# take the right. The same bits of all eight banks lie together, as they share multiplexers.
_UPWARDS = range(207, 0, -1)
_BANKS = r"polynomials\.bank\d_lane([{}])@RAMB18E1(.*)"
_COLUMNS_100T = (
    Column("RAMB18E1", 19, range(60, 208), ["^rom@", "^VexRiscv", "^sram@"]),
    Column("DSP48E1", 28, range(108, 208), ["^VexRiscv"]),
    Column("DSP48E1", 88, _UPWARDS, [r"\.ntt0\."]),
    Column("RAMB18E1", 94, _UPWARDS, [_BANKS.format("01"), r"\.byte_memory\.", r"\.intake\."]),
    Column("RAMB18E1", 108, _UPWARDS, [_BANKS.format("23")]),
    Column("DSP48E1", 119, _UPWARDS, [r"\.multiplier(\d)\D+(\d)", r"\.(..)coder\.\D+(\d)"]),
    Column("RAMB18E1", 128, range(208), [r"\.scoreboard\."]),
)
_REGIONS_100T = (
    Region("^VexRiscv", (10, 53, 33, 156)),
    Region(r"\.sponge0\.(core|gatherer)", (51, 56, 84, 152)),
    Region(r"\.sponge1\.(core|gatherer)", (10, 1, 69, 52)),
    Region(r"\.sponge2\.(core|gatherer)", (10, 157, 69, 207)),
)


class Plan(NamedTuple):
    columns: tuple[Column, ...] = ()
    regions: tuple[Region, ...] = ()


def plan(build: Build) -> Plan:
    return Plan(_COLUMNS_100T, _REGIONS_100T) if BOARDS[build.profile] is ARTY_100T else Plan()
