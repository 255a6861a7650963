"""The `pqcore` command. Each module adds its commands, and imports what is slow only to run one."""

import typer

from ..errors import Error
from . import bench, board, debug, demo, design, explore, kat, keys, profile
from .common import errors

EXIT_ERROR = 2  # as for a usage error; 1 means that a result was wrong

app = typer.Typer(
    help="Run lattice cryptography on the pqcore coprocessor, simulated or on a board.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they can show local variables, which hold keys
)
for module in (demo, keys, kat, bench, profile, explore, debug, design, board):
    app.add_typer(module.app)


def main() -> None:
    try:
        app()
    except (Error, OSError) as error:
        errors.print(f"error: {error}")
        raise SystemExit(EXIT_ERROR) from None
