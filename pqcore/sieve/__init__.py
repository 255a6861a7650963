"""Sampling from bytes that several hashes supply, as qTESLA and NewHope do."""

from .unit import SieveUnit

__all__ = ["SieveUnit"]
