"""Optional dependencies: name the extra that a missing one belongs to."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

from vandtia_env.errors import MissingExtraError

plugins: dict[str, Callable[[], Any]] = {}
"""What an upper room gives a lower one: the agent `ismcts` and the learner `sb3`. Each entry loads
its class, and the package fills them in as it is imported."""


def require(extra: str, *modules: str) -> None:
    """Raise an error that names `extra`, unless all of `modules` can be imported."""
    for module in modules:
        if find_spec(module) is None:
            raise MissingExtraError(
                f"this needs {module}, which is not installed. Install the '{extra}' extra of "
                f'vandtia_env; in a clone, with pip install ".[{extra}]"'
            )


def require_training() -> None:
    """All that a training run imports."""
    require("train", "torch", "tensorboard", "matplotlib")
    require("train", "cloudpickle", "filelock", "psutil", "tomli_w")
