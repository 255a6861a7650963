"""`pqcore demo`."""

import os
from collections.abc import Iterator

import typer

from pqcore.soc.profiles import DEFAULT_PROFILE

from ..device import Device
from ..errors import InvalidSignature
from ..signer import Signer
from .common import DEFAULT_SCHEMES, Profile, Schemes, Target, connect, output

app = typer.Typer()

MESSAGE = b"Signed on a lattice coprocessor."

Step = tuple[str, str, bool]  # the operation, what is claimed of its result, and whether that holds


@app.command()
def demo(
    target: Target = "sim", profile: Profile = DEFAULT_PROFILE, schemes: Schemes = DEFAULT_SCHEMES
) -> None:
    """Exchange a key and sign a message, and check each result."""
    with connect(target, profile, schemes) as device:
        info = device.info
        output.print(f"pqcore on {target}: {info.profile} profile, {info.clock_hz / 1e6:g} MHz")
        task = device.debug.build.config.task
        for scheme, steps in _SHOWN.items():
            if scheme in info.schemes:
                output.print(f"\n{scheme}", style="bold")
                for step in _one_task(device, scheme, task) if task else steps(device, scheme):
                    _report(device, *step)


def _report(device: Device, operation: str, claim: str, holds: bool) -> None:
    cycles = device.last_cycles
    microseconds = cycles / device.info.clock_hz * 1e6
    output.print(f"  {operation:8}{cycles:8,} cycles{microseconds:8.1f} µs  ", end="")
    if not holds:
        output.print(f"WRONG: expected {claim}", style="red")
        raise typer.Exit(1)
    output.print(f"ok: {claim}", style="green")


def _exchange_key(device: Device, scheme: str) -> Iterator[Step]:
    from ..oracles import ORACLES, drawing

    kem, oracle = device.kem(scheme), ORACLES[scheme]
    seed = os.urandom(kem.parameters.seed_bytes)
    public_key, secret_key = keys = kem.keygen(seed=seed)
    yield "keygen", "the same keys as kyber-py", keys == drawing(scheme, seed).keygen()
    ciphertext, secret = kem.encaps(public_key)
    yield "encaps", "the same secret as kyber-py", secret == oracle.decaps(secret_key, ciphertext)
    yield "decaps", "the same secret on both sides", secret == kem.decaps(secret_key, ciphertext)


def _round_trip(device: Device, scheme: str) -> Iterator[Step]:
    """No maintained library has these schemes; `pqcore kat` checks them against their vectors."""
    kem = device.kem(scheme)
    public_key, secret_key = kem.keygen()
    yield "keygen", "a secret key that holds its public key", public_key in secret_key
    ciphertext, secret = kem.encaps(public_key)
    yield "encaps", "a secret that is not in the ciphertext", secret not in ciphertext
    yield "decaps", "the same secret on both sides", secret == kem.decaps(secret_key, ciphertext)
    changed = bytes([ciphertext[0] ^ 1]) + ciphertext[1:]
    yield "decaps", "another for a changed ciphertext", secret != kem.decaps(secret_key, changed)


def _sign_message(device: Device, scheme: str) -> Iterator[Step]:
    from ..oracles import drawing, is_valid

    signer = device.signer(scheme)
    seed = os.urandom(signer.parameters.seed_bytes)
    public_key, secret_key = keys = signer.keygen(seed=seed)
    yield "keygen", "the same keys as dilithium-py", keys == drawing(scheme, seed).keygen()
    signature = signer.sign(secret_key, MESSAGE)
    yield "sign", "valid for dilithium-py", is_valid(scheme, public_key, MESSAGE, signature)
    yield from _verify(signer, public_key, signature)


def _one_task(device: Device, scheme: str, task: str) -> Iterator[Step]:
    from ..bench.trials import TRIALS

    trial = TRIALS["dsa"][task](device, scheme)
    yield task, "as dilithium-py has it", trial.is_right(trial.call(trial.key))


def _sign_and_verify(device: Device, scheme: str) -> Iterator[Step]:
    """As `_round_trip`, for qTESLA."""
    signer = device.signer(scheme)
    public_key, secret_key = signer.keygen()
    yield "keygen", "two keys with one public seed", public_key[-32:] in secret_key
    first, signature = (signer.sign(secret_key, MESSAGE) for _ in range(2))
    yield "sign", "another signature each time", signature != first
    yield from _verify(signer, public_key, signature)


def _verify(signer: Signer, public_key: bytes, signature: bytes) -> Iterator[Step]:
    def accepts(text: bytes) -> bool:
        try:
            signer.verify(public_key, text, signature)
        except InvalidSignature:
            return False
        return True

    yield "verify", "accepted", accepts(MESSAGE)
    yield "verify", "refused for a changed message", not accepts(MESSAGE.upper())


_SHOWN = {  # a set of each family
    **dict.fromkeys(("ML-KEM-768", "Kyber768"), _exchange_key),
    **dict.fromkeys(("ML-DSA-65", "Dilithium3"), _sign_message),
    **dict.fromkeys(("Saber", "FrodoKEM-640-SHAKE", "FrodoKEM-640-Trivium"), _round_trip),
    "NewHope1024-CCA": _round_trip,
    "qTESLA-p-I": _sign_and_verify,
}
