"""The sponge's datapath."""

from amaranth.hdl import Module, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from .functions import MAX_RATE
from .round import LANE_BITS, LANES, keccak_round

BLOCK = data.ArrayLayout(LANE_BITS, MAX_RATE)


class KeccakState(wiring.Component):
    """The state, a round a cycle, and a copy of its rate part for output.

    With `step`, the state becomes round(state) ^ `constant` ^ `block`, so a permutation's last
    round also absorbs the next block, and a step from zero loads the first. `block` counts only
    without `skip_block`. `capture` puts the same result in `captured`; `clear` zeroes the state
    instead of updating it. All act one cycle after they are given, so that they fan out from
    registers, and `block` is read then. Holding a reset for two cycles zeroes everything.
    """

    block: data.View
    skip_block: Signal
    constant: Signal
    step: Signal
    capture: Signal
    clear: Signal
    captured: data.View

    def __init__(self) -> None:
        super().__init__(
            {
                "block": In(BLOCK),
                "skip_block": In(1),
                "constant": In(LANE_BITS),
                "step": In(1),
                "capture": In(1),
                "clear": In(1),
                "captured": Out(BLOCK),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()

        def lanes(name: str, count: int) -> list[Signal]:
            return [Signal(LANE_BITS, name=f"{name}{i}", reset_less=True) for i in range(count)]

        state, captured = lanes("state", LANES), lanes("captured", MAX_RATE)
        # A reset acts through these, so it needs no wire of its own to each bit.
        stepping, capturing, clearing = Signal(), Signal(init=1), Signal(init=1)
        m.d.sync += [stepping.eq(self.step), capturing.eq(self.capture), clearing.eq(self.clear)]

        absorbing, constant = Signal(), Signal(LANE_BITS)
        m.d.sync += [absorbing.eq(~self.skip_block), constant.eq(self.constant)]
        addend = [self.block[index] & absorbing.replicate(LANE_BITS) for index in range(MAX_RATE)]
        addend[0] ^= constant

        result = keccak_round(m, state, addend)
        with m.If(clearing):
            m.d.sync += [lane.eq(0) for lane in state]
        with m.Elif(stepping):
            m.d.sync += [lane.eq(value) for lane, value in zip(state, result, strict=True)]
        with m.If(capturing):
            m.d.sync += [lane.eq(value) for lane, value in zip(captured, result, strict=False)]
        m.d.comb += [self.captured[index].eq(lane) for index, lane in enumerate(captured)]
        return m
