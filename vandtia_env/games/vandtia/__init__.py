"""Vändtia: be the first with no cards left."""

from vandtia_env.engine import random_bot
from vandtia_env.engine.game import Game
from vandtia_env.games.vandtia import (
    determinization,
    features,
    moves,
    notation,
    observation,
    rules,
    state,
)
from vandtia_env.games.vandtia.bots import greedy, heuristic
from vandtia_env.games.vandtia.options import VandtiaOptions

V0 = Game(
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
    determinization=determinization,
    features=features,
    scripted={"random": random_bot, "greedy": greedy, "heuristic": heuristic},
    usable_moves=moves.usable_moves,
)
VERSIONS = (V0,)
