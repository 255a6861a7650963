"""What the tests of the pre-standard schemes share."""

import hashlib
from dataclasses import dataclass

import lwe_models
import rlwe_models

from pqcore.host.kat.drbg import Drbg
from pqcore.host.oracles import ROUND3, drawing
from pqcore.schemes import PARAMETER_SETS


@dataclass(frozen=True)
class Round3:
    """kyber-py or dilithium-py, called as the models are."""

    name: str

    def keygen(self, seed):
        return drawing(self.name, seed).keygen()

    def encaps(self, pk, coins):
        return drawing(self.name, coins).encaps(pk)[::-1]

    def decaps(self, sk, ct):
        return ROUND3[self.name].decaps(sk, ct)

    def sign(self, sk, message, coins):
        return ROUND3[self.name].sign(sk, message)


KEM_MODELS = lwe_models.MODELS | rlwe_models.KEM_MODELS
KEM_MODELS |= {name: Round3(name) for name in ROUND3 if "Kyber" in name}
SIGNATURE_MODELS = rlwe_models.QTESLA_MODELS | {n: Round3(n) for n in ROUND3 if "Dilithium" in n}

_MASTER = Drbg(bytes(range(48)))
FIRST_SEED, FIRST_MESSAGE = _MASTER.draw(48), _MASTER.draw(33)  # of every .rsp file


def entry_digest(**fields):
    """As PQClean hashes a file's first entry."""
    texts = {key: x if isinstance(x, int) else x.hex().upper() for key, x in fields.items()}
    entry = "count = 0\n" + "".join(f"{key} = {text}\n" for key, text in texts.items())
    return hashlib.sha256(entry.encode()).hexdigest()


def exchange(name, rng):
    """A key pair, a ciphertext and its secret, from the model."""
    model, sizes = KEM_MODELS[name], PARAMETER_SETS[name]
    pk, sk = model.keygen(rng.randbytes(sizes.seed_bytes))
    return pk, sk, *model.encaps(pk, rng.randbytes(sizes.coins_bytes))


def flipped(data, index):
    changed = bytearray(data)
    changed[index] ^= 1
    return bytes(changed)
