"""The receive buffer keeps order under stalls, and forgets."""

import random

from amaranth.sim import Simulator

from pqcore.link.buffer import DEPTH, ReceiveBuffer


def test_order_under_stalls_then_only_zeros() -> None:
    dut, rng = ReceiveBuffer(), random.Random(0)
    sent: list[int] = []
    seen: list[int] = []

    async def bench(ctx):
        for offer, accept in [(0.9, 0.2), (0.2, 0.9), (1, 1), (0, 1)]:
            for _ in range(4 * DEPTH):
                ctx.set(dut.i.valid, rng.random() < offer)
                ctx.set(dut.i.payload, rng.randrange(1, 256))
                ctx.set(dut.o.ready, rng.random() < accept)
                assert ctx.get(dut.i.ready) == (len(sent) - len(seen) < DEPTH)
                assert ctx.get(dut.o.valid) == (len(sent) > len(seen))
                for port, log in (dut.i, sent), (dut.o, seen):
                    if ctx.get(port.valid & port.ready):
                        log.append(ctx.get(port.payload))
                await ctx.tick()
        assert not any(ctx.get(dut.storage[row]) for row in range(DEPTH))

    sim = Simulator(dut)
    sim.add_clock(1e-8)
    sim.add_testbench(bench)
    sim.run()
    assert seen == sent
