"""Run a tool in a folder of its own, unless it has already run there on the same inputs."""

import hashlib
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from .errors import FlowError
from .tools import Tool

# The router never gives up on a placement that it cannot route. A good one takes it minutes.
TIME_LIMIT_MINUTES = 120


def run_stage(
    tool: Tool, arguments: Sequence[str], inputs: Mapping[str, str | bytes], folder: Path
) -> None:
    """Leave in `folder` the files that `tool` makes of `inputs`, which maps names to contents.

    The tool sees only these inputs, and all of them are in the key, so a result is never stale.
    """
    digest = hashlib.sha256(repr((tool.name, tool.version, tuple(arguments))).encode())
    files = {
        name: data.encode() if isinstance(data, str) else data for name, data in inputs.items()
    }
    for name, data in sorted(files.items()):
        digest.update(name.encode() + hashlib.sha256(data).digest())
    key = folder / "key"
    if key.is_file() and key.read_text() == digest.hexdigest():
        return

    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for name, data in files.items():
        (folder / name).write_bytes(data)
    log = folder / "log.txt"
    with log.open("w") as output:
        try:
            result = tool.run(
                *arguments, folder=folder, log=output, timeout=60 * TIME_LIMIT_MINUTES
            )
        except subprocess.TimeoutExpired:
            raise FlowError(
                f"{tool.name} was stopped at its limit of {TIME_LIMIT_MINUTES:g} minutes; "
                f"see {log}\nIf it was routing, try another --seed, or build a smaller design."
            ) from None
    if result.returncode:
        lines = log.read_text(errors="replace").splitlines()
        errors = [line for line in lines if "ERROR" in line] or lines
        raise FlowError("\n".join([f"{tool.name} failed; see {log}", *errors[-8:]]))
    key.write_text(digest.hexdigest())  # last, so that an interrupted run counts for nothing
