"""Joins fields of a run-time width into a string of bits.

Nothing here masks or fills with zeros. Bits beyond a string's length are arbitrary, and whoever
appends to the string replaces them. A shift can then be a rotation no wider than the string: bit
i of the shifted string is bit i of the rotated one, repeated end to end.
"""

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ..arithmetic.modular import choose, delayed
from ..config import EngineConfig
from ..ports import WORD_BYTES
from .settings import Settings

WORD_BITS = 8 * WORD_BYTES


def chunk_layout(config: EngineConfig) -> data.StructLayout:
    """The fields of one word of coefficients, lined up with the 64-bit words that they fall in.

    They begin at bit `position` * lanes of `bits` repeated end to end, and complete `words` words.
    """
    bits = config.lanes * config.coefficient_bits
    most_words = (WORD_BITS - config.lanes + bits) // WORD_BITS
    return data.StructLayout(
        {"bits": bits, "position": range(WORD_BITS // config.lanes), "words": range(most_words + 1)}
    )


class Packer(wiring.Component):
    """The grouping of ByteEncode (FIPS 203, Algorithm 5) and SimpleBitPack, a word every cycle.

    The low `width` bits of each of `fields` are in `chunk` `latency` cycles later. A polynomial
    fills whole words, so the next begins at position 0. `start` is as for `Settings`.
    """

    width: Signal
    start: Signal
    valid: Signal
    fields: data.View
    chunk: data.View

    def __init__(self, config: EngineConfig) -> None:
        self.config = config
        self._layout = chunk_layout(config)
        width_bits = config.coefficient_bits.bit_length()
        self._join_cycles = width_bits // 2 + 1
        self._align_cycles = (self._layout["position"].width + 1) // 2
        self.latency = exact_log2(config.lanes) * self._join_cycles + self._align_cycles
        super().__init__(
            {
                "width": In(width_bits),
                "start": In(1),
                "valid": In(1),
                "fields": In(config.word),
                "chunk": Out(self._layout),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        settings = Settings(m, self.start)
        strings, stage = list(self.fields), 0
        while len(strings) > 1:
            strings = self._join_pairs(m, settings, stage, strings)
            stage += self._join_cycles

        position = Signal.like(self.chunk.position)
        end = position + settings.at(stage, self.width, name="width")
        with m.If(delayed(m, self.valid, stage, name="valid", reset_less=False)):
            m.d.sync += position.eq(end)

        bits = strings[0]
        for level in range(self._align_cycles):
            digit = delayed(m, position[2 * level :][:2], level, name=f"digit{level}")
            bits = _rotate(bits, digit, self.config.lanes << 2 * level)
            bits = delayed(m, bits, name=f"aligned{level}")
        m.d.comb += [
            self.chunk.bits.eq(bits),
            self.chunk.position.eq(delayed(m, position, self._align_cycles, name="position")),
            self.chunk.words.eq(delayed(m, end[len(position) :], self._align_cycles, name="words")),
        ]
        return m

    def _join_pairs(
        self, m: Module, settings: Settings, stage: int, strings: list[Value]
    ) -> list[Value]:
        """Appends each odd string to the even one before it, at one LUT a bit in each cycle."""
        fields = self.config.lanes // len(strings)  # in each string
        lows, highs = strings[0::2], strings[1::2]
        last = self._join_cycles - 1
        for level in range(last + 1):
            name = f"stage{stage + level}"
            digit = settings.at(stage + level, self.width[2 * level :][:2], name=f"{name}_digit")
            highs = [_rotate(high, digit, fields << 2 * level) for high in highs]
            if level < last:  # the last digit has one bit at most, and shares the merge's LUTs
                lows = [delayed(m, low, name=f"{name}_low") for low in lows]
                highs = [delayed(m, high, name=f"{name}_high") for high in highs]

        in_field = Cat(self.width > bit for bit in range(self.config.coefficient_bits))
        within = settings.at(stage + last, in_field, name=f"stage{stage + last}_within")
        joined = []
        for low, high in zip(lows, highs, strict=True):
            merged = [Mux(within[i // fields], low[i], high[i]) for i in range(len(low))]
            joined.append(delayed(m, Cat(*merged, high), name=f"stage{stage + last}_joined"))
        return joined


def _rotate(value: Value, digit: Value, stride: int) -> Value:
    """`value` rotated left by `digit` * `stride` bits."""
    return choose(digit, [value.rotate_left(stride * i) for i in range(1 << len(digit))])
