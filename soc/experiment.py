"""Sizes an engine for an experiment, and lays out the slots and workspace of firmware/lib/lwe.c."""

from itertools import accumulate

from amaranth.utils import ceil_log2

from pqcore.config import SLOT_COEFFICIENTS
from pqcore.experiments import Experiment

ROWS_OF_A = 4  # that are kept at once, so that the sponges can run ahead
MOST_MAILBOX_BYTES = 0xFE00
_FIXED_BYTES = 4096  # the library's own, one packed slot, hashes, and a request's headers


def first_slots(scheme: Experiment) -> dict[str, int]:
    """Of each of the flow's matrices, and of the END."""

    def slots(entries: int) -> int:
        return -(-entries * scheme.n // SLOT_COEFFICIENTS)

    wide, square = slots(scheme.m * scheme.k), slots(scheme.m**2)
    sizes = {
        **dict.fromkeys(("SECRET", "ERROR", "PRODUCT"), wide),
        **dict.fromkeys(("SQUARE", "SQUARE_ERROR", "MESSAGE"), square),
        "TERM": 1,
        "KEY": 0 if scheme.n == 1 else wide,  # the matrix unit is done with it before the product
        "A": 0 if scheme.n == 1 else slots(min(scheme.k, ROWS_OF_A) * scheme.k),
    }
    first = dict(zip([*sizes, "END"], accumulate(sizes.values(), initial=0), strict=True))
    return first | ({"KEY": first["PRODUCT"]} if scheme.n == 1 else {})


def engine_sizes(scheme: Experiment) -> dict[str, int]:
    """Fields of an EngineConfig. Raises ValueError if the scheme is too large for any."""
    cca, slots = scheme.sets[1], first_slots(scheme)["END"]
    buffers = cca.secret_key_bytes + max(cca.public_key_bytes, cca.ciphertext_bytes)
    buffers += 2 * cca.message_bytes + 256
    if slots > 256 or buffers > MOST_MAILBOX_BYTES:
        raise ValueError(
            f"it needs {slots} slots and {buffers:,} bytes of buffers, "
            f"and an engine has at most 256 and {MOST_MAILBOX_BYTES:,}"
        )
    workspace = -(-(_FIXED_BYTES + cca.ciphertext_bytes + 3 * cca.message_bytes) // 1024) * 1024
    memory = max(1 << 15, 1 << ceil_log2(workspace + max(buffers, 10 << 10) + 1024))
    return {
        "slots": max(32, 1 << ceil_log2(slots)),
        "memory_bytes": memory,
        "workspace_bytes": workspace if memory <= 1 << 16 else 1 << 16,  # a mailbox is in one page
        **({"matrix_columns": scheme.k} if scheme.n == 1 else {}),
    }


def c_constants(scheme: Experiment) -> dict[str, object]:
    names = ("n", "m", "k", "q_bits", "message_bits")
    return {
        **{f"LWE_{name.upper()}": getattr(scheme, name) for name in names},
        "LWE_ORIGIN": "PQ_ORIGIN_SHAKE" if scheme.generator == "shake" else "PQ_ORIGIN_TRIVIUM",
        "LWE_ROWS_OF_A": ROWS_OF_A,
        **{f"LWE_{name}_SLOT": slot for name, slot in first_slots(scheme).items()},
    }
