"""`pqcore bench`."""

import json
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from pqcore.soc.profiles import DEFAULT_PROFILE

from .common import DEFAULT_SCHEMES, Profile, Schemes, Target, connect, output, progress_bar

app = typer.Typer()

_CHART_FORMATS = (".svg", ".png", ".pdf")


@app.command()
def bench(
    target: Target = "sim",
    profile: Profile = DEFAULT_PROFILE,
    schemes: Schemes = DEFAULT_SCHEMES,
    samples: Annotated[int, typer.Option(min=1, help="Runs of each operation.")] = 50,
    sign_samples: Annotated[int, typer.Option(min=1, help="Runs of signing.")] = 500,
    long_messages: Annotated[
        bool, typer.Option(help="Also sign 1 kB, 1 MB and 10 MB, which takes minutes on 'sim'.")
    ] = False,
    json_file: Annotated[
        Path | None, typer.Option("--json", dir_okay=False, help="Write the figures here too.")
    ] = None,
    chart: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Draw them here: .svg, .png or .pdf.")
    ] = None,
) -> None:
    """Time every operation on fresh inputs, check each result, and compare with other designs."""
    from ..bench.long_messages import SCHEME, sign_long_messages
    from ..bench.measure import measure, plan
    from ..bench.tables import message_table, tables

    # A run takes minutes, so what could spoil its output is settled first.
    if chart and chart.suffix not in _CHART_FORMATS:
        raise typer.BadParameter(f"use one of {', '.join(_CHART_FORMATS)}", param_hint="--chart")
    for path in filter(None, [json_file, chart]):
        path.parent.mkdir(parents=True, exist_ok=True)

    rows = []
    with connect(target, profile, schemes) as device, progress_bar() as progress:
        info, jobs = device.info, list(plan(device, samples, sign_samples))
        if long_messages and (SCHEME not in info.schemes or device.debug.build.config.task):
            raise typer.BadParameter(f"it needs all of {SCHEME}", param_hint="--long-messages")
        task = progress.add_task("", total=sum(job.samples for job in jobs))
        for job in jobs:
            progress.update(task, description=f"{job.scheme} {job.operation}")
            rows.append(measure(device, job, partial(progress.advance, task)))
        messages = list(sign_long_messages(device)) if long_messages else []

    for table in [*tables(info, rows), *([message_table(messages)] if messages else [])]:
        output.print(table, soft_wrap=False)
    if json_file:
        report = {"target": target, **asdict(info), "results": [asdict(row) for row in rows]}
        report["long_messages"] = [asdict(message) for message in messages]
        json_file.write_text(json.dumps(report, indent=2) + "\n")
    if chart:
        from ..bench.chart import save_chart

        save_chart(info, rows, chart)
