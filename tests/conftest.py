import os
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, settings
from tables import VERSIONS

from vandtia_env import vandatta_v0, vandtia_v0

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", params=[vandtia_v0, vandatta_v0], ids=["vandtia", "vandatta"])
def module(request):
    """Each game's public module in turn."""
    return request.param


@pytest.fixture(scope="session", params=VERSIONS, ids=lambda module: module.GAME.id)
def version(request):
    """Each version's public module in turn."""
    return request.param


@pytest.fixture(scope="session")
def game(module):
    """The name of the game of `module`."""
    return module.GAME.name


@pytest.fixture(scope="session", autouse=True)
def _own_state_folder(tmp_path_factory):
    """Keeps the games of the browser table out of the user's own folder."""
    os.environ["VANDTIA_STATE_DIR"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def vandtia(tmp_path):
    """Runs the command line in `tmp_path`, and checks its exit status."""

    def run(*arguments, status=0, stdin="", environment=None):
        result = subprocess.run(
            [sys.executable, "-m", "vandtia_env", *map(str, arguments)],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            cwd=tmp_path,
            env=os.environ | (environment or {}),
            timeout=300,
        )
        assert result.returncode == status, result.stderr
        assert "Traceback" not in result.stderr
        return result

    return run
