"""The C library, called from a program other than the server."""

from pathlib import Path

from pqcore.host.program import run_program
from pqcore.soc.profiles import Build


def test_the_checks_in_c_pass():
    failed_line = run_program([Path(__file__).with_name("c_api.c")], Build("compact"))
    assert failed_line == 0
