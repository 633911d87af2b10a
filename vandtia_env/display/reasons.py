"""Why a card may not be played. The engine's legal moves say whether; this only finds the words."""

from collections.abc import Sequence

from vandtia_env.display.scene import Scene
from vandtia_env.display.words import Narrator, with_symbols
from vandtia_env.engine.positions import UNSEEN, rank_of
from vandtia_env.games.vandtia.cards import zone_of
from vandtia_env.games.vandtia.rules import BARRED


def why_not(scene: Scene, card: str, legal_moves: Sequence[str], language: str = "en") -> str:
    """A sentence for one of the viewer's own cards, or "" if a legal move can use it.

    `card` is as the scene has it, so `?` is a face-down one.
    """
    says = Narrator(scene, language)
    if scene.turn is None or not legal_moves:
        return says.word("not now" if scene.turn is None else "not your turn")
    if card == UNSEEN:
        return "" if "flip" in legal_moves else says.word("down last")
    plays = [move for move in legal_moves if scene.parts_of(move).verb != "pickup"]
    if any(card in scene.cards_for(move) for move in plays):
        return ""
    reason = _in_vandatta if scene.burned is None else _in_vandtia
    return says.word(
        reason(scene, scene.turn, card),
        card=says.cards([card]),
        top=says.cards([scene.to_beat]),
        rank=rank_of(scene.to_beat),
        suit=with_symbols(scene.suit),
        count=says.count(scene.owed),
    )


def _in_vandtia(scene: Scene, turn: int, card: str) -> str:
    seat = scene.seats[turn]
    if seat.hand and card not in seat.hand:
        return "hand first"
    if scene.phase == "stack":
        return "no match" if scene.stock else "no stock"
    is_last = len(seat.hand + seat.up + seat.down) == 1
    if is_last and scene.rules["no_special_finish"] and zone_of([rank_of(card)]) & BARRED:
        return "barred last"
    reason = "too high" if rank_of(scene.to_beat) == scene.rules.get("low_card") else "too low"
    return reason if scene.pile[-1:] == [scene.to_beat] else f"{reason} under glass"


def _in_vandatta(scene: Scene, turn: int, card: str) -> str:
    if scene.phase != "play":
        return f"in {scene.phase}"
    if scene.owed:
        return "cards owed"
    if len(scene.seats[turn].hand) == 1 and rank_of(card) in ("8", "A"):
        return "special last"
    if scene.suit:
        return "named suit or eight" if scene.rules.get("eight_on_eight") else "named suit"
    return "no fit"
