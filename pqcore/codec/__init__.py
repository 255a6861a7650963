"""The units that work on byte strings: polynomials to bytes and back, and bytes to bytes."""

from .byteunit import ByteUnit
from .decoder import Decoder
from .encoder import Encoder

__all__ = ["ByteUnit", "Decoder", "Encoder"]
