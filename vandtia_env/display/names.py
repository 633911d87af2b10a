"""The players' names as they are shown: safe in a terminal, short, and all different."""

import re
from collections.abc import Sequence

MAX_LETTERS = 28
_CONTEXT = 6
"""The letters that are kept after the place where two long names differ."""


def printable(name: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in name).strip()


def labels(names: Sequence[str], first: int = 0) -> list[str]:
    """Equal names are numbered from 1, in playing order from the seat `first`."""
    plain = [_without_file_name(printable(name)) or "player" for name in names]
    short = [_cut(name, plain) for name in plain]
    order = sorted(range(len(short)), key=lambda seat: (seat - first) % len(short))
    numbered = []
    for seat, name in enumerate(short):
        twins = [other for other in order if short[other] == name]
        numbered.append(f"{name} {twins.index(seat) + 1}" if len(twins) > 1 else name)
    if len(set(numbered)) < len(numbered):
        return [f"{name} {order.index(seat) + 1}" for seat, name in enumerate(short)]
    return numbered


def _without_file_name(name: str) -> str:
    """A long path loses the end that every checkpoint has."""
    return re.sub(r"([/\\]agent)?\.safetensors$", "", name) if len(name) > MAX_LETTERS else name


def _shared_end(name: str, other: str) -> int:
    return next(n for n in range(len(name), -1, -1) if other.endswith(name[len(name) - n :]))


def _cut(name: str, names: Sequence[str]) -> str:
    """The end of a long name, or else the part in which it differs from those that end alike."""
    if len(name) <= MAX_LETTERS:
        return name
    shared = [_shared_end(name, other) for other in names if other != name]
    if (alike := max(shared, default=0)) < MAX_LETTERS - 3:
        return f"...{name[3 - MAX_LETTERS :]}"
    start = max(0, len(name) - alike + _CONTEXT - (MAX_LETTERS - 6))
    return f"{'...' * (start > 0)}{name[start : start + MAX_LETTERS - 6]}..."
