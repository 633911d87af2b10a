"""The render modes that the AEC and Gymnasium environments share.

Nothing is kept up while a game is played. When a picture is asked for, a copy of the game
catches up with the moves that were made since the last one.
"""

import sys
import warnings
from collections.abc import Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np

from vandtia_env.envs.core.single import SingleGame
from vandtia_env.envs.records import ENDINGS
from vandtia_env.errors import OptionError, unknown
from vandtia_env.schema import whole_number

if TYPE_CHECKING:
    from vandtia_env.display.scene import Scene
    from vandtia_env.display.window import Window

MODES = ["ansi", "human", "rgb_array"]
FRAMES_A_SECOND = 2
VIEWS = ("all", "own")


def checked_mode(mode: str | None) -> str | None:
    if mode is not None and mode not in MODES:
        raise OptionError(unknown("render_mode", mode, MODES))
    return mode


class Renderer:
    """Shows one game after another: to a seat by number, to the `own` seat, or `all` of it."""

    def __init__(self, playing: SingleGame, view: int | str) -> None:
        if isinstance(view, str) and view not in VIEWS:
            raise OptionError(f"{unknown('render_view', view, VIEWS)}, or give a seat's number")
        if not isinstance(view, str):
            view = whole_number("render_view", view, 0, playing.options.players - 1)
        self._playing = playing
        self._view = view
        self._spectator: _Spectator | None = None
        self._window: Window | None = None
        self._has_sought_window = False

    def __reduce__(self) -> tuple[Any, ...]:
        return Renderer, (self._playing, self._view)

    def render(self, mode: str | None, names: Sequence[str], own_seat: int, pace: float) -> Any:
        """`pace` is the frames a second of a window."""
        from vandtia_env.display.text import as_text, show

        if mode is None:
            warnings.warn("render() does nothing without a render_mode", stacklevel=3)
            return None
        if self._spectator is None or self._spectator.actions is not self._playing.actions:
            self._spectator = _Spectator(self._playing, names)
        viewer = own_seat if self._view == "own" else self._view
        scene = self._spectator.scene(None if isinstance(viewer, str) else viewer)
        if mode == "ansi":
            return as_text(scene)
        if mode == "rgb_array":
            from vandtia_env.display.picture import as_picture

            return np.array(as_picture(scene))
        if not self._has_sought_window:
            self._window, self._has_sought_window = _open_window(scene.title, pace), True
        if self._window:
            self._window.show(scene)
        else:
            show(as_text(scene) + "\n")
        return None

    def close(self) -> None:
        if self._window:
            self._window.close()
        self._window, self._has_sought_window = None, False


class _Spectator:
    """Follows one game, from its start."""

    def __init__(self, playing: SingleGame, names: Sequence[str]) -> None:
        from vandtia_env.display.spectator import Spectator

        self.actions = playing.actions
        self._playing, self._copy = playing, playing.rewound()
        self._spectator = Spectator(playing.game, playing.options, self._copy.position(), names)

    def scene(self, viewer: int | None) -> "Scene":
        playing, copy = self._playing, self._copy
        for action in self.actions[len(copy.actions) :]:
            copy.play(action)
            self._spectator.follow(playing.game.moves[action], copy.position())
        self._spectator.end(ENDINGS[playing.status], playing.winners)
        return self._spectator.scene(viewer)


def _open_window(title: str, pace: float) -> "Window | None":
    if find_spec("pygame") is None:
        cause = "pygame, from the extra 'play', is not installed"
    else:
        from vandtia_env.display.window import Window, has_screen

        if has_screen():
            return Window(title, pace)
        cause = "there is no screen"
    print(f"Rendering as text, since {cause}.", file=sys.stderr)
    return None
