"""The options that every game takes. Each game adds its house rules."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from vandtia_env.engine.state import MAX_PLAYERS
from vandtia_env.errors import OptionError
from vandtia_env.support.schema import Schema, Whole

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

    @property
    def aim(self) -> Aim:
        """Results are always judged by the reward. This only lets them put it more plainly."""
        return "reward"

    @property
    def max_reward(self) -> float:
        """No seat's rewards for a game add up to more than this, or to less than minus this."""
        return 1.0

    def settings(self) -> dict[str, Any]:
        """The fields of a game's state that hold these options, with their values."""
        return {
            "players": self.players,
            "decks": self.deck_count,
            "max_moves": self.max_moves or MOVES_A_DEAL * self.deal_count,
        }
