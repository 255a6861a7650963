"""Agrees on a key with the simulated SoC, using kyber-py on this side."""

import hashlib
import os
import re
import subprocess
import sys

from kyber_py.ml_kem import ML_KEM_768

public_key, secret_key = ML_KEM_768.keygen()
printed = subprocess.check_output("./Vtestbench", cwd="build", input=os.urandom(32) + public_key)
answer = bytes(int(byte, 16) for byte in re.findall(rb"> (\w+)", printed))
if answer[:1] != b"\0":
    sys.exit(f"The SoC answered with status {answer[0]}." if answer else "The SoC did not answer.")

ciphertext, digest = answer[1:-32], answer[-32:]
if hashlib.sha3_256(ML_KEM_768.decaps(secret_key, ciphertext)).digest() != digest:
    sys.exit("The two sides hold different secrets.")
print("Both sides hold the same secret.")
