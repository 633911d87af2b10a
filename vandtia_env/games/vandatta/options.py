"""Vändåtta's options."""

from typing import Any, Literal

from pydantic import Field

from vandtia_env.engine.options import Options
from vandtia_env.engine.state import MAX_PLAYERS
from vandtia_env.schema import AnyCase, Whole

MAX_DEALS = 100


class VandattaOptions(Options):
    players: Whole = Field(default=4, ge=2, le=MAX_PLAYERS)
    lappen: AnyCase[Literal["auto", "manual"]] = "auto"
    deals: Whole = Field(default=1, ge=1, le=MAX_DEALS)
    reward: AnyCase[Literal["win", "points"]] = "win"

    @property
    def deal_count(self) -> int:
        return self.deals

    def settings(self) -> dict[str, Any]:
        return super().settings() | {
            "manual_lappen": self.lappen == "manual",
            "deals": self.deals,
            "points_reward": self.reward == "points",
        }
