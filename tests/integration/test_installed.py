"""pqcore as pip installs it, used from the folder of someone who has a LiteX design."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import amaranth
import pytest
from rtl import ROOT

from pqcore.soc.tools import run_tool

PIP = ("-m", "pip", "--disable-pip-version-check")
OFFLINE = ("--no-deps", "--no-index", "--no-build-isolation")


@pytest.fixture
def repository(tmp_path):
    """A fresh repository of the checkout's files, those not yet committed too."""
    copy = tmp_path / "repository"
    listed = run_tool("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=ROOT)
    for name in filter(lambda name: (ROOT / name).is_file(), listed.split("\0")):
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, copy / name)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for command in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "Copy"]):
        run_tool("git", *command, cwd=copy)
    return copy


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    """Empty at first, so that installed files have to build everything."""
    return tmp_path_factory.mktemp("cache")


@pytest.mark.slow
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_demo_runs_beside_a_user_s_own_modules(tmp_path, repository, cache, origin):
    # The dependencies are borrowed. A .pth file does not bring in the checkout's editable install.
    environment = tmp_path / "venv"
    venv.create(environment)
    python = str(environment / "bin/python")
    packages = Path(sysconfig.get_path("purelib", vars={"base": environment}))
    (packages / "dependencies.pth").write_text(str(Path(amaranth.__file__).parents[1]))
    if origin == "wheel":
        run_tool(sys.executable, *PIP, "wheel", *OFFLINE, repository, cwd=tmp_path)
        (source,) = tmp_path.glob("*.whl")
    else:
        source = f"git+{repository.as_uri()}"
    run_tool(python, *PIP, "install", *OFFLINE, "--ignore-installed", source)
    shutil.rmtree(repository)

    project = tmp_path / "project"
    project.mkdir()
    for name in ("soc.py", "sim.py"):
        (project / name).write_text(f"raise SystemExit('pqcore imported the user\\'s {name}')")
    found = run_tool(python, "-c", "import pqcore.soc; print(pqcore.soc.__file__)", cwd=project)
    assert Path(found.strip()).is_relative_to(packages)

    demo = subprocess.run(
        [environment / "bin/pqcore", "demo", "--profile", "compact"],
        cwd=project,
        env=os.environ | {"PQCORE_CACHE": str(cache)},
        capture_output=True,
        text=True,
    )
    assert demo.returncode == 0, demo.stderr
    assert demo.stdout.count("ok: ") == 7
    assert sorted(path.name for path in project.iterdir()) == ["sim.py", "soc.py"]
