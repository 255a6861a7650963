"""A sponge that works on a few slices of the state at a time, to trade cycles for area."""

from functools import reduce
from operator import xor

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data

from ..arithmetic.modular import choose, delayed
from ..boundaries import in_own_luts
from ..commands import Function
from .core import HEADER, KeccakCore, select_lane
from .functions import MAX_RATE, last_lane
from .round import LANE_BITS, LANES, ROTATIONS, ROUND_CONSTANTS, ROUNDS


class FoldedKeccakCore(KeccakCore):
    """As KeccakCore, at 25 `fold` + 24 cycles a permutation, which never overlaps with output.

    A pass takes chi and iota of one round and theta of the next over 64 / `fold` slices a cycle,
    while the lanes turn; rho and pi then take one cycle. It is never `exhausted`.
    """

    def __init__(self, fold: int, header: data.StructLayout = HEADER) -> None:
        self.fold = fold
        super().__init__(header)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        state = [Signal(LANE_BITS, name=f"state{i}", reset_less=True) for i in range(LANES)]
        passes, part = Signal(range(ROUNDS + 1)), Signal(range(self.fold))
        function, final = Signal(Function), Signal()
        lane = Signal(range(MAX_RATE))
        clearing = Signal(init=1)  # so a reset clears the state too

        m.d.sync += clearing.eq(self.close)
        with m.If(self.o.ready):
            m.d.sync += self.o.valid.eq(0)
        with m.FSM() as fsm:

            def go(following: str, when: Value | int = 1) -> None:
                with m.If(self.close):
                    m.next = "WAIT"
                with m.Elif(when):
                    m.next = following

            with m.State("WAIT"):
                m.d.comb += self.i.ready.eq(1)
                go("HEADER", self.i.valid)
            with m.State("HEADER"):
                m.d.sync += [function.eq(self.header.function), final.eq(self.header.final)]
                go("ABSORB")
            with m.State("ABSORB"):
                go("PASS")
            with m.State("PASS"):
                m.d.sync += part.eq(part + 1)
                go("SHUFFLE", part.all() & (passes != ROUNDS))
                with m.If(part.all() & (passes == ROUNDS) & ~self.close):
                    m.d.sync += passes.eq(0)
                    with m.If(final):
                        m.next = "SQUEEZE"
                    with m.Else():
                        m.next = "WAIT"
            with m.State("SHUFFLE"):
                m.d.sync += passes.eq(passes + 1)
                go("PASS")
            with m.State("SQUEEZE"):
                free, last = ~self.o.valid | self.o.ready, lane == last_lane(function)
                with m.If(free):
                    m.d.sync += [self.o.valid.eq(1), lane.eq(Mux(last, 0, lane + 1))]
                    m.d.sync += self.o.payload.eq(select_lane(m, lane, [*state[:MAX_RATE]]))
                go("PASS", free & last)
        with m.If(self.close):
            m.d.sync += [register.eq(0) for register in (passes, part, lane, self.o.valid)]

        turned = self._pass(m, state, passes, part)
        shuffles, absorbs = fsm.ongoing("SHUFFLE"), fsm.ongoing("ABSORB")
        for index, held in enumerate(state):
            column = (index % 5 + 3 * (index // 5)) % 5  # pi: FIPS 202, Algorithm 3
            source = column + 5 * (index % 5)
            value = Mux(shuffles, state[source].rotate_left(ROTATIONS[source]), turned[index])
            moves = fsm.ongoing("PASS") | shuffles
            if index < MAX_RATE:
                value, moves = Mux(absorbs, held ^ self.block[index], value), moves | absorbs
            with m.If(clearing):
                m.d.sync += held.eq(0)
            with m.Elif(moves):
                m.d.sync += held.eq(value)
        return m

    def _pass(self, m: Module, state: list[Signal], passes: Signal, part: Signal) -> list[Value]:
        """The lanes after one cycle of a pass. The first has no chi, and the last no theta."""
        width = LANE_BITS // self.fold
        constant = choose(passes, [0, *ROUND_CONSTANTS]) | Const(0, LANE_BITS)
        # Theta's first slice needs the last one, which is still at the top.
        slices = [Cat(lane[-1], lane[:width]) for lane in state]
        mixes = (passes != 0).replicate(width + 1)
        mixed = []
        for index, own in enumerate(slices):
            row, x = slices[index - index % 5 :], index % 5
            mixed.append(own ^ ~row[(x + 1) % 5] & row[(x + 2) % 5] & mixes)
        mixed[0] ^= Cat(constant[-1], constant.word_select(part, width))
        mixed = [in_own_luts(m, f"chi{i}", lane) if i else lane for i, lane in enumerate(mixed)]

        parities = []
        for x in range(5):
            parity = reduce(xor, mixed[x::5]) & (passes != ROUNDS).replicate(width + 1)
            before = Mux(part == 0, parity[0], delayed(m, parity[-1], name=f"carried{x}"))
            parities.append(Cat(before, parity[1:]))
        return [
            Cat(held[width:], mixed[i][1:] ^ parities[(i - 1) % 5][1:] ^ parities[(i + 1) % 5][:-1])
            for i, held in enumerate(state)
        ]
