"""A scene as text."""

import sys
from collections.abc import Sequence
from functools import partial

from vandtia_env.display.words import SYMBOLS, Narrator, with_symbols, written
from vandtia_env.engine.positions import SUITS, UNSEEN
from vandtia_env.engine.presenter import Scene

_MAX_QUESTION_MARKS = 8


def as_text(scene: Scene, language: str = "en") -> str:
    """The last move, then the cards."""
    last_move = Narrator(scene, language).tell(scene.events)
    return "\n".join(filter(None, [last_move, cards_as_text(scene, language)]))


def cards_as_text(scene: Scene, language: str = "en") -> str:
    """The stock and the pile, then a line for each seat. An arrow marks the seat on turn."""
    says = Narrator(scene, language)
    title = f"{says.heading()}: {says.status()}"
    if scene.view:
        return f"{title}\n{scene.view}"
    cards, debt = partial(_cards, language=language), f"{says.who(scene.debtor)}: "
    middle = {
        "stock": cards(scene.stock),
        "burned": says.count(scene.burned) if scene.burned else "",
        "pile": cards(scene.pile) or "-",
        "suit": with_symbols(scene.suit),
        "to beat": "" if scene.pile[-1:] == [scene.to_beat] else cards([scene.to_beat]),
        "owed": debt + says.count(scene.owed) if scene.owed else "",
    }
    rows = [(f"  {says.word(zone)}", text) for zone, text in middle.items() if text]
    for number, seat in enumerate(scene.seats):
        zones = {"hand": seat.hand, "up": seat.up, "down": seat.down}
        parts = [f"{says.word(zone)} {cards(held)}" for zone, held in zones.items() if held]
        marker = ">" if number == scene.turn else " "
        rows.append((f"{marker} {says.who(number)}", " | ".join(parts + says.remarks(number))))
    width = max(len(label) for label, _ in rows)
    lines = [f"{label:{width}}  {text}".rstrip() for label, text in rows]
    if scene.turn is None and scene.deals > 1 and scene.scores:
        lines.append(scores_as_text(scene, language))
    return "\n".join([title, *lines])


def scores_as_text(scene: Scene, language: str = "en") -> str:
    """A row for each deal that has ended, and a column for each seat."""
    says = Narrator(scene, language)
    first = scene.deal - len(scene.scores) + scene.is_counted
    rows: list[Sequence[object]] = [
        [says.word("deal column"), *map(says.who, range(len(scene.seats)))],
        *([deal, *points] for deal, points in enumerate(scene.scores, first)),
        [says.word("total"), *(seat.score for seat in scene.seats)],
    ]
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    return "\n".join(
        "".join(f"  {cell:>{width}}" for cell, width in zip(row, widths, strict=True))
        for row in rows
    )


def _cards(cards: list[str], language: str) -> str:
    if (unseen := cards.count(UNSEEN)) > _MAX_QUESTION_MARKS:
        cards = [f"{UNSEEN}x{unseen}", *(card for card in cards if card != UNSEEN)]
    return written(" ".join(cards), language)


def show(text: str) -> None:
    """Print, with letters for suits on a console that lacks their symbols: `?` means unseen."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    try:
        SYMBOLS.encode(encoding)
    except UnicodeEncodeError:
        text = text.translate(str.maketrans(SYMBOLS, SUITS))
    print(text.encode(encoding, "replace").decode(encoding), flush=True)
