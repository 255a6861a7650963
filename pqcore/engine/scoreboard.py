"""Finds, for each command, the earlier commands that it must wait for."""

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, memory, stream, wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic.modular import delayed
from ..config import EngineConfig
from .decode import OPERANDS, decoded_layout, resource_bits
from .queue import DEPTH, EPOCH_COMMANDS, TICKET_BITS, entry_layout
from .registers import unit_instances

AGE_BITS = DEPTH.bit_length()  # a command older than this can count is complete


class Scoreboard(wiring.Component):
    """Remembers each unit's last command to touch, and to write, each slot and granule.

    It visits a command's resources one a cycle. A read waits for every unit's last write, and a
    write for every other unit's last access; units run their commands in order, so that covers all
    earlier ones. A ticket so old that it has wrapped around can only add a needless wait.

    It begins on a command only while `may_start`. Each leaves on `entry`, with its bit of `push`.
    """

    i: stream.Interface
    may_start: Signal
    issued: data.View
    push: Signal
    entry: data.View

    def __init__(self, config: EngineConfig) -> None:
        self.config = config
        units = len(unit_instances(config))
        super().__init__(
            {
                "i": In(stream.Signature(decoded_layout(config))),
                "may_start": In(1),
                "issued": In(data.ArrayLayout(TICKET_BITS, units)),
                "push": Out(units),
                "entry": Out(entry_layout(config)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        decoded = self.i.payload
        resource = Signal(resource_bits(self.config))
        last = Signal.like(resource)
        visiting, writes, started, walked = Signal(), Signal(), Signal(), Signal()
        visited = Signal(len(OPERANDS))

        remaining = decoded.operands & ~visited
        m.d.sync += [resource.eq(resource + 1), walked.eq(0)]
        with m.If(self.i.valid & self.may_start & ~started | visiting & (resource == last)):
            m.d.sync += [started.eq(1), visiting.eq(remaining != 0), walked.eq(remaining == 0)]
            for index, name in reversed(list(enumerate(OPERANDS))):  # the first one wins
                with m.If(remaining[index]):
                    m.d.sync += [
                        resource.eq(decoded.first[index]),
                        last.eq(decoded.last[index]),
                        writes.eq({"dst": 1, "address": decoded.writes_bytes}.get(name, 0)),
                        visited.eq((2 << index) - 1),
                    ]

        accesses = self._table(m, "accesses", resource, visiting)
        last_writes = self._table(m, "writes", resource, visiting & writes)
        was_write = delayed(m, writes, name="writes")
        was_visiting = delayed(m, visiting, name="visiting", reset_less=False)
        finished = delayed(m, walked, 2, name="walked", reset_less=False)

        oldest = Const(-1, AGE_BITS)
        for unit, issued in enumerate(self.issued):
            ticket = Mux(was_write, accesses[unit], last_writes[unit])
            matters = was_visiting & ~(was_write & decoded.unit[unit])
            age = delayed(m, (issued + ~ticket)[:TICKET_BITS], name=f"age{unit}")
            matters = delayed(m, matters, name=f"matters{unit}", reset_less=False)
            youngest = Signal(AGE_BITS, init=oldest.value, name=f"youngest{unit}")
            with m.If(finished):
                m.d.sync += youngest.eq(oldest)
            with m.Elif(matters & (age[AGE_BITS:] == 0) & (age[:AGE_BITS] < youngest)):
                m.d.sync += youngest.eq(age)
            m.d.comb += self.entry.needs[unit].eq(issued - youngest)

        commands = Signal(len(self.entry.epoch) + EPOCH_COMMANDS.bit_length() - 1)
        m.d.comb += [
            self.entry.command.eq(decoded.command),
            self.entry.epoch.eq(commands[-len(self.entry.epoch) :]),
            self.push.eq(Mux(finished, decoded.unit, 0)),
            self.i.ready.eq(finished),
        ]
        with m.If(finished):
            m.d.sync += [commands.eq(commands + 1), started.eq(0), visited.eq(0)]
        return m

    def _table(self, m: Module, name: str, resource: Signal, update: Value) -> data.View:
        """Every unit's old ticket for `resource`, a cycle later; `update` stores this command's."""
        table: memory.Memory = memory.Memory(
            shape=self.issued.shape().size, depth=1 << len(resource), init=[]
        )
        m.submodules[name] = table
        read, write = table.read_port(), table.write_port(granularity=TICKET_BITS)
        m.d.comb += [
            read.addr.eq(resource),
            write.addr.eq(resource),
            write.data.eq(self.issued),
            write.en.eq(Cat(update & mine for mine in self.i.p.unit)),
        ]
        return self.issued.shape()(read.data)
