import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_wheel_holds_every_file_under_one_name(tmp_path):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    source, expected = tmp_path / "source", set()
    for package, folder in project["tool"]["setuptools"]["package-dir"].items():
        copy = source / folder
        shutil.copytree(ROOT / folder, copy, ignore=shutil.ignore_patterns("__pycache__"))
        files = filter(Path.is_file, copy.rglob("*"))
        expected |= {Path(*package.split("."), file.relative_to(copy)) for file in files}
    for file in filter(Path.is_file, ROOT.iterdir()):
        shutil.copy(file, source)

    pip = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, source], cwd=tmp_path, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {Path(name) for name in wheel.namelist() if ".dist-info/" not in name} == expected


def test_the_command_starts_without_the_slow_libraries():
    code = "import sys, pqcore.host.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"cryptography", "dilithium_py", "litex", "matplotlib"} & set(loaded)
