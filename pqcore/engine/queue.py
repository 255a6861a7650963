"""One unit's queue, which holds each command until its operands are ready."""

from collections.abc import Sequence

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..commands import COMMAND, DEFINITIONS, FIRST_LONG_OP, PAGES, Kind, Op, ops_of
from ..config import EngineConfig
from ..stream.fifo import Fifo
from .registers import unit_instances

DEPTH = 32  # the most commands that one unit has queued or running
TICKET_BITS = 16  # a ticket numbers a command among its unit's

# A queued command keeps only the low COUNT_BITS of the counts that it waits for. Each is at most
# DEPTH ahead of that unit's progress, and starts at most 2 * DEPTH behind it. The dispatcher stops
# when a command has been overtaken by four epochs, so the difference stays in [-64, 192).
COUNT_BITS = 8
EPOCH_BITS = 3
EPOCH_COMMANDS = 32


def entry_layout(config: EngineConfig) -> data.StructLayout:
    needs = data.ArrayLayout(COUNT_BITS, len(unit_instances(config)))
    return data.StructLayout({"command": config.command, "needs": needs, "epoch": EPOCH_BITS})


class CommandQueue(wiring.Component):
    """Offers its first command once each unit in `rivals` has completed the count that it needs.

    `issued` and `done` count this unit's commands; `progress` is every unit's `done`. A guarded
    command is dropped if `rejected` is set when its turn comes. `flush` comes with the reset that
    drops all commands; the tickets go on through it, or old ones in the scoreboard would look new.
    """

    push: Signal
    entry: data.View
    accepting: Signal
    issued: Signal
    done: Signal
    pending: Signal
    progress: data.View
    rejected: Signal
    flush: Signal
    command: stream.Interface
    retire: Signal
    waiting: Signal
    skipping: Signal
    marked: Signal

    def __init__(self, config: EngineConfig, kind: Kind, *, rivals: Sequence[int]) -> None:
        self.config, self.kind, self.rivals = config, kind, rivals
        super().__init__(
            {
                "push": In(1),
                "entry": In(entry_layout(config)),
                "accepting": Out(1),  # two cycles late
                "issued": Out(TICKET_BITS, init=1),  # a blank scoreboard names ticket 0
                "done": Out(COUNT_BITS, init=1),
                "pending": Out(range(DEPTH + 1)),
                "progress": In(entry_layout(config)["needs"].shape),
                "rejected": In(1),
                "flush": In(1),
                "command": Out(stream.Signature(config.command)),
                "retire": In(1),
                "waiting": Out(1),
                "skipping": Out(1),
                "marked": Out(1),
            }
        )

    def _kept(self, entry: data.View) -> Value:
        """The bits of an entry that this queue has any use for."""
        ops = ops_of(self.kind) & self.config.ops
        names = {name for op in ops for name in DEFINITIONS[op].fields}
        names |= {"guarded", "long_op" if max(ops) >= FIRST_LONG_OP else "op"}
        if self.config.address_bits > COMMAND["address"].width:
            names |= {page for name, page in PAGES.items() if name in names}
        fields = [COMMAND[name] for name in names]
        bits = sorted({field.offset + bit for field in fields for bit in range(field.width)})
        command = entry.command.as_value()
        return Cat(
            *(command[bit] for bit in bits), *(entry.needs[u] for u in self.rivals), entry.epoch
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        head = Signal.like(self.entry)
        m.submodules.fifo = fifo = Fifo(len(self._kept(head)), depth=DEPTH)
        issued = Signal.like(self.issued, reset_less=True)
        done = Signal.like(self.done, reset_less=True)
        skip, offer = self.skipping, self.command.valid
        taken = offer & self.command.ready
        m.d.comb += [
            fifo.i.valid.eq(self.push),
            fifo.i.payload.eq(self._kept(self.entry)),
            self._kept(head).eq(fifo.o.payload),
            self.command.payload.eq(head.command),
            fifo.o.ready.eq(taken | skip),
            self.issued.eq(issued),
            self.done.eq(done),
            self.pending.eq(issued - done),
            self.marked.eq(skip & (head.command.op == Op.MARK)),
        ]

        running = Signal.like(self.pending)
        behind = [
            (self.progress[u] - head.needs[u])[COUNT_BITS - 2 : COUNT_BITS] for u in self.rivals
        ]
        blockers, judged = Signal(len(behind)), Signal()  # judged: they are the present head's
        blocked = blockers.any()
        is_mark = head.command.op == Op.MARK if self.kind is Kind.ENCODER else 0
        dropped = is_mark | head.command.guarded & self.rejected
        overtaken = fifo.o.valid & (self.entry.epoch - head.epoch)[EPOCH_BITS - 1]
        m.d.sync += [
            issued.eq(issued + self.push),
            self.accepting.eq(~self.pending[-1] & ~overtaken),
            blockers.eq(Cat(top.all() for top in behind)),
            judged.eq(fifo.o.valid & ~fifo.o.ready),
            self.waiting.eq(judged & blocked),
            skip.eq(0),
        ]
        with m.If(taken):
            m.d.sync += offer.eq(0)
        with m.Elif(judged & ~offer & ~skip & ~blocked):
            m.d.sync += [offer.eq(~dropped), skip.eq(dropped & ~(is_mark & (running != 0)))]

        # Commands complete in order, so a dropped one counts only after those running ahead of it.
        ahead, uncounted = Signal.like(running), Signal.like(running)
        counts_dropped = (uncounted != 0) & (ahead == 0) & ~self.retire
        m.d.sync += [
            running.eq(running + taken - self.retire),
            uncounted.eq(uncounted + skip - counts_dropped),
            done.eq(Mux(self.flush, issued, done + (self.retire | counts_dropped))),
        ]
        with m.If(skip):
            m.d.sync += ahead.eq(running - self.retire)
        with m.Elif(self.retire & (ahead != 0)):
            m.d.sync += ahead.eq(ahead - 1)
        return m
