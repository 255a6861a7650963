"""Each bad input gets an error that names the cause, and the next request works."""

import hashlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from pqcore.host import Device, Error, InvalidInput, InvalidSignature
from pqcore.host.link import open_link
from pqcore.host.oracles import KEMS, SIGNERS
from pqcore.requests import Flag, Operation, Reply, Request
from pqcore.schemes import PARAMETER_SETS, MessageFormat
from pqcore.status import Status

KEM, DSA = "ML-KEM-512", "ML-DSA-44"
KEM_ID, DSA_ID = PARAMETER_SETS[KEM].id, PARAMETER_SETS[DSA].id
EK, DK = KEMS[KEM].key_derive(bytes(64))
SECRET, CIPHERTEXT = KEMS[KEM]._encaps_internal(EK, bytes(32))
PK, SK = SIGNERS[DSA].key_derive(bytes(32))
SIGNATURE = SIGNERS[DSA].sign(SK, b"", deterministic=True)
LONG = bytes(40_000)  # more than any mailbox


def assert_works(device):
    assert device.kem(KEM).decaps(DK, CIPHERTEXT) == SECRET


# What the error names, the right size, and a call with that argument.
SIZED = [
    ("seed", 64, lambda kem, dsa, bad: kem.keygen(seed=bad)),
    ("coins", 32, lambda kem, dsa, bad: kem.encaps(EK, coins=bad)),
    ("public key", len(EK), lambda kem, dsa, bad: kem.encaps(bad)),
    ("public key", len(EK), lambda kem, dsa, bad: kem.check_public_key(bad)),
    ("secret key", len(DK), lambda kem, dsa, bad: kem.decaps(bad, CIPHERTEXT)),
    ("secret key", len(DK), lambda kem, dsa, bad: kem.check_secret_key(bad)),
    ("ciphertext", len(CIPHERTEXT), lambda kem, dsa, bad: kem.decaps(DK, bad)),
    ("seed", 32, lambda kem, dsa, bad: dsa.keygen(seed=bad)),
    ("coins", 32, lambda kem, dsa, bad: dsa.sign(SK, b"", coins=bad)),
    ("secret key", len(SK), lambda kem, dsa, bad: dsa.sign(bad, b"")),
    ("secret key", len(SK), lambda kem, dsa, bad: dsa.sign(bad, LONG)),
    ("public key", len(PK), lambda kem, dsa, bad: dsa.verify(bad, b"", SIGNATURE)),
    ("public key", len(PK), lambda kem, dsa, bad: dsa.verify(bad, LONG, SIGNATURE)),
    ("mu", 64, lambda kem, dsa, bad: dsa.sign_mu(SK, bad)),
    ("mu", 64, lambda kem, dsa, bad: dsa.verify_mu(PK, bad, SIGNATURE)),
    ("signature", len(SIGNATURE), lambda kem, dsa, bad: dsa.verify(PK, b"", bad)),
]


@pytest.mark.parametrize(("what", "size", "call"), SIZED)
def test_wrong_length(device, what, size, call):
    error = InvalidSignature if what == "signature" else InvalidInput
    for length in (0, size - 1, size + 1, 100_000):
        with pytest.raises(error, match=f"{what} .*expected {size} bytes, got {length}$"):
            call(device.kem(KEM), device.signer(DSA), bytes(length))
        assert_works(device)


def test_a_valid_signature_with_more_after_it_is_not_valid(device):
    for extra in (b"\0", LONG):
        with pytest.raises(InvalidSignature):
            device.signer(DSA).verify(PK, b"", SIGNATURE + extra)


@pytest.mark.parametrize("message", [b"", LONG], ids=["short", "streamed"])
@pytest.mark.parametrize("length", [256, 100_000])
def test_long_context(device, message, length):
    signer, cause = device.signer(DSA), f"context .*at most 255 bytes, got {length}"
    with pytest.raises(InvalidInput, match=cause):
        signer.sign(SK, message, context=bytes(length))
    with pytest.raises(InvalidInput, match=cause):
        signer.verify(PK, message, SIGNATURE, context=bytes(length))
    assert_works(device)


def test_other_bad_arguments(device):
    with pytest.raises(InvalidInput, match="takes no coins"):
        device.signer(DSA).sign(SK, b"", coins=bytes(32), deterministic=True)
    with pytest.raises(InvalidInput, match="unknown pre-hash 'MD5'"):
        device.signer(DSA).sign(SK, b"", prehash="MD5")
    with pytest.raises(InvalidInput, match="lacks the key encapsulation scheme 'ML-DSA-44'"):
        device.kem(DSA)
    with pytest.raises(InvalidInput, match="seed"):
        device.seed(bytes(31))
    assert_works(device)


def test_a_pre_hash_needs_its_oid(device):
    for data in (b"", bytes(32), bytes.fromhex("0609608648016503040201")):
        request = Request(
            Operation.DSA_SIGN,
            DSA_ID,
            format=MessageFormat.PREHASH,
            key=SK,
            random=bytes(32),
            data=data,
        )
        assert Reply.decode(device.link.exchange(request.encode())).status == Status.BAD_ARGUMENT


def test_a_message_whose_source_fails(device):
    def source():
        yield LONG
        raise OSError("unplugged")

    with pytest.raises(OSError, match="unplugged"):
        device.signer(DSA).sign(SK, source())
    assert_works(device)


def test_a_call_from_within_a_stream_ends_it(device):
    def source():
        yield LONG
        assert_works(device)

    with pytest.raises(Error, match="another call ended it"):
        device.hash("SHA3-256", source())


def test_threads_take_turns_even_across_streams(device):
    def work(number):
        message = bytes([number]) + LONG
        assert device.hash("SHA3-256", message) == hashlib.sha3_256(message).digest()
        assert_works(device)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(work, range(3)))


def test_the_firmware_trusts_no_host():
    """On a build without ML-DSA, and never seeded."""
    with open_link("sim", profile="compact", schemes=["ml-kem"]) as link:
        decaps = Request(Operation.KEM_DECAPS, KEM_ID, key=DK, data=CIPHERTEXT).encode()
        refusals = [
            (decaps[:1], Status.BAD_REQUEST),
            (decaps[:-1], Status.BAD_REQUEST),
            (decaps[:-8], Status.BAD_REQUEST),
            (decaps + bytes(8), Status.BAD_REQUEST),
            (bytes([len(Operation)]) + decaps[1:], Status.BAD_REQUEST),
            (decaps[:1] + b"\x80" + decaps[2:], Status.BAD_REQUEST),
            (decaps[:6] + b"\xff\xff" + decaps[8:], Status.BAD_REQUEST),
            (b"\xff" * link.capacity, Status.BAD_REQUEST),
            (Request(Operation.FORGET, key=bytes(8)), Status.BAD_REQUEST),
            (Request(Operation.KEM_DECAPS, KEM_ID, flags=Flag.PREPARED), Status.BAD_REQUEST),
            (Request(Operation.KEM_KEYGEN, 99, random=bytes(64)), Status.UNKNOWN_SCHEME),
            (Request(Operation.KEM_DECAPS, DSA_ID, key=DK), Status.UNKNOWN_SCHEME),
            (Request(Operation.DSA_KEYGEN, DSA_ID, random=bytes(32)), Status.UNKNOWN_SCHEME),
            (Request(Operation.DSA_SIGN, KEM_ID, key=SK), Status.UNKNOWN_SCHEME),
            (Request(Operation.KEM_KEYGEN, KEM_ID, flags=Flag.USE_GENERATOR), Status.UNSEEDED),
            (Request(Operation.HASH, 99), Status.BAD_ARGUMENT),
            (Request(Operation.STREAM_WRITE, data=b"text"), Status.NO_STREAM),
            (Request(Operation.HASH, output_bytes=0xFFFF), Status.NO_SPACE),
            (Request(Operation.HASH, data=bytes(link.capacity - 16)), Status.NO_SPACE),
            (Request(Operation.HASH, flags=Flag.IN_RAM, output_bytes=10_000), Status.NO_SPACE),
        ]
        for request, status in refusals:
            encoded = request.encode() if isinstance(request, Request) else request
            reply = Reply.decode(link.exchange(encoded))
            assert (reply.status, reply.output) == (status, b"")
            assert Reply.decode(link.exchange(decaps)).output == SECRET

        device = Device(link)
        assert device.info.schemes == tuple(KEMS)
        with pytest.raises(InvalidInput, match="lacks the signature scheme 'ML-DSA-44'"):
            device.signer(DSA)
