"""The sponge construction: FIPS 202, Algorithm 8, on blocks that are already padded."""

from amaranth.hdl import Module, Signal, Value
from amaranth.lib import data, enum, stream, wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic.modular import choose
from ..boundaries import in_own_luts
from ..commands import Function
from .functions import MAX_RATE, last_lane
from .round import LANE_BITS, ROUND_CONSTANTS, ROUNDS
from .state import BLOCK, KeccakState


def header_layout(most_blocks: int) -> data.StructLayout:
    return data.StructLayout(
        {
            "function": Function,
            "final": 1,  # the block ends its message; only then do the next two fields count
            "limited": 1,  # give just the first `blocks` blocks of output; or else all after those
            "blocks": range(most_blocks + 1),
        }
    )


HEADER = header_layout(7)


class Phase(enum.Enum, shape=2):
    EMPTY = 0
    ABSORBING = 1
    SQUEEZING = 2


class KeccakCore(wiring.Component):
    """Hashes one message after another, at 24 cycles a block and one more a message.

    `header` is read one cycle after a transfer on `i`, and `block` two. After a message's final
    block its output comes on `o`, a lane at a time, while the next permutation runs. The consumer
    ends each output with a pulse on `close`, at any time after its first lane has been offered.

    A limited message gives up the state with its last block of output, so the next one is under
    way before `close`. `exhausted` says that all of such an output has been taken. `abort` then
    forgets that message and any later one, in place of `close`.
    """

    i: stream.Interface
    header: data.View
    block: data.View
    o: stream.Interface
    close: Signal
    exhausted: Signal
    abort: Signal

    def __init__(self, header: data.StructLayout = HEADER) -> None:
        super().__init__(
            {
                "i": In(stream.Signature(0)),
                "header": In(header),
                "block": In(BLOCK),
                "o": Out(stream.Signature(LANE_BITS)),
                "close": In(1),
                "exhausted": Out(1),
                "abort": In(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.state = state = KeccakState()
        occupied = Signal()  # `state.captured` holds, or is about to hold, lanes not yet read
        released = Signal()  # the open output's message has left the state
        function = Signal(Function)
        self._schedule(m, state, function, occupied=occupied, released=released)
        self._read_out(m, state, function, occupied=occupied)
        m.d.comb += self.exhausted.eq(released & ~occupied & ~self.o.valid)
        return m

    def _schedule(
        self, m: Module, state: KeccakState, function: Signal, *, occupied: Signal, released: Signal
    ) -> None:
        """Rounds 0 to 22 run freely; round 23 waits for a block to absorb, or room for its own."""
        phase = Signal(Phase)
        index = Signal(range(ROUNDS + 1), init=ROUNDS)  # ROUNDS, with no constant, while empty
        running = Signal()  # index < 23
        no_block = Signal(init=1)
        limited, blocks = Signal(), Signal.like(self.header.blocks)
        skipping, last_block = Signal(), Signal()  # these have a whole permutation to settle
        m.d.sync += [
            no_block.eq(~(self.i.valid & self.i.ready) | self.abort),
            skipping.eq(~limited & (blocks != 0)),
            last_block.eq(limited & (blocks == 1)),
        ]

        room = (self.close & released) | ~(self.close | occupied | released)
        squeezed = (phase == Phase.SQUEEZING) & ~running & (room | skipping)
        releasing = squeezed & last_block
        nearly_absorbed = (phase == Phase.ABSORBING) & index.matches(ROUNDS - 2, ROUNDS - 1)
        m.d.comb += [
            state.block.eq(self.block),
            state.skip_block.eq(no_block),
            state.constant.eq(choose(index, [*ROUND_CONSTANTS, 0])),
            state.step.eq(running | squeezed | ~no_block),
            state.capture.eq(squeezed & ~skipping & ~self.abort),
            state.clear.eq(releasing | (self.close & ~released) | self.abort),
            self.i.ready.eq((phase == Phase.EMPTY) | nearly_absorbed | state.clear),
        ]

        with m.If(running):
            m.d.sync += [index.eq(index + 1), running.eq(index != ROUNDS - 2)]
        with m.Elif(state.step):
            m.d.sync += [index.eq(0), running.eq(1)]
        with m.If(squeezed & (blocks != 0)):
            m.d.sync += blocks.eq(blocks - 1)
        with m.If(~no_block):
            m.d.sync += [
                phase.eq(Phase.ABSORBING),
                function.eq(self.header.function),
                limited.eq(self.header.limited),
                blocks.eq(self.header.blocks),
            ]
            with m.If(self.header.final):
                m.d.sync += phase.eq(Phase.SQUEEZING)
        with m.If(state.clear):
            m.d.sync += [phase.eq(Phase.EMPTY), index.eq(ROUNDS), running.eq(0)]
        m.d.sync += released.eq((released & ~self.close | releasing) & ~self.abort)

    def _read_out(
        self, m: Module, state: KeccakState, function: Signal, *, occupied: Signal
    ) -> None:
        """Offers the captured lanes in turn."""
        capturing, readable = Signal(), Signal()
        lane, last = Signal(range(MAX_RATE)), Signal(range(MAX_RATE))
        m.d.sync += capturing.eq(state.capture)
        selected = select_lane(m, lane, list(state.captured))

        with m.If(~self.o.valid | self.o.ready):
            m.d.sync += [self.o.valid.eq(readable), self.o.payload.eq(selected)]
            with m.If(readable):
                m.d.sync += lane.eq(lane + 1)
                with m.If(lane == last):
                    m.d.sync += [lane.eq(0), readable.eq(0), occupied.eq(0)]
        with m.If(capturing):
            # A message that follows at once changes `function` only at the end of this cycle.
            m.d.sync += [readable.eq(1), last.eq(last_lane(function))]
        with m.If(self.close):
            m.d.sync += [lane.eq(0), readable.eq(0), occupied.eq(0), self.o.valid.eq(0)]
        with m.If(state.capture):
            m.d.sync += occupied.eq(1)


def select_lane(m: Module, index: Value, lanes: list[Value]) -> Value:
    """lanes[index], four to a LUT."""
    for low in range(0, len(index), 2):
        groups = [lanes[first : first + 4] for first in range(0, len(lanes), 4)]
        lanes = [
            in_own_luts(m, f"select{low}_{number}", choose(index[low : low + 2], group))
            if len(group) == 4
            else choose(index[low : low + 2], group)
            for number, group in enumerate(groups)
        ]
    return lanes[0]
