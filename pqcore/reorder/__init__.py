"""The commands that bring together coefficients from far apart in a polynomial."""

from .unit import ReorderUnit

__all__ = ["ReorderUnit"]
