import hashlib

import pytest
from Crypto.Hash import cSHAKE128, cSHAKE256

from pqcore.host import InvalidInput

RATES = {"SHA3-256": 136, "SHA3-512": 72, "SHAKE128": 168, "SHAKE256": 136}


def reference(function, message, length):
    state = hashlib.new(function.lower().replace("-", "_").replace("shake", "shake_"), message)
    return state.digest() if length is None else state.digest(length)


@pytest.mark.parametrize(("function", "rate"), RATES.items())
def test_lengths_around_words_blocks_and_the_mailbox(device, rng, function, rate):
    length = rate + 1 if function.startswith("SHAKE") else None
    mailbox = device.info.mailbox_bytes
    for size in [*range(10), rate - 1, rate, rate + 1, 2 * rate, mailbox - 64, mailbox + 1]:
        message = rng.randbytes(size)
        assert device.hash(function, message, length) == reference(function, message, length)


@pytest.mark.parametrize("length", [0, 1, 167, 168, 169, 70_001])
def test_output_of_any_length(device, length):
    assert device.hash("SHAKE128", b"text", length) == reference("SHAKE128", b"text", length)


@pytest.mark.parametrize("customization_bytes", [0, 1, 31, 32, 129, 161, 400])
@pytest.mark.parametrize("bits", [128, 256])
def test_cshake(device, rng, bits, customization_bytes):
    message, customization = rng.randbytes(200), rng.randbytes(customization_bytes)
    oracle = {128: cSHAKE128, 256: cSHAKE256}[bits]
    digest = device.hash(f"cSHAKE{bits}", message, 50, customization=customization)
    assert digest == oracle.new(message, customization).read(50)
    digest = device.hash(f"cSHAKE{bits}", message, 50, name=b"KMAC", customization=customization)
    assert digest == oracle._new(message, customization, b"KMAC").read(50)


@pytest.mark.parametrize(
    ("function", "options", "cause"),
    [
        ("MD5", {}, "unknown hash"),
        ("SHA3-224", {}, "does not have the rate of SHA3-224"),
        ("SHA3-384", {}, "does not have the rate of SHA3-384"),
        ("SHAKE128", {"length": 1 << 40}, "limit of 64 MiB"),
        ("SHAKE128", {}, "needs the length"),
        ("SHAKE128", {"length": -1}, "needs the length"),
        ("SHA3-256", {"length": 33}, "gives 32 bytes"),
        ("SHA3-256", {"customization": b"x"}, "not one of its allowed values"),
        ("cSHAKE128", {"length": 1, "customization": bytes(100_000)}, "mailbox"),
    ],
)
def test_bad_arguments(device, function, options, cause):
    with pytest.raises(InvalidInput, match=cause):
        device.hash(function, b"text", **options)
    assert device.hash("SHA3-256", b"text") == hashlib.sha3_256(b"text").digest()
