"""The render modes that the AEC and Gymnasium environments share."""

import warnings

from vandtia_env.display.text import as_text
from vandtia_env.envs.single import SingleGame
from vandtia_env.errors import OptionError, unknown

MODES = ["ansi", "human"]


def checked_mode(mode: str | None) -> str | None:
    if mode is not None and mode not in MODES:
        raise OptionError(unknown("render_mode", mode, MODES))
    return mode


def render(playing: SingleGame, mode: str | None) -> str | None:
    if mode is None:
        warnings.warn("render() does nothing without a render_mode", stacklevel=3)
        return None
    text = as_text(playing.game.title, playing.position())
    if mode == "ansi":
        return text
    print(text, end="\n\n")
    return None
