"""Products of a large matrix, which is never stored, with one of eight rows."""

from .unit import MatrixUnit

__all__ = ["MatrixUnit"]
