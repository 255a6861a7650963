"""The commands that look inside a device. They leave it as they found it, unless told to write."""

import itertools
import time
from contextlib import suppress
from typing import Annotated

import typer

from pqcore.schemes import PARAMETER_SETS
from pqcore.soc.profiles import DEFAULT_PROFILE

from ..errors import Error, InvalidInput, LinkError
from . import sim
from .common import DEFAULT_SCHEMES, Profile, Schemes, Target, attach, output

app = typer.Typer()
app.add_typer(sim.app)

FOLLOW_SECONDS = 0.1

Place = Annotated[
    str, typer.Argument(help="REGISTER, REGISTER.FIELD, a bus address, mem:ADDRESS or poly:SLOT.")
]


@app.command()
def info(
    target: Target = "sim", profile: Profile = DEFAULT_PROFILE, schemes: Schemes = DEFAULT_SCHEMES
) -> None:
    """Show what a device is, and what its firmware is doing."""
    from pqcore.engine.registers import unit_instances

    with attach(target, profile, schemes) as device:
        debug, config = device.debug, device.debug.config
        sets = (name for name, p in PARAMETER_SETS.items() if p.family in debug.build.schemes)
        rings = (f"{index}: n={ring.n} q={ring.q}" for index, ring in enumerate(config.rings))
        facts = {
            "identity": debug.identity,
            "state": debug.state(),
            "schemes": ", ".join(sets),
            "units": ", ".join(unit_instances(config)),
            "rings": ", ".join(rings),
            "memory": f"{config.memory_bytes} bytes, {config.slots} polynomials",
        }
    for name, fact in facts.items():
        output.print(f"{name:10}{fact}")


@app.command()
def regs(
    part: Annotated[str, typer.Argument(help="Show only the names that contain this.")] = "",
    watch: Annotated[
        float | None,
        typer.Option(min=0, max=3600, metavar="SECONDS", help="Go on, and show each change."),
    ] = None,
    target: Target = "sim",
    profile: Profile = DEFAULT_PROFILE,
    schemes: Schemes = DEFAULT_SCHEMES,
) -> None:
    """Show the registers, field by field."""
    with attach(target, profile, schemes) as device, suppress(KeyboardInterrupt):
        shown = {name: "" for name in device.csr if part in name}
        if not shown:
            raise InvalidInput(f"no register's name contains {part!r}")
        while True:
            for name, previous in shown.items():
                shown[name] = repr(device.csr[name])
                if shown[name] != previous:
                    output.print(f"{device.csr[name].address:#010x}  {shown[name]}")
            if watch is None:
                break
            time.sleep(watch)


@app.command()
def peek(
    place: Place,
    count: Annotated[
        int, typer.Argument(min=1, max=1 << 20, help="Words of the bus, or bytes of mem.")
    ] = 1,
    target: Target = "sim",
    profile: Profile = DEFAULT_PROFILE,
    schemes: Schemes = DEFAULT_SCHEMES,
) -> None:
    """Read a register, a field, the bus or one of the engine's memories."""
    from ..debug import places

    with attach(target, profile, schemes) as device:
        output.print(places.read(device, place, count))


@app.command()
def poke(
    place: Place,
    values: Annotated[list[str], typer.Argument(help="Numbers or, for mem, bytes in hex.")],
    target: Target = "sim",
    profile: Profile = DEFAULT_PROFILE,
    schemes: Schemes = DEFAULT_SCHEMES,
) -> None:
    """Write a register, a field, the bus or one of the engine's memories."""
    from ..debug import places

    with attach(target, profile, schemes) as device:
        places.write(device, place, " ".join(values))


@app.command()
def shell(
    target: Target = "sim", profile: Profile = DEFAULT_PROFILE, schemes: Schemes = DEFAULT_SCHEMES
) -> None:
    """Start Python with the device as `dev`, and tab completion."""
    from ..debug.shell import interact

    with attach(target, profile, schemes) as device:
        interact(device)


@app.command()
def console(
    follow: Annotated[bool, typer.Option(help="Go on, and show new text as it comes.")] = False,
    target: Target = "sim",
    profile: Profile = DEFAULT_PROFILE,
    schemes: Schemes = DEFAULT_SCHEMES,
) -> None:
    """Show the latest text that the firmware has written, such as the cause of a trap."""
    with attach(target, profile, schemes) as device, suppress(KeyboardInterrupt):
        for text in itertools.islice(device.link.follow_console(), None if follow else 1):
            output.print(text, end="")
            time.sleep(FOLLOW_SECONDS * follow)


@app.command()
def selftest(
    reset: Annotated[
        bool, typer.Option(help="Run it again, by a reset, which wipes the device.")
    ] = False,
    target: Target = "sim",
    profile: Profile = DEFAULT_PROFILE,
    schemes: Schemes = DEFAULT_SCHEMES,
) -> None:
    """Report the self-test that the firmware runs when it starts. Exits with 1 if it failed."""
    with attach(target, profile, schemes) as device:
        if reset:
            device.link.reset()
        debug = device.debug
        debug.wait_until(lambda: debug.state() != "starting", "the self-test to end")
        if not debug.csr.leds_out.failed:
            if not debug.csr.leds_out.ready:
                raise Error(f"the device was {debug.state()} before its self-test ended")
            output.print("the self-test passed", style="green")
            return
        reason = f"the firmware has stopped: {device.link.read_console().strip()}"
        if debug.csr.pq_link_status.listening:
            try:
                device.hash("SHA3-256", b"")  # it refuses every request, and says why
            except LinkError:
                raise
            except Error as refusal:
                reason = str(refusal)
        output.print(reason, style="red")
        raise typer.Exit(1)
