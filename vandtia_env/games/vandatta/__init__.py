"""Vändåtta: be the first with no cards left, and collect the fewest penalty points."""

from vandtia_env.engine import random_bot
from vandtia_env.engine.game import Game
from vandtia_env.games.vandatta import (
    determinization,
    features,
    moves,
    notation,
    observation,
    rules,
    state,
)
from vandtia_env.games.vandatta.bots import greedy, heuristic
from vandtia_env.games.vandatta.options import VandattaOptions

V0 = Game(
    name="vandatta",
    title="Vändåtta",
    version=0,
    moves=moves.MOVES,
    options=VandattaOptions,
    state=state.STATE,
    layout=observation.LAYOUT,
    rules=rules,
    observation=observation,
    notation=notation,
    determinization=determinization,
    features=features,
    scripted={"random": random_bot, "greedy": greedy, "heuristic": heuristic},
    usable_moves=moves.usable_moves,
    info_fields=("score",),
)
VERSIONS = (V0,)
