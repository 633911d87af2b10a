"""What environments do about an illegal action: raise, or forfeit the game."""

import warnings

from vandtia_env.errors import IllegalMoveError, OptionError, unknown

MODES = ("raise", "forfeit")


class IllegalPolicy:
    def __init__(self, mode: str) -> None:
        if mode not in MODES:
            raise OptionError(unknown("illegal mode", mode, MODES))
        self._raises = mode == "raise"
        self._has_warned = False

    def object_to(self, error: IllegalMoveError) -> None:
        """Raise the error, or return so that the game is forfeited, warning the first time."""
        if self._raises:
            raise error
        if not self._has_warned:
            self._has_warned = True
            warnings.warn(f"{error}. The game is forfeited; apply the action mask.", stacklevel=4)
