"""`./run`, with stand-ins for Python and the tools, which write down how they are called."""

import ast
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name == "nt", reason="a Bash script")]

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
SUPPORTED = [int(line.rpartition(".")[2]) for line in PROJECT["classifiers"]]

STAND_IN = """#!{python} -S
import os, shutil, sys
if sys.argv[1:2] == ["-c"]:
    sys.version_info = (3, {minor}, 0)
    exec(sys.argv[2])
with open(os.environ["CALLS"], "a") as calls:
    print([{minor}, os.path.basename(sys.argv[0]), *sys.argv[1:]], file=calls)
if sys.argv[1:3] == ["-m", "venv"]:
    os.makedirs(sys.argv[3] + "/bin")
    for name in ("python", "pip", "pytest", "ruff", "mypy", "lint-imports"):
        shutil.copy(sys.argv[0], sys.argv[3] + "/bin/" + name)
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "bin").mkdir()
    for name in ("run", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    for tool in ("bash", "cat", "cksum", "dirname", "grep", "seq"):
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))

    def start(pythons, *arguments, **settings):
        for name, minor in pythons.items():
            (tmp_path / "bin" / name).write_text(
                STAND_IN.format(python=sys.executable, minor=minor)
            )
            (tmp_path / "bin" / name).chmod(0o755)
        (calls := tmp_path / "calls").write_text("")
        settings |= {"PATH": str(tmp_path / "bin"), "CALLS": str(calls)}
        command = [tmp_path / "run", *arguments]
        result = subprocess.run(command, env=settings, capture_output=True, text=True)
        return result, list(map(ast.literal_eval, calls.read_text().splitlines()))

    return start


@pytest.mark.parametrize("minor", [SUPPORTED[0], SUPPORTED[-1]])
def test_it_passes_over_a_python_that_is_too_new(run, minor):
    _, calls = run({"python3": SUPPORTED[-1] + 1, f"python3.{minor}": minor}, "export", "a b")
    assert calls[-2][-1] == ".[train]"
    assert calls[-1] == [minor, "python", "-m", "vandtia_env", "export", "a b"]


@pytest.mark.parametrize("minor", [SUPPORTED[0] - 1, SUPPORTED[-1] + 1])
def test_without_a_supported_python_it_says_which_it_needs(run, minor):
    result, calls = run({"python3": minor}, "train")
    assert (result.returncode, calls) == (2, [])
    assert f"3.{SUPPORTED[0]} to 3.{SUPPORTED[-1]}" in result.stderr


def test_a_python_that_is_named_is_never_silently_replaced(run):
    result, calls = run(
        {"python3": SUPPORTED[0], "mine": SUPPORTED[-1] + 1}, "train", PYTHON="mine"
    )
    assert (result.returncode, calls) == (2, [])
    assert "which mine is not" in result.stderr


def test_the_arguments_of_test_reach_pytest_and_nothing_is_installed_twice(run):
    run({"python3": SUPPORTED[0]}, "test")
    _, calls = run({}, "test", "-m", "not slow")
    assert [call[1] for call in calls] == ["ruff", "ruff", "lint-imports", "mypy", "pytest"]
    assert calls[-1][-2:] == ["-m", "not slow"]
