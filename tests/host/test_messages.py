import array
import io
import itertools

import pytest

from pqcore.host import InvalidInput, external_mu
from pqcore.host.messages import pieces
from pqcore.host.oracles import SIGNERS


@pytest.mark.parametrize("length", [0, 1, 7, 8, 9, 16, 20_000])
@pytest.mark.parametrize(
    "wrap",
    [bytes, bytearray, memoryview, io.BytesIO, lambda data: [data[:3], b"", data[3:]]],
    ids=["bytes", "bytearray", "memoryview", "file", "iterable"],
)
def test_only_the_last_piece_is_short(rng, wrap, length):
    message = rng.randbytes(length)
    *full, last = pieces(wrap(message), 8)
    assert b"".join([*full, last]) == message
    assert [*map(len, full), len(last)] == [8] * (length // 8) + [length % 8]


def test_pieces_are_read_as_they_are_needed():
    assert next(pieces(itertools.repeat(b"abc"), 4)) == b"abca"


def test_wide_items_count_as_their_bytes():
    words = array.array("I", range(5))
    assert b"".join(pieces(memoryview(words), 8)) == words.tobytes()


@pytest.mark.parametrize("message", ["", "text", io.StringIO("text"), [1, 2], 5, None])
def test_what_is_not_bytes_is_refused(message):
    with pytest.raises(TypeError):
        list(pieces(message, 8))


def test_external_mu(rng):
    oracle, message, context = SIGNERS["ML-DSA-44"], rng.randbytes(30_000), rng.randbytes(255)
    public_key, _ = oracle.key_derive(rng.randbytes(32))
    mu = external_mu(public_key, io.BytesIO(message), context=context)
    assert mu == oracle.prehash_external_mu(public_key, message, context)
    with pytest.raises(InvalidInput, match="context .* 256"):
        external_mu(public_key, message, context=bytes(256))
