import random

import pytest
from amaranth.hdl import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import Out
from amaranth.sim import Simulator
from bench import WIPE, Bench, make_config

from pqcore.commands import Op, encode
from pqcore.ports import ByteReader, RowWriter, unit_members
from pqcore.stream.bytefetcher import ByteFetcher
from pqcore.stream.polywriter import PolyWriter
from pqcore.stream.splitter import FieldSplitter


@pytest.mark.parametrize("lanes", [2, 4, 8])
@pytest.mark.parametrize("widths", [range(1, 24), (4, 6, 12, 18, 20, 24)])
def test_splitter_cuts_every_width_in_any_order(lanes, widths):
    dut, rng = FieldSplitter(lanes=lanes, widths=widths), random.Random(0)
    plan = [rng.choice(widths) for _ in range(150)]
    bits = rng.getrandbits(24 * lanes * len(plan))
    seen = []

    async def testbench(ctx):
        words = taken = 0
        for _ in range(1500):
            ctx.set(dut.i.valid, rng.random() < 0.7)
            ctx.set(dut.i.payload, bits >> 64 * words & 2**64 - 1)
            ctx.set(dut.take.valid, taken < len(plan) and rng.random() < 0.8)
            ctx.set(dut.take.payload, plan[taken % len(plan)])
            words += ctx.get(dut.i.valid & dut.i.ready)
            taken += ctx.get(dut.take.valid & dut.take.ready)
            if ctx.get(dut.valid):
                seen.extend(ctx.get(dut.fields))
            await ctx.tick()

    simulator = Simulator(dut)
    simulator.add_clock(1e-8)
    simulator.add_testbench(testbench)
    simulator.run()
    expected = []
    for width in (width for width in plan for _ in range(lanes)):
        bits, field = divmod(bits, 1 << width)
        expected.append(field)
    assert seen == expected


class WordCopier(wiring.Component):
    """A fetcher wired to a writer: each 64-bit word becomes one word of a polynomial."""

    def __init__(self, config):
        self.config = config
        ports = {"byte_read": Out(ByteReader(config)), "row_write": Out(RowWriter(config))}
        super().__init__(unit_members(config) | ports)

    def elaborate(self, platform):
        m = Module()
        m.submodules.fetcher = fetcher = ByteFetcher(self.config, most_words=256)
        m.submodules.writer = writer = PolyWriter(self.config)
        wiring.connect(m, fetcher.byte_read, wiring.flipped(self.byte_read))
        wiring.connect(m, writer.row_write, wiring.flipped(self.row_write))
        wiring.connect(m, wiring.flipped(self.wipe), fetcher.wipe, writer.wipe)
        go = self.command.valid & fetcher.start.ready & writer.slot.ready
        m.d.comb += [
            self.command.ready.eq(go),
            fetcher.start.valid.eq(go),
            fetcher.start.p.address.eq(self.command.p.address),
            fetcher.start.p.words.eq(self.config.words_per_slot),
            writer.slot.valid.eq(go),
            writer.slot.payload.eq(self.command.p.dst),
            writer.i.valid.eq(fetcher.o.valid),
            writer.i.payload.eq(fetcher.o.payload),
            fetcher.o.ready.eq(writer.i.ready),
            self.retire.eq(writer.done),
            self.busy.eq(writer.busy),
        ]
        return m


@pytest.mark.parametrize("stall", [0, 0.5])
def test_fetched_words_reach_their_slots(stall):
    config = make_config(2)
    places = {5: 3, 127: 2000, 0: 9001}
    bench = Bench(WordCopier(config), config, stall=stall)
    bench.run(encode(Op.UNPACK, dst=slot, address=address) for slot, address in places.items())
    for slot, address in places.items():
        words = [int.from_bytes(bench.read(address + 8 * i, 8), "little") for i in range(128)]
        assert bench.slots[slot] == [
            word >> shift & 2**23 - 1 for word in words for shift in (0, 23)
        ]


def test_wipe_leaves_nothing_of_the_data():
    config = make_config(2)
    states = []
    for address in (0, 4000):
        script = [encode(Op.UNPACK, address=address), ("wait", 70), WIPE]
        bench = Bench(WordCopier(config), config).run(script, keep_state=True)
        states.append(bench.state)
    assert len(states[0]) > 64
    assert states[0] == states[1]
