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
    # Roy and Basso's coprocessor, with 256 multipliers.
    "LightSaber": (2_761, 4_033, 5_037),
    "Saber": (5_453, 6_618, 8_034),
    "FireSaber": (9_029, 10_262, 12_301),
    # Howe et al., with 16 multipliers and Trivium for SHAKE: their clock over their rate.
    **{f"FrodoKEM-640-{way}": (204_800, 207_300, 209_700) for way in ("SHAKE", "Trivium")},
    **{f"FrodoKEM-976-{way}": (476_100, 480_000, 483_100) for way in ("SHAKE", "Trivium")},
    # Land, Sasdrich and Güneysu's core, with the precomputation for a key not seen before.
    "Dilithium2": (18_761, 76_613, 19_687),
    "Dilithium3": (33_102, 123_218, 32_050),
    "Dilithium5": (50_982, 145_912, 52_712),
}
FIXED_CORES |= {f"Kyber{size}": FIXED_CORES[f"ML-KEM-{size}"] for size in (512, 768, 1024)}

# The best designs in which firmware drives accelerators.
FIRMWARE_DRIVEN: dict[str, Row] = {
    "ML-KEM-768": (23_000, 28_000, 35_000),  # RISQrypt (ePrint 2026/312)
    "ML-DSA-65": (120_000, 480_000, 126_000),
    "qTESLA-p-I": (925_000, 4_165_000, 947_000),  # Wang et al., on VexRiscv
    "qTESLA-p-III": (2_305_000, 7_745_000, 2_316_000),
}


def _ahead_of_fixed_cores(factor: float, *schemes: str) -> dict[str, Row]:
    return {name: tuple(int(cycles / factor) for cycles in FIXED_CORES[name]) for name in schemes}


# The most cycles that each profile should take, or 0 for no target.
TARGETS: dict[str, dict[str, Row]] = {
    "compact": {"ML-KEM-768": (5_500, 7_000, 8_500), "ML-DSA-65": (15_000, 80_000, 20_000)},
    "fast": {
        "ML-KEM-768": (1_750, 2_150, 2_550),
        "ML-DSA-65": (3_500, 16_000, 4_200),
        **_ahead_of_fixed_cores(1.7, "ML-KEM-512", "ML-KEM-1024"),
        **_ahead_of_fixed_cores(1.1, "ML-DSA-44", "ML-DSA-87"),
        "Saber": (2_700, 3_300, 4_000),
        **{f"{e}FrodoKEM-640-SHAKE": (60_000,) * 3 for e in ("", "e")},
        **{f"{e}FrodoKEM-976-SHAKE": (140_000,) * 3 for e in ("", "e")},
        "qTESLA-p-I": (92_000, 416_000, 95_000),
        "qTESLA-p-III": (230_000, 775_000, 232_000),
        "NewHope1024-CCA": (0, 11_000, 0),
    },
}
