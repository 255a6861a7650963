"""Published cycle counts, and this project's targets.

Each row is key generation, encapsulation or mean signing, and decapsulation or verification. The
peers' figures are their authors' own, from vendor tools, and several are for round-3 Kyber or
Dilithium.
"""

Row = tuple[int, ...]

# The best figure for each operation among the fixed-function cores that were surveyed.
FIXED_CORES: dict[str, Row] = {
    "ML-KEM-512": (2_400, 3_000, 4_200),
    "ML-KEM-768": (3_500, 4_300, 5_100),  # ePrint 2026/1008
    "ML-KEM-1024": (4_400, 5_300, 6_400),
    "ML-DSA-44": (2_600, 12_800, 3_400),
    "ML-DSA-65": (4_100, 21_400, 5_000),  # PALS (2025); signing as tabulated in LightHD (2026)
    "ML-DSA-87": (6_500, 27_600, 7_800),
}

# RISQrypt (ePrint 2026/312), the best design in which firmware drives accelerators.
FIRMWARE_DRIVEN: dict[str, Row] = {
    "ML-KEM-768": (23_000, 28_000, 35_000),
    "ML-DSA-65": (120_000, 480_000, 126_000),
}


def _ahead_of_fixed_cores(factor: float, *schemes: str) -> dict[str, Row]:
    return {name: tuple(int(cycles / factor) for cycles in FIXED_CORES[name]) for name in schemes}


# The most cycles that each profile should take.
TARGETS: dict[str, dict[str, Row]] = {
    "compact": {"ML-KEM-768": (5_500, 7_000, 8_500), "ML-DSA-65": (15_000, 80_000, 20_000)},
    "fast": {
        "ML-KEM-768": (1_750, 2_150, 2_550),
        "ML-DSA-65": (3_500, 16_000, 4_200),
        **_ahead_of_fixed_cores(1.7, "ML-KEM-512", "ML-KEM-1024"),
        **_ahead_of_fixed_cores(1.1, "ML-DSA-44", "ML-DSA-87"),
    },
}
