"""`pqcore kat`."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pqcore.schemes import DEFAULT_FAMILIES, PARAMETER_SETS
from pqcore.soc.profiles import DEFAULT_PROFILE

from ..errors import InvalidInput
from .common import DEFAULT_SCHEMES, Profile, Target, connect, errors, output, progress_bar

if TYPE_CHECKING:
    from ..kat.cases import Case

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
    schemes: Annotated[
        str | None,
        typer.Option(help="The families to simulate; by default, those needed."),
    ] = None,
) -> None:
    """Run known-answer files. Exits with 1 if a case fails or none could run."""
    from ..kat import Result, Verdict, load_cases

    cases = load_cases(paths)
    if not cases:
        raise InvalidInput(f"no known-answer cases in {', '.join(map(str, paths))}")

    numbers: defaultdict[tuple[str, str, Result], list[int]] = defaultdict(list)
    counts: Counter[Verdict] = Counter()
    builds = defaultdict(list)
    for case in cases:
        builds[schemes or (_family_of(case, profile) if target == "sim" else "")].append(case)
    others = builds.pop("", [])  # any build can run or refuse these
    builds[next(iter(builds), DEFAULT_SCHEMES)] += others
    for families, group in builds.items():
        with connect(target, profile, families) as device, progress_bar() as progress:
            for case in progress.track(group, description="Known answers"):
                result = case.run(device)
                counts[result.verdict] += 1
                numbers[case.source, case.counter, result].append(case.number)

    for (source, counter, result), found in numbers.items():
        which = f" ({counter} {_ranges(found)}): {result.reason}" if result.reason else ""
        style = {Verdict.FAILED: "red", Verdict.SKIPPED: "yellow"}.get(result.verdict)
        output.print(f"{source}: {len(found)} {result.verdict}{which}", style=style)
    output.print(", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict), style="bold")

    if counts[Verdict.SKIPPED] == len(cases):
        errors.print("error: no case could run")
    if counts[Verdict.FAILED] or not counts[Verdict.PASSED]:
        raise typer.Exit(1)


def _family_of(case: "Case", profile: str) -> str:
    """The schemes to build for a case, or "" if it names none."""
    found = PARAMETER_SETS.get(str(case.record.get("parameterSet")))
    if not found:
        return ""
    paired = found.family in DEFAULT_FAMILIES and "task=" not in profile
    return DEFAULT_SCHEMES if paired else found.family


def _ranges(numbers: list[int]) -> str:
    """[1, 2, 3, 7] as '1-3, 7'."""
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][-1] + 1 == number:
            runs[-1][1:] = [number]
        else:
            runs.append([number])
    return ", ".join("-".join(map(str, run)) for run in runs)
