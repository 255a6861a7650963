"""A streaming NTT and inverse NTT."""

from .unit import TransformUnit

__all__ = ["TransformUnit"]
