"""Moves as people type them: in any case, with `T` and `♥`, and with the obvious left out."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache

from vandtia_env.engine.game import Game
from vandtia_env.engine.positions import spell
from vandtia_env.errors import UnknownMoveError, brief

_MAX_LETTERS = 100
_SUIT_OF_A_CARD = re.compile(r"\b(10|[2-9TJQKA])[CDHS](?=X\d|\b)")


def read_move(game: Game, text: str) -> int:
    """The action that `text` names. `play 7x2`, `7X2`, `7 7` and `7♥ 7♠` are one move."""
    spellings = _spellings(game)
    if text in spellings:
        return spellings[text]
    if len(text) <= _MAX_LETTERS:
        spelt = spell(text.replace("×", "x").replace(",", " "))
        for attempt in (spelt, _SUIT_OF_A_CARD.sub(r"\1", spelt)):
            if (key := "".join(attempt.split())) in spellings:
                return spellings[key]
    by_lower_case = {name.lower(): name for name in game.moves}
    nearest = get_close_matches(text[:_MAX_LETTERS].lower(), by_lower_case, n=1)
    hint = f"; did you mean {by_lower_case[nearest[0]]!r}?" if nearest else ""
    raise UnknownMoveError(f"{brief(text)} is not a move of {game.title}{hint}")


@cache
def _spellings(game: Game) -> dict[str, int]:
    """Each move by its name, and by all its forms in capitals without spaces."""
    spellings = {name: action for action, name in enumerate(game.moves)}
    for action, name in enumerate(game.moves):
        for form in _forms(name):
            for key in (form, form.removeprefix("play "), form.replace(" on ", " ")):
                compact = key.upper().replace(" ", "")
                spellings[compact] = spellings[compact.replace("10", "T")] = action
    return spellings


def _forms(name: str) -> Iterator[str]:
    yield name
    yield name.replace(" as ", " ")
    if several := re.fullmatch(r"play (\w+)x(\d)", name):
        yield "play " + several[1] * int(several[2])
