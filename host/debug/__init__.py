"""Looks inside a device over the link's raw mode, which needs nothing of the firmware."""

from .csr import Csrs
from .debugger import Debugger
from .memories import ByteMemory, PolyMemory

__all__ = ["ByteMemory", "Csrs", "Debugger", "PolyMemory"]
