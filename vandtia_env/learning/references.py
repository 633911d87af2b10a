"""How a config refers to a game, an agent or a user's code: by name, by path, or as an object."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from vandtia_env.agents.base import Actor
from vandtia_env.agents.checkpoint import saved_as
from vandtia_env.agents.loading import builtin_names, names_code, split_guide
from vandtia_env.engine.game import Game
from vandtia_env.errors import ConfigError, brief, unknown
from vandtia_env.support.schema import plain_name
from vandtia_env.support.user_code import anchored, home_of, import_code, is_code_name


def _agent(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.path.abspath(os.path.expanduser(value))
    if not isinstance(value, str | Actor) or isinstance(value, type):
        raise ValueError(
            f"should be an agent's name or path, or an object with act, not {brief(value)}"
        )
    return value


def _function(value: object) -> object:
    if not (value is None or _is_code_name(value) or _is_label(value) or callable(value)):
        raise ValueError(f"should be package.module:name or file.py:name, not {brief(value)}")
    return value


AgentReference = Annotated[Any, BeforeValidator(_agent)]
FunctionReference = Annotated[Any, BeforeValidator(_function)]


def label(reference: object) -> str:
    """As a stored config has it. An object cannot be stored, and stands as `<its name>`."""
    if not isinstance(reference, str):
        name = getattr(reference, "__name__", getattr(reference, "name", type(reference).__name__))
        reference = f"<{str(name).strip('<>')}>"
    return reference.encode(errors="replace").decode()  # A path need not be UTF-8.


def without_folders(reference: object) -> str:
    """A path that is found is absolute. One with no known ending is taken for a run's folder."""
    text = label(reference)
    if not re.search(r"[/\\]", text):
        return text
    file = re.search(r"[^/\\]+\.(py:[\w.]+|safetensors|onnx|zip)(?=>?$)", text, re.IGNORECASE)
    return f"<{file[0] if file else 'a run'}>"


def is_code(agent: object) -> bool:
    """Whether it stands for a user's code, which only the person who starts a run may name."""
    return names_code(agent) or _is_label(agent)


def usable(reference: Any) -> Any:
    """The reference itself, unless it is only the label of an object."""
    if _is_label(reference):
        raise ConfigError(
            f"{brief(reference)} stands for an object that was given from Python, "
            "and that no file can hold; give it again"
        )
    return reference


def load_function(reference: Any, key: str) -> Callable[..., Any]:
    function = import_code(usable(reference)) if isinstance(reference, str) else reference
    if not callable(function):
        raise ConfigError(f"{key}: {reference} is {brief(function)}, which cannot be called")
    return function


def at_home(reference: Any) -> AbstractContextManager[None]:
    """For calling a function that `load_function` has given."""
    return home_of(reference).entered() if isinstance(reference, str) else nullcontext()


def resolved_function(reference: Any, folder: Path) -> Any:
    return anchored(reference, folder) if _is_code_name(reference) else reference


def resolved_agent(reference: Any, game: Game, folder: Path, also: Sequence[str] = ()) -> Any:
    """A known name in its standard spelling, or else a file as it is found from `folder`."""
    search, guide = split_guide(reference)
    if guide and not split_guide(guide)[1]:
        return f"{search}:{resolved_agent(guide, game, folder)}"
    if not isinstance(reference, str) or is_code(reference):
        return resolved_function(reference, folder)
    names = [*also, *builtin_names(game)]
    if plain_name(reference).partition(":")[0] in (*names, "ismcts"):
        return plain_name(reference)
    path = Path(os.path.expanduser(reference))
    if not os.path.exists(saved_as(folder / path)):  # The config may have been written on Windows.
        path = Path(os.path.expanduser(reference.replace("\\", "/")))
    file = saved_as(folder / path)
    is_path = os.path.exists(file) or file.suffix or len(path.parts) > 1
    if reference and "\0" not in reference and is_path:
        return os.path.abspath(file)
    raise ConfigError(f"{unknown('agent', reference, names)} (nor is it a file)")


def _is_label(reference: object) -> bool:
    return isinstance(reference, str) and reference.startswith("<") and reference.endswith(">")


def _is_code_name(reference: object) -> bool:
    return isinstance(reference, str) and is_code_name(reference)
