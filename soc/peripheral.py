"""The engine as a LiteX peripheral: a bus window, a CSR bank a unit, and an interrupt."""

from litex.gen import LiteXModule
from litex.soc.integration.soc import SoC, SoCRegion
from litex.soc.interconnect import wishbone
from litex.soc.interconnect.csr_eventmanager import EventManager, EventSourcePulse

from pqcore.config import EngineConfig
from pqcore.engine import Engine
from pqcore.engine.registers import WINDOW_BYTES, Register, register_banks

from .bridge import AmaranthInstance
from .link import make_csr
from .memory_map import PQCORE_BASE


class RegisterBank(LiteXModule):
    """The LiteX CSRs for the engine's ports under `csr.<bank>`."""

    def __init__(
        self, engine: AmaranthInstance, bank: str, registers: tuple[Register, ...]
    ) -> None:
        for register in registers:
            csr = make_csr(register)
            setattr(self, register.name, csr)
            for field in csr.fields.fields:
                port = engine.port("csr", bank, register.name, field.name)
                self.comb += field.eq(port) if register.access == "read" else port.eq(field)


def add_pqcore(soc: SoC, config: EngineConfig, *, origin: int | None = PQCORE_BASE) -> None:
    """Attaches an engine as the region `pqcore` and the CSR banks `pq_engine`, `pq_sponge0`, ...

    `origin` must lie in the CPU's uncached range, since a data cache misses the engine's writes.
    With None, LiteX finds a free place there.
    """
    engine = AmaranthInstance(soc.platform, Engine(config), "pqcore_engine")
    soc.add_module("pqcore", engine)

    bus = wishbone.Interface(data_width=32, address_width=32, addressing="word")
    engine.connect_wishbone("bus", bus)
    soc.bus.add_slave("pqcore", bus, SoCRegion(origin=origin, size=WINDOW_BYTES, cached=False))

    for bank, registers in register_banks(config).items():
        soc.add_module(f"pq_{bank}", RegisterBank(engine, bank, registers))

    soc.pq_engine.ev = events = EventManager()
    events.idle = EventSourcePulse(name="idle", description="The engine has finished its work.")
    events.finalize()
    soc.comb += events.idle.trigger.eq(engine.port("interrupt"))
    if soc.irq.enabled:
        soc.irq.add("pq_engine")
