"""Vändtia's house rules."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from vandtia_env.engine.state import Aim, Options
from vandtia_env.errors import OptionError
from vandtia_env.games.shared.house_rules import rank_number, require_distinct, spell_rank
from vandtia_env.support.schema import AnyCase, plain_name

from .cards import NAMES

Rank = Annotated[Literal["3", "4", "5", "6", "7", "8", "9"] | None, BeforeValidator(spell_rank)]

PRESETS: dict[str, dict[str, Any]] = {
    "shithead": dict.fromkeys(("swap", "free_pickup", "play_to_last"), True)
    | dict.fromkeys(("lowest_starts", "pickup_with_up"), True)
    | dict.fromkeys(("stacking", "two_again", "chance_card"), False)
    | {"reward": "loser"}
}


class VandtiaOptions(Options):
    stacking: bool = True
    swap: bool = False
    jokers: bool = False
    sevens_reset: bool = False
    no_special_finish: bool = False
    free_pickup: bool = False
    play_to_last: bool = False

    @property
    def aim(self) -> Aim:
        return "reward" if self.play_to_last else "win"

    @property
    def counts_places(self) -> bool:
        return self.aim == "reward"

    def settings(self) -> dict[str, Any]:
        rules = _DEFAULTS | vars(self)
        return (
            super().settings()
            | {rule: rules[rule] for rule in (*HOUSE_RULES, *FLAGS_V1)}
            | {rule: rank_number(rules[rule], NAMES) for rule in RANK_OPTIONS}
            | {"shown_rules": (self.players, self.deck_count, *map(rules.get, HOUSE_RULES))}
            | {"loser_reward": rules["reward"] == "loser"}
        )


def _preset_name(name: object) -> object:
    if name is False or (isinstance(name, str) and plain_name(name) in ("", "none")):
        return None
    return plain_name(name) if isinstance(name, str) else name


class VandtiaOptionsV1(VandtiaOptions):
    two_again: bool = True
    chance_card: bool = True
    lowest_starts: bool = False
    low_card: Rank = None
    glass_card: Rank = None
    skip_card: Rank = None
    reverse_card: Rank = None
    pickup_with_up: bool = False
    reward: AnyCase[Literal["win", "loser"]] = "win"
    preset: Annotated[Literal["shithead"] | None, BeforeValidator(_preset_name)] = Field(
        default=None, exclude=True
    )
    """It only fills in other options, so a dump of those says it all."""

    @property
    def aim(self) -> Aim:
        return "not_last" if self.reward == "loser" else super().aim

    @property
    def variant(self) -> str:
        return next((name for name, it in PRESETS.items() if it.items() <= vars(self).items()), "")

    @model_validator(mode="before")
    @classmethod
    def _with_preset(cls, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return data
        given = {plain_name(name): value for name, value in data.items()}
        preset = PRESETS.get(str(_preset_name(given.get("preset"))), {})
        return {name: value for name, value in preset.items() if name not in given} | dict(data)

    @model_validator(mode="after")
    def _not_contradictory(self) -> Self:
        ranks = {rule: getattr(self, rule) for rule in RANK_OPTIONS}
        require_distinct(ranks | {"sevens_reset": "7" if self.sevens_reset else None})
        if self.reward == "loser" and not self.play_to_last:
            raise OptionError(
                'reward = "loser" needs play_to_last, or nobody comes last',
                keys=["reward", "play_to_last"],
            )
        return self


HOUSE_RULES = tuple(
    name for name in VandtiaOptions.model_fields if name not in Options.model_fields
)
"""Those of `_v0`, which are all flags."""
FLAGS_V1 = ("two_again", "chance_card", "lowest_starts", "pickup_with_up")
RANK_OPTIONS = ("low_card", "glass_card", "skip_card", "reverse_card")
_DEFAULTS = {name: field.default for name, field in VandtiaOptionsV1.model_fields.items()}
