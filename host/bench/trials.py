"""Fresh random inputs for each operation, with a check of its result.

The check is by an independent library where there is one, and otherwise by a round trip.
"""

import os
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from ..device import Device
from ..keys import PreparedKey
from ..oracles import ORACLES, drawing, is_valid

MESSAGE_BYTES = 32
COINS_BYTES = 32
_FIXED_MESSAGE = bytes(MESSAGE_BYTES)  # for round trips, whose keys and coins are fresh


class Trial(NamedTuple):
    call: Callable[[Any], Any]  # one operation on the device; the same each time it is called
    key: bytes  # the call's argument; for key generation, the seed
    is_right: Callable[[Any], bool]
    prepare: Callable[[bytes], PreparedKey] | None = None
    other_bytes: int = 0  # of the call's other arguments


def _kem_keygen(device: Device, scheme: str) -> Trial:
    kem, seed = device.kem(scheme), os.urandom(64)
    keys = drawing(scheme, seed).keygen()
    return Trial(lambda seed: kem.keygen(seed=seed), seed, lambda result: result == keys)


def _encaps(device: Device, scheme: str) -> Trial:
    kem, oracle = device.kem(scheme), ORACLES[scheme]
    public_key, secret_key = oracle.keygen()
    return Trial(
        partial(kem.encaps, coins=os.urandom(COINS_BYTES)),
        public_key,
        lambda result: oracle.decaps(secret_key, result[0]) == result[1],
        kem.prepare_public_key,
        COINS_BYTES,
    )


def _decaps(device: Device, scheme: str) -> Trial:
    kem, oracle = device.kem(scheme), ORACLES[scheme]
    public_key, secret_key = oracle.keygen()
    secret, ciphertext = oracle.encaps(public_key)
    return Trial(
        partial(kem.decaps, ciphertext=ciphertext),
        secret_key,
        lambda result: result == secret,
        kem.prepare_secret_key,
        len(ciphertext),
    )


def _dsa_keygen(device: Device, scheme: str) -> Trial:
    signer, seed = device.signer(scheme), os.urandom(32)
    keys = drawing(scheme, seed).keygen()
    return Trial(lambda seed: signer.keygen(seed=seed), seed, lambda result: result == keys)


def _sign(device: Device, scheme: str) -> Trial:
    signer, message = device.signer(scheme), os.urandom(MESSAGE_BYTES)
    public_key, secret_key = ORACLES[scheme].keygen()
    coins = os.urandom(signer.parameters.coins_bytes)
    return Trial(
        partial(signer.sign, message=message, coins=coins),
        secret_key,
        partial(is_valid, scheme, public_key, message),
        signer.prepare_secret_key,
        MESSAGE_BYTES + len(coins),
    )


def _verify(device: Device, scheme: str) -> Trial:
    signer, message = device.signer(scheme), os.urandom(MESSAGE_BYTES)
    public_key, secret_key = ORACLES[scheme].keygen()
    signature = ORACLES[scheme].sign(secret_key, message)
    return Trial(
        partial(signer.verify, message=message, signature=signature),
        public_key,
        lambda _: True,  # a refusal raises
        signer.prepare_public_key,
        MESSAGE_BYTES + len(signature),
    )


def _round_trip_keygen(device: Device, scheme: str) -> Trial:
    kem = device.kem(scheme)

    def work_together(keys: tuple[bytes, bytes]) -> bool:
        ciphertext, secret = kem.encaps(keys[0])
        return kem.decaps(keys[1], ciphertext) == secret

    seed = os.urandom(kem.parameters.seed_bytes)
    return Trial(lambda seed: kem.keygen(seed=seed), seed, work_together)


def _round_trip_encaps(device: Device, scheme: str) -> Trial:
    kem = device.kem(scheme)
    (public_key, secret_key), coins = kem.keygen(), os.urandom(kem.parameters.coins_bytes)
    return Trial(
        partial(kem.encaps, coins=coins),
        public_key,
        lambda result: kem.decaps(secret_key, result[0]) == result[1],
        other_bytes=len(coins),
    )


def _round_trip_decaps(device: Device, scheme: str) -> Trial:
    kem = device.kem(scheme)
    public_key, secret_key = kem.keygen()
    ciphertext, secret = kem.encaps(public_key)
    return Trial(
        partial(kem.decaps, ciphertext=ciphertext),
        secret_key,
        lambda result: result == secret,
        other_bytes=len(ciphertext),
    )


def _signs_for(device: Device, scheme: str, public_key: bytes, signature: bytes) -> bool:
    device.signer(scheme).verify(public_key, _FIXED_MESSAGE, signature)
    return True  # a refusal raises


def _round_trip_signing_keygen(device: Device, scheme: str) -> Trial:
    signer = device.signer(scheme)
    return Trial(
        lambda seed: signer.keygen(seed=seed),
        os.urandom(signer.parameters.seed_bytes),
        lambda keys: _signs_for(device, scheme, keys[0], signer.sign(keys[1], _FIXED_MESSAGE)),
    )


def _round_trip_sign(device: Device, scheme: str) -> Trial:
    signer = device.signer(scheme)
    public_key, secret_key = signer.keygen()
    return Trial(
        partial(signer.sign, message=_FIXED_MESSAGE, coins=os.urandom(COINS_BYTES)),
        secret_key,
        partial(_signs_for, device, scheme, public_key),
        other_bytes=MESSAGE_BYTES + COINS_BYTES,
    )


def _round_trip_verify(device: Device, scheme: str) -> Trial:
    signer = device.signer(scheme)
    public_key, secret_key = signer.keygen()
    signature = signer.sign(secret_key, _FIXED_MESSAGE)
    return Trial(
        partial(signer.verify, message=_FIXED_MESSAGE, signature=signature),
        public_key,
        lambda _: True,  # a refusal raises
        other_bytes=MESSAGE_BYTES + len(signature),
    )


Trials = dict[str, Callable[[Device, str], Trial]]

_BY_ROUND_TRIP: Trials = {
    "keygen": _round_trip_keygen,
    "encaps": _round_trip_encaps,
    "decaps": _round_trip_decaps,
}

# By flow, in the order of the rows in peers.py.
TRIALS: dict[str, Trials] = {
    "kem": {"keygen": _kem_keygen, "encaps": _encaps, "decaps": _decaps},
    "dsa": {"keygen": _dsa_keygen, "sign": _sign, "verify": _verify},
    **dict.fromkeys(("saber", "frodo", "newhope"), _BY_ROUND_TRIP),
    "qtesla": {
        "keygen": _round_trip_signing_keygen,
        "sign": _round_trip_sign,
        "verify": _round_trip_verify,
    },
}
