"""Runs one unit against Python models of the memories that it reaches."""

import random
from collections import Counter, defaultdict

from amaranth.hdl import Fragment, MemoryInstance, ResetInserter, Signal, Value
from amaranth.sim import Simulator

from pqcore.commands import FLAGS
from pqcore.config import BANKS, EngineConfig
from pqcore.ports import BYTE_READ_LATENCY, ROW_READ_LATENCY, WIPE_ADDRESSES, WIPE_SETTLE
from pqcore.rings import DSA_RING, KEM_RING

KEM, DSA = 0, 1  # values of the `ring` field under make_config's default
WIPE = "wipe"  # in place of a command: wipe at once, whatever is running
DRAIN = "drain"  # in place of a command: wait until all earlier ones are complete


def make_config(lanes, rings=(KEM_RING, DSA_RING), **settings):
    return EngineConfig(rings=rings, butterflies=4 * lanes, **settings)


def registers_and_memories(fragment):
    """Every stateful element below `fragment`."""
    if isinstance(fragment, MemoryInstance):
        yield from (fragment._data[row] for row in range(fragment._data.depth))
    for domain, statements in fragment.statements.items():
        if domain != "comb":
            yield from statements._lhs_signals()
    for child, *_ in fragment.subfragments:
        yield from registers_and_memories(child)


class Bench:
    """Fill `memory` and `slots`, call `run`, and look at them again.

    Commands are offered back to back, as if independent; put DRAIN between dependent ones. `stall`
    is the chance that a byte port is refused, or a command held back, in a cycle. After a run,
    `flags` counts pulses, `retired` lists the cycle of each retirement, `cycles` is the total, and
    `state` lists what every register and memory row holds (with `keep_state`).
    """

    def __init__(self, unit, config, *, stall=0.0, seed=0, turns=None):
        self.unit, self.config, self.stall = unit, config, stall
        self.rng = random.Random(seed)
        self.memory = bytearray(random.Random(1).randbytes(config.memory_bytes))
        self.slots = defaultdict(lambda: [0] * config.n)
        self.turns = turns or {"row_read": 0, "row_read_a": 0, "row_read_b": 1, "row_write": 3}
        self.turns = {name: turn for name, turn in self.turns.items() if hasattr(unit, name)}

    def write(self, address, data):
        self.memory[address : address + len(data)] = data

    def read(self, address, length):
        return bytes(self.memory[address : address + length])

    def store(self, first, poly):
        """A long polynomial, in the slots from `first`."""
        for index, start in enumerate(range(0, len(poly), self.config.n)):
            self.slots[first + index] = [int(x) for x in poly[start : start + self.config.n]]

    def load(self, first, length):
        return [x for index in range(length // self.config.n) for x in self.slots[first + index]]

    def run(self, commands, *, limit=50_000, keep_state=False):
        """Takes encoded commands, WIPE, DRAIN, and ("wait", cycles) for a pause."""
        self.flags, self.retired = Counter(), []
        design = Fragment.get(ResetInserter(self.unit.wipe.active)(self.unit), None)
        elements = list(registers_and_memories(design)) if keep_state else []

        async def testbench(ctx):
            await self._drive(ctx, list(commands), limit)
            self.state = [(repr(item), ctx.get(Value.cast(item))) for item in elements]

        simulator = Simulator(design)
        simulator.add_clock(1e-8)
        simulator.add_testbench(testbench)
        simulator.run()
        return self

    async def _drive(self, ctx, script, limit):
        unit, command = self.unit, self.unit.command
        flags = [name for name in FLAGS if isinstance(getattr(unit, name, None), Signal)]
        self._due = defaultdict(dict)  # cycle -> port -> a word to give, or a place to store one
        offered, outstanding, resume = False, 0, 0
        for self.cycles in range(limit):
            idle = not (offered or outstanding or ctx.get(unit.busy) or self._due)
            if not offered and self.cycles >= resume:
                if not script:
                    if idle:
                        return
                elif script[0] == WIPE:
                    await self._wipe(ctx)
                    outstanding = 0
                    script.pop(0)
                elif script[0] == DRAIN:
                    if idle:
                        script.pop(0)
                elif isinstance(script[0], tuple):
                    resume = self.cycles + script.pop(0)[1]
                elif self.rng.random() >= self.stall:
                    ctx.set(command.payload.as_value(), script.pop(0))
                    offered = True
            ctx.set(command.valid, offered)
            self._serve(ctx)
            if offered and ctx.get(command.ready):
                offered, outstanding = False, outstanding + 1
            if ctx.get(unit.retire):
                assert outstanding, "retired a command that was never given"
                outstanding -= 1
                self.retired.append(self.cycles)
            self.flags.update(name for name in flags if ctx.get(getattr(unit, name)))
            await ctx.tick()
        raise AssertionError(f"not finished after {limit} cycles")

    async def _wipe(self, ctx):
        self._due.clear()
        ctx.set(self.unit.command.valid, 0)
        ctx.set(self.unit.command.payload.as_value(), 0)
        for name in [*self.turns, "byte_read"]:
            if "read" in name and hasattr(self.unit, name):
                ctx.set(getattr(self.unit, name).valid, 0)
                ctx.set(Value.cast(getattr(self.unit, name).data), 0)
        ctx.set(self.unit.wipe.active, 1)
        sweep = range(max(WIPE_ADDRESSES, self.config.transform_words))
        for address in [0] * WIPE_SETTLE + list(sweep):
            ctx.set(self.unit.wipe.address, address)
            await ctx.tick()
        ctx.set(self.unit.wipe.active, 0)

    def _serve(self, ctx):
        """Sets this cycle's inputs on every memory port, then acts on its outputs."""
        unit, now = self.unit, self.cycles
        due = self._due.pop(now, {})
        for name, turn in self.turns.items():
            port = getattr(unit, name)
            ctx.set(port.turn, now % BANKS == turn)
            if name != "row_write":
                ctx.set(port.valid, name in due)
                ctx.set(port.data, due.get(name, [0] * self.config.lanes))
        if hasattr(unit, "byte_read"):
            ctx.set(unit.byte_read.valid, "byte_read" in due)
            ctx.set(unit.byte_read.data, due.get("byte_read", self.rng.getrandbits(64)))
            ctx.set(unit.byte_read.request.ready, self.rng.random() >= self.stall)
        if hasattr(unit, "byte_write"):
            ctx.set(unit.byte_write.ready, self.rng.random() >= self.stall)

        if "row_write" in due:
            slot, span = due["row_write"]
            self.slots[slot][span] = list(ctx.get(unit.row_write.data))
        for name, turn in self.turns.items():
            if now % BANKS == turn and ctx.get(getattr(unit, name).en):
                self._start_row(name, ctx.get(getattr(unit, name).row))
        if hasattr(unit, "byte_read") and self._fires(ctx, unit.byte_read.request):
            places = self._places(ctx.get(unit.byte_read.request.payload))
            word = int.from_bytes(bytes(self.memory[place] for place in places), "little")
            self._due[now + BYTE_READ_LATENCY]["byte_read"] = word
        if hasattr(unit, "byte_write") and self._fires(ctx, unit.byte_write):
            write = ctx.get(unit.byte_write.payload)
            for index, place in enumerate(self._places(write.address)):
                if write.mask >> index & 1:
                    self.memory[place] = write.data >> 8 * index & 0xFF

    def _start_row(self, name, row):
        slot, index = divmod(row, self.config.rows_per_slot)
        for word in range(BANKS):
            first = (index * BANKS + word) * self.config.lanes
            span = slice(first, first + self.config.lanes)
            if name == "row_write":
                self._due[self.cycles + 1 + word][name] = slot, span
            else:
                self._due[self.cycles + ROW_READ_LATENCY + word][name] = self.slots[slot][span]

    def _places(self, address):
        return [(address + index) % self.config.memory_bytes for index in range(8)]

    @staticmethod
    def _fires(ctx, port):
        return ctx.get(port.valid) and ctx.get(port.ready)


def through(dut, inputs, output, latency):
    """Gives a pipeline one dict of `inputs` a cycle, and returns what `output` shows for each."""
    seen = []

    async def testbench(ctx):
        for values in inputs + inputs[-1:] * latency:
            for name, value in values.items():
                ctx.set(getattr(dut, name), value)
            seen.append(ctx.get(output))
            await ctx.tick()

    simulator = Simulator(dut)
    simulator.add_clock(1e-8)
    simulator.add_testbench(testbench)
    simulator.run()
    return seen[latency:]
