"""Measures every operation of a build, and compares it with published designs."""
