"""The sieve's datapath: from bytes to coefficients, one candidate a cycle."""

from typing import Any

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic.general import subtract_multiples
from ..arithmetic.modular import add_if_negative, choose, delayed
from ..commands import Rule
from ..config import EngineConfig
from ..ports import WORD_BYTES
from ..rings import Ring
from ..samplers.gaussian import SearchSampler, gaussian_table
from ..schemes import qtesla_sets
from ..stream.splitter import FieldSplitter

PIECE_BITS = 31  # of a Gaussian's number, in each four bytes; the first piece is the highest
CENTRED_BYTES = 3
MAGNITUDE_BITS = 8


def uniform_bits(ring: Ring) -> int:
    """Of a candidate. A small q takes two whole bytes, and accepts several multiples of itself."""
    return max(ring.bits, 16)


class Candidates(wiring.Component):
    """While `enable`, judges a candidate from `i` each cycle, and says so on `taken`, in bytes.

    Those that pass come on `coefficient` with `valid`, within `latency` cycles, and cannot be held
    back. A secret's come with their `magnitude`. `command` holds until they have; `flush` drops
    any bytes that are left.
    """

    command: data.View
    enable: Signal
    flush: Signal
    i: stream.Interface
    stride: Signal
    taken: Signal
    valid: Signal
    coefficient: Signal
    magnitude: Signal

    def __init__(self, config: EngineConfig) -> None:
        self.config, self._sets = config, qtesla_sets(config.rings)
        tables = [gaussian_table(s.sigma, s.precision, s.tail_cut) for s in self._sets]
        self._search = SearchSampler(tables) if tables else None
        self.latency = 8 + (self._search.latency if self._search else 0)
        super().__init__(
            {
                "command": In(config.command),
                "enable": In(1),
                "flush": In(1),
                "i": In(stream.Signature(8 * WORD_BYTES)),
                "stride": Out(range(2 * WORD_BYTES + 1)),
                "taken": Out(1),
                "valid": Out(1),
                "coefficient": Out(config.coefficient_bits),
                "magnitude": Out(MAGNITUDE_BITS),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, command = self.config, self.command
        uniform_bytes = -(-max(map(uniform_bits, config.rings)) // 8)
        strides: dict[Rule, Any] = {Rule.UNIFORM: uniform_bytes}
        if self._search:
            strides |= {Rule.CENTRED: CENTRED_BYTES, Rule.SHORT: 1}
        splitter = FieldSplitter(lanes=1, widths=[8 * size for size in strides.values()])
        m.submodules.splitter = splitter
        pieces = [4 * s.precision // PIECE_BITS for s in self._sets] or [uniform_bytes]
        strides[Rule.GAUSSIAN] = choose(command.ring, pieces)
        is_rule = {rule: delayed(m, command.rule == rule, name=rule.name.lower()) for rule in Rule}
        splits = ~is_rule[Rule.GAUSSIAN]
        m.d.sync += self.stride.eq(
            choose(command.rule, [strides.get(r, uniform_bytes) for r in Rule])
        )
        m.d.comb += [
            splitter.flush.eq(self.flush),
            splitter.i.valid.eq(self.i.valid & splits),
            splitter.i.payload.eq(self.i.payload),
            self.i.ready.eq(splitter.i.ready),
            splitter.take.valid.eq(self.enable & splits),
            splitter.take.payload.eq(8 * self.stride),
            self.taken.eq(splitter.take.valid & splitter.take.ready),
        ]

        q = delayed(m, choose(command.ring, [ring.q for ring in config.rings]), name="q")
        field = splitter.fields[0]
        self._uniform(m, field, splitter.valid & is_rule[Rule.UNIFORM], q)
        if self._search:
            signed = [
                self._centred(m, field, splitter.valid & is_rule[Rule.CENTRED]),
                (splitter.valid & is_rule[Rule.SHORT], field[:8].as_signed()),
                self._gaussian(m, self._search, is_rule[Rule.GAUSSIAN]),
            ]
            value: Value = Const(0)
            for valid, option in signed:
                value |= Mux(valid, option, 0)
            value = delayed(m, value, name="signed")
            valid = Cat(valid for valid, _ in signed).any()
            m.d.sync += self.magnitude.eq(abs(value[:MAGNITUDE_BITS].as_signed()))
            with m.If(delayed(m, valid, name="signed_valid", reset_less=False)):
                m.d.sync += self.valid.eq(1)
                m.d.sync += self.coefficient.eq(add_if_negative(value, q, config.coefficient_bits))
        return m

    def _uniform(self, m: Module, field: Value, valid: Value, q: Value) -> None:
        rings, ring = self.config.rings, self.command.ring
        multiples = [(1 << uniform_bits(r)) // r.q for r in rings]
        steps = (max(multiples) - 1).bit_length()
        mask = choose(ring, [(1 << uniform_bits(r)) - 1 for r in rings])
        limit = choose(ring, [r.q * multiple for r, multiple in zip(rings, multiples, strict=True)])
        x = delayed(m, field & mask, name="x")
        passes = delayed(m, valid, name="judging", reset_less=False) & (x < limit)
        m.d.sync += [
            self.valid.eq(delayed(m, passes, steps, name="passes", reset_less=False)),
            self.coefficient.eq(subtract_multiples(m, x, q, steps, name="reduced")),
        ]

    def _centred(self, m: Module, field: Value, valid: Value) -> tuple[Value, Value]:
        """x - B for B = 2^(bits - 1) - 1, unless that is B + 1."""
        mask = Cat(self.command.bits > bit for bit in range(8 * CENTRED_BYTES))
        mask = delayed(m, mask, name="mask")
        x = field[: len(mask)] & mask
        passes = delayed(m, valid & (x != mask), name="within", reset_less=False)
        return passes, delayed(m, x - mask[1:], name="centred")

    def _gaussian(self, m: Module, search: SearchSampler, wanted: Value) -> tuple[Value, Value]:
        """Takes whole words, of two pieces each. The first piece's top bit is the sign."""
        m.submodules.search = search
        word, second = self.i.payload, Signal()
        pair = Cat(word[32:][:PIECE_BITS], word[:PIECE_BITS])
        last = second | (self.stride == WORD_BYTES)
        negative, complete = Signal(), Signal()
        m.d.comb += search.table.eq(self.command.ring)
        m.d.sync += complete.eq(0)
        with m.If(wanted):
            m.d.comb += [
                self.i.ready.eq(self.enable),
                self.taken.eq(self.enable & self.i.valid & last),
            ]
        with m.If(wanted & self.enable & self.i.valid):
            m.d.sync += [second.eq(~last), complete.eq(last)]
            with m.If(second):
                m.d.sync += search.number[: len(pair)].eq(pair)
            with m.Else():
                m.d.sync += search.number.eq(pair.shift_left(len(search.number) - len(pair)))
                m.d.sync += negative.eq(word[PIECE_BITS])
        with m.If(self.flush):
            m.d.sync += second.eq(0)
        negative = delayed(m, negative, search.latency, name="negative")
        valid = delayed(m, complete, search.latency, name="complete", reset_less=False)
        return valid, Mux(negative, -search.magnitude, search.magnitude)
