"""What is loaded only when it is needed: the games, the plug-ins and the extras."""

from collections.abc import Callable, Sequence
from importlib.util import find_spec
from typing import Any

from vandtia_env.errors import MissingExtraError

built_in: dict[str, Callable[[], Sequence[Any]]] = {}
"""By its name, what loads the versions of each game of this package. The first is the default."""
plugins: dict[str, Callable[[], Any]] = {}
"""What an upper room gives a lower one: the agent `ismcts` and the learner `sb3`. Each entry loads
its class. The package fills both tables as it is imported."""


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
