"""What a person may choose in the browser, and the games that are open there."""

import secrets
import sys
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import Field

from vandtia_env.agents.base import Agent
from vandtia_env.agents.loading import builtin_names, load_agent
from vandtia_env.engine.game import Game
from vandtia_env.engine.options import Options
from vandtia_env.engine.registry import NAMES, find_game
from vandtia_env.engine.state import MAX_PLAYERS
from vandtia_env.envs.core.opponents import load_opponents
from vandtia_env.errors import AgentError, RecordError, unknown
from vandtia_env.play.sitting import Sitting
from vandtia_env.schema import Schema, Whole

MAX_OPEN_GAMES = 32
CHAMPION = "champion"


class Order(Schema):
    """A new game, as the page asks for it."""

    game: str
    opponents: list[str] = Field(min_length=1, max_length=MAX_PLAYERS - 1)
    rules: dict[str, Any] = {}
    seat: Whole | None = None


@dataclass
class Lobby:
    """The first fields are from the command line, and are what the page suggests."""

    game: Game
    options: Options
    opponents: Sequence[Agent]
    seat: int | None = None
    seed: int | None = None
    """Of the first game. Each later one adds 1."""
    language: str | None = None
    adviser: str = CHAMPION
    records: Path | None = None
    _open: OrderedDict[str, Sitting] = field(default_factory=OrderedDict)
    _dealt: int = 0

    def menu(self) -> dict[str, Any]:
        games = [self._menu_of(find_game(name)) for name in NAMES]
        return {
            "games": games,
            "game": self.game.name,
            "seat": self.seat,
            "language": self.language,
        }

    def _menu_of(self, game: Game) -> dict[str, Any]:
        options = self.options if game is self.game else game.parse_options({})
        names = [agent.name for agent in self.opponents] if game is self.game else []
        kinds = game.options.model_json_schema()["properties"]
        rules = [
            {"name": name, "value": value, "choices": kinds[name].get("enum")}
            for name, value in options.model_dump(exclude={"players"}).items()
        ]
        return {
            "name": game.name,
            "title": game.title,
            "agents": list(self._agents(game)),
            "opponents": names or [CHAMPION] * (options.players - 1),
            "rules": rules,
        }

    def _agents(self, game: Game) -> dict[str, Agent | str]:
        """All that the page can name. A file is among them only if the command line named it."""
        given = {agent.name: agent for agent in self.opponents if agent.game is game}
        return {name: name for name in builtin_names(game)} | given

    def open(self, order: Order) -> str:
        """Deal a game, and return its key. The game that has rested longest may have to go."""
        game = find_game(order.game)
        agents = self._agents(game)
        for name in order.opponents:
            if name not in agents:
                raise AgentError(unknown("opponent", name, agents))
        options = game.parse_options(order.rules | {"players": len(order.opponents) + 1})
        opponents = load_opponents([agents[name] for name in order.opponents], game, options)
        seed = None if self.seed is None else self.seed + self._dealt
        sitting = Sitting(game, options, opponents, order.seat, seed)
        self._dealt += 1
        if len(self._open) >= MAX_OPEN_GAMES:
            del self._open[max(self._open, key=lambda key: self._open[key].is_over)]
        key = secrets.token_urlsafe(12)
        self._open[key] = sitting
        return key

    def find(self, key: str) -> Sitting | None:
        if key in self._open:
            self._open.move_to_end(key)
        return self._open.get(key)

    def adviser_for(self, game: Game) -> Agent:
        is_usable = game is self.game or self.adviser in builtin_names(game)
        return load_agent(self.adviser if is_usable else CHAMPION, game=game, seed=0)

    def keep(self, sitting: Sitting) -> None:
        """Save a game that has just ended. If that fails, the page still offers it."""
        if self.records and sitting.is_over:
            try:
                print(f"Saved {sitting.save_in(self.records)}", file=sys.stderr)
            except RecordError as fault:
                print(f"error: {fault}", file=sys.stderr)
