"""The end of the encoder, where its pipeline meets a port that can stall."""

from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..commands import Op
from ..config import EngineConfig
from ..ports import WORD_BYTES, byte_writer
from .gates import mirror_bytes
from .packer import WORD_BITS, chunk_layout


def entry_layout(config: EngineConfig) -> data.StructLayout:
    """A chunk, and what to do with the words that it completes."""
    return data.StructLayout(
        {
            "chunk": chunk_layout(config),
            "seek": 1,  # go to `address`; otherwise carry on after the previous word
            "address": config.address_bits,
            "mask": WORD_BYTES,
            "last": 1,  # of its command
            "mirrored": int(Op.PACK_BIG in config.ops),  # bytes have their top bit first
        }
    )


class ChunkWriter(wiring.Component):
    """Merges chunks into 64-bit words and writes them: a chunk or a word every cycle.

    `done` pulses in the cycle after a `last` entry has been written.
    """

    i: stream.Interface
    byte_write: stream.Interface
    done: Signal

    def __init__(self, config: EngineConfig) -> None:
        self.config = config
        super().__init__(
            {
                "i": In(stream.Signature(entry_layout(config))),
                "byte_write": Out(byte_writer(config)),
                "done": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        lanes, entry, write = self.config.lanes, self.i.p, self.byte_write
        chunk = entry.chunk

        # Bits that overflow the word on offer wait above it until it has gone.
        bits = Signal(WORD_BITS - lanes + len(chunk.bits))
        words = Signal.like(chunk.words)  # complete in `bits`, counting one that has just gone
        closing = Signal()
        backlog = words[1:].any()
        free = ~write.valid | write.ready

        merged = Signal.like(bits)
        for i in range(len(bits)):
            new = chunk.bits[i % len(chunk.bits)]
            above = bits[i + WORD_BITS] if i + WORD_BITS < len(bits) else None
            if i < WORD_BITS:
                old = bits[i] if above is None else Mux(words.any(), above, bits[i])
                new = Mux(backlog | (chunk.position > i // lanes), old, new)
            elif above is not None:
                new = Mux(backlog, above, new)
            m.d.comb += merged[i].eq(new)

        mirrored, word = Signal.like(entry.mirrored), bits[:WORD_BITS]
        m.d.comb += [
            self.i.ready.eq(free & ~backlog),
            write.p.data.eq(Mux(mirrored, mirror_bytes(word), word) if len(mirrored) else word),
        ]
        m.d.sync += self.done.eq(closing & self.i.ready)
        with m.If(write.valid & write.ready):
            m.d.sync += write.p.address.eq(write.p.address + WORD_BYTES)
        with m.If(free):
            with m.If(backlog):
                m.d.sync += [bits.eq(merged), words.eq(words - 1)]
            with m.Elif(self.i.valid):
                m.d.sync += [
                    bits.eq(merged),
                    words.eq(chunk.words),
                    write.valid.eq(chunk.words.any()),
                    write.p.mask.eq(entry.mask),
                    closing.eq(entry.last),
                    mirrored.eq(entry.mirrored),
                ]
                with m.If(entry.seek):
                    m.d.sync += write.p.address.eq(entry.address)
            with m.Else():
                m.d.sync += [write.valid.eq(0), closing.eq(0)]
        return m
