"""Byte memory: eight bytes a cycle each way, at any alignment."""

from collections.abc import Sequence
from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import memory, stream, wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic.modular import delayed, window
from ..config import EngineConfig
from ..ports import BYTE_READ_LATENCY, WORD_BYTES, ByteReader, byte_writer

WORD_BITS = 8 * WORD_BYTES


class ByteMemory(wiring.Component):
    """Even and odd words lie in two RAMs, so that any eight bytes are one access to each.

    One reader and one writer are served each cycle, lowest index first; but the readers after
    reader 0 take turns, from the first again on `restart`, since a hash or an unpacking can ask for
    most cycles. While `wiping`, readers get zeros; `bus_data` is the low half of the true word.
    """

    readers: list[Any]
    writers: list[stream.Interface]
    wiping: Signal
    restart: Signal
    bus_data: Signal
    written: Signal

    def __init__(self, config: EngineConfig, *, readers: int, writers: int) -> None:
        self.config = config
        super().__init__(
            {
                "readers": In(ByteReader(config)).array(readers),
                "writers": In(byte_writer(config)).array(writers),
                "wiping": In(1),
                "restart": In(1),
                "bus_data": Out(32),
                "written": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        depth = self.config.memory_bytes // (2 * WORD_BYTES)
        even: memory.Memory = memory.Memory(shape=WORD_BITS, depth=depth, init=[])
        m.submodules.even = even
        odd: memory.Memory = memory.Memory(shape=WORD_BITS, depth=depth, init=[])
        m.submodules.odd = odd

        requests = [reader.request for reader in self.readers]
        self._take_turns(m, requests)
        address = _served(m, requests, name="read_address")
        reads = [ram.read_port() for ram in (even, odd)]
        m.d.comb += [port.addr.eq(row) for port, row in zip(reads, _rows(address), strict=True)]
        pair = delayed(m, Cat(port.data for port in reads), name="pair")
        offset = delayed(m, address[:4], 2, name="offset")
        word = window(m, Cat(pair, pair), offset, step=8, width=WORD_BITS)
        shown = delayed(m, Mux(self.wiping, 0, word), name="read_word")
        m.d.sync += self.bus_data.eq(word)
        for index, reader in enumerate(self.readers):
            taken = reader.request.valid & reader.request.ready
            valid = delayed(m, taken, BYTE_READ_LATENCY, name=f"valid{index}", reset_less=False)
            m.d.comb += [reader.valid.eq(valid), reader.data.eq(shown)]

        for index, writer in enumerate(self.writers):
            m.d.comb += writer.ready.eq(~Cat(other.valid for other in self.writers[:index]).any())
        m.d.comb += self.written.eq(Cat(writer.valid for writer in self.writers).any())
        write = _served(m, self.writers, name="write")
        rotated = window(
            m, Cat(write.data, write.data), (-write.address[:3])[:3], step=8, width=WORD_BITS
        )
        mask = write.mask << write.address[:4]
        mask = mask[:16] | mask[16:]
        for half, (ram, row) in enumerate(zip((even, odd), _rows(write.address), strict=True)):
            port = ram.write_port(granularity=8)
            m.d.comb += [
                port.addr.eq(row),
                port.data.eq(rotated),
                port.en.eq(mask.word_select(half, WORD_BYTES)),
            ]
        return m

    def _take_turns(self, m: Module, requests: Sequence[stream.Interface]) -> None:
        bus, *units = requests
        passed = Signal(len(units))  # those up to the one last served
        m.d.comb += bus.ready.eq(1)
        for index, request in enumerate(units):
            ahead = [
                other.valid
                & (passed[index] | ~passed[i] if i < index else passed[index] & ~passed[i])
                for i, other in enumerate(units)
                if i != index
            ]
            m.d.comb += request.ready.eq(~bus.valid & ~Cat(ahead).any())
            with m.If(request.valid & request.ready):
                m.d.sync += passed.eq((2 << index) - 1)
        with m.If(self.restart):
            m.d.sync += passed.eq(0)


def _rows(address: Value) -> tuple[Value, Value]:
    """The rows of the even and the odd RAM that hold the eight bytes from `address`."""
    return address[4:] + address[3], address[4:]


def _served(m: Module, clients: Sequence[stream.Interface], *, name: str) -> Any:
    """The served client's payload, a cycle later; zero if there was none."""
    served = Signal.like(clients[0].payload, name=name)
    chosen: Value | int = 0
    for client in clients:
        chosen |= Mux(client.valid & client.ready, client.payload, 0)
    m.d.sync += served.eq(chosen)
    return served
