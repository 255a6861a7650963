"""A recording as a picture, and as a trace that Perfetto opens."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from .recording import Recording, Span


def _tracks(spans: Sequence[Span], unit: str) -> Iterator[tuple[int, Span]]:
    """A unit's commands overlap in its pipeline, so each takes the first track that is free."""
    ends: list[int] = []
    for span in (span for span in spans if span.unit == unit):
        track = next((i for i, end in enumerate(ends) if end <= span.started), len(ends))
        ends[track : track + 1] = [span.ended]
        yield track, span


def save_picture(recording: Recording, title: str, path: Path) -> None:
    units = list(recording.busy)
    ops = list(dict.fromkeys(span.op for span in recording.spans if not span.dropped))
    colours = {op: colormaps["tab20"](index % 20) for index, op in enumerate(ops)}
    figure = Figure(figsize=(14, 1.8 + 0.5 * len(units)), layout="constrained")
    axes = figure.add_subplot(title=title, xlabel="cycles from the first command")
    for row, unit in enumerate(units):
        placed = [item for item in _tracks(recording.spans, unit) if not item[1].dropped]
        height = 0.8 / (1 + max((track for track, _ in placed), default=0))
        for track, span in placed:
            axes.barh(
                row - 0.4 + height * track,
                span.ended - span.started,
                height,
                span.started,
                align="edge",
                color=colours[span.op],
                edgecolor="white",
                linewidth=0.3,
            )
    axes.set_yticks(range(len(units)), units)
    axes.set_ylim(len(units) - 0.5, -0.5)
    axes.set_xlim(left=0)
    handles = [Patch(color=colour, label=op) for op, colour in colours.items()]
    figure.legend(handles=handles, loc="outside lower center", ncols=8, frameon=False)
    figure.savefig(path)


def save_trace(recording: Recording, clock_hz: int, path: Path) -> None:
    """Chrome's trace event format, whose times are in microseconds."""
    microseconds = 1e6 / clock_hz
    events: list[dict[str, object]] = []
    for process, unit in enumerate(recording.busy, start=1):
        events.append({"ph": "M", "name": "process_name", "pid": process, "args": {"name": unit}})
        events += (
            {
                "ph": "X",
                "name": f"{span.op} (dropped)" if span.dropped else span.op,
                "pid": process,
                "tid": 100 * process + track,
                "ts": span.started * microseconds,
                "dur": (span.ended - span.started) * microseconds,
                "args": {"command": span.text, "queued": span.queued, "started": span.started},
            }
            for track, span in _tracks(recording.spans, unit)
        )
    path.write_text(json.dumps({"traceEvents": events, "displayTimeUnit": "ns"}))
