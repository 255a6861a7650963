"""The engine's registers and memories, over the link's raw mode."""

import struct
from collections.abc import Sequence
from pathlib import Path

from litex.tools.remote.csr_builder import CSRBuilder

from pqcore.config import EngineConfig
from pqcore.engine.registers import BYTES_OFFSET, SLOTS_OFFSET, Register, register_banks
from pqcore.soc.memory_map import PQCORE_BASE

from .link import Link


def read_csr_addresses(csr_csv: Path) -> dict[str, int]:
    rows = CSRBuilder.get_csr_items(csr_csv)
    return {row[1]: int(row[2], 16) for row in rows if row[0] == "csr_register"}


class EngineView:
    """Nothing here is ordered with the firmware's commands: use it between requests."""

    def __init__(self, link: Link, config: EngineConfig, csr_csv: Path) -> None:
        self.link, self.config = link, config
        self.csr_addresses = read_csr_addresses(csr_csv)

    def _register(self, bank: str, name: str) -> tuple[Register, int]:
        registers = {register.name: register for register in register_banks(self.config)[bank]}
        return registers[name], self.csr_addresses[f"pq_{bank}_{name}"]

    def read_register(self, bank: str, name: str) -> dict[str, int]:
        register, address = self._register(bank, name)
        (word,) = self.link.read_words(address, 1)
        values = {}
        for field in register.fields:
            word, values[field.name] = divmod(word, 1 << field.width)
        return values

    def control(self, action: str) -> None:
        """Pulses one field of the engine's `control` register."""
        register, address = self._register("engine", "control")
        bit = [field.name for field in register.fields].index(action)
        self.link.write_words(address, [1 << bit])

    def read_bytes(self, address: int, length: int) -> bytes:
        """`address` and `length` are multiples of four, here and in `write_bytes`."""
        words = self.link.read_words(PQCORE_BASE + BYTES_OFFSET + address, length // 4)
        return struct.pack(f"<{len(words)}I", *words)

    def write_bytes(self, address: int, data: bytes) -> None:
        words = struct.unpack(f"<{len(data) // 4}I", data)
        self.link.write_words(PQCORE_BASE + BYTES_OFFSET + address, words)

    def read_slot(self, slot: int) -> list[int]:
        return self.link.read_words(self._slot_address(slot), self.config.n)

    def write_slot(self, slot: int, coefficients: Sequence[int]) -> None:
        self.link.write_words(self._slot_address(slot), coefficients)

    def _slot_address(self, slot: int) -> int:
        return PQCORE_BASE + SLOTS_OFFSET + 4 * self.config.n * slot
