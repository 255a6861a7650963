"""FIPS 202 and the standards' samplers in plain integers, and a script that checks a unit by them.

Libraries stop SHA-3's output at the digest, where the unit goes on, so the sponge is here too.
"""

import itertools

from bench import Bench, make_config

from pqcore.commands import Distribution, Function, Op, encode
from pqcore.rings import DSA_RING, KEM_RING
from pqcore.sponge import SpongeUnit

N, KEM_Q, DSA_Q = 256, 3329, 8380417
RATE_AND_SUFFIX = {
    Function.SHAKE128: (168, 0x1F),
    Function.SHAKE256: (136, 0x1F),
    Function.SHA3_256: (136, 0x06),
    Function.SHA3_512: (72, 0x06),
    Function.CSHAKE128: (168, 0x04),
    Function.CSHAKE256: (136, 0x04),
}


def rotate(lane, bits):
    return (lane << bits % 64 | lane >> 64 - bits % 64) % 2**64


def permute(state):
    a = [int.from_bytes(state[8 * i : 8 * i + 8], "little") for i in range(25)]
    register = 1
    for _ in range(24):
        c = [a[x] ^ a[x + 5] ^ a[x + 10] ^ a[x + 15] ^ a[x + 20] for x in range(5)]
        a = [a[i] ^ c[(i - 1) % 5] ^ rotate(c[(i + 1) % 5], 1) for i in range(25)]
        x, y, carried = 1, 0, a[1]
        for t in range(24):
            x, y = y, (2 * x + 3 * y) % 5
            carried, a[x + 5 * y] = a[x + 5 * y], rotate(carried, (t + 1) * (t + 2) // 2)
        a = [a[i] ^ ~a[i // 5 * 5 + (i + 1) % 5] & a[i // 5 * 5 + (i + 2) % 5] for i in range(25)]
        for j in range(7):
            register = (register << 1 ^ (register >> 7) * 0x71) % 256
            a[0] ^= (register >> 1 & 1) << 2**j - 1
    return b"".join(lane.to_bytes(8, "little") for lane in a)


def sponge(function, message):
    """The endless output, byte by byte."""
    rate, suffix = RATE_AND_SUFFIX[function]
    padded = bytearray(message + bytes([suffix]) + bytes(-(len(message) + 1) % rate))
    padded[-1] |= 0x80
    state = bytes(200)
    for start in range(0, len(padded), rate):
        block = padded[start : start + rate].ljust(200, b"\0")
        state = permute(bytes(x ^ y for x, y in zip(state, block, strict=True)))
    while True:
        yield from state[:rate]
        state = permute(state)


def take(output, count):
    return bytes(itertools.islice(output, count))


def fields(output, width):
    bits = (byte >> bit & 1 for byte in output for bit in range(8))
    while True:
        yield sum(next(bits) << place for place in range(width))


def challenge(output, tau):
    signs, c = int.from_bytes(take(output, 8), "little"), [0] * N
    for step, i in enumerate(range(N - tau, N)):
        j = next(byte for byte in output if byte <= i)
        c[i] = c[j]
        c[j] = (-1) ** (signs >> step & 1)
    return c


def sample(distribution, output, tau=0):
    def binomial(eta):
        return ((x % 2**eta).bit_count() - (x >> eta).bit_count() for x in fields(output, 2 * eta))

    match distribution:
        case Distribution.UNIFORM_KEM:
            q, values = KEM_Q, (x for x in fields(output, 12) if x < KEM_Q)
        case Distribution.BINOMIAL_2:
            q, values = KEM_Q, binomial(2)
        case Distribution.BINOMIAL_3:
            q, values = KEM_Q, binomial(3)
        case Distribution.UNIFORM_DSA:
            q, values = DSA_Q, (x % 2**23 for x in fields(output, 24) if x % 2**23 < DSA_Q)
        case Distribution.BOUNDED_2:
            q, values = DSA_Q, (2 - x % 5 for x in fields(output, 4) if x < 15)
        case Distribution.BOUNDED_4:
            q, values = DSA_Q, (4 - x for x in fields(output, 4) if x < 9)
        case Distribution.MASK_17:
            q, values = DSA_Q, (2**17 - x for x in fields(output, 18))
        case Distribution.MASK_19:
            q, values = DSA_Q, (2**19 - x for x in fields(output, 20))
        case Distribution.CHALLENGE:
            q, values = DSA_Q, iter(challenge(output, tau))
    return [value % q for value in itertools.islice(values, N)]


class Script:
    """Collects commands, and works out what memory should hold after them.

    Inputs are the bench's random bytes below OUTPUTS. Outputs go above, with odd gaps between.
    """

    OUTPUTS = 4096

    def __init__(self, lanes=2, *, rings=(KEM_RING, DSA_RING), stall=0.0, **settings):
        config = make_config(lanes, rings, **settings)
        self.bench = Bench(SpongeUnit(config), config, stall=stall)
        self.commands, self.bytes, self.slots = [], {}, {}
        self.free = self.OUTPUTS
        self.function = Function.SHAKE128
        self.message = self.output = None

    def _append(self, function, data):
        if self.message is None:
            self.function, self.message, self.output = function, b"", None
        self.message += data

    def _close(self):
        output, self.message = sponge(self.function, self.message), None
        return output

    def absorb(self, function, address, length, align=0):
        self.commands.append(
            encode(Op.ABSORB, function=function, address=address, length=length, align=align)
        )
        self._append(function, self.bench.read(address, length))
        if align:
            rate = RATE_AND_SUFFIX[self.function][0]
            self._append(function, bytes(-len(self.message or b"") % rate))

    def absorb_word(self, function, word, count):
        self.commands.append(encode(Op.ABSORB_WORD, function=function, word=word, count=count))
        self._append(function, word.to_bytes(4, "little")[:count])

    def squeeze(self, function, length):
        """Returns the bytes expected."""
        address, self.free = self.free, self.free + length + 3
        self.commands.append(encode(Op.SQUEEZE, function=function, address=address, length=length))
        if self.output is None:
            self._append(function, b"")
            self.output = self._close()
        self.bytes[address] = take(self.output, length)
        return self.bytes[address]

    def sample(self, distribution, function, address=0, *, seed_words=4, nonce=0, count=0):
        dst = len(self.slots)
        self.commands.append(
            encode(
                Op.SAMPLE,
                dst=dst,
                distribution=distribution,
                function=function,
                address=address,
                seed_words=seed_words,
                nonce=nonce,
                count=count,
            )
        )
        seed = self.bench.read(address, 8 * seed_words)
        self._append(function, seed + nonce.to_bytes(2, "little")[:count])
        self.slots[dst] = sample(distribution, self._close(), tau=nonce)

    def check(self):
        """Runs the commands; nothing but their outputs may change."""
        expected = bytearray(self.bench.memory)
        for address, data in self.bytes.items():
            expected[address : address + len(data)] = data
        self.bench.run(self.commands)
        assert self.bench.memory == expected
        assert self.bench.slots == self.slots
        return self.bench
