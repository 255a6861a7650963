"""Keccak-f[1600] and the sponge built on it: FIPS 202."""
