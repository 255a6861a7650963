"""Works out which unit a command is for, whether it is legal, and what memory it touches."""

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic.modular import choose
from ..commands import (
    CHOICE_BYTES,
    COMMAND,
    FIRST_LONG_OP,
    SEED_BYTES,
    Combine,
    Kind,
    Op,
    byte_address,
    is_any,
    ops_of,
    ops_with,
)
from ..config import EngineConfig
from ..ports import WORD_BYTES
from ..repertoire import WHOLE_POLYNOMIAL_OPS
from .legality import fields_legal
from .registers import unit_instances

# Reads come before writes, so that a command never finds its own write in the scoreboard.
OPERANDS = ("a", "b", "source", "address", "dst")
BYTE_WRITERS = {Op.SQUEEZE, Op.COPY, Op.CLEAR, Op.SELECT} | ops_of(Kind.ENCODER) & ops_with(
    "address"
)


def resource_bits(config: EngineConfig) -> int:
    """A resource is a granule's number, or a slot's with the top bit set."""
    return (max(config.slots, config.memory_bytes // config.granule_bytes) - 1).bit_length() + 1


def decoded_layout(config: EngineConfig) -> data.StructLayout:
    resources = data.ArrayLayout(resource_bits(config), len(OPERANDS))
    return data.StructLayout(
        {
            "command": config.command,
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
                "i": In(stream.Signature(config.command)),
                "length": Out(COMMAND["length"].shape),
                "o": Out(stream.Signature(decoded_layout(config))),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, command, out = self.config, self.i.payload, self.o.payload

        # First cycle: the fields, and how much each operand covers.
        prepared, legal = Signal(), Signal()
        slots, length = Signal.like(command.terms), self.length
        places = {name: byte_address(command, name) for name in ("source", "address")}
        distance = Signal(signed(len(places["address"]) + 1))
        has = {name: Signal(name=f"has_{name}") for name in OPERANDS}
        m.d.sync += [
            prepared.eq(self.i.valid & ~self.i.ready),
            legal.eq(fields_legal(config, command)),
            slots.eq(Mux(self._has("terms"), command.terms - 1, 0)),
            length.eq(self._length()),
            distance.eq(places["address"] - places["source"]),
            *(has[name].eq(self._has(name)) for name in OPERANDS),
        ]
        written = self._widen(m, slots)
        with m.If(self._has("combine") & (command.combine == Combine.A)):
            m.d.sync += has["b"].eq(0)

        # Second cycle: the ranges.
        slot_mark = 1 << resource_bits(config) - 1
        shift = config.granule_bytes.bit_length() - 1
        spans, in_range, present = {}, [], []
        for name in OPERANDS:
            first = places[name] if name in places else command[name]
            if name in places:
                last = (first + length - 1)[: len(first) + 1]
                spans[name] = first[shift:], last[shift:-1]
                present.append(has[name] & (length != 0))
                in_range.append(~present[-1] | (last[config.address_bits :] == 0))
            else:
                last = first + written if name == "dst" else first + slots
                spans[name] = first | slot_mark, last | slot_mark
                present.append(has[name])
                in_range.append(~has[name] | (last[(config.slots - 1).bit_length() :] == 0))
        overlaps = (distance < length) & (distance + length > 0)
        in_range.append(~(overlaps & self._is(Op.COPY, Op.SELECT)))
        units = Cat(self._is_for(*instance) for instance in unit_instances(config).values())

        m.d.comb += self.i.ready.eq(prepared & ~self.o.valid)
        with m.If(~self.o.valid):
            m.d.sync += [
                self.o.valid.eq(prepared),
                out.command.eq(command),
                out.unit.eq(units),
                out.legal.eq(legal & Cat(in_range).all()),
                out.operands.eq(Cat(present)),
                out.writes_bytes.eq(self._is(*BYTE_WRITERS)),
                *(out.first[i].eq(spans[name][0]) for i, name in enumerate(OPERANDS)),
                *(out.last[i].eq(spans[name][1]) for i, name in enumerate(OPERANDS)),
            ]
        with m.Elif(self.o.ready):
            m.d.sync += self.o.valid.eq(0)
        return m

    def _widen(self, m: Module, read: Signal) -> Value:
        """Sets the further slots that `a` covers in a long ring, and returns those of `dst`."""
        config, command = self.config, self.i.payload
        if config.transform_n == config.n:
            return Const(0, 0)
        further = choose(command.ring, [config.slots_in(ring) - 1 for ring in config.rings])
        written = Signal.like(command.span)
        m.d.sync += written.eq(Mux(self._has("span"), command.span - 1, 0))
        with m.If(self._is(*WHOLE_POLYNOMIAL_OPS)):
            m.d.sync += [read.eq(further), written.eq(Mux(self._is(Op.VOTE), 0, further))]
        return written

    def _is(self, *ops: Op) -> Value:
        """An engine spends nothing on the long ops that it lacks."""
        return is_any(self.i.p, [op for op in ops if op < FIRST_LONG_OP or op in self.config.ops])

    def _is_for(self, kind: Kind, index: int) -> Value:
        long = {op for op in ops_of(kind) if op >= FIRST_LONG_OP}
        return self._is(*ops_of(kind) - long) & (self.i.p.unit == index) | self._is(*long)

    def _has(self, field: str) -> Value:
        return self._is(*ops_with(field))

    def _length(self) -> Value:
        """Bytes at `address`, and at `source`."""
        command = self.i.payload
        sizes = {
            "length": command.length,
            "seed_words": command.seed_words * WORD_BYTES,
            "width": command.width * (self.config.n // 8),
            "omega": command.omega + command.row + 1,
            "origin": SEED_BYTES,
        }
        if self.config.count(Kind.SIEVE):
            sizes["size"] = command.size
        length: Value = Const(0)
        if Op.SPARSE_CHOOSE in self.config.ops:
            length = Mux(self._is(Op.SPARSE_CHOOSE), CHOICE_BYTES, 0)
        for field, size in sizes.items():
            length |= Mux(self._has(field), size, 0)
        return length
