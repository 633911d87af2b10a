"""Training opponents for Vändåtta that stall in another way in each game.

A network that meets only a few stallers learns their habits, and is held to a draw by the next.
"""

from typing import Any

import numpy as np

from vandtia_env import load_agent, vandatta_v0

_DELAYS = [vandatta_v0.MOVES.index(move) for move in ("done", "pass", "draw")]
_HAND = slice(vandatta_v0.LAYOUT.table.hand, len(vandatta_v0.CARDS))
_DRAWN = vandatta_v0.LAYOUT.table.drawn
_IS_PLAY, _IS_ACE, _IS_EIGHT = (
    np.char.startswith(vandatta_v0.MOVES, start) for start in ("play", "play A", "play 8")
)
_STYLES = 4_096


class Stallers:
    """A style is how often it makes each delaying move, how many cards it is content with, and how
    it plays otherwise: as a built-in player, or by the first or the last move that is legal."""

    name, batched, remembers = "stallers", True, True

    def __init__(self) -> None:
        names = "greedy", "heuristic", "random"
        self.players = [load_agent(name, game="vandatta", seed=0) for name in names]
        self.rng = rng = np.random.default_rng(0)
        odds = [0, 0, 0.5, 1, 1], [0, 0, 0.5, 1, 1], [0.7, 0.85, 0.95, 1, 1, 1, 1]
        self.odds = np.stack([rng.choice(it, _STYLES) for it in odds], axis=1)
        self.enough = np.where(rng.random(_STYLES) < 0.3, rng.integers(10, 32, _STYLES), 127)
        self.player = rng.choice([0, 0, 1, 1, 2, 2, 3, 4], _STYLES)

    def act(self, seen: dict[str, Any]) -> Any:
        style, masks = seen["episode"] % _STYLES, seen["action_mask"]
        ends = masks.argmax(axis=1), masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)
        moves = np.choose(self.player[style], [*(it.act(seen) for it in self.players), *ends])
        is_hungry = seen["observation"][:, _HAND].sum(axis=1) < self.enough[style]
        wants = self.rng.random((len(masks), len(_DELAYS))) < self.odds[style]
        for delay, is_wanted in zip(_DELAYS, wants.T, strict=True):
            moves[is_hungry & is_wanted & (masks[:, delay] > 0)] = delay
        return moves


class Keepers:
    """They draw a set number of cards in each turn and then play, so for long they look like a
    strong hoarder. A style is that number, and how readily it parts with each kind of card."""

    name, batched, remembers = "keepers", True, True

    def __init__(self) -> None:
        self.rng = rng = np.random.default_rng(0)
        self.draws = rng.choice([1, 2, 2, 3, 3], _STYLES)
        aces, eights, taste = (
            rng.choice(it, (_STYLES, 1)) for it in ([-3, -3, 0, 0, 3], [-2, 0, 2], [0, 0, 1])
        )
        self.liking = np.where(_IS_PLAY, 10 + aces * _IS_ACE + eights * _IS_EIGHT, 0.0)
        self.liking += taste * rng.normal(size=self.liking.shape)
        self.liking[:, vandatta_v0.MOVES.index("done")] = rng.choice([0, 0, 20], _STYLES)

    def act(self, seen: dict[str, Any]) -> Any:
        style, masks = seen["episode"] % _STYLES, seen["action_mask"]
        liking = self.liking[style] + self.rng.random(masks.shape)
        is_hungry = seen["observation"][:, _DRAWN] < self.draws[style]
        liking[is_hungry, vandatta_v0.MOVES.index("draw")] = 30
        return np.where(masks, liking, -np.inf).argmax(axis=1)
