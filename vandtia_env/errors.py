"""The errors that a user's input can cause. The command line shows them without a traceback."""

import os
import re
import shlex
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
"""Also what reorders text, and what stands for a byte of a name that is not UTF-8."""


class InputError(ValueError):
    """Something that the caller gave cannot be used. The message names the cause.

    `cause` has it as data, where a program can act on it: the `keys` of the options or rules that
    are at fault, the `reason` that a position is impossible, or the number of a record's `move`.
    """

    def __init__(self, *message: object, **cause: Any) -> None:
        super().__init__(*message)
        self.cause = cause

    def __str__(self) -> str:
        return printable(super().__str__(), keep="\n\t")


class OptionError(InputError):
    """An unknown game, option or rule, or a value out of range."""


class PositionError(InputError):
    """A position that is malformed or cannot occur."""


class IllegalMoveError(InputError):
    """A move that the rules do not allow now."""


class UnknownMoveError(IllegalMoveError):
    """Something that is no move of the game at all."""


class NotResetError(InputError, RuntimeError):
    """An environment that is used before its first reset."""

    def __init__(self, message: str = "there is no game yet; call reset first") -> None:
        super().__init__(message)


class AgentError(InputError):
    """An unknown agent, or an observation that an agent cannot act on."""


class CheckpointError(AgentError):
    """A checkpoint that is missing, damaged, too new or made for another game."""


class UserCodeError(AgentError):
    """A user's own code that cannot be imported, or has failed. The message holds its traceback."""


class ConfigError(InputError):
    """A training config that cannot be read."""


class RecordError(InputError):
    """A record that cannot be read, written or replayed."""


class RunError(InputError):
    """A training run that cannot start or go on."""


class MissingExtraError(InputError, ImportError):
    """A feature whose optional dependencies are not installed."""


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    """Say that `name` is no `kind`, and offer the nearest known name or else all of them."""
    names = list(known)
    spelt = {other.lower(): other for other in names}
    nearest = get_close_matches(str(name).lower()[:100], spelt, n=1)
    hint = f"did you mean {spelt[nearest[0]]!r}?" if nearest else f"choose from {', '.join(names)}"
    return f"unknown {kind} {brief(name)}; {hint}"


def brief(value: object) -> str:
    """The `repr` of a user's value, cut to fit in a one-line message."""
    try:
        text = repr(value)
    except ValueError:  # Python writes no number of over 4,300 digits.
        return "a huge number"
    return text if len(text) <= 60 else f"{text[:57]}..."


def printable(text: str, keep: str = "") -> str:
    """A user's text with a `?` for everything that a terminal would obey, but those to `keep`."""
    return _CONTROLS.sub(lambda found: found[0] if found[0] in keep else "?", text)


def command_line(*words: object) -> str:
    """A command to suggest, quoted for this platform's shell."""
    texts = [str(word) for word in words]
    if os.name != "nt":
        return shlex.join(texts)
    return " ".join(map(_quoted_for_windows, texts))


def _quoted_for_windows(word: str) -> str:
    """Double quotes, which both cmd and PowerShell read."""
    if word and all(letter.isalnum() or letter in "_-.:/\\=+" for letter in word):
        return word
    ending = "\\" * (len(word) - len(word.rstrip("\\")))  # Or else it would escape the quote.
    return '"{}{}"'.format(word.replace('"', '""'), ending)
