"""What every game has: a table's options, and a state with seats, a turn and an ending."""

from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from vandtia_env.engine.jit import Struct, index, inlined
from vandtia_env.errors import OptionError
from vandtia_env.support.schema import Schema, Whole

MAX_PLAYERS = 8

RUNNING, FINISHED, TRUNCATED, FORFEITED = range(4)
"""A game's `status`. Only FINISHED is an ending by the rules; the last two stop a game as it is."""

MoveSet = NDArray[np.int64]
"""One bit for each move of the game, 64 to a word."""
Rewards = NDArray[np.floating[Any]]

NOT_IN_POSITION = ("seed", "random", "moves")
"""What a running game holds beside its options and its position."""

_HEADER = [
    ("seed", np.uint64),  # Gives each deal its `random`, so no deal depends on earlier play.
    ("random", np.uint64),  # For the shuffles of this deal.
    ("moves", np.int32),
    ("max_moves", np.int32),
    ("players", np.uint8),
    ("decks", np.uint8),
    ("turn", np.uint8),
    ("phase", np.uint8),
    ("status", np.uint8),
    ("due", np.bool_),  # The last move earned rewards, which `pay` hands out.
    ("winners", np.uint8),  # One bit for each seat.
]


def struct(*fields: tuple[Any, ...]) -> np.dtype[np.void]:
    return np.dtype(list(fields), align=True)


def state_struct(*fields: tuple[Any, ...]) -> np.dtype[np.void]:
    """The state of one game: the fields that all games share, then its own."""
    return struct(*_HEADER, *fields)


@inlined
def seat_after(game: Struct, seat: int, steps: int) -> int:
    """The seat `steps` places on, for at most one round of the table."""
    seat += steps
    return index(seat - game.players if seat >= game.players else seat)


@inlined
def allow(legal: MoveSet, move: int, condition: bool) -> None:
    """Add `move` to the set if `condition` holds."""
    legal[move >> 6] |= np.int64(condition) << (move & 63)


@inlined
def finish(game: Struct) -> None:
    game.status = FINISHED
    game.due = True


@inlined
def pay_winners(game: Struct, rewards: Rewards) -> None:
    """Each of k winners gets (n/k - 1)/(n - 1), and everybody else -1/(n - 1)."""
    players, winners = game.players, 0
    for seat in range(players):
        winners += game.winners >> seat & 1
    for seat in range(players):
        share = players / winners if game.winners >> seat & 1 else 0.0
        rewards[seat] += (share - 1) / (players - 1)


MOVES_A_DEAL = 10_000
MAX_PLAYERS_A_DECK = 5

Aim = Literal["win", "not_last", "reward"]
"""What a table pays for: coming first, not coming last, or anything else, such as points."""


class Options(Schema):
    """A table: how many play, and by which rules."""

    players: Whole = Field(default=2, ge=2, le=MAX_PLAYERS)
    decks: Whole | None = Field(default=None, ge=1, le=2)
    max_moves: Whole | None = Field(default=None, ge=1, le=2_000_000_000)

    @classmethod
    def key_word(cls) -> str:
        return "option"

    @model_validator(mode="after")
    def _enough_cards(self) -> Self:
        if self.players > MAX_PLAYERS_A_DECK * self.deck_count:
            raise OptionError(
                f"{self.players} players need two decks, but decks is 1", keys=["decks"]
            )
        return self

    @property
    def deck_count(self) -> int:
        return self.decks or (1 if self.players <= MAX_PLAYERS_A_DECK else 2)

    @property
    def deal_count(self) -> int:
        return 1

    def with_one_deal(self) -> Self:
        return self

    @property
    def aim(self) -> Aim:
        """Results are always judged by the reward. This only lets them put it more plainly."""
        return "reward"

    @property
    def variant(self) -> str:
        """The preset whose rules all hold, if there is one. People know the game by its name."""
        return ""

    @property
    def counts_places(self) -> bool:
        """Whether the reward falls evenly from 1 for the first place to -1 for the last."""
        return False

    def rules_for_winning(self) -> dict[str, Any]:
        """At a table that pays points: what to change for one that pays for winning."""
        return {}

    @property
    def max_reward(self) -> float:
        """No seat's rewards for a game add up to more than this, or to less than minus this."""
        return 1.0

    @property
    def least_loss(self) -> float:
        """A seat that loses gets at least this much less than if the game were truncated."""
        return 1 / (self.players - 1)

    @property
    def reward_range(self) -> tuple[float, float]:
        """The least and the most that a seat can get."""
        for_the_others = 1 / (self.players - 1)
        ends = {"win": (-for_the_others, 1.0), "not_last": (-1.0, for_the_others)}
        return ends.get(self.aim, (-self.max_reward, self.max_reward))

    def settings(self) -> dict[str, Any]:
        """The fields of a game's state that hold these options, with their values."""
        return {
            "players": self.players,
            "decks": self.deck_count,
            "max_moves": self.max_moves or MOVES_A_DEAL * self.deal_count,
        }
