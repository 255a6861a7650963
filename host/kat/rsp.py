"""The response files of NIST's post-quantum project, replayed from each entry's seed."""

import io
import re
from typing import Any

from pqcore.schemes import PARAMETER_SETS, Frodo

from ..device import Device
from .cases import Case, Check, Failure, Record, scheme_of, unsupported
from .drbg import SEED_BYTES, Drbg


def read_cases(source: str, text: str) -> list[Case]:
    comments, entries = _parse(text)

    # Sizes cannot tell ML-KEM from round-3 Kyber, so only the heading says what a file is for.
    if name := next(filter(None, map(_set_named, comments)), None):
        name = _without_salt(name, entries[0]) or name
        check = _CHECKS[PARAMETER_SETS[name].kind]
    elif aes := next((comment for comment in comments if comment.endswith("-AES")), None):
        check = unsupported(f"{aes} is unsupported, as there is no AES unit")
    elif comments:
        check = unsupported(f"{comments[0]} is not implemented")
    else:
        raise ValueError("no heading names the scheme: add one such as '# ML-KEM-768'")
    records = [
        Record({"parameterSet": name}, entry, {"count": index})
        for index, entry in enumerate(entries)
    ]
    try:
        return [Case(source, "count", record.number("count"), record, check) for record in records]
    except Failure as error:
        raise ValueError(str(error)) from None


def _set_named(heading: str) -> str | None:
    """Upstream writes qTesla-p-I and NewHope512-CCAKEM."""
    names = {name.casefold(): name for name in PARAMETER_SETS}
    return names.get(heading.casefold().removesuffix("kem"))


def _without_salt(name: str, entry: dict[str, Any]) -> str | None:
    """eFrodoKEM's files are headed FrodoKEM too. Only their ciphertexts are shorter."""
    other = PARAMETER_SETS.get(f"e{name}")
    is_other = isinstance(other, Frodo) and len(entry.get("ct", "")) == 2 * other.ciphertext_bytes
    return f"e{name}" if is_other else None


def _parse(text: str) -> tuple[list[str], list[dict[str, Any]]]:
    """The comments, and each entry's fields."""
    comments: list[str] = []
    entries: list[dict[str, list[str]]] = []
    field = ""
    for number, line in enumerate(map(str.strip, io.StringIO(text, newline=None)), start=1):
        if not line or line.startswith("["):
            continue
        if line.startswith("#"):
            comments.append(line.lstrip("# \t"))
        elif "=" in line:
            field, _, value = map(str.strip, line.partition("="))
            if not entries or field in entries[-1]:
                entries.append({})
            entries[-1][field] = [value]
        elif field not in ("", "count") and re.fullmatch("[0-9A-Fa-f]+", line):  # wrapped hex
            entries[-1][field].append(line)
        else:
            raise ValueError(f"line {number} is not of the form 'name = value'")
    if not entries:
        raise ValueError("it has no entries")
    return comments, [{name: "".join(lines) for name, lines in e.items()} for e in entries]


def _generator(record: Record) -> Drbg:
    seed = record.hex("seed")
    if len(seed) != SEED_BYTES:
        raise Failure(f"'seed' has {len(seed)} bytes, not {SEED_BYTES}")
    return Drbg(seed)


def _replay_kem(device: Device, record: Record) -> None:
    kem, drbg = device.kem(scheme_of(device, record)), _generator(record)
    public_key, secret_key = kem.keygen(seed=b"".join(map(drbg.draw, kem.parameters.seed_draws)))
    ciphertext, secret = kem.encaps(public_key, coins=drbg.draw(kem.parameters.coins_bytes))
    record.expect({"pk": public_key, "sk": secret_key, "ct": ciphertext, "ss": secret})
    if kem.decaps(secret_key, ciphertext) != secret:
        raise Failure("wrong ss from decapsulation")


def _replay_signature(device: Device, record: Record) -> None:
    signer, drbg = device.signer(scheme_of(device, record)), _generator(record)
    message = record.hex("msg")
    public_key, secret_key = signer.keygen(seed=drbg.draw(signer.parameters.seed_bytes))
    signature = signer.sign(secret_key, message, coins=drbg.draw(signer.parameters.coins_bytes))
    record.expect({"pk": public_key, "sk": secret_key, "sm": signature + message})
    signer.verify(public_key, message, signature)


_CHECKS: dict[str, Check] = {"kem": _replay_kem, "signature": _replay_signature}
