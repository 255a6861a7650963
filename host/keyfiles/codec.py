"""Keys to and from the bytes of a file. The content tells the format; a name is never consulted."""

from typing import TypeVar

from ..errors import InvalidInput
from ..formats import Form, Format, from_raw_or_hex, hex_line
from ..reading import as_text
from . import der, pem
from .keys import PrivateKey, PublicKey, find_set

_CONTENTS = {
    der.PUBLIC: "a public key",
    der.PRIVATE: "a private key",
    "ENCRYPTED PRIVATE KEY": "an encrypted private key (decrypt it with `openssl pkey`)",
    "CERTIFICATE": "a certificate (take its key out with `openssl x509 -pubkey -noout`)",
    "PKCS12": "a PKCS#12 bundle (take its key out with `openssl pkcs12 -noenc`)",
}


def choose_format(scheme: str, format: str | None = None) -> Format:
    """`format` if the scheme can be written in it. By default PEM, or raw for want of an OID."""
    name = find_set(scheme).name
    if format is None:
        return Format.PEM if name in der.OIDS else Format.RAW
    if format not in list(Format):
        raise InvalidInput(f"unknown format {format!r}: choose from {', '.join(Format)}")
    if format in (Format.PEM, Format.DER) and name not in der.OIDS:
        raise InvalidInput(f"{name} has no OID, so its keys are raw or hex, not {format.upper()}")
    return Format(format)


def choose_form(scheme: str, format: Format, form: str | None = None) -> Form:
    """`form` if the format can hold it. By default the seed, where a standard defines one."""
    if form is None:
        return Form.SEED if find_set(scheme).name in der.OIDS else Form.EXPANDED
    if form not in list(Form):
        raise InvalidInput(f"unknown form {form!r}: choose from {', '.join(Form)}")
    if form == Form.BOTH and format in (Format.RAW, Format.HEX):
        raise InvalidInput(f"a {format} file holds the seed or the expanded key, not both")
    return Form(form)


def encode_public_key(key: PublicKey, format: str | None = None) -> bytes:
    format = choose_format(key.scheme, format)
    bare = format in (Format.RAW, Format.HEX)
    return _dress(key.key if bare else der.encode_public(key), format, der.PUBLIC)


def encode_private_key(
    key: PrivateKey, format: str | None = None, form: str | None = None
) -> bytes:
    format = choose_format(key.scheme, format)
    if form is None and None in (key.seed, key.expanded):
        form = Form.SEED if key.seed else Form.EXPANDED
    form = choose_form(key.scheme, format, form)
    parts = {"seed": key.seed, "expanded": key.expanded}
    parts = parts if form is Form.BOTH else {form: parts[form]}
    if missing := [name for name, value in parts.items() if value is None]:
        raise InvalidInput(f"this private key has no {missing[0]} form to write")
    if format in (Format.RAW, Format.HEX):
        return _dress(getattr(key, form), format, der.PRIVATE)
    return _dress(der.encode_private(PrivateKey(key.scheme, **parts)), format, der.PRIVATE)


def decode_public_key(data: bytes, scheme: str | None = None) -> PublicKey:
    """A raw or hex key needs `scheme`. PEM and DER name their own, which must then be that one."""
    label, body = _undress(data, der.PUBLIC, scheme)
    return _expect(der.decode_public(body) if label else _bare(body, scheme), PublicKey, scheme)


def decode_private_key(data: bytes, scheme: str | None = None) -> PrivateKey:
    """As `decode_public_key`. A raw or hex key is a seed or an expanded key, by its length."""
    label, body = _undress(data, der.PRIVATE, scheme)
    return _expect(der.decode_private(body) if label else _bare(body, scheme), PrivateKey, scheme)


def _dress(body: bytes, format: Format, label: str) -> bytes:
    if format is Format.PEM:
        return pem.encode(label, body)
    return hex_line(body) if format is Format.HEX else body


def _undress(data: bytes, wanted: str, scheme: str | None) -> tuple[str | None, bytes]:
    """The `wanted` label and its DER, or None and a bare key."""
    label: str | None
    if blocks := pem.blocks(as_text(data)):
        format, matching = Format.PEM, [block for block in blocks if block.label == wanted]
        if len(matching) > 1:
            raise InvalidInput(f"it holds {len(matching)} {wanted.lower()}s: keep one to a file")
        keys = [block for block in blocks if block.label.endswith(wanted)]
        label = (matching or keys or blocks)[0].label
        body = matching[0].decode() if matching else b""
    else:
        try:
            format, body = Format.DER, from_raw_or_hex(data)
        except InvalidInput as error:
            raise InvalidInput(f"{error}, and it has no PEM header") from None
        label = der.label_of(body)
    if label and scheme:
        choose_format(scheme, format)
    if label not in (None, wanted):
        raise _wrong_content(label, wanted)
    return label, body


def _bare(body: bytes, scheme: str | None) -> PublicKey | PrivateKey:
    if not body:
        raise InvalidInput("it is empty")
    if scheme is None:
        raise InvalidInput(
            f"its {len(body)} bytes are not a key in PEM or DER; a raw or hex key needs --scheme"
        )
    p = find_set(scheme)
    if len(body) == p.public_key_bytes:
        return PublicKey(p.name, body)
    if len(body) == p.seed_bytes:
        return PrivateKey(p.name, seed=body)
    if len(body) == p.secret_key_bytes:
        return PrivateKey(p.name, expanded=body)
    raise InvalidInput(
        f"its {len(body)} bytes are not a key in PEM or DER, nor a raw one of {p.name}: a public "
        f"key has {p.public_key_bytes}, a seed {p.seed_bytes}, an expanded key {p.secret_key_bytes}"
    )


_Key = TypeVar("_Key", PublicKey, PrivateKey)


def _expect(key: PublicKey | PrivateKey, kind: type[_Key], scheme: str | None) -> _Key:
    if not isinstance(key, kind):
        labels = (der.PRIVATE, der.PUBLIC) if kind is PublicKey else (der.PUBLIC, der.PRIVATE)
        raise _wrong_content(*labels)
    if scheme is not None and key.scheme != (name := find_set(scheme).name):
        raise InvalidInput(f"it is a key for {key.scheme}, not for {name}")
    return key


def _wrong_content(label: str, wanted: str) -> InvalidInput:
    if label not in _CONTENTS:
        return InvalidInput(f"it holds '{label}', not {_CONTENTS[wanted]} for ML-KEM or ML-DSA")
    return InvalidInput(f"{_CONTENTS[wanted]} is needed, but it holds {_CONTENTS[label]}")
