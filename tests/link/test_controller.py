# amaranth: UnusedElaboratable=no
"""The link's hardware, against a model of the bus, with random stalls on every port."""

import random
from collections.abc import Awaitable, Callable, Iterator
from typing import Any

import pytest
from amaranth.sim import Simulator

from pqcore.link.controller import LinkController
from pqcore.link.frames import RAW_HEADER, Frame, Kind, RawCommand

MAILBOX, CAPACITY = 0x8000_0C00, 40
TARGET = 0x1000_0000
DRAIN_CYCLES = 40  # for the bytes that wait in the receive buffer
RAW_WRITE = RAW_HEADER.pack(RawCommand.WRITE, 1, TARGET // 4) + b"\xde\xad\xbe\xef"


class Bench:
    """Plays the host, the firmware and the bus."""

    def __init__(self, dut: LinkController, ctx: Any) -> None:
        self.dut, self.ctx, self.rng = dut, ctx, random.Random(0)
        self.memory: dict[int, int] = {}  # every byte that has been written

    def mailbox(self, size: int) -> bytes:
        return bytes(self.memory[MAILBOX + offset] for offset in range(size))

    async def pulse(self, signal: Any) -> None:
        self.ctx.set(signal, 1)
        await self.ctx.tick()
        self.ctx.set(signal, 0)

    async def talk(self, data: bytes = b"", *, pause: bool = False) -> bytes:
        """Sends `data`, perhaps then pauses, and returns what the link sends back."""
        output = await self._run(data)
        if pause:
            self.ctx.set(self.dut.paused, 1)
            output += await self._run(b"")
            self.ctx.set(self.dut.paused, 0)
        return output

    async def open(self, sequence: int) -> None:
        assert await self.talk(Frame(Kind.OPEN, sequence).encode()) == state(Kind.OPENED, sequence)
        await self.pulse(self.dut.listen)

    async def _run(self, data: bytes) -> bytes:
        dut, ctx, bus = self.dut, self.ctx, self.dut.bus
        pending, output, quiet = list(data), bytearray(), -DRAIN_CYCLES
        while quiet < 12:
            ctx.set(dut.i.valid, bool(pending) and self.rng.random() < 0.7)
            ctx.set(dut.i.payload, pending[0] if pending else 0)
            ctx.set(dut.o.ready, self.rng.random() < 0.7)
            ctx.set(bus.ack, ctx.get(bus.cyc & bus.stb) and self.rng.random() < 0.5)
            if ctx.get(bus.ack):
                self._access()
            if ctx.get(dut.o.valid & dut.o.ready):
                output.append(ctx.get(dut.o.payload))
            quiet += 1
            if ctx.get(dut.i.valid & dut.i.ready):
                pending.pop(0)
                quiet = -DRAIN_CYCLES
            elif ctx.get(dut.o.valid | bus.cyc):
                quiet = min(quiet, 0)
            await ctx.tick()
        assert not pending
        return bytes(output)

    def _access(self) -> None:
        ctx, bus = self.ctx, self.dut.bus
        addresses = range(4 * ctx.get(bus.adr), 4 * ctx.get(bus.adr) + 4)
        for lane, address in enumerate(addresses):
            if ctx.get(bus.we & bus.sel[lane]):
                self.memory[address] = ctx.get(bus.dat_w.word_select(lane, 8))
        word = bytes(self.memory.get(address, 0) for address in addresses)
        ctx.set(bus.dat_r, int.from_bytes(word, "little"))


def simulated(script: Callable[[Bench], Awaitable[None]]) -> Callable[[], None]:
    def test() -> None:
        dut = LinkController(mailbox_base=MAILBOX, mailbox_bytes=CAPACITY)

        async def bench(ctx):
            await script(Bench(dut, ctx))

        sim = Simulator(dut)
        sim.add_clock(1e-8)
        sim.add_testbench(bench)
        sim.run()

    return test


def state(kind: Kind, sequence: int) -> bytes:
    return Frame(kind, sequence, capacity=CAPACITY).encode()


def request(sequence: int, payload: bytes) -> bytes:
    return Frame(Kind.REQUEST, sequence, payload).encode()


def faults(frame: bytes) -> Iterator[bytes]:
    """Each byte dropped, doubled, or turned into a raw write; each head or tail lost."""
    for at in range(len(frame)):
        head, tail = frame[:at], frame[at + 1 :]
        yield head + tail
        yield head + frame[at : at + 1] * 2 + tail
        yield head + bytes([RawCommand.WRITE if frame[at] != RawCommand.WRITE else 0]) + tail
        yield from filter(None, (head, tail))


@simulated
async def test_requests_write_their_own_bytes_and_no_more(bench: Bench) -> None:
    await bench.open(0xFFFD)  # the sequence wraps on the way
    for sequence, size in enumerate([0, 1, 2, 3, 4, 5, CAPACITY], start=0xFFFE):
        bench.memory.clear()
        payload = bench.rng.randbytes(size)
        assert await bench.talk(request(sequence % 0x10000, payload), pause=True) == b""
        assert bench.memory == dict(enumerate(payload, start=MAILBOX))
        assert bench.ctx.get(bench.dut.intact & ~bench.dut.listening)
        assert bench.ctx.get(bench.dut.request_size) == size
        await bench.pulse(bench.dut.listen)


@simulated
async def test_replies_start_and_end_at_any_byte(bench: Bench) -> None:
    await bench.open(5)
    bench.memory = dict(enumerate(bench.rng.randbytes(CAPACITY), start=MAILBOX))
    for offset, size in [(0, CAPACITY), *((o, s) for o in range(4) for s in (0, 1, 4, 6))]:
        bench.ctx.set(bench.dut.reply_offset, offset)
        bench.ctx.set(bench.dut.reply_size, size)
        await bench.pulse(bench.dut.send)
        payload = bench.mailbox(offset + size)[offset:]
        assert await bench.talk() == Frame(Kind.REPLY, 5, payload).encode()
        assert not bench.ctx.get(bench.dut.sending)


@simulated
async def test_no_fault_passes_or_leaves_the_mailbox(bench: Bench) -> None:
    frame = request(1, RAW_WRITE)
    for damaged in faults(frame):
        await bench.open(0)
        bench.memory.clear()
        sequence = int(damaged.startswith(frame))  # only the last byte doubled leaves it whole
        assert await bench.talk(damaged, pause=True) == state(Kind.OPENED, sequence)
        returned = not bench.ctx.get(bench.dut.listening)
        assert (returned and bench.ctx.get(bench.dut.intact)) == sequence
        # The firmware is told of every byte that it must clear.
        reported = bench.ctx.get(bench.dut.request_size) if returned else 0
        assert set(bench.memory) <= set(range(MAILBOX, MAILBOX + min(reported, CAPACITY)))


@simulated
async def test_no_fault_in_the_opening_frame_is_a_raw_write(bench: Bench) -> None:
    for damaged in faults(Frame(Kind.OPEN, 0x0101).encode()):
        assert await bench.talk(Frame(Kind.CLOSE, 0).encode()) == state(Kind.CLOSED, 0)
        await bench.talk(damaged, pause=True)
        assert not bench.memory


@simulated
async def test_refused_requests_do_not_touch_the_mailbox(bench: Bench) -> None:
    await bench.pulse(bench.dut.listen)
    assert await bench.talk(request(1, b"closed"), pause=True) == state(Kind.CLOSED, 0)
    await bench.open(8)
    for frame in request(8, b"repeat"), request(10, b"gap"), request(9, bytes(CAPACITY + 1)):
        assert await bench.talk(frame, pause=True) == state(Kind.OPENED, 8)
    await bench.pulse(bench.dut.revoke)
    assert await bench.talk(request(9, b"not lent"), pause=True) == state(Kind.OPENED, 8)
    assert not bench.memory


@simulated
async def test_a_request_waits_while_the_firmware_holds_the_mailbox(bench: Bench) -> None:
    await bench.open(0)
    await bench.talk(request(1, b"first") + request(2, b"later"))
    assert bench.mailbox(5) == b"first"
    await bench.pulse(bench.dut.listen)
    await bench.talk()
    assert bench.mailbox(5) == b"later"


@simulated
async def test_raw_commands(bench: Bench) -> None:
    await bench.talk(pause=True)
    words = bytes(range(1, 9))
    for write, read, stored, returned in [
        (RawCommand.WRITE, RawCommand.READ, [4, 3, 2, 1, 8, 7, 6, 5], words),
        (RawCommand.WRITE_FIXED, RawCommand.READ_FIXED, [8, 7, 6, 5], words[4:] * 2),
    ]:
        bench.memory.clear()
        commands = [RAW_HEADER.pack(command, 2, TARGET // 4) for command in (write, read)]
        assert await bench.talk(words.join(commands)) == returned
        assert bench.memory == dict(enumerate(stored, start=TARGET))


@simulated
async def test_raw_commands_are_ignored_after_reset_and_while_open(bench: Bench) -> None:
    await bench.talk(RAW_WRITE, pause=True)  # the rest of a frame that a reset cut
    await bench.open(0)
    await bench.talk(pause=True)
    await bench.talk(RAW_WRITE, pause=True)
    assert not bench.memory


@simulated
async def test_a_pause_ends_an_unfinished_raw_command(bench: Bench) -> None:
    await bench.talk(pause=True)
    for size in range(1, len(RAW_WRITE)):
        await bench.talk(RAW_WRITE[:size], pause=True)
    assert not bench.memory
    await bench.talk(RAW_WRITE)
    assert len(bench.memory) == 4


@simulated
async def test_a_reply_is_dropped_in_raw_mode(bench: Bench) -> None:
    await bench.pulse(bench.dut.send)
    assert await bench.talk() == b""
    assert not bench.ctx.get(bench.dut.sending)


@simulated
async def test_a_held_reply_waits_for_the_link_to_open(bench: Bench) -> None:
    bench.ctx.set(bench.dut.hold, 1)
    await bench.pulse(bench.dut.send)
    assert await bench.talk(pause=True) + await bench.talk(RAW_WRITE) == b""
    assert bench.memory and bench.ctx.get(bench.dut.idle)
    answer = await bench.talk(Frame(Kind.OPEN, 7).encode())
    assert answer == state(Kind.HELD, 7) + Frame(Kind.REPLY, 7).encode()


def test_a_mailbox_across_a_page_is_refused() -> None:
    with pytest.raises(ValueError, match="64 KB page"):
        LinkController(mailbox_base=0xFFF0, mailbox_bytes=32)
