"""How signing scales with the length of the message."""

import os
import tempfile
import time
import tracemalloc
from collections.abc import Iterator
from dataclasses import dataclass

from ..device import Device
from ..errors import Error
from ..messages import external_mu
from ..oracles import is_valid

SCHEME = "ML-DSA-65"
SIZES = (1_000, 1_000_000, 10_000_000)


@dataclass(frozen=True)
class LongMessage:
    scheme: str
    size: int
    cycles: int
    seconds: float  # with the file streamed to the device
    peak_host_bytes: int  # that Python allocated meanwhile
    external_mu_seconds: float  # with the host hashing it


def sign_long_messages(device: Device) -> Iterator[LongMessage]:
    signer = device.signer(SCHEME)
    public_key, secret_key = signer.keygen()
    for size in SIZES:
        message, coins = os.urandom(size), os.urandom(32)
        with tempfile.TemporaryFile() as file:
            file.write(message)
            file.seek(0)
            tracemalloc.start()
            start = time.perf_counter()
            signature = signer.sign(secret_key, file, coins=coins)
            seconds, cycles = time.perf_counter() - start, device.last_cycles
            _, peak = tracemalloc.get_traced_memory()
            tracemalloc.stop()

            file.seek(0)
            start = time.perf_counter()
            same = signer.sign_mu(secret_key, external_mu(public_key, file), coins=coins)
            mu_seconds = time.perf_counter() - start
        if same != signature or not is_valid(SCHEME, public_key, message, signature):
            raise Error(f"{SCHEME} gave a wrong signature for {size} bytes")
        yield LongMessage(SCHEME, size, cycles, seconds, peak, mu_seconds)
