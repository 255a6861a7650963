"""Python's own prompt, around a device."""

import code
import readline
import rlcompleter
import sys
from enum import EnumType

from pqcore import commands

from ..device import Device
from ..errors import Error

_BANNER = "`dev` is the device: try dev.csr, dev.mem[:16], dev.poly[0] or help(dev). Ctrl-D exits."


class _Console(code.InteractiveConsole):
    def showtraceback(self) -> None:
        if isinstance(error := sys.exception(), Error):
            self.write(f"{type(error).__name__}: {error}\n")
        else:
            super().showtraceback()


def interact(device: Device) -> None:
    """The command set's enumerations, such as `Op` and `Function`, are there too."""
    names = {name: kind for name, kind in vars(commands).items() if isinstance(kind, EnumType)}
    scope = {**names, "dev": device}
    readline.set_completer(rlcompleter.Completer(scope).complete)
    readline.parse_and_bind("tab: complete")
    _Console(scope).interact(_BANNER, exitmsg="")
