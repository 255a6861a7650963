"""LiteScope's own driver over our link, so that one client can start a call and capture it."""

from collections.abc import Sequence
from pathlib import Path

from litescope import LiteScopeAnalyzerDriver
from litex.tools.remote.csr_builder import CSRBuilder

from .errors import InvalidInput
from .link import Link


def open_analyzer(link: Link, sdk: Path | str) -> LiteScopeAnalyzerDriver:
    """`sdk` is the folder with the csr.csv and analyzer.csv of the build that the device runs."""
    probes = Path(sdk, "analyzer.csv")
    if not probes.is_file():
        raise InvalidInput(f"{probes} does not exist: name the sdk of a build --with-analyzer")
    registers = CSRBuilder(_Bus(link), Path(sdk, "csr.csv")).regs
    driver = LiteScopeAnalyzerDriver(registers, "analyzer", str(probes))
    # Only an analyzer has a register here. Its subsampler would not do for the test: lowering that
    # can stop all samples for 65,536 cycles, until its counter wraps.
    driver.storage_offset.write(1)
    if driver.storage_offset.read() != 1:
        raise InvalidInput(f"{link.transport.name} was not built --with-analyzer")
    driver.configure_subsampler(1)
    return driver


class _Bus:
    """The calls that LiteX's registers make."""

    def __init__(self, link: Link) -> None:
        self._link = link

    def read(self, address: int, length: int, burst: str = "incr") -> list[int]:
        return self._link.read_words(address, length, fixed=burst == "fixed")

    def write(self, address: int, words: Sequence[int]) -> None:
        self._link.write_words(address, words)
