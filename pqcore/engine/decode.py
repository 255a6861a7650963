"""Works out which unit a command is for, whether it is legal, and what memory it touches."""

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic.modular import choose
from ..commands import (
    COMMAND,
    DEFINITIONS,
    Combine,
    Distribution,
    Function,
    Kind,
    Op,
    Rounding,
    has_field,
    is_any,
)
from ..config import EngineConfig
from ..ports import WORD_BYTES
from ..rings import DSA_RING, KEM_RING
from .registers import unit_instances

GRANULE_BYTES = 64  # the scoreboard tracks byte memory in pieces of this size

# Reads come before writes, so that a command never finds its own write in the scoreboard.
OPERANDS = ("a", "b", "source", "address", "dst")
BYTE_WRITERS = {Op.SQUEEZE, Op.COPY, Op.CLEAR, Op.SELECT} | {
    op for op, d in DEFINITIONS.items() if d.kind is Kind.ENCODER and "address" in d.fields
}

_ONE_RING_OPS = {
    KEM_RING: (Op.COMPRESS, Op.DECOMPRESS),
    DSA_RING: (
        *(Op.UNPACK_HIGH, Op.UNPACK_HINTS),
        *(op for op, definition in DEFINITIONS.items() if "rounding" in definition.fields),
    ),
}
_WIDEST = {Op.UNPACK_HIGH: 10, Op.COMPRESS: 11, Op.DECOMPRESS: 11}


def resource_bits(config: EngineConfig) -> int:
    """A resource is a granule's number, or a slot's with the top bit set."""
    return (max(config.slots, config.memory_bytes // GRANULE_BYTES) - 1).bit_length() + 1


def decoded_layout(config: EngineConfig) -> data.StructLayout:
    resources = data.ArrayLayout(resource_bits(config), len(OPERANDS))
    return data.StructLayout(
        {
            "command": COMMAND,
            "unit": len(unit_instances(config)),  # one-hot; zero for WIPE or an unknown unit
            "legal": 1,
            "operands": len(OPERANDS),  # which ones it has
            "writes_bytes": 1,
            "first": resources,
            "last": resources,
        }
    )


class CommandDecoder(wiring.Component):
    """Takes a command only with its result, at least two cycles after it was offered.

    By then `length` is the number of bytes that the command covers.
    """

    length: Signal
    i: stream.Interface
    o: stream.Interface

    def __init__(self, config: EngineConfig) -> None:
        self.config = config
        super().__init__(
            {
                "i": In(stream.Signature(COMMAND)),
                "length": Out(COMMAND["length"].shape),
                "o": Out(stream.Signature(decoded_layout(config))),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, command, out = self.config, self.i.payload, self.o.payload

        # First cycle: the fields, and how much each operand covers.
        prepared, fields_legal = Signal(), Signal()
        slots, length = Signal.like(command.terms), self.length
        distance = Signal(signed(len(command.address) + 1))
        has = {name: Signal(name=f"has_{name}") for name in OPERANDS}
        m.d.sync += [
            prepared.eq(self.i.valid & ~self.i.ready),
            fields_legal.eq(self._fields_legal()),
            slots.eq(Mux(command.op == Op.DOT, command.terms - 1, 0)),
            length.eq(self._length()),
            distance.eq(command.address - command.source),
            *(has[name].eq(self._has(name)) for name in OPERANDS),
        ]
        with m.If(self._has("combine") & (command.combine == Combine.A)):
            m.d.sync += has["b"].eq(0)

        # Second cycle: the ranges.
        slot_mark = 1 << resource_bits(config) - 1
        shift = GRANULE_BYTES.bit_length() - 1
        spans, in_range, present = {}, [], []
        for name in OPERANDS:
            first = getattr(command, name)
            if name in ("source", "address"):
                last = (first + length - 1)[: len(first) + 1]
                spans[name] = first[shift:], last[shift:-1]
                present.append(has[name] & (length != 0))
                in_range.append(~present[-1] | (last[config.address_bits :] == 0))
            else:
                last = first if name == "dst" else first + slots
                spans[name] = first | slot_mark, last | slot_mark
                present.append(has[name])
                in_range.append(~has[name] | (last[(config.slots - 1).bit_length() :] == 0))
        overlaps = (distance < length) & (distance + length > 0)
        in_range.append(~(overlaps & self._is(Op.COPY, Op.SELECT)))
        units = Cat(
            self._is(*(op for op, d in DEFINITIONS.items() if d.kind is kind))
            & (command.unit == index)
            for kind, index in unit_instances(config).values()
        )

        m.d.comb += self.i.ready.eq(prepared & ~self.o.valid)
        with m.If(~self.o.valid):
            m.d.sync += [
                self.o.valid.eq(prepared),
                out.command.eq(command),
                out.unit.eq(units),
                out.legal.eq(fields_legal & Cat(in_range).all()),
                out.operands.eq(Cat(present)),
                out.writes_bytes.eq(self._is(*sorted(BYTE_WRITERS))),
                *(out.first[i].eq(spans[name][0]) for i, name in enumerate(OPERANDS)),
                *(out.last[i].eq(spans[name][1]) for i, name in enumerate(OPERANDS)),
            ]
        with m.Elif(self.o.ready):
            m.d.sync += self.o.valid.eq(0)
        return m

    def _is(self, *ops: Op) -> Value:
        return is_any(self.i.p.op, ops)

    def _has(self, field: str) -> Value:
        return has_field(self.i.p.op, field)

    def _length(self) -> Value:
        """Bytes at `address`, and at `source`."""
        command = self.i.payload
        sizes = {
            "length": command.length,
            "seed_words": command.seed_words * WORD_BYTES,
            "width": command.width * (self.config.n // 8),
            "omega": command.omega + command.row + 1,
        }
        length: Value = Const(0)
        for field, size in sizes.items():
            length |= Mux(self._has(field), size, 0)
        return length

    def _fields_legal(self) -> Value:
        config, command, rings = self.config, self.i.payload, self.config.rings
        bits = choose(command.ring, [ring.q.bit_length() for ring in rings])
        distributions = [
            distribution
            for distribution in Distribution
            if (KEM_RING if distribution < Distribution.UNIFORM_DSA else DSA_RING) in rings
        ]
        samples = self._is(Op.SAMPLE)
        tau_legal = (command.count == 0) & (command.nonce != 0) & (command.nonce <= 64)
        rules = [  # (when it applies, what must hold)
            (self._has("ring"), command.ring < len(rings)),
            (self._has("function"), command.function <= max(Function)),
            (self._has("count"), command.count <= Mux(samples, 2, 4)),
            (samples, command.distribution.matches(*distributions)),
            (samples & (command.distribution == Distribution.CHALLENGE), tau_legal),
            (self._has("terms"), command.terms != 0),
            (self._has("combine"), command.combine <= max(Combine)),
            (self._is(Op.USE_HINTS, Op.MAKE_HINTS), command.combine == 0),
            (self._is(Op.USE_HINTS), command.rounding >= Rounding.GAMMA2_88),
            (self._has("width"), (command.width != 0) & (command.width <= bits)),
            (self._is(Op.UNPACK_CENTRED), command.width < bits),
            (self._has("log_bias"), command.log_bias < bits),
            (self._is(Op.WIPE), command.dst <= command.a),
            *((self._is(op), command.width <= widest) for op, widest in _WIDEST.items()),
        ]
        for ring, ops in _ONE_RING_OPS.items():
            if ring in rings:
                right_ring = command.ring == rings.index(ring)
                rules.append((self._is(*ops) & self._has("ring"), right_ring))
            else:
                rules.append((self._is(*ops), Const(0)))
        counts = {kind: index + 1 for kind, index in unit_instances(config).values()}
        for kind, count in (counts | {None: 1}).items():
            ops = tuple(op for op, d in DEFINITIONS.items() if d.kind is kind)
            rules.append((self._is(*ops), command.unit < count))
        return self._is(*Op) & Cat(~applies | holds for applies, holds in rules).all()
