"""The commands for a design or firmware of your own."""

import typer

app = typer.Typer()
