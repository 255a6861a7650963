"""Talk to a pqcore device, simulated or on a board."""

from .client import Info, Randomness, Timing
from .device import Device
from .errors import DeviceHeld, Error, InvalidInput, InvalidSignature, LinkError
from .kem import Kem
from .keys import PreparedKey
from .messages import external_mu
from .signer import Signer

__all__ = [
    "Device",
    "DeviceHeld",
    "Error",
    "Info",
    "InvalidInput",
    "InvalidSignature",
    "Kem",
    "LinkError",
    "PreparedKey",
    "Randomness",
    "Signer",
    "Timing",
    "external_mu",
]
