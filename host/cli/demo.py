"""`pqcore demo`."""

import os
from collections.abc import Iterator

import typer

from pqcore.soc.profiles import DEFAULT_PROFILE

from ..device import Device
from ..errors import InvalidSignature
from .common import DEFAULT_SCHEMES, Profile, Schemes, Target, connect, output

app = typer.Typer()

Step = tuple[str, str, bool]  # the operation, what is claimed of its result, and whether that holds


@app.command()
def demo(
    target: Target = "sim", profile: Profile = DEFAULT_PROFILE, schemes: Schemes = DEFAULT_SCHEMES
) -> None:
    """Exchange a key and sign a message, and check each result."""
    with connect(target, profile, schemes) as device:
        info = device.info
        output.print(f"pqcore on {target}: {info.profile} profile, {info.clock_hz / 1e6:g} MHz")
        shown = {"ML-KEM-768": _exchange_key, "ML-DSA-65": _sign_message}
        shown |= dict.fromkeys(("Saber", "FrodoKEM-640-SHAKE", "FrodoKEM-640-Trivium"), _round_trip)
        for scheme, steps in shown.items():
            if scheme in info.schemes:
                output.print(f"\n{scheme}", style="bold")
                for step in steps(device, scheme):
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
    from ..oracles import KEMS

    kem, oracle = device.kem(scheme), KEMS[scheme]
    seed = os.urandom(kem.parameters.seed_bytes)
    public_key, secret_key = keys = kem.keygen(seed=seed)
    yield "keygen", "the same keys as kyber-py", keys == oracle.key_derive(seed)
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
    from ..oracles import SIGNERS

    signer, oracle = device.signer(scheme), SIGNERS[scheme]
    seed, message = os.urandom(signer.parameters.seed_bytes), b"Signed on a lattice coprocessor."
    public_key, secret_key = keys = signer.keygen(seed=seed)
    yield "keygen", "the same keys as dilithium-py", keys == oracle.key_derive(seed)
    signature = signer.sign(secret_key, message)
    yield "sign", "valid for dilithium-py", oracle.verify(public_key, message, signature)

    def accepts(text: bytes) -> bool:
        try:
            signer.verify(public_key, text, signature)
        except InvalidSignature:
            return False
        return True

    yield "verify", "accepted", accepts(message)
    yield "verify", "refused for a changed message", not accepts(message.upper())
