"""Supplies the rows of X, from wherever a command's `origin` says."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic.modular import choose, delayed
from ..commands import Origin, byte_address
from ..config import EngineConfig
from ..ports import WORD_BYTES, ByteReader, Feed, Wipe
from ..stream.fifo import Fifo
from ..stream.gearbox import Gearbox
from ..trivium.feeds import TriviumFeeds
from .geometry import ENTRY_BITS, Geometry, entries

WORD_ENTRIES = 8 * WORD_BYTES // ENTRY_BITS


class RowExpansion(wiring.Component):
    """After `start`, has the rows that `command` expands dealt out to the first `stride` of `o`.

    `command` is constant until all have been taken. Each feed has a buffer, so that its generator
    works on while the multipliers pause between rows.
    """

    command: data.View
    start: Signal
    stride: Signal
    o: list[stream.Interface]
    feeds: list[Any]
    byte_read: Any
    wipe: Any

    def __init__(self, config: EngineConfig) -> None:
        self.config = config
        self.geometry = shape = Geometry.of(config)
        super().__init__(
            {
                "command": In(config.command),
                "start": In(1),
                "stride": Out(range(shape.feeds + 1)),
                "o": Out(stream.Signature(entries(shape.width))).array(shape.feeds),
                "feeds": Out(Feed(config)).array(config.feeds),
                "wipe": In(Wipe()),
                **({"byte_read": Out(ByteReader(config))} if config.trivium else {}),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, command, count = self.config, self.command, self.geometry.feeds
        strides = {Origin.SHAKE: config.feeds, Origin.TRIVIUM: count}
        m.d.sync += self.stride.eq(choose(command.origin, [strides.get(o, 1) for o in Origin]))
        begins = delayed(
            m, self.start & (command.origin != Origin.SLOTS), name="go", reset_less=False
        )
        with_trivium = Signal()
        sources = [(self.feeds, ~with_trivium)]
        if config.trivium:
            m.submodules.trivium = trivium = TriviumFeeds(config, count)
            wiring.connect(m, trivium.byte_read, wiring.flipped(self.byte_read))
            m.d.sync += with_trivium.eq(command.origin == Origin.TRIVIUM)
            m.d.comb += trivium.start.eq(begins & with_trivium)
            sources.append((trivium.feeds, with_trivium))

        for index, o in enumerate(self.o):
            m.submodules[f"buffer{index}"] = buffer = Fifo(entries(WORD_ENTRIES))
            gearbox = Gearbox(ENTRY_BITS, taken=WORD_ENTRIES, given=self.geometry.width)
            m.submodules[f"gearbox{index}"] = gearbox
            wiring.connect(m, wiring.flipped(self.wipe), buffer.wipe)
            wiring.connect(m, buffer.o, gearbox.i)
            wiring.connect(m, gearbox.o, wiring.flipped(o))

            row, wanted = Signal.like(command.rows, name=f"row{index}"), Signal()
            mine = [(feeds[index], chosen) for feeds, chosen in sources if index < len(feeds)]
            for feed, chosen in mine:
                m.d.comb += [
                    feed.address.eq(byte_address(command)),
                    feed.words.eq(command.columns // WORD_ENTRIES),
                    feed.rows.valid.eq(wanted & chosen),
                    feed.rows.payload.eq(row),
                    feed.o.ready.eq(buffer.i.ready),
                ]
            m.d.comb += [
                buffer.i.valid.eq(Cat(feed.o.valid for feed, _ in mine).any()),
                buffer.i.payload.eq(Mux(with_trivium, mine[-1][0].o.payload, mine[0][0].o.payload)),
            ]
            with m.If(begins):
                m.d.sync += [
                    row.eq(index),
                    wanted.eq((self.stride > index) & (command.rows > index)),
                ]
            with m.Elif(Cat(feed.rows.valid & feed.rows.ready for feed, _ in mine).any()):
                m.d.sync += [row.eq(row + self.stride), wanted.eq(row + self.stride < command.rows)]
        return m
