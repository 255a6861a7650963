"""The host link as a LiteX bus master, and the serial port under it."""

from typing import Protocol

from litex.build.generic_platform import GenericPlatform
from litex.gen import LiteXModule
from litex.gen.genlib.misc import WaitTimer
from litex.soc.cores.uart import RS232PHY
from litex.soc.integration.soc import SoC
from litex.soc.interconnect import stream, wishbone
from litex.soc.interconnect.csr import CSRField, CSRStatus, CSRStorage
from migen import FSM, If, NextValue, Record, Signal

from pqcore.config import EngineConfig
from pqcore.engine.registers import BYTES_OFFSET, Register
from pqcore.link.controller import LinkController
from pqcore.link.frames import DEFAULT_BAUD, PAUSE_SECONDS

from .bridge import AmaranthInstance
from .registers import link_bank

MIN_CYCLES_PER_BIT = 8  # fewer, and the receiver samples too far from the middle of a bit


class Phy(Protocol):
    """A LiteX module that carries bytes to and from the host."""

    source: stream.Endpoint  # from the host
    sink: stream.Endpoint  # to the host
    paused: Signal  # nothing has come from the host for PAUSE_SECONDS


class SerialPhy(RS232PHY):
    """8N1 on `pads.rx` and `pads.tx`."""

    def __init__(self, pads: Record, sys_clk_freq: int, baud: int = DEFAULT_BAUD) -> None:
        fastest = sys_clk_freq // MIN_CYCLES_PER_BIT
        if not 0 < baud <= fastest:
            raise ValueError(f"baud must be 1 to {fastest} at {sys_clk_freq} Hz, not {baud}")
        super().__init__(pads, sys_clk_freq, baud)
        self.timer = WaitTimer(PAUSE_SECONDS * sys_clk_freq)
        self.comb += self.timer.wait.eq(~self.source.valid)
        self.paused = self.timer.done
        # LiteX leaves the last bits in its shift registers, and they may be part of a secret.
        self.rx.fsm.act("IDLE", NextValue(_shift_register(self.rx.fsm), 0))
        self.tx.fsm.act("IDLE", If(~self.sink.valid, NextValue(_shift_register(self.tx.fsm), 0)))


def _shift_register(half: FSM) -> Signal:
    _, on_each_bit = half.actions["RUN"]
    (byte,) = (s.target for s in on_each_bit.t if isinstance(s, NextValue) and len(s.target) == 8)
    return byte


def make_csr(register: Register) -> CSRStatus | CSRStorage:
    pulse = register.access == "pulse"
    fields = [CSRField(f.name, f.width, description=f.doc, pulse=pulse) for f in register.fields]
    kind = CSRStatus if register.access == "read" else CSRStorage
    return kind(name=register.name, fields=fields, description=register.doc)


class LinkPeripheral(LiteXModule):
    """The link's controller, with the CSRs through which firmware owns and lends the mailbox."""

    def __init__(self, platform: GenericPlatform, controller: LinkController, phy: Phy) -> None:
        self.core = core = AmaranthInstance(platform, controller, "pqcore_link")
        self.bus = wishbone.Interface(data_width=32, address_width=32, addressing="word")
        core.connect_wishbone("bus", self.bus)
        self.comb += [
            core.port("i", "valid").eq(phy.source.valid),
            core.port("i", "payload").eq(phy.source.data),
            phy.source.ready.eq(core.port("i", "ready")),
            phy.sink.valid.eq(core.port("o", "valid")),
            phy.sink.data.eq(core.port("o", "payload")),
            core.port("o", "ready").eq(phy.sink.ready),
            core.port("paused").eq(phy.paused),
        ]

        for register in link_bank(controller.mailbox_bytes):
            csr = make_csr(register)
            setattr(self, register.name, csr)
            for field in csr.fields.fields:
                port = core.port(field.name)
                self.comb += field.eq(port) if register.access == "read" else port.eq(field)


def add_link(soc: SoC, config: EngineConfig, phy: Phy) -> None:
    """Attaches the link, as the CSR bank `pq_link`, to a SoC that has had `add_pqcore`."""
    base = soc.bus.regions["pqcore"].origin + BYTES_OFFSET + config.workspace_bytes
    size = config.mailbox_bytes
    controller = LinkController(mailbox_base=base, mailbox_bytes=size)
    soc.add_module("pq_phy", phy)
    soc.add_module("pq_link", LinkPeripheral(soc.platform, controller, phy))
    soc.bus.add_master("pq_link", soc.pq_link.bus)
    soc.comb += soc.pq_link.core.port("revoke").eq(soc.cpu.reset)
    soc.comb += soc.pq_link.core.port("hold").eq(soc.pq_engine.debug.fields.pause)
    soc.add_constant("PQ_LINK_MAILBOX_BASE", base)
    soc.add_constant("PQ_LINK_MAILBOX_BYTES", size)
