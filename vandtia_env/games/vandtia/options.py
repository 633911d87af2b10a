"""Vändtia's house rules."""

from typing import Any

from vandtia_env.engine.options import Options


class VandtiaOptions(Options):
    stacking: bool = True
    swap: bool = False
    jokers: bool = False
    sevens_reset: bool = False
    no_special_finish: bool = False
    free_pickup: bool = False
    play_to_last: bool = False

    def settings(self) -> dict[str, Any]:
        return super().settings() | {rule: getattr(self, rule) for rule in HOUSE_RULES}


HOUSE_RULES = tuple(
    name for name in VandtiaOptions.model_fields if name not in Options.model_fields
)
