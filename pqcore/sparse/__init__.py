"""Multiplication by a polynomial with a few coefficients of 1 or -1, and zeros elsewhere."""

from .unit import SparseUnit

__all__ = ["SparseUnit"]
