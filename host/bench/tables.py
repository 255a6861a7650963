"""Measurements as tables for a terminal. Each fits 80 columns."""

from collections.abc import Callable, Iterator, Sequence

from rich import box
from rich.table import Column, Table
from rich.text import Text

from ..client import Info
from .long_messages import LongMessage
from .measure import Measurement

Columns = dict[str, Callable[[Measurement], str | Text]]


def _peer(cycles: int | None, ratio: float | None) -> str:
    return f"{cycles:,} {ratio:5.2f}x" if cycles else ""


def _target(row: Measurement) -> str | Text:
    verdict = ("met", "green") if row.target_met else ("missed", "red")
    return Text.assemble(f"{row.target:,} ", verdict) if row.target else ""


_SPEED: Columns = {
    "Runs": lambda row: f"{row.samples}",
    "Mean": lambda row: f"{row.mean:,.0f}",
    "Std dev": lambda row: f"{row.deviation:,.0f}",
    "Least": lambda row: f"{row.least:,}",
    "Most": lambda row: f"{row.most:,}",
    "µs": lambda row: f"{row.microseconds:,.1f}",
}

_OVERHEADS: Columns = {
    "With the wipe": lambda row: f"{row.with_wipe:,.0f} {row.with_wipe / row.mean - 1:+4.0%}",
    "Ordinary RAM": lambda row: f"{row.in_ram:,.0f}" if row.in_ram else "",
    "Prepared key": lambda row: f"{row.prepared:,.0f}" if row.prepared else "",
    "Python, ms": lambda row: f"{row.python_milliseconds:,.1f}",
}

_TRAFFIC: Columns = {
    "Payload": lambda row: f"{row.payload_bytes:,}",
    "Bytes": lambda row: f"{row.link_bytes:,} {row.link_bytes / row.payload_bytes - 1:+5.1%}",
    "Round trips": lambda row: f"{row.round_trips}",
    "Simulated cycles": lambda row: f"{row.simulated_cycles:,}" if row.simulated_cycles else "",
}

_COMPARISON: Columns = {
    "Mean": _SPEED["Mean"],
    "Target": _target,
    "Fixed core": lambda row: _peer(row.fixed_core, row.fixed_core_ratio),
    "Firmware-driven": lambda row: _peer(row.firmware_driven, row.firmware_driven_ratio),
}


def tables(info: Info, rows: Sequence[Measurement]) -> Iterator[Table]:
    yield _table(f"Cycles: {info.profile} profile at {info.clock_hz / 1e6:g} MHz", _SPEED, rows)
    yield _table("What a caller waits for", _OVERHEADS, rows)
    yield _table("One call on the link", _TRAFFIC, rows)
    comparison = _table("Against the best published designs", _COMPARISON, rows)
    comparison.caption = "Published with vendor tools. Above 1x, pqcore takes fewer cycles."
    yield comparison


def message_table(rows: Sequence[LongMessage]) -> Table:
    headings = ("Bytes", "Cycles", "Streamed, s", "Host memory, kB", "External mu, s")
    columns = (Column(heading, justify="right") for heading in headings)
    table = Table(*columns, title=f"Signing with {rows[0].scheme}", box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(
            f"{row.size:,}",
            f"{row.cycles:,}",
            f"{row.seconds:.2f}",
            f"{row.peak_host_bytes / 1000:,.0f}",
            f"{row.external_mu_seconds:.2f}",
        )
    return table


def _table(title: str, columns: Columns, rows: Sequence[Measurement]) -> Table:
    table = Table("Operation", title=title, box=box.SIMPLE_HEAD, collapse_padding=True)
    for heading in columns:
        table.add_column(heading, justify="right", overflow="fold")
    for row in rows:
        table.add_row(f"{row.scheme} {row.operation}", *(cell(row) for cell in columns.values()))
    return table
