"""The commands that look inside a device."""

import typer

app = typer.Typer()
