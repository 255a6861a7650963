"""The values that each command's fields may take."""

from typing import Any

from amaranth.hdl import Cat, Mux, Value

from ..arithmetic.modular import choose
from ..codec.prime import MOST_COMPRESSED_BITS
from ..codec.rounding import MAX_COMPRESSED_BITS
from ..commands import (
    FIRST_LONG_OP,
    Combine,
    Distribution,
    Function,
    Kind,
    Op,
    Origin,
    Rounding,
    Rule,
    is_any,
    ops_of,
    ops_with,
)
from ..config import MATRIX_ROWS, EngineConfig
from ..repertoire import suits
from ..samplers.distributions import rules_for
from ..samplers.tables import FRODO_TABLES


def fields_legal(config: EngineConfig, command: Any) -> Value:
    """Whether the engine has this command, with these fields. Ranges in memory are judged apart."""
    rules = [(ops & config.ops, holds) for ops, holds in _rules(config, command)]
    obeyed = Cat(~is_any(command, ops) | holds for ops, holds in rules if ops)
    return is_any(command, config.ops) & obeyed.all()


def _rules(config: EngineConfig, command: Any) -> list[tuple[set[Op], Value]]:
    """Pairs of some commands and what must hold for them."""
    bits = choose(command.ring, [ring.bits for ring in config.rings])
    draws_challenge = command.distribution == Distribution.CHALLENGE
    tau_legal = (command.count == 0) & (command.nonce != 0) & (command.nonce <= 64)
    most_compressed = MOST_COMPRESSED_BITS if config.other_primes else MAX_COMPRESSED_BITS
    most_noise = config.fields.size // config.lanes if config.other_primes else bits
    rules = [
        (ops_with("ring"), command.ring < len(config.rings)),
        (ops_with("function"), command.function <= max(Function)),
        (ops_with("count"), command.count <= Mux(command.op == Op.SAMPLE, 2, 4)),
        ({Op.SAMPLE}, command.distribution.matches(*rules_for(config))),
        ({Op.SAMPLE}, ~draws_challenge | tau_legal),
        (ops_with("terms"), command.terms != 0),
        (ops_with("combine"), command.combine <= max(Combine)),
        ({Op.USE_HINTS, Op.MAKE_HINTS}, command.combine == 0),
        ({Op.USE_HINTS}, command.rounding >= Rounding.GAMMA2_88),
        (ops_with("width") - {Op.UNPACK_BINOMIAL}, (command.width != 0) & (command.width <= bits)),
        ({Op.UNPACK_CENTRED}, command.width < bits),
        (ops_with("log_bias"), command.log_bias < bits),
        ({Op.WIPE}, command.dst <= command.a),
        ({Op.UNPACK_HIGH}, command.width <= 10),
        ({Op.COMPRESS, Op.DECOMPRESS}, command.width <= most_compressed),
        (ops_with("shift"), command.width + command.shift <= bits),
        ({Op.UNPACK_BINOMIAL}, ~command.width[0] & (command.width != 0)),
        ({Op.UNPACK_BINOMIAL}, command.width <= most_noise),
        ({Op.SIEVE}, command.span != 0),
        ({Op.SIEVE}, (command.rule == Rule.UNIFORM) | (Op.SPARSE_CHOOSE in config.ops)),
        ({Op.SIEVE}, command.bits <= 24),
        ({Op.UNPACK_TABLE}, command.width == FRODO_TABLES[0].width),
        ({Op.UNPACK_TABLE}, command.table < len(FRODO_TABLES)),
    ]
    for index, ring in enumerate(config.rings):
        rules.append(
            ({op for op in ops_with("ring") if not suits(op, ring)}, command.ring != index)
        )
    for kind in (*Kind, None):
        short = {op for op in ops_of(kind) if op < FIRST_LONG_OP}
        rules.append((short, command.unit < (config.count(kind) if kind else 1)))
    if config.count(Kind.MATRIX):
        columns = command.columns
        rules += [
            (ops_with("columns"), (columns != 0) & (columns <= config.matrix_columns)),
            (ops_with("columns"), columns % MATRIX_ROWS == 0),
            (ops_with("rows"), command.rows != 0),
            (ops_with("origin"), (command.origin != Origin.TRIVIUM) | config.trivium),
            ({Op.MATRIX_SUM}, command.origin < Origin.SLOTS),
        ]
    return rules
