"""The package as users get it: in a new virtual environment, outside the checkout."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest

from vandtia_env.engine.registry import NAMES

ROOT = Path(__file__).parents[2]


def run(*command, folder, status=0):
    settings = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    settings |= {"PIP_CONSTRAINT": (ROOT / "constraints.txt").as_uri(), "PIP_COMPILE": "0"}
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
    package = shutil.copy(wheel, tmp_path) if source == "wheel" else f"git+{repository.as_uri()}"
    run(python, "-m", "pip", "install", package, folder=tmp_path)
    run(python, "-c", "import torch", folder=tmp_path, status=1)
    for game in NAMES:
        arguments = ["--against", "greedy", "--game", game, "--games", "400", "--json"]
        result = run(vandtia, "eval", "champion", *arguments, folder=tmp_path)
        assert json.loads(result.stdout)["games"] == 400

    def advice():
        error = run(vandtia, "train", folder=tmp_path, status=2).stderr
        return shlex.split(error.splitlines()[-1])

    assert advice()[-1].startswith("vandtia_env[train] @ ")
    run(*advice(), folder=tmp_path)
    for config in ("vandtia", "vandatta-sb3"):
        run(vandtia, "train", config, "--steps", "50000", "--out", config, folder=tmp_path)
        assert (tmp_path / config / "agent.safetensors").exists()

    if source == "wheel":  # With the file gone, the advice names the extra's packages.
        os.remove(package)
        run(python, "-m", "pip", "uninstall", "-y", "tomli_w", folder=tmp_path)
        run(*advice(), folder=tmp_path)
        run(python, "-c", "import tomli_w", folder=tmp_path)
