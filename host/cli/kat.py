"""`pqcore kat`."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Annotated

import typer

from pqcore.soc.profiles import DEFAULT_PROFILE

from ..errors import InvalidInput
from .common import DEFAULT_SCHEMES, Profile, Schemes, Target, connect, errors, output, progress_bar

app = typer.Typer()

Paths = Annotated[
    list[Path],
    typer.Argument(metavar="PATH...", help="ACVP .json or NIST .rsp files, plain or .xz; folders."),
]


@app.command()
def kat(
    paths: Paths,
    target: Target = "sim",
    profile: Profile = DEFAULT_PROFILE,
    schemes: Schemes = DEFAULT_SCHEMES,
) -> None:
    """Run known-answer files. Exits with 1 if a case fails or none could run."""
    from ..kat import Result, Verdict, load_cases

    cases = load_cases(paths)
    if not cases:
        raise InvalidInput(f"no known-answer cases in {', '.join(map(str, paths))}")

    numbers: defaultdict[tuple[str, str, Result], list[int]] = defaultdict(list)
    counts: Counter[Verdict] = Counter()
    with connect(target, profile, schemes) as device, progress_bar() as progress:
        for case in progress.track(cases, description="Known answers"):
            result = case.run(device)
            counts[result.verdict] += 1
            numbers[case.source, case.counter, result].append(case.number)

    for (source, counter, result), group in numbers.items():
        which = f" ({counter} {_ranges(group)}): {result.reason}" if result.reason else ""
        style = {Verdict.FAILED: "red", Verdict.SKIPPED: "yellow"}.get(result.verdict)
        output.print(f"{source}: {len(group)} {result.verdict}{which}", style=style)
    output.print(", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict), style="bold")

    if counts[Verdict.SKIPPED] == len(cases):
        errors.print("error: no case could run")
    if counts[Verdict.FAILED] or not counts[Verdict.PASSED]:
        raise typer.Exit(1)


def _ranges(numbers: list[int]) -> str:
    """[1, 2, 3, 7] as '1-3, 7'."""
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][-1] + 1 == number:
            runs[-1][1:] = [number]
        else:
            runs.append([number])
    return ", ".join("-".join(map(str, run)) for run in runs)
