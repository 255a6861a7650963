"""The C library on buffers of every alignment, in byte memory and in ordinary RAM."""

import hashlib
import itertools
import random
import struct
from enum import IntEnum
from functools import cache
from pathlib import Path

import pytest
from depth import both_depths
from forgery import forger

from pqcore.commands import Function, Op, encode
from pqcore.host.link import Link
from pqcore.host.oracles import KEMS, SIGNERS
from pqcore.host.transport import SimulatorTransport
from pqcore.schemes import PARAMETER_SETS
from pqcore.sim.image import build_image
from pqcore.sim.simulator import Simulator
from pqcore.soc.profiles import PROFILES, Build
from pqcore.status import Status

Call = IntEnum(
    "Call", "KEM_KEYGEN ENCAPS DECAPS DSA_KEYGEN SIGN VERIFY MU HASH HASH_AFTER_COMMAND", start=0
)
HEADER = struct.Struct("<5I4x10I")  # as in caller.c
HASHES = {
    Function.SHAKE128: hashlib.shake_128,
    Function.SHAKE256: hashlib.shake_256,
    Function.SHA3_256: hashlib.sha3_256,
    Function.SHA3_512: hashlib.sha3_512,
}
both_memories = pytest.mark.parametrize("in_ram", [False, True], ids=["bytes", "ram"])


class Output(bytes):
    """A buffer that the call must fill with these bytes."""


class Caller:
    def __init__(self, link):
        self.link, self.rng = link, random.Random(0)

    def check(self, call, algorithm, *buffers, in_ram, offset=0, status=Status.OK, after_zeroize=0):
        """Buffer i starts `offset` + 3 i bytes into a word. Nothing around it may change."""
        given, expected, places = b"", b"", []
        for index, buffer in enumerate([*buffers, *[b""] * (5 - len(buffers))]):
            gap = self.rng.randbytes(8 + (offset + 3 * index - len(given)) % 8)
            places += [HEADER.size + len(given) + len(gap), len(buffer)]
            given += gap + (self.rng.randbytes(len(buffer)) if type(buffer) is Output else buffer)
            expected += gap + buffer
        tail = self.rng.randbytes(8 + -len(given) % 8)
        header = HEADER.pack(0xFF, call, algorithm, in_ram, after_zeroize, *places)
        reply = self.link.exchange(header + given + tail)
        assert Status(reply[0]) == status, (call, places)
        assert status != Status.OK or reply[HEADER.size :] == expected + tail, (call, places)


@pytest.fixture(scope="module", params=PROFILES)
def caller(request):
    image = build_image(Build(request.param), application=[Path(__file__).with_name("caller.c")])
    with Link(SimulatorTransport(Simulator(image))) as link:
        yield Caller(link)


def lengths_around(*boundaries, reach):
    lengths = (boundary + step for boundary in boundaries for step in range(-reach, reach + 1))
    return sorted({length for length in lengths if length >= 0})


def with_offsets(items, complete):
    """Each item at every alignment, or at one that changes from item to item."""
    if complete:
        return itertools.product(items, range(8))
    return zip(items, itertools.cycle([0, 3, 6, 1, 4, 7, 2, 5, 1]))


def digest(function, message, length):
    state = HASHES[function](message)
    return Output(state.digest() if state.digest_size else state.digest(length))


@both_depths
@both_memories
@pytest.mark.parametrize("function", HASHES, ids=lambda function: function.name)
def test_hashes(caller, rng, function, in_ram, complete):
    """From RAM, messages and outputs pass in pieces of 1024 bytes."""
    rate = HASHES[function]().block_size
    lengths = lengths_around(0, 8, rate, reach=9 if complete else 1)
    if function == Function.SHAKE256:
        lengths += lengths_around(2 * rate, 1024, *complete * [2048], reach=1)
    for length, offset in with_offsets(lengths, complete):
        message = rng.randbytes(length)
        buffers = digest(function, message, length), message
        caller.check(Call.HASH, function, *buffers, in_ram=in_ram, offset=offset)


@both_depths
@both_memories
def test_contexts_and_messages_in_a_stream(caller, rng, in_ram, complete):
    """mu hashes 66 bytes, then the context and then the message, at 136 bytes a block."""
    lengths = lengths_around(0, 6, 136 - 66, 2 * 136 - 66, reach=9 if complete else 1)
    pairs = [(context, -(66 + context) % 136) for context in [*lengths, 254, 255]]
    pairs += [(0, message) for message in lengths]
    for pair, offset in with_offsets(pairs, complete):
        context, message = map(rng.randbytes, pair)
        mu = digest(Function.SHAKE256, bytes(65) + bytes([len(context)]) + context + message, 64)
        cut = rng.choice([len(message), rng.randint(0, len(message))])
        buffers = mu, message[cut:], message[:cut], context
        caller.check(Call.MU, 0, *buffers, in_ram=in_ram, offset=offset)


@both_depths
@both_memories
def test_contexts_and_messages_in_one_call(caller, rng, in_ram, complete):
    name = "ML-DSA-44"  # the sets share this code
    for pair, offset in with_offsets([(1, 68), (70, 0), (255, 1025)], complete):
        context, message = map(rng.randbytes, pair)
        signature = forger(name).sign([0] * 1024, [[]] * 4, message=message, context=context)
        buffers = signature, forger(name).public_key, message, context
        caller.check(Call.VERIFY, PARAMETER_SETS[name].id, *buffers, in_ram=in_ram, offset=offset)


@cache
def calls_of(name):
    scheme, rng = PARAMETER_SETS[name].id, random.Random(name)
    seed, coins = rng.randbytes(64), rng.randbytes(32)
    if name.startswith("ML-KEM"):
        public_key, secret_key = KEMS[name].key_derive(seed)
        secret, ciphertext = KEMS[name]._encaps_internal(public_key, coins)
        return [
            (Call.KEM_KEYGEN, scheme, Output(public_key), Output(secret_key), seed),
            (Call.ENCAPS, scheme, Output(ciphertext), Output(secret), public_key, coins),
            (Call.DECAPS, scheme, Output(secret), secret_key, ciphertext),
        ]
    public_key, secret_key = SIGNERS[name].key_derive(seed[:32])
    signature = SIGNERS[name]._sign_internal(secret_key, b"\0\3apptext", coins)
    return [
        (Call.DSA_KEYGEN, scheme, Output(public_key), Output(secret_key), seed[:32]),
        (Call.SIGN, scheme, Output(signature), secret_key, b"text", b"app", coins),
        (Call.VERIFY, scheme, signature, public_key, b"text", b"app"),
    ]


@both_depths
@both_memories
def test_keys_ciphertexts_and_signatures(caller, rng, in_ram, complete):
    for call in [*calls_of("ML-KEM-512"), *calls_of("ML-DSA-44")]:
        for offset in range(8) if complete else [rng.randrange(8)]:
            caller.check(*call, in_ram=in_ram, offset=offset)


@both_depths
def test_a_call_straight_after_a_zeroize(caller, complete):
    """The wipe is still under way as the call copies its inputs to byte memory."""
    short_hash = Call.HASH, Function.SHA3_256, digest(Function.SHA3_256, b"text", 32), b"text"
    for call in [*calls_of("ML-KEM-512"), *calls_of("ML-DSA-44"), short_hash]:
        for turns in (1, 10, 100) if complete else [1]:
            caller.check(*call, in_ram=True, after_zeroize=turns)


@pytest.mark.parametrize(
    ("command", "times"),
    [
        pytest.param(0, 0, id="zeros"),
        pytest.param(2**64 - 1, 2**32 - 1, id="ones"),
        pytest.param(encode(Op.DOT, terms=0), 0, id="field"),
        pytest.param(encode(Op.COPY, source=0xFFFF, length=0xFFFF), 0, id="address"),
        pytest.param(encode(Op.NTT, dst=255, a=255, unit=3), 0, id="unit"),
        pytest.param(encode(Op.COMPARE, length=0x4000), 31, id="repeated past the end"),
    ],
)
def test_an_illegal_command_is_an_engine_fault(caller, command, times):
    function, words = Function.SHA3_256, struct.pack("<QI", command, times)
    buffers = digest(function, b"text", 32), b"text", words
    fault = Status.ENGINE_FAULT
    caller.check(Call.HASH_AFTER_COMMAND, function, *buffers, in_ram=False, status=fault)
    caller.check(*calls_of("ML-KEM-512")[-1], in_ram=False)
