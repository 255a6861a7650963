"""Runs known-answer files, NIST's ACVP JSON and .rsp, on a device."""

from .cases import Case, Result, Verdict
from .files import load_cases

__all__ = ["Case", "Result", "Verdict", "load_cases"]
