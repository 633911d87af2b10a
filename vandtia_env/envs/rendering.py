"""The render modes that the AEC and Gymnasium environments share.

Nothing is kept up while a game is played. When a picture is asked for, a copy of the game
catches up with the moves that were made since the last one.
"""

import json
import sys
import warnings
from collections.abc import Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np

from vandtia_env.engine.registry import built_in as NAMES
from vandtia_env.envs.records import ENDINGS
from vandtia_env.errors import OptionError, unknown
from vandtia_env.runner.single import SingleGame
from vandtia_env.support.schema import whole_number

if TYPE_CHECKING:
    from vandtia_env.display.scene import Scene
    from vandtia_env.display.window import Window

METADATA: dict[str, Any] = {"render_modes": ["ansi", "human", "rgb_array"], "render_fps": 2}
VIEWS = ("all", "own")


def checked_mode(mode: str | None, metadata: dict[str, Any]) -> str | None:
    if mode is not None and mode not in metadata["render_modes"]:
        raise OptionError(unknown("render_mode", mode, metadata["render_modes"]))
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
        self._scenes: _Scenes | None = None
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
        view = own_seat if self._view == "own" else self._view
        viewer = None if isinstance(view, str) else view
        if self._playing.game.name not in NAMES:
            return self._render_plainly(mode, viewer)
        if self._scenes is None or self._scenes.actions is not self._playing.actions:
            self._scenes = _Scenes(self._playing, names)
        showdown, scene = self._scenes.latest(viewer)
        if mode == "ansi":
            return as_text(scene, showdown=showdown)
        if mode == "rgb_array":
            from vandtia_env.display.picture import as_picture

            return np.array(as_picture(scene))
        if not self._has_sought_window:
            self._window, self._has_sought_window = _open_window(scene.title, pace), True
        if self._window:
            for shown in filter(None, (showdown, scene)):
                self._window.show(shown)
        else:
            show(as_text(scene, showdown=showdown) + "\n")
        return None

    def _render_plainly(self, mode: str, viewer: int | None) -> str | None:
        """A game from outside has no scenes, so this is its position."""
        playing = self._playing
        if mode == "rgb_array":
            raise OptionError(f"{playing.game.title} has no pictures; render it as 'ansi'")
        position = playing.position() if viewer is None else playing.view(viewer)
        text = "\n".join(f"{key}: {json.dumps(value)}" for key, value in position.items())
        if mode == "ansi":
            return text
        print(text + "\n")
        return None

    def close(self) -> None:
        if self._window:
            self._window.close()
        self._window, self._has_sought_window = None, False


class _Scenes:
    """Of one game, from its start."""

    def __init__(self, playing: SingleGame, names: Sequence[str]) -> None:
        from vandtia_env.display.spectator import Spectator

        self.actions = playing.actions
        self._playing, self._copy = playing, playing.rewound()
        self._events = self._copy.events()
        self._spectator = Spectator(playing.game, playing.options, self._copy.position(), names)

    def latest(self, viewer: int | None) -> "tuple[Scene | None, Scene]":
        """The end of a deal, if the last move brought a new one, and the game as it stands."""
        playing, copy, spectator = self._playing, self._copy, self._spectator
        for action in self.actions[len(copy.actions) :]:
            copy.play(action)
            spectator.follow(self._events.pop(), copy.position())
        spectator.end(ENDINGS[playing.status], playing.winners)
        return spectator.showdown(viewer), spectator.scene(viewer)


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
