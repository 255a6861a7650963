"""The commands that work on keys and files."""

import typer

app = typer.Typer()
