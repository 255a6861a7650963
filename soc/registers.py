"""Every CSR of the SoC, and the identity that vouches for them.

The host reads this too, so it does not import LiteX.
"""

import hashlib
from enum import EnumType

from pqcore.commands import COMMAND, COMMON_FIELDS, DEFINITIONS, REPEAT
from pqcore.config import EngineConfig
from pqcore.engine.registers import Field, Register, register_banks

from .memory_map import CSR_BANK_BYTES, CSR_BASE
from .profiles import Build

LEDS = Register(
    "out",
    "write",
    "Status LEDs.",
    (
        Field("ready", 1, "Waiting for a request."),
        Field("busy", 1, "Working on a request."),
        Field("failed", 1, "The self-test failed, or the CPU trapped."),
    ),
)

# LiteX makes the controller's registers and the interrupt's; these only describe them.
_CONTROLLER = (
    Register(
        "reset",
        "write",
        "Resets.",
        (Field("soc_rst", 1, "Reset the whole SoC."), Field("cpu_rst", 1, "Halt the CPU.")),
    ),
    Register("scratch", "write", "For testing the bus.", (Field("value", 32, "Anything."),)),
)
_IDLE = (Field("idle", 1, "The engine has finished its work."),)
_INTERRUPT = (
    Register("ev_status", "read", "The event's level, which is always 0 for a pulse.", _IDLE),
    Register("ev_pending", "pulse", "The event has happened. Write 1 to clear it.", _IDLE),
    Register("ev_enable", "write", "The event interrupts the CPU.", _IDLE),
)


def link_bank(mailbox_bytes: int) -> tuple[Register, ...]:
    """Each field is the link controller's port of the same name."""
    extent = mailbox_bytes.bit_length()
    status = (
        Field("request_size", extent, "Bytes that the last request may have written."),
        Field("intact", 1, "That request was whole, and passed its CRC."),
        Field("listening", 1, "The link owns the mailbox, and waits for a request."),
        Field("sending", 1, "The link owns the mailbox, and is sending a reply."),
    )
    actions = (
        Field("listen", 1, "Lend the mailbox for one request."),
        Field("send", 1, "Send the bytes that `reply` names."),
    )
    reply = (
        Field("reply_size", extent, "The reply's length in bytes."),
        Field("reply_offset", extent, "Where the reply starts in the mailbox."),
    )
    return (
        Register("status", "read", "State of the link.", status),
        Register("control", "pulse", "Actions.", actions),
        Register("reply", "write", "The next reply.", reply),
    )


def _banks(config: EngineConfig) -> dict[str, tuple[Register, ...]]:
    banks = {f"pq_{name}": bank for name, bank in register_banks(config).items()}
    banks["pq_engine"] += _INTERRUPT
    banks["pq_link"] = link_bank(config.mailbox_bytes)
    first = {"ctrl": _CONTROLLER, "identifier_mem": (), "leds": (LEDS,)}
    return first | dict(sorted(banks.items()))


def bank_numbers(config: EngineConfig) -> dict[str, int]:
    """LiteX's `csr_map`. Any bank that a platform adds comes after these, and moves none."""
    return {name: number for number, name in enumerate(_banks(config))}


def register_map(config: EngineConfig) -> dict[str, tuple[int, Register]]:
    """Each register with its address, under its name in csr.csv."""
    return {
        f"{name}_{register.name}": (CSR_BASE + CSR_BANK_BYTES * number + 4 * index, register)
        for number, (name, bank) in enumerate(_banks(config).items())
        for index, register in enumerate(bank)
    }


def identity(build: Build) -> str:
    """The SoC's identifier: its build, and a digest of all that a debugger assumes about that."""
    config, ops = build.config, sorted(build.config.ops)
    facts: list[object] = [config.slots, config.n, config.memory_bytes]
    facts += (ring.q for ring in config.rings)
    for name, (address, register) in register_map(config).items():
        facts += name, address, register.access, [(f.name, f.width) for f in register.fields]
    facts += ((op.name, op.value, DEFINITIONS[op].fields) for op in ops)
    used = dict.fromkeys(name for op in ops for name in COMMON_FIELDS + DEFINITIONS[op].fields)
    for name, field in (*((name, COMMAND[name]) for name in used), *REPEAT):
        facts += name, field.offset, field.width
        if isinstance(field.shape, EnumType):
            facts += map(repr, field.shape)  # each name, with its value
    return f"pqcore {build} {hashlib.sha256(repr(facts).encode()).hexdigest()[:8]}"
