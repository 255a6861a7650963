"""The command set. The hardware's decoders, the C header and the reference all come from here.

A command is 64 bits, or 80 in an engine that needs them. Firmware stores a REPEAT word and the
extension (bits 64 and up) if it wants them, the upper word, and the lower one, which queues it.
"""

from .definitions import DEFINITIONS, Definition, ops_of, ops_with
from .encoding import byte_address, disassemble, encode, is_any, op_of
from .layout import (
    CHOICE_BYTES,
    COMMAND,
    COMMON_FIELDS,
    FIRST_LONG_OP,
    FLAGS,
    PAGES,
    REPEAT,
    SEED_BYTES,
    SHORT_COMMAND,
    Combine,
    Distribution,
    Function,
    Kind,
    Op,
    Origin,
    Rounding,
    Rule,
    Spread,
)

__all__ = [
    "CHOICE_BYTES",
    "COMMAND",
    "COMMON_FIELDS",
    "Combine",
    "DEFINITIONS",
    "Definition",
    "Distribution",
    "FIRST_LONG_OP",
    "FLAGS",
    "Function",
    "Kind",
    "Op",
    "Origin",
    "PAGES",
    "REPEAT",
    "Rounding",
    "Rule",
    "SEED_BYTES",
    "SHORT_COMMAND",
    "Spread",
    "byte_address",
    "disassemble",
    "encode",
    "is_any",
    "op_of",
    "ops_of",
    "ops_with",
]
