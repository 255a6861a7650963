"""The unit that turns bytes into polynomials."""

from typing import Any

from amaranth.hdl import Module, Mux, Signal, Value, signed
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import Out

from ..arithmetic.modular import choose, delayed
from ..commands import Op, byte_address, is_any
from ..config import EngineConfig
from ..ports import WORD_BYTES, ByteReader, RowWriter, unit_members
from ..stream.bytefetcher import ByteFetcher
from ..stream.polywriter import PolyWriter
from ..stream.splitter import FieldSplitter
from .gates import mirror_bytes
from .hintunpacker import HintUnpacker
from .prime import PrimeScaler
from .scaler import Scaler
from .settings import in_ring
from .shifter import FieldShifter


class Decoder(wiring.Component):
    """Runs the decoder's commands, up to a word of coefficients every cycle.

        bytes -> ByteFetcher -+-> FieldSplitter -+-> Scaler -> PolyWriter -> rows
                              +-> HintUnpacker --+

    Where q is a power of two, a FieldShifter takes the Scaler's place; for other primes than the
    standards', a PrimeScaler.
    One command's bytes are fetched while the one before is still being unpacked. Only the time of
    UNPACK_HINTS depends on data. A flag may pulse more than once for a command.
    """

    command: stream.Interface
    retire: Signal
    busy: Signal
    wipe: Any
    byte_read: Any
    row_write: Any
    out_of_range: Signal
    bad_hints: Signal

    def __init__(self, config: EngineConfig) -> None:
        self.config = config
        self._has_hints = Op.UNPACK_HINTS in config.ops
        self._words_per_bit = config.n // (8 * WORD_BYTES)  # in a polynomial, for a bit of width
        super().__init__(
            {
                **unit_members(config),
                "byte_read": Out(ByteReader(config)),
                "row_write": Out(RowWriter(config)),
                "out_of_range": Out(1),
                "bad_hints": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, bits = self.config, self.config.fields.size // self.config.lanes
        m.submodules.fetcher = fetcher = ByteFetcher(config, most_words=self._words_per_bit * bits)
        # Hints take fields of no bits, which keeps their words in step with the others.
        # Fields that nearly fill a word each cycle need more words in hand.
        words_held = 4 if bits * config.lanes > 48 else 2
        splitter = FieldSplitter(
            lanes=config.lanes, widths=range(bits + 1), least_words=words_held, staged=True
        )
        m.submodules.splitter = splitter
        m.submodules.writer = writer = PolyWriter(config)
        wiring.connect(m, wiring.flipped(self.byte_read), fetcher.byte_read)
        wiring.connect(m, wiring.flipped(self.row_write), writer.row_write)
        wiring.connect(m, wiring.flipped(self.wipe), fetcher.wipe, writer.wipe)

        command: Any = Signal(self.config.command)  # the one being unpacked
        active = Signal()
        word = Signal(range(config.words_per_slot))
        fetched, for_hints, mirrored = self._fetch(m, fetcher, active)

        m.d.comb += fetched.ready.eq(~active & ~writer.slot.valid)
        with m.If(writer.slot.ready):
            m.d.sync += writer.slot.valid.eq(0)
        with m.If(splitter.take.valid & splitter.take.ready):
            m.d.sync += [word.eq(word + 1), active.eq(~word.all())]
        with m.If(fetched.valid & fetched.ready):
            m.d.sync += [
                command.eq(fetched.payload),
                splitter.take.payload.eq(Mux(for_hints, 0, fetched.p.width)),
                active.eq(1),
                writer.slot.valid.eq(1),
            ]

        valid = delayed(m, splitter.valid, Scaler.LATENCY, name="valid", reset_less=False)
        fields, words = Signal(config.fields), fetcher.o.payload
        late = delayed(m, command, splitter.latency, name="command")
        m.d.comb += [
            splitter.i.valid.eq(fetcher.o.valid & ~for_hints),
            splitter.i.payload.eq(
                Mux(mirrored, mirror_bytes(words), words) if len(mirrored) else words
            ),
            fetcher.o.ready.eq(splitter.i.ready),
            splitter.take.valid.eq(active & writer.room),
            fields.eq(splitter.fields),
            writer.slot.payload.eq(command.dst),
            writer.i.valid.eq(valid),
            writer.i.payload.eq(self._scale(m, late, fields, valid)),
            self.retire.eq(writer.done),
            self.busy.eq(~self.command.ready | writer.slot.valid | writer.busy),
        ]

        if self._has_hints:
            m.submodules.hints = hints = HintUnpacker(config)
            m.d.comb += [
                hints.command.eq(command),
                hints.enable.eq(active & for_hints),
                hints.i.valid.eq(fetcher.o.valid),
                hints.i.payload.eq(fetcher.o.payload),
                hints.o.ready.eq(writer.room),
                self.bad_hints.eq(hints.malformed),
            ]
            with m.If(for_hints):
                m.d.comb += [
                    fetcher.o.ready.eq(hints.i.ready),
                    splitter.take.valid.eq(hints.o.valid & writer.room),
                ]
            ones = Mux(hints.o.valid, hints.o.payload, 0)
            ones = delayed(m, ones, splitter.latency, name="ones")
            for lane in range(config.lanes):
                m.d.comb += fields[lane][0].eq(splitter.fields[lane][0] | ones[lane])
        return m

    def _scale(self, m: Module, command: Any, fields: Any, valid: Value) -> Any:
        """The coefficients, which come with `valid`."""
        rings = self.config.rings
        binary = [ring for ring in rings if ring.binary]
        shifts = in_ring(rings, command, *binary) & (command.op != Op.UNPACK_HINTS)
        shifts = delayed(m, shifts, Scaler.LATENCY, name="shifts")
        parts: list[Scaler | PrimeScaler | FieldShifter] = []
        if self.config.ntt_rings:
            m.submodules.scaler = scaler = (PrimeScaler if self.config.other_primes else Scaler)(
                self.config
            )
            m.d.sync += self.out_of_range.eq(valid & scaler.out_of_range & ~shifts)
            parts.append(scaler)
        if binary:
            m.submodules.shifter = shifter = FieldShifter(self.config)
            parts.append(shifter)
        for part in parts:
            m.d.comb += [part.command.eq(command), part.fields.eq(fields)]
        return choose(shifts, [part.coefficients.as_value() for part in parts])

    def _fetch(self, m: Module, fetcher: ByteFetcher, unpacking: Value) -> tuple[Any, Value, Value]:
        """Takes commands and starts their reads.

        Gives the stream of started commands, and whether the fetcher's words are hints, and
        whether their bytes have the top bit first (no bits at all if none can).
        """
        fetched = stream.Signature(self.config.command).create(path=("fetched",))
        command, job = fetched.p, fetcher.start
        waiting = Signal()
        is_hints, for_hints = Signal(), Signal()
        is_big, mirrored = (Signal(int(Op.UNPACK_BIG in self.config.ops)) for _ in range(2))
        needs_counts = Signal()  # UNPACK_HINTS reads its two counts first, at `offset`
        offset = Signal(signed(9))

        hint_words = Mux(needs_counts, 1, command.omega // WORD_BYTES + 1)
        m.d.comb += [
            self.command.ready.eq(~waiting & ~fetched.valid),
            # The splitter takes any word that it sees, so different forms never queue together.
            job.valid.eq(waiting & (~unpacking | (is_hints == for_hints) & (is_big == mirrored))),
            job.p.address.eq(byte_address(command) + offset),
            job.p.words.eq(Mux(is_hints, hint_words, command.width * self._words_per_bit)),
        ]
        with m.If(fetched.ready):
            m.d.sync += fetched.valid.eq(0)
        with m.If(job.valid & job.ready):
            m.d.sync += [
                for_hints.eq(is_hints),
                mirrored.eq(is_big),
                waiting.eq(needs_counts),
                fetched.valid.eq(~needs_counts),
                needs_counts.eq(0),
                offset.eq(0),
            ]
        with m.If(self.command.valid & self.command.ready):
            offered = self.command.p
            m.d.sync += [command.eq(offered), waiting.eq(1), is_hints.eq(0)]
            m.d.sync += is_big.eq(is_any(offered, {Op.UNPACK_BIG}))
            if self._has_hints:
                with m.If(offered.op == Op.UNPACK_HINTS):
                    m.d.sync += [
                        is_hints.eq(1),
                        needs_counts.eq(1),
                        offset.eq(offered.omega + offered.row - 1),
                    ]
        return fetched, for_hints, mirrored
