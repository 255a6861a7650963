"""The host link as a LiteX bus master, and the serial port under it."""

from typing import Protocol

from litex.build.generic_platform import GenericPlatform
from litex.gen import LiteXModule
from litex.gen.genlib.misc import WaitTimer
from litex.soc.cores.uart import RS232PHY
from litex.soc.integration.soc import SoC
from litex.soc.interconnect import stream, wishbone
from litex.soc.interconnect.csr import CSRField, CSRStatus, CSRStorage
from migen import Record, Signal

from pqcore.config import EngineConfig
from pqcore.engine.registers import BYTES_OFFSET
from pqcore.link.controller import LinkController
from pqcore.link.frames import DEFAULT_BAUD, PAUSE_SECONDS

from .bridge import AmaranthInstance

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

        def field(name: str, doc: str, *, pulse: bool = False) -> CSRField:
            return CSRField(name, size=len(core.port(name)), description=doc, pulse=pulse)

        outputs = [
            field("request_size", "Bytes that the last request may have written to the mailbox."),
            field("intact", "That request was whole, and passed its CRC."),
            field("listening", "The link owns the mailbox, and waits for a request."),
            field("sending", "The link owns the mailbox, and is sending a reply."),
        ]
        actions = [
            field("listen", "Lend the mailbox for one request.", pulse=True),
            field("send", "Send the bytes that `reply` names.", pulse=True),
        ]
        reply = [
            field("reply_size", "The reply's length in bytes."),
            field(
                "reply_offset", "Where the reply starts, in bytes from the start of the mailbox."
            ),
        ]
        self.status = CSRStatus(name="status", fields=outputs, description="State of the link.")
        self.control = CSRStorage(name="control", fields=actions, description="Actions.")
        self.reply = CSRStorage(name="reply", fields=reply, description="The next reply.")
        self.comb += [output.eq(core.port(output.name)) for output in outputs]
        self.comb += [core.port(setting.name).eq(setting) for setting in actions + reply]


def add_link(soc: SoC, config: EngineConfig, phy: Phy) -> None:
    """Attaches the link, as the CSR bank `pq_link`, to a SoC that has had `add_pqcore`."""
    base = soc.bus.regions["pqcore"].origin + BYTES_OFFSET + config.workspace_bytes
    size = config.mailbox_bytes
    controller = LinkController(mailbox_base=base, mailbox_bytes=size)
    soc.add_module("pq_phy", phy)
    soc.add_module("pq_link", LinkPeripheral(soc.platform, controller, phy))
    soc.bus.add_master("pq_link", soc.pq_link.bus)
    soc.comb += soc.pq_link.core.port("revoke").eq(soc.cpu.reset)
    soc.add_constant("PQ_LINK_MAILBOX_BASE", base)
    soc.add_constant("PQ_LINK_MAILBOX_BYTES", size)
