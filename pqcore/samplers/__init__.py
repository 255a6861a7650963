"""Turns a sponge's output into polynomials."""
