"""The sponge unit: hashing between ranges of byte memory, and sampling into polynomial slots."""

from .unit import SpongeUnit

__all__ = ["SpongeUnit"]
