"""Multiply-accumulate in the NTT domain, and addition."""

from .unit import MultiplierUnit

__all__ = ["MultiplierUnit"]
