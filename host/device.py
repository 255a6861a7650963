"""A pqcore device, simulated or on a board."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import Self

from pqcore.link.frames import DEFAULT_BAUD
from pqcore.requests import Flag
from pqcore.schemes import DEFAULT_FAMILIES, PARAMETER_SETS, MlDsa, MlKem
from pqcore.soc.profiles import DEFAULT_PROFILE

from . import hashing
from .client import Client, Info, Timing
from .errors import InvalidInput
from .kem import Kem
from .link import DEFAULT_TIMEOUT, Link, open_link
from .messages import Message
from .scheme import Parameters
from .signer import Signer


class Device:
    """The schemes and hashes of one device. Threads may share it: operations take turns."""

    def __init__(self, link: Link) -> None:
        """Takes over an open link, and seeds the device's generator."""
        self._client = Client(link)
        self.seed()

    @classmethod
    def open(
        cls,
        target: str = "sim",
        *,
        profile: str = DEFAULT_PROFILE,
        schemes: Iterable[str] = DEFAULT_FAMILIES,
        timeout: float = DEFAULT_TIMEOUT,
        trace: Path | str | None = None,
        baud: int = DEFAULT_BAUD,
        progress: Callable[[str], object] | None = None,
    ) -> Self:
        """Connects to "sim", a serial port or "tcp://host:port".

        `profile` and `schemes` choose what "sim" builds, `progress` is told of each slow step, and
        `trace` names a waveform file. `timeout` is the seconds to wait for each reply.
        """
        with ExitStack() as on_failure:
            link = open_link(
                target,
                profile=profile,
                schemes=schemes,
                timeout=timeout,
                trace=trace,
                baud=baud,
                progress=progress,
            )
            on_failure.callback(link.close)
            device = cls(link)
            on_failure.pop_all()
        return device

    def close(self) -> None:
        self._client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def link(self) -> Link:
        return self._client.link

    @property
    def info(self) -> Info:
        return self._client.info

    @property
    def last_timing(self) -> Timing:
        return self._client.last_timing

    @property
    def last_cycles(self) -> int:
        """Engine cycles of the last operation, from entry to the C function to its result."""
        return self.last_timing.cycles

    def kem(self, name: str) -> Kem:
        return Kem(self._client, self._find(name, MlKem, "key encapsulation"))

    def signer(self, name: str) -> Signer:
        return Signer(self._client, self._find(name, MlDsa, "signature"))

    def hash(
        self,
        function: str,
        message: Message,
        length: int | None = None,
        *,
        name: bytes = b"",
        customization: bytes = b"",
    ) -> bytes:
        """SHA3-256 or SHA3-512, or `length` bytes of SHAKE128, SHAKE256, cSHAKE128 or cSHAKE256."""
        return hashing.digest(self._client, function, message, length, name, customization)

    def seed(self, entropy: bytes | None = None) -> None:
        """Mixes 32 bytes or more into the generator; by default, the operating system's."""
        self._client.seed(entropy)

    def reset(self) -> None:
        """Restarts the device, which wipes it, prepared keys and all, and seeds it again."""
        with self._client.operation():
            self.link.reset()
            self.seed()

    def buffers_in_ram(self) -> AbstractContextManager[None]:
        """Within this block the firmware calls the library on buffers in ordinary RAM.

        It shows what that costs a C program. There is room for short messages only.
        """
        return self._client.flagged(Flag.IN_RAM)

    def _find(self, name: str, kind: type[Parameters], purpose: str) -> Parameters:
        built = (PARAMETER_SETS[scheme] for scheme in self.info.schemes)
        found = {p.name: p for p in built if isinstance(p, kind)}
        if name not in found:
            choices = ", ".join(found) or "none"
            raise InvalidInput(f"this build lacks the {purpose} scheme {name!r}; it has {choices}")
        return found[name]
