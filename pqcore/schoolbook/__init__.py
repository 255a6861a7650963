"""Polynomial multiplication without an NTT, by many small multipliers side by side."""

from .unit import SchoolbookUnit

__all__ = ["SchoolbookUnit"]
