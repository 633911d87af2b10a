"""The games of this package: a folder for each, and one for what they share."""

from vandtia_env.engine.registry import NAMES, find_game

__all__ = ["NAMES", "find_game"]
