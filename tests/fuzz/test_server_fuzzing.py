"""The request server, compiled for this machine with sanitizers, on made-up requests."""

import shutil
import subprocess
from pathlib import Path

import pytest

from pqcore.host import InvalidInput
from pqcore.requests import Operation, Reply
from pqcore.schemes import FAMILY_FLOWS, PARAMETER_SETS, SignatureSet
from pqcore.soc.firmware import SOURCES
from pqcore.soc.headers import write_headers
from pqcore.soc.profiles import PROFILES, Build
from pqcore.soc.tools import run_tool
from pqcore.status import Status

HERE = Path(__file__).parent
BUILDS = [*map(Build, PROFILES), *(Build("fast", (family,)) for family in FAMILY_FLOWS)]


def sizes(p):
    results = (
        (p.signature_bytes, 0)
        if isinstance(p, SignatureSet)
        else (p.ciphertext_bytes, p.shared_secret_bytes)
    )
    row = int(isinstance(p, SignatureSet)), p.public_key_bytes, p.secret_key_bytes, *results
    return f"[{p.id}] = {{{', '.join(map(str, row))}}},\n"


def fuzz(build, folder, requests, *, seed=1, server=SOURCES / "server"):
    write_headers(build, folder)
    shutil.copy(SOURCES / "runtime" / "link.h", folder)  # the string.h beside it is not wanted
    sets = (p for p in PARAMETER_SETS.values() if p.family in build.schemes)
    (folder / "sizes.inc").write_text("".join(map(sizes, sets)))
    run_tool(
        *("gcc", "-std=gnu11", "-g", "-Wall", "-Wextra", "-Werror", "-ofuzzer"),
        *("-fsanitize=address,undefined", "-fno-sanitize-recover=all"),
        f"-DPQ_LINK_MAILBOX_BYTES={build.config.mailbox_bytes}",
        *(f"-I{path}" for path in (folder, HERE / "include", SOURCES / "include")),
        *HERE.glob("*.c"),
        *server.glob("*.c"),
        cwd=folder,
    )
    settings = {"FUZZ_REQUESTS": str(requests), "FUZZ_SEED": str(seed)}
    settings["ASAN_OPTIONS"] = "detect_leaks=0"  # there is no heap, and that check needs ptrace
    return subprocess.run(folder / "fuzzer", env=settings, capture_output=True, text=True)


@pytest.mark.parametrize("build", BUILDS, ids=str)
@pytest.mark.parametrize("requests", [50_000, pytest.param(2_000_000, marks=pytest.mark.slow)])
def test_no_request_breaks_the_server(build, requests, tmp_path):
    run = fuzz(build, tmp_path, requests, seed=requests)
    assert run.returncode == 0, run.stderr
    seen = {tuple(map(int, line.split())) for line in run.stdout.splitlines()}
    assert seen >= {(operation, Status.BAD_REQUEST) for operation in Operation}
    assert seen >= {(operation, Status.NO_SPACE) for operation in Operation}
    if build.schemes == Build().schemes:
        assert seen >= {(operation, Status.OK) for operation in Operation}


@pytest.mark.parametrize(
    ("file", "right", "wrong"),
    [
        ("request.c", "size < sizeof request->header", "size < 8"),
        ("request.c", "offset += padded", "offset += length"),
        ("request.c", "!= sizeof(pq_handle)", "> sizeof(pq_handle)"),
        ("request.c", "second_output = first", "second_output = first - 1"),
        ("main.c", "used > sizeof ram", "used > sizeof ram + 64"),
    ],
)
def test_the_fuzzer_finds_a_planted_fault(file, right, wrong, tmp_path):
    server = shutil.copytree(SOURCES / "server", tmp_path / "server")
    source = (server / file).read_text()
    assert right in source
    (server / file).write_text(source.replace(right, wrong))
    run = fuzz(Build("compact"), tmp_path, 200_000, server=server)
    assert any(report in run.stderr for report in ("Sanitizer", "runtime error", "Assertion"))


def test_the_limit_on_a_request_is_the_mailbox(device):
    link, limit = device.link, device.info.mailbox_bytes
    assert Reply.decode(link.exchange(b"\xff" * limit)).status == Status.BAD_REQUEST
    before = link.transport.simulator.cycles()
    for size in (limit + 1, 1 << 26):
        with pytest.raises(InvalidInput, match=f"at most {limit}"):
            link.exchange(bytes(size))
        with pytest.raises(InvalidInput, match=f"mailbox of {limit}"):
            device.seed(bytes(size))
    assert link.transport.simulator.cycles() - before < limit  # so none of them was sent
