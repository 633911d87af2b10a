"""The package as users get it: in a new virtual environment, outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
import venv
import zipfile
from pathlib import Path

import pytest
import typer

from vandtia_env.cli.main import app
from vandtia_env.engine.game import game_names

NAMES = game_names()
ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
OLDEST, *_, NEWEST = (line.split()[-1] for line in PROJECT["classifiers"])

USE_THE_BASE = """
import gymnasium, pettingzoo.test
from gymnasium.utils.env_checker import check_env
from vandtia_env import vandatta_v0, vandtia_v0

for module in (vandtia_v0, vandatta_v0):
    pettingzoo.test.api_test(module.env(), num_cycles=50)
    env = module.env(render_mode="rgb_array")
    env.reset(seed=0)
    assert env.render().ndim == 3
    name = f"vandtia_env/{module.GAME.name.capitalize()}-v0"
    check_env(gymnasium.make(name).unwrapped, skip_render_check=True)
    gymnasium.make_vec(name, 4).reset(seed=0)
"""


def run(*command, folder, status=0, constraints=ROOT / "constraints.txt"):
    settings = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    settings |= {"PIP_CONSTRAINT": constraints.as_uri(), "PIP_COMPILE": "0"}
    result = subprocess.run(command, cwd=folder, env=settings, capture_output=True, text=True)
    assert result.returncode == status, result.stdout + result.stderr
    return result


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The checkout as it is now, committed."""
    folder = tmp_path_factory.mktemp("source") / "a repository"
    skipped = shutil.ignore_patterns(".git", ".venv*", ".*_cache", "runs")
    shutil.copytree(ROOT, folder, symlinks=True, ignore=skipped)
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init"], ["add", "."], [*author, "commit", "--no-verify", "-m", "Test"]):
        run("git", *arguments, folder=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    """Built from the source distribution, which is thereby tested too."""
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", folder, repository, folder=folder)
    return next(folder.glob("*.whl"))


def test_the_wheel_has_one_package_with_the_configs_and_champions_inside(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert {name.partition("/")[0] for name in names} == {"vandtia_env"}
    for game in NAMES:
        wanted = (f"checkpoints/{game}_v0.safetensors", f"configs/{game}.toml")
        assert {f"vandtia_env/{name}" for name in wanted} <= names


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_base_install_evaluates_and_says_how_to_train(source, wheel, repository, tmp_path):
    venv.create(tmp_path / "env", with_pip=True)
    python, vandtia = (tmp_path / "env" / "bin" / name for name in ("python", "vandtia"))
    from_git = f"git+{repository.as_uri()}".replace("file:///", "file://localhost/")
    package = wheel if source == "wheel" else from_git
    run(python, "-m", "pip", "install", package, folder=tmp_path)
    run(python, "-c", "import torch", folder=tmp_path, status=1)
    for game in NAMES:
        arguments = ["--against", "greedy", "--game", game, "--games", "400", "--json"]
        result = run(vandtia, "eval", "champion", *arguments, folder=tmp_path)
        assert json.loads(result.stdout)["games"] == 400

    assert "'train' extra" in run(vandtia, "train", folder=tmp_path, status=2).stderr
    extra = f"{package}[train]" if source == "wheel" else f"vandtia_env[train] @ {from_git}"
    run(python, "-m", "pip", "install", extra, folder=tmp_path)
    for config in ("vandtia", "vandatta-sb3"):
        run(vandtia, "train", config, "--steps", "50000", "--out", config, folder=tmp_path)
        assert (tmp_path / config / "agent.safetensors").exists()


def installed(version, wheel, folder, constraints):
    """A new environment of that Python, with the base install, tried out. Returns its `bin`."""
    python = sys.executable if sys.version.startswith(f"{version}.") else f"python{version}"
    if not shutil.which(python) or subprocess.run([python, "-V"], capture_output=True).returncode:
        pytest.skip(f"python{version} is not on the PATH")
    run(python, "-m", "venv", "env", folder=folder)
    programs = folder / "env" / "bin"
    run(programs / "pip", "install", wheel, folder=folder, constraints=constraints)
    run(programs / "python", "-c", USE_THE_BASE, folder=folder)
    vandtia = programs / "vandtia"
    for command in typer.main.get_command(app).commands:
        assert "--help" in run(vandtia, command, "--help", folder=folder).stdout
    assert "Missing argument" in run(vandtia, "eval", folder=folder, status=2).stderr
    for game in NAMES:
        arguments = ["--game", game, "--players", "2", "--games", "400", "--json"]
        result = json.loads(run(vandtia, "eval", "champion", *arguments, folder=folder).stdout)
        assert result["ci95"][0] > 0.6
    return programs


def plays_a_graph_with_the_extra(programs, wheel, folder, constraints):
    run(sys.executable, "-m", "vandtia_env", "export", "champion", folder / "a.onnx", folder=ROOT)
    evaluate = programs / "vandtia", "eval", "a.onnx", "--players", "2", "--games", "400", "--json"
    assert "'onnx' extra" in run(*evaluate, folder=folder, status=2).stderr
    run(programs / "pip", "install", f"{wheel}[onnx]", folder=folder, constraints=constraints)
    return json.loads(run(*evaluate, folder=folder).stdout)["ci95"][0] > 0.6


def test_the_lowest_declared_versions_work_with_the_newest_of_all_else(wheel, tmp_path):
    declared = PROJECT["dependencies"] + PROJECT["optional-dependencies"]["onnx"]
    lowest = tmp_path / "lowest.txt"
    lowest.write_text("\n".join(need.replace(">=", "==") for need in declared))
    programs = installed(OLDEST, wheel, tmp_path, lowest)
    assert plays_a_graph_with_the_extra(programs, wheel, tmp_path, lowest)


def test_the_newest_supported_python(wheel, tmp_path):
    programs = installed(NEWEST, wheel, tmp_path, ROOT / "constraints.txt")
    assert plays_a_graph_with_the_extra(programs, wheel, tmp_path, ROOT / "constraints.txt")
