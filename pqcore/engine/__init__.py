"""The engine: units, memories and the scoreboard that keeps commands in order."""

from .core import Engine

__all__ = ["Engine"]
