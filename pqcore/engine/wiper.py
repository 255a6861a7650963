"""Clears memory and units."""

from typing import Any

from amaranth.hdl import Cat, Const, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..commands import byte_address
from ..config import BANKS, EngineConfig
from ..ports import WIPE_ADDRESSES, WIPE_SETTLE, WORD_BYTES, Wipe, byte_writer


class Wiper(wiring.Component):
    """Runs a WIPE command: a row of every bank, and eight bytes, each cycle, beside the sweep.

    It comes out of reset wiping everything, so resetting it is how the engine zeroizes.
    """

    command: stream.Interface
    wipe: Any
    rows: stream.Interface
    byte_write: stream.Interface

    def __init__(self, config: EngineConfig) -> None:
        self.config = config
        rows = range(config.slots * config.rows_per_slot)
        super().__init__(
            {
                "command": In(stream.Signature(config.command)),
                "wipe": Out(Wipe()),
                "rows": Out(stream.Signature(rows, always_ready=True)),
                "byte_write": Out(byte_writer(config)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, command, write = self.config, self.command.payload, self.byte_write
        active, clearing_rows, clearing_bytes = Signal(init=1), Signal(), Signal()
        last_slot = Signal(range(config.slots), init=config.slots - 1)
        bytes_left = Signal(range(config.memory_bytes + 1), init=config.memory_bytes)
        settling = Signal(range(WIPE_SETTLE + 1), init=WIPE_SETTLE)
        rippling = Signal(range(2 * BANKS), init=2 * BANKS - 1)  # the last row crosses the banks
        deepest = max(WIPE_ADDRESSES, config.transform_words, config.matrix_words)
        sweep = Signal(range(deepest + 1))
        swept = sweep == deepest
        row_bits = (config.rows_per_slot - 1).bit_length()

        whole_word = bytes_left[3:] != 0
        m.d.comb += [
            self.command.ready.eq(~active),
            self.wipe.active.eq(active),
            self.wipe.address.eq(sweep),
            self.rows.valid.eq(clearing_rows),
            write.valid.eq(clearing_bytes),
            write.p.mask.eq(Cat(whole_word | (bytes_left[:3] > i) for i in range(WORD_BYTES))),
        ]
        with m.If(settling == WIPE_SETTLE - 2):  # by now the units have stopped writing
            m.d.sync += [clearing_rows.eq(1), clearing_bytes.eq(1)]
        with m.If(settling != 0):
            m.d.sync += settling.eq(settling - 1)
        with m.Elif(~swept):
            m.d.sync += sweep.eq(sweep + 1)
        with m.If(clearing_rows):
            m.d.sync += [
                self.rows.payload.eq(self.rows.payload + 1),
                clearing_rows.eq(self.rows.payload != Cat(Const(-1, row_bits), last_slot)),
            ]
        with m.Elif((settling == 0) & (rippling != 0)):
            m.d.sync += rippling.eq(rippling - 1)
        with m.If(write.valid & write.ready):
            m.d.sync += [
                write.p.address.eq(write.p.address + WORD_BYTES),
                bytes_left.eq(bytes_left - WORD_BYTES),
                clearing_bytes.eq(whole_word),
            ]
        with m.If(swept & (rippling == 0) & ~clearing_bytes):
            m.d.sync += active.eq(0)

        with m.If(self.command.valid & ~active):
            m.d.sync += [
                active.eq(1),
                *(timer.eq(timer.init) for timer in (settling, rippling, sweep)),
                self.rows.payload.eq(command.dst << row_bits),
                last_slot.eq(command.a),
                write.p.address.eq(byte_address(command)),
                bytes_left.eq(command.length),
            ]
        return m
