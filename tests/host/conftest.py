import sys
from contextlib import nullcontext
from typing import NamedTuple

import pytest

from pqcore.host.cli import hashes, key_options, main


class Outcome(NamedTuple):
    out: bytes
    err: str


@pytest.fixture
def compact(simulated):
    """Files are the host's business, so one profile is enough."""
    return simulated("compact")


@pytest.fixture
def command(compact, tmp_path, monkeypatch, capfdbinary):
    """Runs `pqcore` in an empty folder: in this process, on a simulator that is already up."""
    monkeypatch.chdir(tmp_path)
    for module in (hashes, key_options):
        monkeypatch.setattr(module, "connect", lambda *_, **__: nullcontext(compact))

    def run(line, *more, status=0):
        monkeypatch.setattr(sys, "argv", ["pqcore", *line.split(), *more])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capfdbinary.readouterr()
        assert stop.value.code == status, err.decode()
        return Outcome(out, err.decode())

    return run
