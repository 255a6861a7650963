"""Reads csr.csv."""

from pathlib import Path

from litex.tools.remote.csr_builder import CSRBuilder


def read_csr_addresses(csr_csv: Path) -> dict[str, int]:
    rows = CSRBuilder.get_csr_items(csr_csv)
    return {row[1]: int(row[2], 16) for row in rows if row[0] == "csr_register"}
