"""Expands rows of a public matrix with Trivium."""

from typing import Any

from amaranth.hdl import Cat, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..commands import SEED_BYTES
from ..config import EngineConfig
from ..ports import WORD_BYTES, ByteReader, Feed
from .core import Trivium


class TriviumFeeds(wiring.Component):
    """A generator for each of `feeds`, keyed afresh for each row as `Origin.TRIVIUM` says.

    They share one seed, which a pulse on `start` reads from the first feed's address.
    """

    start: Signal
    feeds: list[Any]
    byte_read: Any

    def __init__(self, config: EngineConfig, count: int) -> None:
        super().__init__(
            {
                "start": In(1),
                "feeds": In(Feed(config)).array(count),
                "byte_read": Out(ByteReader(config)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        seed, request = Signal(8 * SEED_BYTES), self.byte_read.request
        asked, arrived = Signal(), Signal(SEED_BYTES // WORD_BYTES)
        m.d.comb += request.payload.eq(self.feeds[0].address + WORD_BYTES * asked)
        with m.If(request.valid & request.ready):
            m.d.sync += [asked.eq(~asked), request.valid.eq(~asked)]
        with m.If(self.byte_read.valid):
            m.d.sync += seed.eq(Cat(seed[8 * WORD_BYTES :], self.byte_read.data))
            m.d.sync += arrived.eq(Cat(1, arrived))
        with m.If(self.start):
            m.d.sync += [request.valid.eq(1), arrived.eq(0)]

        for index, feed in enumerate(self.feeds):
            m.submodules[f"generator{index}"] = generator = Trivium(width=8 * WORD_BYTES)
            remaining = Signal.like(feed.words, name=f"remaining{index}")
            m.d.comb += [
                feed.rows.ready.eq(arrived.all() & (remaining == 0)),
                generator.start.eq(feed.rows.valid & feed.rows.ready),
                Cat(generator.key, generator.iv).eq(Cat(seed, feed.rows.payload)),
                feed.o.valid.eq(generator.o.valid & (remaining != 0)),
                feed.o.payload.eq(generator.o.payload),
                generator.o.ready.eq(feed.o.ready),
            ]
            m.d.sync += remaining.eq(remaining - (feed.o.valid & feed.o.ready))
            with m.If(generator.start):
                m.d.sync += remaining.eq(feed.words)
        return m
