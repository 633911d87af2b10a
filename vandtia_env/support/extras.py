"""Optional dependencies: say how to install one that is missing."""

import json
import os
import sys
from collections.abc import Callable
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from vandtia_env.errors import MissingExtraError, command_line
from vandtia_env.support.files import shipped

_PROJECT = "vandtia_env"

plugins: dict[str, Callable[[], Any]] = {}
"""What an upper room gives a lower one: the agent `ismcts` and the learner `sb3`. Each entry loads
its class, and the package fills them in as it is imported."""


def require(extra: str, *modules: str) -> None:
    """Raise, with the command that installs `extra`, unless all of `modules` can be imported."""
    for module in modules:
        if find_spec(module) is None:
            raise MissingExtraError(
                f"this needs {module}, which is not installed. Install the '{extra}' extra:\n"
                f"  {command_line(*_installer(), *_wanted(extra))}"
            )


def require_training() -> None:
    """All that a training run imports."""
    require("train", "torch", "tensorboard", "matplotlib")
    require("train", "cloudpickle", "filelock", "psutil", "tomli_w")


def _installer() -> list[str]:
    """For the Python that is running. An environment that uv made has no pip."""
    if find_spec("pip"):
        return [sys.executable, "-m", "pip", "install"]
    return ["uv", "pip", "install", "--python", sys.executable]


def _wanted(extra: str) -> list[str]:
    """The project is on no index, so name where it came from, or else the extra's own packages."""
    home = shipped("configs").parent
    if home != Path(__file__).parents[1]:
        return ["-e", f"{home}[{extra}]"]
    installed = metadata.distribution(_PROJECT)
    if source := _source(installed):
        return [f"{_PROJECT}[{extra}] @ {source}"]
    needs = (line.partition(";") for line in installed.requires or [])
    return [need for need, _, marker in needs if marker.strip(" '\"").endswith(extra)]


def _source(installed: metadata.Distribution) -> str | None:
    """The URL that the installer noted, unless it is a file or folder that has gone since."""
    noted = json.loads(installed.read_text("direct_url.json") or "{}")
    url = urlsplit(noted.get("url", "file:"))
    path = unquote(url.path.removeprefix("/") if os.name == "nt" else url.path)
    if url.scheme == "file" and not os.path.exists(path):
        return None
    source = noted["url"].replace(" ", "%20")  # pip notes a local repository's path unquoted.
    if vcs := noted.get("vcs_info"):
        source = source.replace("file:///", "file://localhost/")  # Older pips demand a host here.
        source = f"{vcs['vcs']}+{source}@{vcs['commit_id']}"
    return f"{source}#subdirectory={noted['subdirectory']}" if "subdirectory" in noted else source
