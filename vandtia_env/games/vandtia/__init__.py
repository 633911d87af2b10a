"""Vändtia: be the first with no cards left."""

from vandtia_env.games import random_player
from vandtia_env.games.game import Game
from vandtia_env.games.vandtia import (
    features,
    greedy,
    heuristic,
    imagination,
    moves,
    notation,
    observation,
    rules,
    state,
)
from vandtia_env.games.vandtia.options import VandtiaOptions

GAME = Game(
    name="vandtia",
    title="Vändtia",
    version=0,
    moves=moves.MOVES,
    options=VandtiaOptions,
    state=state.STATE,
    layout=observation.LAYOUT,
    rules=rules,
    observation=observation,
    notation=notation,
    imagination=imagination,
    features=features,
    scripted={"random": random_player, "greedy": greedy, "heuristic": heuristic},
    usable_moves=moves.usable_moves,
)
