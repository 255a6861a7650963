"""The whole coprocessor, behind one Wishbone window and a set of register ports."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, ResetSignal, Signal, Value
from amaranth.lib import data, fifo, stream, wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic.modular import delayed
from ..boundaries import local_copy
from ..commands import FLAGS, Op, is_any, ops_with
from ..config import EngineConfig
from ..wishbone import Wishbone
from .busport import ADDRESS_BITS, BusPort
from .decode import CommandDecoder
from .island import island
from .queue import CommandQueue
from .registers import csr_signature, unit_instances
from .repeater import Repeater, repeated_layout
from .scoreboard import Scoreboard
from .trace import TRACE
from .units import Memories, connect_feeds, make_units, may_conflict
from .wiper import Wiper

INTAKE_DEPTH = 512  # more than any flow queues between waits, so firmware never stalls the bus
LONGEST_WAIT = 2**15  # cycles, for room in the intake; a power of two below the bus's timeout


class Engine(wiring.Component):
    """Commands give the same memory as if they ran one at a time, but units overlap them.

    A command passes the intake, the repeater, the decoder and the scoreboard into its unit's queue.
    `interrupt` pulses when the engine falls idle.
    """

    bus: Any
    csr: Any
    interrupt: Signal
    trace: data.View

    def __init__(self, config: EngineConfig) -> None:
        self.config = config
        self.units = make_units(config)
        self._memories = Memories(config, list(self.units.values()))
        kinds = unit_instances(config)
        self.queues = {
            name: CommandQueue(
                config,
                kinds[name][0],
                rivals=[
                    i for i, other in enumerate(self.units.values()) if may_conflict(unit, other)
                ],
            )
            for name, unit in self.units.items()
        }
        super().__init__(
            {
                "bus": In(Wishbone(address_bits=ADDRESS_BITS)),
                "csr": Out(csr_signature(config)),
                "interrupt": Out(1),
                "trace": Out(TRACE),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, status, control = self.config, self.csr.engine.status, self.csr.engine.control
        zeroize, pause = control.zeroize | ResetSignal(), self.csr.engine.debug.pause
        polynomials, byte_memory = self._memories.polynomials, self._memories.bytes
        port, wiper = BusPort(config, polynomials), Wiper(config)
        intake: Any = fifo.SyncFIFOBuffered(width=repeated_layout(config).size, depth=INTAKE_DEPTH)
        repeater, decoder, scoreboard = Repeater(config), CommandDecoder(config), Scoreboard(config)
        m.submodules.polynomials = polynomials
        m.submodules.byte_memory = byte_memory
        m.submodules.port = port
        island(m, "intake", intake, zeroize)
        island(m, "repeater", repeater, zeroize)
        island(m, "command_decoder", decoder, zeroize)
        island(m, "scoreboard", scoreboard, zeroize)
        zeroizing = island(m, "wiper", wiper, zeroize)

        self._memories.connect(m, bus=port, wiper=wiper)
        wiring.connect(m, wiring.flipped(self.bus), port.bus)
        wiring.connect(m, port.peek, polynomials.peek)
        wiring.connect(m, port.poke, polynomials.poke)
        wiring.connect(m, wiper.rows, polynomials.clear)
        wiring.connect(m, repeater.o, decoder.i)
        connect_feeds(m, self.units)
        wiping = wiper.wipe.active
        # A store that waited for a paused engine would keep the debugger off the bus, and one that
        # outlasted the bus's timeout would vanish with no error.
        waited = Signal(range(LONGEST_WAIT + 1))
        m.d.sync += waited.eq(Mux(port.commands.valid & ~intake.w_rdy, waited + 1, 0))
        dropping = pause | waited[-1]
        # Every round of turns starts afresh on waking, so that timing does not depend on history.
        restart = delayed(m, port.commands.valid & ~status.busy, name="restart", reset_less=False)
        m.d.comb += [
            self.trace.command.eq(scoreboard.entry.command),
            port.peeked.eq(polynomials.peeked),
            port.bytes_written.eq(byte_memory.written),
            port.byte_data.eq(byte_memory.bus_data),
            polynomials.wiping.eq(local_copy(m, "wiping_polynomials", wiping)),
            byte_memory.wiping.eq(local_copy(m, "wiping_bytes", wiping)),
            intake.w_data.eq(port.commands.payload),
            intake.w_en.eq(port.commands.valid),
            port.commands.ready.eq(intake.w_rdy | dropping),
            repeater.i.payload.eq(intake.r_data),
            repeater.i.valid.eq(intake.r_rdy),
            intake.r_en.eq(repeater.i.ready),
            repeater.length.eq(decoder.length),
            repeater.restart.eq(restart),
            polynomials.restart.eq(restart),
            byte_memory.restart.eq(restart),
        ]

        working = self._attach_units(m, scoreboard, wiper)
        refused = self._dispatch(m, decoder, scoreboard, wiper, working)

        queued = port.commands.valid | (intake.level != 0) | repeater.o.valid | decoder.o.valid
        busy = queued | working | wiping | control.zeroize | zeroizing
        cycles = self.csr.engine.cycles.count
        m.d.sync += [
            status.busy.eq(busy),
            status.running.eq(working | wiping),
            self.interrupt.eq(status.busy & ~busy),
            cycles.eq(cycles + 1),
        ]
        lost = port.commands.valid & ~intake.w_rdy & dropping
        _latch(m, status.error, refused | lost | control.zeroize, control.clear_errors)
        for index, name in enumerate(self.units):
            error = getattr(self.csr, name).status.error
            _latch(m, error, refused & decoder.o.p.unit[index], control.clear_errors)
        for flag in FLAGS:
            raisers = [*self.units.values(), self.queues["encoder"]]
            pulses = [
                getattr(raiser, flag)
                for raiser in raisers
                if flag in raiser.signature.members and raiser.signature.members[flag].flow is Out
            ]
            _latch(m, getattr(status, flag), Cat(pulses).any(), control.clear_flags | zeroizing)
        return m

    def _dispatch(
        self,
        m: Module,
        decoder: CommandDecoder,
        scoreboard: Scoreboard,
        wiper: Wiper,
        working: Value,
    ) -> Value:
        """Sends each decoded command on when it can go; returns a pulse for each illegal one."""
        decoded = decoder.o.payload
        accepting = Cat(queue.accepting for queue in self.queues.values()).all()
        is_wipe = decoded.command.op == Op.WIPE
        due = decoder.o.valid & self._allow(m, decoder.o)
        goes = due & decoded.legal & ~wiper.wipe.active & self._isolate(m, decoder.o, working)
        refused = due & ~decoded.legal
        m.d.comb += [
            scoreboard.i.payload.eq(decoded),
            scoreboard.i.valid.eq(goes & ~is_wipe),
            scoreboard.may_start.eq(accepting),
            wiper.command.payload.eq(decoded.command),
            wiper.command.valid.eq(goes & is_wipe & ~working),
            decoder.o.ready.eq(refused | scoreboard.i.ready | wiper.command.valid),
        ]
        return refused

    def _allow(self, m: Module, decoded: stream.Interface) -> Signal:
        """Whether the debugger lets the decoded command through. One that has set out goes on."""
        bank, allowed = self.csr.engine, Signal()
        words = [name for name in bank.signature.members if name.startswith("next_")]
        under_way = allowed & decoded.valid & ~decoded.ready
        m.d.sync += [
            allowed.eq(~bank.debug.pause | bank.control.step | under_way),
            bank.status.holding.eq(decoded.valid & ~allowed),
        ]
        m.d.comb += Cat(getattr(bank, name).word for name in words).eq(decoded.p.command)
        return allowed

    def _isolate(self, m: Module, decoded: stream.Interface, working: Value) -> Value | int:
        """Whether the decoded command can go, given that a matrix product runs alone.

        It borrows the sponges, and reaches more slots than the scoreboard is told of.
        """
        products = ops_with("origin") & self.config.ops
        if not products:
            return 1
        is_product, after_product = is_any(decoded.p.command, products), Signal()
        m.d.sync += after_product.eq(decoded.ready & is_product | after_product & working)
        return ~(working & (is_product | after_product))

    def _attach_units(self, m: Module, scoreboard: Scoreboard, wiper: Wiper) -> Value:
        """Gives each unit its queue and counters; returns whether any has work."""
        control = self.csr.engine.control
        active = []
        for index, (name, unit) in enumerate(self.units.items()):
            queue, bank = self.queues[name], getattr(self.csr, name)
            events = self.trace.units[index]
            wiping = island(m, name, unit, wiper.wipe.active)
            flushing = island(m, f"{name}_queue", queue, wiper.wipe.active)
            wiring.connect(m, queue.command, unit.command)
            m.d.comb += [
                queue.push.eq(scoreboard.push[index]),
                queue.entry.eq(scoreboard.entry),
                queue.progress.eq(Cat(other.done for other in self.queues.values())),
                queue.rejected.eq(self.csr.engine.status.rejected),
                queue.flush.eq(flushing),
                unit.wipe.active.eq(wiping),
                unit.wipe.address.eq(local_copy(m, f"{name}_sweep", wiper.wipe.address)),
                queue.retire.eq(unit.retire),
                scoreboard.issued[index].eq(queue.issued),
                bank.status.pending.eq(queue.pending),
                events.queued.eq(queue.push),
                events.started.eq(unit.command.valid & unit.command.ready),
                events.dropped.eq(queue.skipping),
                events.retired.eq(unit.retire),
            ]
            m.d.sync += [
                bank.status.busy.eq(unit.busy),
                bank.status.stalled.eq(queue.waiting & ~unit.busy),
            ]
            for counter, counted in (
                (bank.busy_cycles.count, bank.status.busy),
                (bank.stalled_cycles.count, bank.status.stalled),
            ):
                with m.If(control.clear_counters):
                    m.d.sync += counter.eq(0)
                with m.Elif(counted):
                    m.d.sync += counter.eq(counter + 1)
            has_work = queue.push | (queue.pending != 0) | unit.busy
            active.append(delayed(m, has_work, name=f"{name}_working", reset_less=False))
        return Cat(active).any()


def _latch(m: Module, flag: Signal, raised: Value, cleared: Value) -> None:
    m.d.sync += flag.eq(raised | flag & ~cleared)
