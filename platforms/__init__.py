"""Bitstreams for real boards."""
