"""The link's protocol, in hardware. docs/link.md gives the rules that this enforces."""

from typing import Any

from amaranth.hdl import Array, Cat, Const, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.crc.catalog import CRC32_ETHERNET  # type: ignore
from amaranth.lib.wiring import In, Out

from ..wishbone import Wishbone
from .buffer import ReceiveBuffer
from .frames import CRC, HEADER, MAGIC, RAW_HEADER, Kind, RawCommand
from .mover import Mover

# The last five bytes of each kind of header. The wire is big-endian, so the last field is lowest.
_FRAME_FIELDS = data.StructLayout({"size": 16, "sequence": 16, "kind": 8})
_RAW_FIELDS = data.StructLayout({"address": 32, "words": 8})


class LinkController(wiring.Component):
    """Serves frames while the link is open, and raw UARTBone commands while it is closed.

    The mailbox belongs to the firmware, which lends it with a pulse. After `listen`, `listening`
    is high until a request has been written there: `intact` then says whether it may run, and
    `request_size` how much to clear if not. After `send`, `sending` is high until the reply has
    left. `revoke` takes the mailbox back, for when the CPU is reset. While `hold` is high, a reply
    waits for the link to open, where it would otherwise be dropped.

    `paused` means that nothing has come on `i` for PAUSE_SECONDS, and falls within a cycle of a
    byte. `idle` means that nothing will happen before the next byte or pause.

    It is half duplex, so that both directions share one CRC and one bus port.
    """

    i: stream.Interface
    o: stream.Interface
    paused: Signal
    idle: Signal
    bus: Any
    listen: Signal
    listening: Signal
    request_size: Signal
    intact: Signal
    send: Signal
    sending: Signal
    reply_offset: Signal
    reply_size: Signal
    revoke: Signal
    hold: Signal

    def __init__(self, *, mailbox_base: int, mailbox_bytes: int) -> None:
        if not 0 < mailbox_bytes <= (1 << 16) - mailbox_base % (1 << 16):
            raise ValueError(
                f"the mailbox must lie within one 64 KB page, not {mailbox_bytes} bytes"
                f" at {mailbox_base:#x}"
            )
        self.mailbox_base = mailbox_base
        self.mailbox_bytes = mailbox_bytes
        extent = range(mailbox_bytes + 1)
        super().__init__(
            {
                "i": In(stream.Signature(8)),
                "o": Out(stream.Signature(8)),
                "paused": In(1),
                "idle": Out(1),
                "bus": Out(Wishbone()),
                "listen": In(1),
                "listening": Out(1),
                "request_size": Out(extent),
                "intact": Out(1),
                "send": In(1),
                "sending": Out(1),
                "reply_offset": In(extent),
                "reply_size": In(extent),
                "revoke": In(1),
                "hold": In(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.buffer = buffer = ReceiveBuffer()
        m.submodules.mover = mover = Mover()
        m.submodules.crc = crc = CRC32_ETHERNET(data_width=8).create()
        wiring.connect(m, wiring.flipped(self.i), buffer.i)
        wiring.connect(m, wiring.flipped(self.bus), mover.bus)
        rx, tx, job = buffer.o, self.o, mover.job

        is_open = Signal()
        held = Signal()
        m.d.sync += held.eq(self.hold | self.revoke)
        sequence = Signal(16)  # of the last frame accepted
        # A reset can fall in the middle of a frame, whose remainder must not be read as commands.
        aligned = Signal()  # a pause or a good frame has come since reset

        header = Signal(_FRAME_FIELDS.size)
        frame, raw = _FRAME_FIELDS(header), _RAW_FIELDS(header)
        is_raw, raw_write, raw_fixed = Signal(), Signal(), Signal()
        is_request = frame.kind == Kind.REQUEST
        is_reply = Signal()  # what is being sent, as opposed to the link's state
        index = Signal(range(HEADER.size))  # in a header or a CRC

        silent = self.paused & ~rx.valid
        received, sent = rx.valid & rx.ready, tx.valid & tx.ready
        m.d.comb += [
            crc.valid.eq(received | sent),
            crc.data.eq(Mux(tx.valid, tx.payload, rx.payload)),
            mover.i.payload.eq(rx.payload),
            mover.abandon.eq(silent),
        ]

        # Only the address within the mailbox's page is computed, so a frame cannot leave it.
        page, start = divmod(self.mailbox_base, 1 << 16)
        with m.If(is_raw):
            m.d.comb += [
                job.p.address.eq(raw.address << 2),
                job.p.size.eq(raw.words << 2),
                job.p.write.eq(raw_write),
                job.p.fixed.eq(raw_fixed),
                job.p.big_endian.eq(1),
            ]
        with m.Else():
            m.d.comb += [
                job.p.address[:16].eq(start + Mux(is_reply, self.reply_offset, 0)),
                job.p.address[16:].eq(page),
                job.p.size.eq(Mux(is_reply, self.reply_size, frame.size)),
                job.p.write.eq(~is_reply),
            ]

        state = Mux(is_open, Mux(held, Kind.HELD, Kind.OPENED), Kind.CLOSED)
        kind = Mux(is_reply, Kind.REPLY, state)
        size = Mux(is_reply, self.reply_size, Const(self.mailbox_bytes, 16))
        outgoing = Array([*MAGIC, kind, sequence[8:], sequence[:8], size[8:], size[:8]])

        with m.FSM() as fsm:
            with m.State("RESTART"):
                m.d.comb += crc.start.eq(1)
                m.d.sync += [header.eq(0), index.eq(0), is_raw.eq(0), is_reply.eq(0)]
                m.next = "IDLE"

            with m.State("IDLE"):
                with m.If(self.sending & is_open):
                    m.d.sync += is_reply.eq(1)
                    m.next = "SEND_HEADER"
                with m.Elif(self.sending & ~held):
                    # Its client has gone, and a raw one would take the reply for data.
                    m.d.sync += self.sending.eq(0)
                with m.Elif(rx.valid):
                    # All else is taken for a frame. The CRC covers the magic, and so checks it.
                    command = rx.payload.matches
                    m.d.sync += [
                        is_raw.eq(command(*RawCommand) & ~is_open & aligned),
                        raw_write.eq(command(RawCommand.WRITE, RawCommand.WRITE_FIXED)),
                        raw_fixed.eq(command(RawCommand.WRITE_FIXED, RawCommand.READ_FIXED)),
                    ]
                    m.next = "HEADER"
                with m.Elif(self.paused):
                    m.d.sync += aligned.eq(1)

            with m.State("HEADER"):
                m.d.comb += rx.ready.eq(1)
                with m.If(rx.valid):
                    m.d.sync += [header.eq(Cat(rx.payload, header)), index.eq(index + 1)]
                    with m.If(index == Mux(is_raw, RAW_HEADER.size - 1, HEADER.size - 1)):
                        m.d.sync += index.eq(0)
                        m.next = "DECODE"
                with m.Elif(self.paused):
                    m.next = "REFUSE"

            with m.State("DECODE"):
                follows = frame.sequence == (sequence + 1)[:16]  # so a repeat never runs twice
                with m.If(is_raw & (raw.words != 0)):
                    m.d.comb += job.valid.eq(1)
                    m.next = "MOVE"
                with m.Elif(is_raw):
                    m.next = "REFUSE"
                with m.Elif(frame.kind.matches(Kind.OPEN, Kind.CLOSE)):
                    m.next = "CHECK"
                with m.Elif(is_request & is_open & follows & (frame.size <= self.mailbox_bytes)):
                    m.next = "AWAIT_MAILBOX"
                with m.Else():
                    m.next = "REFUSE"

            with m.State("AWAIT_MAILBOX"):
                # The firmware may still be wiping the mailbox after its last reply.
                with m.If(self.listening):
                    m.d.comb += job.valid.eq(1)
                    m.next = "MOVE"
                with m.Elif(self.paused | self.sending):
                    m.next = "REFUSE"

            with m.State("MOVE"):
                m.d.comb += [
                    mover.i.valid.eq(rx.valid),
                    rx.ready.eq(mover.i.ready),
                    tx.valid.eq(mover.o.valid),
                    tx.payload.eq(mover.o.payload),
                    mover.o.ready.eq(tx.ready),
                ]
                with m.If(job.ready):
                    with m.If(is_raw):
                        m.next = "RESTART"
                    with m.Elif(is_reply):
                        m.next = "SEND_CRC"
                    with m.Else():
                        m.next = "CHECK"

            with m.State("CHECK"):
                m.d.comb += rx.ready.eq(1)
                m.d.sync += index.eq(index + rx.valid)
                with m.If(silent | (rx.valid & (index == CRC.size - 1))):
                    m.next = "VERDICT"

            with m.State("VERDICT"):
                good = crc.match_detected & (index == CRC.size)
                with m.If(is_request):
                    m.d.sync += [
                        self.listening.eq(0),
                        self.intact.eq(good),
                        self.request_size.eq(frame.size),
                    ]
                with m.If(good):
                    m.d.sync += [sequence.eq(frame.sequence), aligned.eq(1)]
                    with m.If(is_request):
                        m.next = "RESTART"
                    with m.Else():
                        m.d.sync += is_open.eq(frame.kind == Kind.OPEN)
                        m.next = "REPORT"
                with m.Else():
                    m.next = "REFUSE"

            with m.State("REFUSE"):
                # A payload may hold anything, a good frame too, so only a pause marks a boundary.
                m.d.comb += rx.ready.eq(1)
                with m.If(silent):
                    m.next = "REPORT"

            with m.State("REPORT"):
                m.d.comb += crc.start.eq(1)
                m.d.sync += [index.eq(0), is_raw.eq(0)]
                m.next = "SEND_HEADER"

            with m.State("SEND_HEADER"):
                m.d.comb += [tx.valid.eq(1), tx.payload.eq(outgoing[index])]
                with m.If(tx.ready):
                    m.d.sync += index.eq(index + 1)
                    with m.If(index == HEADER.size - 1):
                        m.d.sync += index.eq(0)
                        with m.If(is_reply):
                            m.d.comb += job.valid.eq(1)
                            m.next = "MOVE"
                        with m.Else():
                            m.next = "SEND_CRC"

            with m.State("SEND_CRC"):
                m.d.comb += [
                    crc.valid.eq(0),
                    tx.valid.eq(1),
                    tx.payload.eq(crc.crc.word_select(index[:2], 8)),
                ]
                with m.If(tx.ready):
                    m.d.sync += index.eq(index + 1)
                    with m.If(index == CRC.size - 1):
                        with m.If(is_reply):
                            m.d.sync += self.sending.eq(0)
                        m.next = "RESTART"

        with m.If(self.listen):
            m.d.sync += self.listening.eq(1)
        with m.If(self.send):
            m.d.sync += self.sending.eq(1)
        with m.If(self.revoke):
            m.d.sync += [self.listening.eq(0), self.sending.eq(0)]

        wants_byte = rx.ready | (fsm.ongoing("IDLE") & (~self.sending | held & ~is_open))
        m.d.comb += self.idle.eq(wants_byte & ~rx.valid)
        return m
