"""What each command adds to a message, and the queue in which that waits."""

from typing import Any

from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import data, enum, memory, stream, wiring
from amaranth.lib.wiring import In, Out

from ..commands import COMMAND, Function, Op, byte_address
from ..config import EngineConfig
from ..keccak.core import HEADER
from ..ports import WORD_BYTES, Wipe
from ..samplers.distributions import rules_for
from .cursor import byte_range

LITERAL_BYTES = COMMAND["word"].width // 8
NONCE_BYTE = (COMMAND["nonce"].offset - COMMAND["word"].offset) // 8  # `nonce` lies within `word`


class Ending(enum.Enum, shape=2):
    NONE = 0
    ALIGN = 1
    SQUEEZE = 2
    SAMPLE = 3


def part_layout(config: EngineConfig) -> data.StructLayout:
    """A range of memory, then some bytes of `literal`, then an ending."""
    return data.StructLayout(
        {
            "function": Function,
            "has_range": 1,
            "range": byte_range(config),
            "literal": 8 * LITERAL_BYTES,
            "literal_start": range(LITERAL_BYTES),
            "literal_count": range(LITERAL_BYTES + 1),
            "ending": Ending,
            "blocks": HEADER["blocks"].shape,  # that a SAMPLE is expected to need
        }
    )


class PartQueue(wiring.Component):
    """A queue that can be read again.

    `push` adds the part for `command`, which is on `o` from the next cycle. A part that has been
    read stays until a pulse on `forget` drops it, oldest first. `rewind` goes back to the oldest
    that remains. The caller keeps at most CAPACITY parts here.
    """

    CAPACITY = 8

    command: data.View
    push: Signal
    o: stream.Interface
    forget: Signal
    rewind: Signal
    wipe: Any

    def __init__(self, config: EngineConfig) -> None:
        self.config = config
        super().__init__(
            {
                "command": In(config.command),
                "push": In(1),
                "o": Out(stream.Signature(part_layout(config))),
                "forget": In(1),
                "rewind": In(1),
                "wipe": In(Wipe()),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        part = self._decode(m).as_value()
        depth = 2 * self.CAPACITY  # so the entry at the tail is always free
        storage: memory.Memory = memory.Memory(shape=len(part), depth=depth, init=[])
        m.submodules.storage = storage
        write, read = storage.write_port(), storage.read_port(domain="comb")
        tail, oldest = Signal(range(depth)), Signal(range(depth))

        m.d.comb += [
            write.en.eq(1),
            write.addr.eq(Mux(self.wipe.active, self.wipe.address, tail)),
            write.data.eq(part),
            self.o.valid.eq(read.addr != tail),
            self.o.payload.eq(read.data),
        ]
        with m.If(self.push):
            m.d.sync += tail.eq(tail + 1)
        with m.If(self.forget):
            m.d.sync += oldest.eq(oldest + 1)
        with m.If(self.rewind):
            m.d.sync += read.addr.eq(oldest)
        with m.Elif(self.o.valid & self.o.ready):
            m.d.sync += read.addr.eq(read.addr + 1)
        return m

    def _decode(self, m: Module) -> data.View:
        command = self.command
        part: Any = Signal(part_layout(self.config))
        m.d.comb += [
            part.function.eq(command.function),
            part.range.address.eq(byte_address(command)),
            part.range.length.eq(command.length),
            part.literal.eq(command.word),
        ]
        with m.Switch(command.op):
            with m.Case(Op.ABSORB):
                m.d.comb += part.has_range.eq(command.length != 0)
                with m.If(command.align):
                    m.d.comb += part.ending.eq(Ending.ALIGN)
            with m.Case(Op.ABSORB_WORD):
                m.d.comb += part.literal_count.eq(command.count)
            with m.Case(Op.SQUEEZE):
                m.d.comb += part.ending.eq(Ending.SQUEEZE)
            with m.Case(Op.SAMPLE):
                m.d.comb += [
                    part.has_range.eq(command.seed_words != 0),
                    part.range.length.eq(command.seed_words * WORD_BYTES),
                    part.literal_start.eq(NONCE_BYTE),
                    part.literal_count.eq(command.count),
                    part.ending.eq(Ending.SAMPLE),
                ]
        with m.Switch(command.distribution):
            for name, rule in rules_for(self.config).items():
                with m.Case(name):
                    m.d.comb += part.blocks.eq(rule.blocks)
        return part
