"""Moves as people type them: in English or Swedish, in any case, with the obvious left out."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache

from vandtia_env.engine.contract import Move
from vandtia_env.engine.game import Game
from vandtia_env.engine.positions import RANKS, capitals, rank_of, read_cards, read_suit
from vandtia_env.errors import UnknownMoveError, brief

_MAX_LETTERS = 100


def read_move(game: Game, text: str) -> int:
    """The action that `text` names. `play Qx2`, `QX2`, `D D` and `lägg Q♥ Q♠` are one move."""
    spellings = _spellings(game)
    if text in spellings:
        return spellings[text]
    hint = ""
    if len(text) <= _MAX_LETTERS:
        readings = list(_readings(game, text))
        has_suits = not set(game.cards) <= set(RANKS)
        for words in readings[:-1] if has_suits else readings:
            if (key := "".join(words)) in spellings:
                return spellings[key]
        hint = _hint(game, text, readings)
    raise UnknownMoveError(f"{brief(text)} is not a move of {game.title}{hint}")


def _readings(game: Game, text: str) -> Iterator[list[str]]:
    """What the text may mean, as words in standard notation. The first that is a move counts.

    The last leaves out the suits.
    """
    text = " ".join(capitals(text).replace("×", "X").replace(",", " ").strip().rstrip("!").split())
    yield [read_suit(letter) for letter in text]  # So `K D` is the king of diamonds, if any is.
    for phrase, meaning in game.presenter.spellings.items():
        text = re.sub(phrase, meaning, text)
    text = re.sub(r"(?<=\S) ?X ?(\d)$", r" X\1", text).replace("+", " +")
    cards = read_cards(text)
    yield cards
    rest, _, last = text.rpartition(" ")
    yield [*read_cards(rest), read_suit(last)]
    apart = re.sub(r"\b(KN|D|E)\1+\b", lambda run: run[0].replace(run[1], f"{run[1]} "), text)
    yield [rank_of(card) for card in read_cards(apart)]


def _hint(game: Game, text: str, readings: list[list[str]]) -> str:
    spellings = _spellings(game)
    _, cards, _, ranks = ([word for word in words if word != "PLAY"] for words in readings)
    if game.move_parts and len(ranks) > 1 and set(ranks) <= set(RANKS):
        if all(move.copies == 1 for move in game.move_parts):
            return "; play one card at a time, with its suit"
        return "; cards that go together are of one rank" * (len(set(ranks)) > 1)
    for start in filter(None, ("".join(cards), "".join(ranks))):
        if longer := [action for key, action in spellings.items() if key.startswith(start)]:
            return f"; say all of it, as in {game.moves[min(longer)]!r}"
    for known in (game.moves, game.presenter.verbs):
        names = {name.lower(): name for name in known}
        if nearest := get_close_matches(text.lower(), names, n=1, cutoff=0.7):
            return f"; did you mean {names[nearest[0]]!r}?"
    return ""


@cache
def _spellings(game: Game) -> dict[str, int]:
    """Each move by its name, and by all its forms in capitals without spaces."""
    spellings = {name: action for action, name in enumerate(game.moves)}
    for action, name in enumerate(game.moves):
        for form in _forms(name, game.move_parts[action] if game.move_parts else None):
            for key in (form, form.removeprefix("play "), re.sub(" (on|with) ", " ", form)):
                compact = capitals(key).replace(" ", "")
                spellings[compact] = spellings[compact.replace("10", "T")] = action
    return spellings


def _forms(name: str, parts: Move | None) -> Iterator[str]:
    yield name
    yield name.replace(" as ", " ")
    if parts and parts.verb == "play" and not parts.suit:
        yield "play " + parts.card * parts.copies
