"""A game in progress as scenes, and the render modes of the AEC and Gymnasium environments.

Nothing is kept up while an environment's game is played. When a picture is asked for, a copy of
the game catches up with the moves that were made since the last one.
"""

import sys
import warnings
from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np

from vandtia_env.display.text import as_text, show
from vandtia_env.engine.events import PRIVATE, PUBLIC, Event
from vandtia_env.engine.positions import UNSEEN
from vandtia_env.engine.presenter import Scene, SeatScene, ShownEvent
from vandtia_env.engine.state import FORFEITED, RUNNING
from vandtia_env.envs.records import ENDINGS
from vandtia_env.errors import OptionError, unknown
from vandtia_env.runner.single import SingleGame
from vandtia_env.support.schema import whole_number

if TYPE_CHECKING:
    from vandtia_env.display.window import Window

METADATA: dict[str, Any] = {"render_modes": ["ansi", "human", "rgb_array"], "render_fps": 2}
VIEWS = ("all", "own")


class Spectator:
    """Watches a game from where it stands. `person` is the seat that is spoken to as "you"."""

    def __init__(
        self, playing: SingleGame, names: Sequence[str], person: int | None = None
    ) -> None:
        self.playing, self.person = playing, person
        self.presenter = playing.game.presenter(playing.game, playing.options, playing.position())
        self.has_seen_all = False
        """Whether nothing more is known of the game."""
        self._seats, self._rules = list(map(SeatScene, names)), playing.options.model_dump()

    def follow(self, events: Sequence[Event], picked: Sequence[str] = ()) -> None:
        """Take in the move that has just been made, and the very cards, where several would do."""
        self.presenter.follow(events, self.playing.position(), picked)

    def scene(self, viewer: int | None = None) -> Scene:
        return self.presenter.scene(self._bare(viewer, -1))

    def showdown(self, viewer: int | None = None) -> Scene | None:
        """The end of a deal, with the hands open, if the last move brought a new one."""
        bare = self._bare(viewer, -2)
        bare = replace(bare, turn=None, ending=ENDINGS[RUNNING], winners=[], breaks_off=False)
        return self.presenter.showdown(bare)

    def scenes(self, viewer: int | None) -> list[Scene]:
        """All that the last move has to show, in order."""
        return list(filter(None, [self.showdown(viewer), self.scene(viewer)]))

    def told(self, entry: list[ShownEvent], viewer: int | None) -> list[ShownEvent]:
        """An entry of the presenter's log, without what `viewer` did not see."""
        told = []
        for event in entry:
            if event.audience == PUBLIC or viewer in (None, event.seat):
                told.append(event)
            elif event.audience != PRIVATE:
                told.append(event._replace(cards=(UNSEEN,) * len(event.cards)))
        return told

    def _bare(self, viewer: int | None, entry: int) -> Scene:
        playing, log, goes_on = self.playing, self.presenter.log, self.playing.status == RUNNING
        return Scene(
            game=playing.game,
            rules=self._rules,
            viewer=viewer,
            person=self.person,
            turn=playing.turn if goes_on else None,
            ending=ENDINGS[playing.status],
            breaks_off=goes_on and self.has_seen_all,
            winners=playing.winners,
            seats=self._seats,
            events=self.told(log[entry], viewer) if len(log) >= -entry else [],
        )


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
        self._spectator: Spectator | None = None
        self._watched: object = None
        """The list of moves of the game that it watches."""
        self._window: Window | None = None
        self._has_sought_window = False

    def __reduce__(self) -> tuple[Any, ...]:
        return Renderer, (self._playing, self._view)

    def render(self, mode: str | None, names: Sequence[str], own_seat: int, pace: float) -> Any:
        """`pace` is the frames a second of a window."""
        if mode is None:
            warnings.warn("render() does nothing without a render_mode", stacklevel=3)
            return None
        view = own_seat if self._view == "own" else self._view
        scenes = self._caught_up(names).scenes(None if isinstance(view, str) else view)
        scene = scenes[-1]
        if mode == "ansi":
            return "\n".join(map(as_text, scenes))
        if mode == "rgb_array":
            from vandtia_env.display.picture import as_picture

            return np.array(as_picture(scene))
        if not (self._has_sought_window or scene.view):
            self._window, self._has_sought_window = _open_window(scene.game.title, pace), True
        if self._window:
            for shown in scenes:
                self._window.show(shown)
        else:
            show("\n".join(map(as_text, scenes)) + "\n")
        return None

    def _caught_up(self, names: Sequence[str]) -> Spectator:
        playing = self._playing
        if self._spectator is None or self._watched is not playing.actions:
            self._spectator, self._watched = Spectator(playing.rewound(), names), playing.actions
        copy = self._spectator.playing
        events = copy.events()
        for action in playing.actions[len(copy.actions) :]:
            copy.play(action)
            self._spectator.follow(events.pop())
        if playing.status == FORFEITED != copy.status:
            copy.forfeit()
        return self._spectator

    def close(self) -> None:
        if self._window:
            self._window.close()
        self._window, self._has_sought_window = None, False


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
