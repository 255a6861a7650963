"""The two memories that the units share."""

from .bytes import ByteMemory
from .polynomials import PolyMemory

__all__ = ["ByteMemory", "PolyMemory"]
