"""Decisions from real games, on which a graph is compared with its source."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from vandtia_env.agents.base import ScriptedAgent, Turns
from vandtia_env.engine.game import Game
from vandtia_env.engine.kernels import REDEAL
from vandtia_env.engine.options import Options
from vandtia_env.engine.rng import Purpose, seeds
from vandtia_env.engine.state import MAX_PLAYERS
from vandtia_env.errors import OptionError
from vandtia_env.runner.many import ManyGames

_MOVES, _EVERY = 160, 10
_RANDOM_SHARE = 0.3
_ORDINARY_RANKS = ("3", "4", "5", "6", "7", "9")


def sample_turns(game: Game, tables: Sequence[Options], games: int, history: int = 0) -> Turns:
    """Sixteen from each game. The players are mostly greedy, so that games reach their ends."""
    playing = ManyGames(game, tables, seeds(0, games, Purpose.TRAINING), history=history)
    names = "random", "greedy" if "greedy" in game.scripted else "random"
    random, greedy = (ScriptedAgent(game, name, 0) for name in names)
    rng, rows, arrays, samples = np.random.default_rng(0), playing.rows, playing.arrays, []
    playing.deal(rows)
    for move in range(_MOVES):
        if move % _EVERY == 0:
            events = [playing.history(rows, arrays.player, history)] if history else []
            samples.append([arrays.observation.copy(), arrays.action_mask.copy(), *events])
        strays = rng.random(games) < _RANDOM_SHARE
        actions = np.where(strays, playing.ask(random, rows), playing.ask(greedy, rows))
        playing.step(rows, actions, REDEAL)
    columns: list[Any] = [np.concatenate(parts) for parts in zip(*samples, strict=True)]
    return Turns(*columns)


def varied_tables(game: Game, known: Game) -> list[Options]:
    """For every number of players, with a random half of the rules of the version `known`."""
    fields, rng, tables = known.options.model_fields, np.random.default_rng(0), []
    switches = [name for name, field in fields.items() if field.annotation is bool]
    ranked = [name for name in fields if name.endswith("_card") and name not in switches]
    for players in 4 * list(range(2, MAX_PLAYERS + 1)):
        rules: dict[str, object] = {name: bool(rng.random() < 0.5) for name in switches}
        ranks = zip(ranked, rng.permutation(_ORDINARY_RANKS).tolist(), strict=False)
        rules |= {name: rank for name, rank in ranks if rng.random() < 0.5}
        with suppress(OptionError):
            tables.append(game.parse_options({"players": players, **rules}))
    return tables
