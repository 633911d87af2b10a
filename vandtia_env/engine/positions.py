"""What the position readers of all games share."""

from typing import Any

from pydantic import Field, model_validator

from vandtia_env.engine.options import Options
from vandtia_env.errors import PositionError
from vandtia_env.schema import Schema, Whole, refuse_newer

Position = dict[str, Any]
"""A position as plain JSON data."""

FORMAT_VERSION = 1
UNSEEN = "?"


class Versioned(Schema):
    """What every game's position starts from."""

    format_version: Whole = Field(default=FORMAT_VERSION, ge=1)

    @model_validator(mode="before")
    @classmethod
    def _not_newer(cls, data: Any) -> Any:
        refuse_newer(data, FORMAT_VERSION, PositionError)
        return data


def demand(condition: object, cause: str) -> None:
    """Refuse the position unless `condition` holds."""
    if not condition:
        raise PositionError(f"impossible position: {cause}")


def check_table(options: Options, seats: int, turn: int) -> None:
    players = options.players
    demand(seats == players, f"it has {seats} seats, but the table has {players} players")
    demand(0 <= turn < players, f"turn is {turn}, but the seats are 0 to {players - 1}")
