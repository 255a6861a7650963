"""Random legal commands, crowded into a few slots and bytes so that they collide."""

from pqcore.commands import COMMAND, DEFINITIONS, Distribution, Kind, Op, encode
from pqcore.samplers.distributions import RULES

SLOTS = 12
FIRST_BYTE, BYTES = 10240, 6144  # past any request that the tests send
KEM, DSA = 0, 1
MOST_TIMES = 3


def random_command(rng, config):
    """A command that stays in range for MOST_TIMES repetitions."""
    op = rng.choice([op for op in sorted(config.ops) if op is not Op.WIPE or rng.random() < 0.05])
    definition = DEFINITIONS[op]
    ring = rng.choice([KEM, DSA])
    if op in (Op.COMPRESS, Op.DECOMPRESS):
        ring = KEM
    elif "rounding" in definition.fields or op is Op.UNPACK_HIGH:
        ring = DSA
    distribution = rng.choice(list(RULES))
    challenge = op is Op.SAMPLE and distribution is Distribution.CHALLENGE
    address, source = rng.sample([0, BYTES // 2], 2)  # a COPY must not overlap itself
    values = {
        "ring": ring,
        "dst": rng.randrange(SLOTS - MOST_TIMES),
        "a": rng.randrange(SLOTS - 2 * MOST_TIMES),
        "b": rng.randrange(SLOTS - MOST_TIMES),
        "terms": rng.randint(1, 2),
        "address": FIRST_BYTE + address + rng.randrange(700),
        "source": FIRST_BYTE + source + rng.randrange(700),
        "length": rng.choice([0, 1, 64, rng.randrange(700)]),
        "function": rng.randrange(6),
        "distribution": distribution,
        "seed_words": rng.randrange(9),
        "nonce": rng.randint(1, 60),
        "count": 0 if challenge else rng.randint(0, 2 if op is Op.SAMPLE else 4),
        "width": rng.randint(1, 10 if ring == KEM or op is Op.UNPACK_HIGH else 22),
        "log_bias": rng.randrange(11),
        "combine": rng.randrange(3),
        "rounding": rng.randint(2 if op in (Op.USE_HINTS, Op.MAKE_HINTS) else 0, 3),
        "omega": rng.randint(1, 80),
        "row": rng.randrange(4),
    }
    if op is Op.WIPE:
        values["a"] = values["dst"]
    fields = {
        name: values[name] if name in values else rng.getrandbits(COMMAND[name].width)
        for name in definition.fields
    }
    units = {Kind.SPONGE: config.sponges, Kind.MULTIPLIER: config.multipliers}
    return op, fields | {"unit": rng.randrange(units.get(definition.kind, 1))}


def repetitions(op, fields, times, by_rows=False):
    """What `commands.REPEAT` says that a repeated command stands for."""
    size = fields.get("length", 32 * fields.get("width", 0))
    steps = {"dst": 1, "a": fields.get("terms", 1), "b": op is not Op.DOT, "row": 1}
    steps |= {"address": size, "source": size, "nonce": 256 if by_rows else 1}
    for index in range(times):
        yield encode(op, **{name: v + index * steps.get(name, 0) for name, v in fields.items()})
