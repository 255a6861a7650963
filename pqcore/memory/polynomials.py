"""Polynomial memory: many full-rate ports, and no arbitration."""

from collections.abc import Sequence
from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, memory, stream, wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic.modular import choose, delayed
from ..config import BANKS, EngineConfig
from ..ports import ROW_READ_LATENCY, RowReader, RowWriter


class PolyMemory(wiring.Component):
    """Word k of every row lies in bank k, and a request ripples through the banks, one a cycle.

    Port i may start a row when the cycle count modulo BANKS is `turns[i]`. Ports with different
    turns are never in the same bank, so no unit's timing depends on another's. `restart` zeroes
    the count, and needs every port to be idle.

    `peek` and `poke` reach one coefficient, numbered slot * n + index, in a turn that port 0 does
    not use; `peeked` comes with `peek.ready`. While `wiping`, reads give zero and the only writes
    are zeros to each row on `clear`, one row a cycle.
    """

    readers: list[Any]
    writers: list[Any]
    peek: stream.Interface
    peeked: Signal
    poke: stream.Interface
    wiping: Signal
    restart: Signal
    clear: stream.Interface

    def __init__(
        self, config: EngineConfig, *, read_turns: Sequence[int], write_turns: Sequence[int]
    ) -> None:
        self.config, self.read_turns, self.write_turns = config, read_turns, write_turns
        self._rows = config.slots * config.rows_per_slot
        place = data.StructLayout(
            {"lane": range(config.lanes), "bank": range(BANKS), "row": range(self._rows)}
        )
        poke = data.StructLayout({"place": place, "value": config.coefficient_bits})
        super().__init__(
            {
                "readers": In(RowReader(config)).array(len(read_turns)),
                "writers": In(RowWriter(config)).array(len(write_turns)),
                "peek": In(stream.Signature(place)),
                "peeked": Out(config.coefficient_bits),
                "poke": In(stream.Signature(poke)),
                "wiping": In(1),
                "restart": In(1),
                "clear": In(stream.Signature(range(self._rows), always_ready=True)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config = self.config
        phase = Signal(BANKS, init=1)  # one-hot
        m.d.sync += phase.eq(Mux(self.restart, phase.init, phase.rotate_left(1)))
        for ports, turns in ((self.readers, self.read_turns), (self.writers, self.write_turns)):
            m.d.comb += [port.turn.eq(phase[turn]) for port, turn in zip(ports, turns, strict=True)]

        # One RAM for each coefficient of a row lets `poke` write a single one.
        rams: list[list[memory.Memory]] = [
            [
                memory.Memory(shape=config.coefficient_bits, depth=self._rows, init=[])
                for _ in range(config.lanes)
            ]
            for _ in range(BANKS)
        ]
        for bank, lanes in enumerate(rams):
            for lane, ram in enumerate(lanes):
                m.submodules[f"bank{bank}_lane{lane}"] = ram
        self._read(m, rams)
        self._write(m, rams)
        return m

    def _requested_row(self, ports: Sequence[Any], borrowed: Value) -> Value:
        row = Mux(ports[0].turn, Mux(ports[0].en, ports[0].row, borrowed), 0)
        for port in ports[1:]:
            row |= Mux(port.turn, port.row, 0)
        return row

    def _read(self, m: Module, rams: list[list[memory.Memory]]) -> None:
        row = Mux(self.wiping, 0, self._requested_row(self.readers, self.peek.p.row))
        words = []
        for bank, lanes in enumerate(rams):
            row = delayed(m, row, name=f"read_row{bank}")
            ports = [ram.read_port() for ram in lanes]
            m.d.comb += [port.addr.eq(row) for port in ports]
            words.append(delayed(m, Cat(port.data for port in ports), name=f"word{bank}"))

        first = self.readers[0]
        peeking = Signal()
        for index, port in enumerate(self.readers):
            granted = Signal(name=f"granted{index}")  # for the BANKS cycles after the turn
            with m.If(port.turn):
                m.d.sync += granted.eq(port.en)
            live = delayed(m, granted, ROW_READ_LATENCY - 2, name=f"live{index}", reset_less=False)
            start = -(self.read_turns[index] + ROW_READ_LATENCY - 1) % BANKS
            passing = Signal(range(BANKS), init=start, name=f"bank{index}")
            shown = (live | peeking if port is first else live) & ~self.wiping
            m.d.sync += [
                passing.eq(Mux(self.restart, start, passing + 1)),
                port.valid.eq(live & ~self.wiping),
                port.data.eq(Mux(shown, choose(passing, words), 0)),
            ]

        # The borrowed row passes port 0 without `valid`; its unit ignores it.
        wait = Signal(range(ROW_READ_LATENCY + BANKS))
        m.d.sync += wait.eq(wait - 1)
        with m.If(~peeking):
            m.d.sync += [
                peeking.eq(self.peek.valid & first.turn & ~first.en & ~self.wiping),
                wait.eq(ROW_READ_LATENCY - 1 + self.peek.p.bank),
            ]
        with m.Elif(wait == 0):
            m.d.comb += self.peek.ready.eq(1)
            m.d.sync += peeking.eq(0)
        m.d.comb += self.peeked.eq(first.data[self.peek.p.lane])

    def _write(self, m: Module, rams: list[list[memory.Memory]]) -> None:
        config, first, poke = self.config, self.writers[0], self.poke.payload
        request: Any = Signal(
            data.StructLayout(
                {
                    "row": range(self._rows),
                    "whole": 1,
                    "single": 1,  # only the poked coefficient
                    "source": range(len(self.writers)),
                }
            )
        )
        starts_poke = self.poke.valid & first.turn & ~first.en & ~self.wiping
        poking = Signal()
        with m.If(self.wiping):
            m.d.sync += [request.row.eq(self.clear.payload), request.whole.eq(self.clear.valid)]
        with m.Else():
            m.d.sync += [
                request.row.eq(self._requested_row(self.writers, poke.place.row)),
                request.whole.eq(Cat(port.turn & port.en for port in self.writers).any()),
            ]
        for index, port in enumerate(self.writers):
            with m.If(port.turn):
                m.d.sync += request.source.eq(index)
        m.d.sync += request.single.eq(starts_poke & ~poking)
        with m.If(first.turn):  # the poke's payload holds until its row has passed every bank
            m.d.sync += poking.eq(starts_poke & ~poking)
            m.d.comb += self.poke.ready.eq(poking)

        sources = [port.data.as_value() for port in self.writers]
        sources[0] = Mux(poking, poke.value.replicate(config.lanes), sources[0])
        for bank, lanes in enumerate(rams):
            word = Signal(config.word, name=f"write_word{bank}", reset_less=True)
            m.d.sync += word.eq(Mux(self.wiping, 0, choose(request.source, sources)))
            single = request.single & (poke.place.bank == bank)
            enables = [request.whole | single & (poke.place.lane == i) for i in range(len(lanes))]
            enable = delayed(m, Cat(enables), name=f"write_enable{bank}")
            request = delayed(m, request, name=f"request{bank}")
            for lane, ram in enumerate(lanes):
                port = ram.write_port()
                m.d.comb += [
                    port.addr.eq(request.row),
                    port.data.eq(word[lane]),
                    port.en.eq(enable[lane]),
                ]
