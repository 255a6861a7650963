"""Fresh random inputs for each operation, with an independent check of its result."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from ..device import Device
from ..oracles import KEMS, SIGNERS, is_valid

MESSAGE_BYTES = 32


class Trial(NamedTuple):
    call: Callable[[], Any]  # one operation on the device; the same each time it is called
    is_right: Callable[[Any], bool]


def _kem_keygen(device: Device, scheme: str) -> Trial:
    seed = os.urandom(64)
    keys = KEMS[scheme].key_derive(seed)
    return Trial(partial(device.kem(scheme).keygen, seed=seed), lambda result: result == keys)


def _encaps(device: Device, scheme: str) -> Trial:
    public_key, secret_key = KEMS[scheme].keygen()
    return Trial(
        partial(device.kem(scheme).encaps, public_key, coins=os.urandom(32)),
        lambda result: KEMS[scheme].decaps(secret_key, result[0]) == result[1],
    )


def _decaps(device: Device, scheme: str) -> Trial:
    public_key, secret_key = KEMS[scheme].keygen()
    secret, ciphertext = KEMS[scheme].encaps(public_key)
    return Trial(
        partial(device.kem(scheme).decaps, secret_key, ciphertext), lambda result: result == secret
    )


def _dsa_keygen(device: Device, scheme: str) -> Trial:
    seed = os.urandom(32)
    keys = SIGNERS[scheme].key_derive(seed)
    return Trial(partial(device.signer(scheme).keygen, seed=seed), lambda result: result == keys)


def _sign(device: Device, scheme: str) -> Trial:
    public_key, secret_key = SIGNERS[scheme].keygen()
    message = os.urandom(MESSAGE_BYTES)
    return Trial(
        partial(device.signer(scheme).sign, secret_key, message, coins=os.urandom(32)),
        partial(is_valid, scheme, public_key, message),
    )


def _verify(device: Device, scheme: str) -> Trial:
    public_key, secret_key = SIGNERS[scheme].keygen()
    message = os.urandom(MESSAGE_BYTES)
    signature = SIGNERS[scheme].sign(secret_key, message)
    return Trial(
        partial(device.signer(scheme).verify, public_key, message, signature),
        lambda _: True,  # a refusal raises
    )


# By family, in the order of the rows in peers.py.
TRIALS: dict[str, dict[str, Callable[[Device, str], Trial]]] = {
    "ml-kem": {"keygen": _kem_keygen, "encaps": _encaps, "decaps": _decaps},
    "ml-dsa": {"keygen": _dsa_keygen, "sign": _sign, "verify": _verify},
}
