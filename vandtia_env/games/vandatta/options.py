"""Vändåtta's house rules."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from vandtia_env.engine.state import MAX_PLAYERS, Aim, Options
from vandtia_env.games.shared.house_rules import rank_number, require_distinct, spell_rank
from vandtia_env.support.schema import AnyCase, Whole

from .cards import POINTS, RANK_NAMES, SUITS

MAX_DEALS, MAX_HAND_SIZE, MAX_DRAWS = 100, 8, 5
HAND_SIZE, DRAWS = 7, 3
POINTS_A_REWARD = 10

Rank = Annotated[
    Literal["2", "3", "4", "5", "6", "7", "9", "10", "J", "Q", "K"] | None,
    BeforeValidator(spell_rank),
]


class VandattaOptions(Options):
    players: Whole = Field(default=4, ge=2, le=MAX_PLAYERS)
    lappen: AnyCase[Literal["auto", "manual"]] = "auto"
    deals: Whole = Field(default=1, ge=1, le=MAX_DEALS)
    reward: AnyCase[Literal["win", "points"]] = "win"

    @property
    def deal_count(self) -> int:
        return self.deals

    def with_one_deal(self) -> Self:
        return self.model_copy(update={"deals": 1})

    @property
    def aim(self) -> Aim:
        return "win" if self.reward == "win" else "reward"

    def rules_for_winning(self) -> dict[str, Any]:
        return {} if self.reward == "win" else {"reward": "win"}

    @property
    def max_reward(self) -> float:
        if self.reward == "win":
            return 1.0
        all_cards = self.deck_count * SUITS * POINTS[int(self.settings()["face_points"])].sum()
        return self.deals * float(all_cards) / POINTS_A_REWARD

    @property
    def least_loss(self) -> float:
        return super().least_loss if self.reward == "win" else 1 / (POINTS_A_REWARD * self.players)

    def settings(self) -> dict[str, Any]:
        rules = _DEFAULTS | vars(self)
        return (
            super().settings()
            | {rule: rules[rule] for rule in ("deals", *PLAIN_OPTIONS_V1)}
            | {rule: rank_number(rules[rule], RANK_NAMES) for rule in RANK_OPTIONS}
            | {
                "manual_lappen": self.lappen == "manual",
                "points_reward": self.reward == "points",
                "face_points": rules["points"] == "face",
            }
        )


class VandattaOptionsV1(VandattaOptions):
    hand_size: Whole = Field(default=HAND_SIZE, ge=4, le=MAX_HAND_SIZE)
    draws: Whole = Field(default=DRAWS, ge=1, le=MAX_DRAWS)
    free_draw: bool = True
    eight_on_eight: bool = False
    skip_card: Rank = None
    reverse_card: Rank = None
    draw_two_card: Rank = None
    points: AnyCase[Literal["standard", "face"]] = "standard"

    @model_validator(mode="after")
    def _not_contradictory(self) -> Self:
        require_distinct({rule: getattr(self, rule) for rule in RANK_OPTIONS})
        return self


PLAIN_OPTIONS_V1 = ("hand_size", "draws", "free_draw", "eight_on_eight")
RANK_OPTIONS = ("skip_card", "reverse_card", "draw_two_card")
_DEFAULTS = {name: field.default for name, field in VandattaOptionsV1.model_fields.items()}
