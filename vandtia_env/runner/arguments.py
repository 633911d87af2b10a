"""Checks of what frameworks pass to an environment: its options, its `reset` and its actions."""

import warnings
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

import gymnasium
import numpy as np

from vandtia_env.engine.game import Game, find_game
from vandtia_env.engine.state import Options
from vandtia_env.errors import IllegalMoveError, OptionError, UnknownMoveError, brief, unknown
from vandtia_env.support.arrays import Actions
from vandtia_env.support.schema import plain_name

_ILLEGAL_MODES = ("raise", "forfeit")
_RESET_OPTIONS = ("position", "reset_mask")
_SET_BY_THE_USER = -1
"""Gymnasium's `np_random_seed` once `np_random` has been assigned."""


class UnexpectedKeywordError(OptionError, TypeError):
    """Frameworks probe a constructor with keywords, and drop those that Python itself refuses."""


def game_and_table(name: str | Game, options: Mapping[str, Any]) -> tuple[Game, Options]:
    """The game and the table that a constructor's keywords ask for."""
    game = find_game(name, options)
    unexpected = [key for key in options if plain_name(key) not in game.options.model_fields]
    try:
        return game, game.parse_options(options)
    except OptionError as fault:
        if not unexpected:
            raise
        pythons_words = f"__init__() got an unexpected keyword argument {brief(unexpected[0])}"
        raise UnexpectedKeywordError(f"{fault} ({pythons_words})") from None


def flag(name: str, value: Any) -> bool:
    """Check an argument that must be true or false, since the text "false" is true to Python."""
    if getattr(value, "ndim", 0) or value not in (True, False, None):
        raise OptionError(f"{name} must be True or False, not {brief(value)}")
    return bool(value)


def action_array(actions: Any, games: int) -> Actions:
    """Check that `actions` are integers, one for each of so many games."""
    try:
        given = np.asarray(actions)
    except ValueError:  # A ragged list.
        given = np.asarray(actions, object)
    if given.shape != (games,) or given.dtype.kind not in "iu":
        raise UnknownMoveError(
            f"step takes {games} integers, one for each game, not {brief(actions)} "
            f"({given.dtype} of shape {given.shape})"
        )
    return np.ascontiguousarray(given, np.int64)


def reset_options(options: object) -> Mapping[str, Any]:
    """Unknown keys are ignored, as the frameworks' checkers demand, but a near miss warns."""
    if options is None:
        return {}
    if not isinstance(options, Mapping):
        raise OptionError(f"reset takes its options as a dict, not {brief(options)}")
    for key in options:
        if key in _RESET_OPTIONS:
            continue
        if key == "seats":
            hint = "a position goes under the key 'position'"
        elif near := get_close_matches(plain_name(key)[:100], _RESET_OPTIONS, 1, cutoff=0.75):
            hint = f"did you mean {near[0]!r}?"
        else:
            continue
        warnings.warn(f"reset ignores the option {brief(key)}; {hint}", stacklevel=3)
    return options


def seed_from_np_random(
    env: "gymnasium.Env[Any, Any] | gymnasium.vector.VectorEnv[Any, Any, Any]",
) -> int | None:
    """A seed for a reset that was given none, if the user has assigned `np_random`."""
    return int(env.np_random.integers(2**63)) if env.np_random_seed == _SET_BY_THE_USER else None


class IllegalPolicy:
    """What the option `illegal` asks for."""

    def __init__(self, mode: str) -> None:
        if mode not in _ILLEGAL_MODES:
            raise OptionError(unknown("illegal mode", mode, _ILLEGAL_MODES))
        self._raises = mode == "raise"
        self._has_warned = False

    def object_to(self, error: IllegalMoveError) -> None:
        """Raise the error, or return so that the game is forfeited, warning the first time."""
        if self._raises:
            raise error
        if not self._has_warned:
            self._has_warned = True
            warnings.warn(f"{error}. The game is forfeited; apply the action mask.", stacklevel=4)
