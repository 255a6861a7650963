"""SampleInBall: FIPS 204, Algorithm 29."""

from typing import Any

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, memory, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ..arithmetic.modular import choose
from ..ports import WIPE_ADDRESSES, WORD_BYTES, Wipe

N = 256
MAX_TAU = 64
TRIT = 2  # bits of a coefficient: -1, 0 or 1 in two's complement


class Shuffle(wiring.Component):
    """After `start`, places `tau` (1 to 64) signs as the words of `i` direct, a byte a cycle.

    It then gives `lanes` coefficients on `trits`, with `valid`, in the cycle after each one in
    which `room` is high. `starved` says that it cannot go on without another word.

    A step is c[i] = c[j], c[j] = sign: two writes. They go to two memories, `moved` for the first,
    which only the last 64 positions need, and `placed` for the second. Since j <= i, a position's
    entry in `placed` is never older than its entry in `moved`, so it wins unless it is zero.
    Reading the result out zeroes both for the next polynomial.
    """

    start: Signal
    tau: Signal
    i: stream.Interface
    starved: Signal
    room: Signal
    valid: Signal
    trits: data.View
    wipe: Any

    def __init__(self, *, lanes: int) -> None:
        self.lanes = lanes
        super().__init__(
            {
                "start": In(1),
                "tau": In(range(MAX_TAU + 1)),
                "i": In(stream.Signature(8 * WORD_BYTES)),
                "starved": Out(1),
                "room": In(1),
                "valid": Out(1),
                "trits": Out(data.ArrayLayout(TRIT, lanes)),
                "wipe": In(Wipe()),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        banks = max(self.lanes, N // WIPE_ADDRESSES)  # each shallow enough for a wipe to sweep
        bank_bits, lane_bits = exact_log2(banks), exact_log2(self.lanes)

        signs, step = Signal(8 * WORD_BYTES), Signal(range(MAX_TAU))
        byte = Signal(range(WORD_BYTES))
        i = Signal(range(MAX_TAU))  # counted from N - MAX_TAU
        j = Signal(range(N))  # also the position being read out
        drawn = Signal()  # j is a new candidate
        shuffling, swapping = Signal(), Signal()
        erase = Signal(banks)
        m.d.comb += swapping.eq(drawn & (j <= Cat(i, Const(-1, len(j) - len(i)))))

        entries = []  # c at j's row, bank by bank
        displaced = Signal(TRIT)
        sign = Cat(1, signs.bit_select(step, 1))
        near_end = j[len(i) :].all()
        j_row, end_row = j[bank_bits:], j[bank_bits : len(i)]
        written_row = Mux(self.wipe.active, self.wipe.address, j_row)[: len(j_row)]
        for bank in range(banks):
            placed = _scratch(
                m,
                f"placed{bank}",
                read=j_row,
                write=written_row,
                value=Mux(shuffling, sign, 0),
                enable=erase[bank] | swapping & (j[:bank_bits] == bank),
            )
            moved = _scratch(
                m,
                f"moved{bank}",
                read=end_row,
                write=Mux(shuffling, i[bank_bits:], written_row),
                value=Mux(shuffling, displaced, 0),
                enable=erase[bank] & (near_end | self.wipe.active)
                | swapping & (i[:bank_bits] == bank),
            )
            entries.append(Mux(placed[0] | ~near_end, placed, moved))
        group = j[lane_bits:bank_bits]
        groups = [Cat(entries[first : first + self.lanes]) for first in range(0, banks, self.lanes)]
        m.d.comb += displaced.eq(choose(j[:bank_bits], entries))
        m.d.sync += [drawn.eq(0), self.valid.eq(0), self.trits.eq(choose(group, groups))]

        with m.FSM():
            with m.State("idle"):  # also while a wipe holds the reset
                m.d.comb += erase.eq(-1)
                m.d.sync += [i.eq(-self.tau), step.eq(0), byte.eq(0)]
                with m.If(self.start):
                    m.next = "signs"
            with m.State("signs"):
                m.d.comb += [self.i.ready.eq(1), self.starved.eq(1)]
                m.d.sync += signs.eq(self.i.payload)
                with m.If(self.i.valid):
                    m.next = "shuffle"
            with m.State("shuffle"):
                m.d.comb += [shuffling.eq(1), self.i.ready.eq(byte.all()), self.starved.eq(~drawn)]
                m.d.sync += j.eq(self.i.payload.word_select(byte, 8))
                with m.If(self.i.valid):
                    m.d.sync += [drawn.eq(1), byte.eq(byte + 1)]
                with m.If(swapping):
                    m.d.sync += [i.eq(i + 1), step.eq(step + 1)]
                with m.If(drawn & i.all()):  # the last step rejects nothing
                    m.d.sync += [drawn.eq(0), j.eq(0)]
                    m.next = "read"
            with m.State("read"):
                with m.If(self.room):
                    m.d.comb += erase.word_select(group, self.lanes).eq(-1)
                    m.d.sync += [self.valid.eq(1), j.eq(j + self.lanes)]
                    with m.If(j[lane_bits:].all()):
                        m.next = "idle"
        return m


def _scratch(
    m: Module, name: str, *, read: Value, write: Value, value: Value, enable: Value
) -> Value:
    """A LUT RAM of trits; returns the one at `read`."""
    storage: memory.Memory = memory.Memory(shape=TRIT, depth=1 << len(read), init=[])
    m.submodules[name] = storage
    write_port, read_port = storage.write_port(), storage.read_port(domain="comb")
    m.d.comb += [
        read_port.addr.eq(read),
        write_port.addr.eq(write),
        write_port.data.eq(value),
        write_port.en.eq(enable),
    ]
    return read_port.data
