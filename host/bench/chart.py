"""Measurements as a bar chart, one panel a scheme."""

from collections.abc import Sequence
from math import ceil, nan
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..client import Info
from .measure import Measurement

_PANELS_ACROSS = 3
_BAR_WIDTH = 0.4


def save_chart(info: Info, rows: Sequence[Measurement], path: Path) -> None:
    """The suffix of `path` chooses the format."""
    down = ceil(len(info.schemes) / _PANELS_ACROSS)
    figure = Figure(figsize=(4 * _PANELS_ACROSS, 3.2 * down + 0.6), layout="constrained")
    for place, scheme in enumerate(info.schemes, start=1):
        axes = figure.add_subplot(down, _PANELS_ACROSS, place, title=scheme)
        _draw(axes, [row for row in rows if row.scheme == scheme])
    figure.suptitle(f"Mean cycles, {info.profile} profile (fewer is better)")
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=2, frameon=False)
    figure.savefig(path)


def _draw(axes: Axes, rows: Sequence[Measurement]) -> None:
    series = [
        ("pqcore", "tab:blue", -0.5, [row.mean for row in rows]),
        ("best published fixed core", "darkgray", 0.5, [row.fixed_core or nan for row in rows]),
    ]
    for label, color, shift, heights in series:
        places = [place + shift * _BAR_WIDTH for place in range(len(rows))]
        bars = axes.bar(places, heights, _BAR_WIDTH, label=label, color=color)
        axes.bar_label(bars, fmt="{:,.0f}", fontsize="small")
    axes.set_xticks(range(len(rows)), [row.operation for row in rows])
    axes.set_yticks([])
    axes.margins(y=0.12)
    axes.spines[["left", "top", "right"]].set_visible(False)
