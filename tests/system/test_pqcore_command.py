"""The `pqcore` command, run as a user runs it."""

import json
import lzma
import re
import subprocess
import sys

import pytest
from answer_files import VECTORS, keygen_set, needs_vectors

from pqcore.host import Error
from pqcore.host.bench import trials
from pqcore.host.bench.measure import Job, measure


@pytest.fixture
def pqcore(tmp_path):
    def run(command, *arguments):
        line = [sys.executable, "-m", "pqcore.host.cli", command, "--profile=compact", *arguments]
        return subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)

    return run


def test_demo(pqcore):
    result = pqcore("demo")
    assert result.returncode == 0, result.stderr
    assert len(re.findall(r"[1-9][\d,]+ cycles.* ok: ", result.stdout)) == 7


def test_kat_counts_and_names_cases(pqcore, tmp_path):
    (tmp_path / "other.rsp").write_text(
        "# NTRU-HPS-2048-509\ncount = 0\ncount = 1\ncount = 2\ncount = 7"
    )
    result = pqcore("kat", ".")
    assert result.returncode == 1
    assert (
        "other.rsp: 4 skipped (count 0-2, 7): NTRU-HPS-2048-509 is not implemented" in result.stdout
    )

    document = keygen_set(2)
    (tmp_path / "keys.json").write_text(json.dumps(document))
    result = pqcore("kat", ".")
    assert result.returncode == 0
    assert result.stdout.endswith("\n2 passed, 0 failed, 4 skipped\n")

    document["testGroups"][0]["tests"][1]["ek"] = ""
    (tmp_path / "keys.json").write_text(json.dumps(document))
    result = pqcore("kat", "keys.json")
    assert result.returncode == 1
    assert "keys.json: 1 failed (tcId 2): wrong ek" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["kat", "absent.json"], "absent.json: no such file"),
        (["kat", "."], "no known-answer cases"),
        (["demo", "--schemes=rsa"], "unknown scheme family 'rsa'"),
        (["demo", "--profile=huge"], "unknown profile 'huge'"),
        (["bench", "--chart=chart.xyz"], ".svg"),
    ],
)
def test_a_mistake_gets_a_message(pqcore, arguments, cause):
    result = pqcore(*arguments)
    assert result.returncode == 2
    assert cause in result.stderr
    assert "Traceback" not in result.stderr


def test_bench(pqcore, tmp_path):
    result = pqcore("bench", "--samples=1", "--sign-samples=2", "--json=a/b.json", "--chart=b.svg")
    assert result.returncode == 0, result.stderr
    assert re.search(r"ML-KEM-768 keygen .* 5,500 (met|missed) .* 3,500 .* 23,000", result.stdout)
    assert "<svg" in (tmp_path / "b.svg").read_text()
    rows = json.loads((tmp_path / "a/b.json").read_text())["results"]
    assert len(rows) == 18
    for row in rows:
        assert row["samples"] == (2 if row["operation"] == "sign" else 1)
        assert 0 < row["least"] <= row["mean"] <= row["most"]
        assert row["mean"] <= min(row["with_wipe"], row["in_ram"])
        assert (row["prepared"] is None) == (row["operation"] == "keygen")
        assert row["fixed_core_ratio"] == pytest.approx(row["fixed_core"] / row["mean"])


def test_bench_reports_no_figure_for_a_wrong_result(simulated, monkeypatch):
    monkeypatch.setitem(trials.ORACLES, "ML-KEM-512", trials.ORACLES["ML-KEM-768"])
    with pytest.raises(Error, match="ML-KEM-512 keygen gave a wrong result"):
        measure(simulated("compact"), Job("ML-KEM-512", "keygen", 1), lambda: None)


@pytest.mark.parametrize(
    ("profile", "schemes", "steps"),
    [
        ("fast", "newhope", 4),
        ("fast", "kyber,dilithium", 7),
        pytest.param("fast", "qtesla", 4, marks=pytest.mark.slow),
        ("compact,task=verify", "ml-dsa", 1),
    ],
)
def test_demo_and_bench_on_other_builds(pqcore, profile, schemes, steps):
    build = (f"--profile={profile}", f"--schemes={schemes}")
    assert pqcore("demo", *build).stdout.count(" ok: ") == steps
    result = pqcore("bench", *build, "--samples=1", "--sign-samples=1")
    assert result.returncode == 0, result.stderr
    assert "needs all of" in pqcore("bench", *build, "--long-messages").stderr


@needs_vectors
def test_kat_builds_what_each_file_needs(pqcore, tmp_path):
    for path in (VECTORS / "saber/PQCkemKAT_1568.rsp.xz", VECTORS / "newhope/PQCkemKAT_896.rsp.xz"):
        text = lzma.decompress(path.read_bytes()).decode()
        (tmp_path / path.stem).write_text(text.partition("count = 1\n")[0])
    assert pqcore("kat", "--profile=fast", ".").stdout.endswith("2 passed, 0 failed, 0 skipped\n")
