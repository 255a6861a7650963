"""Pipelined modular arithmetic, shaped for DSP blocks."""
