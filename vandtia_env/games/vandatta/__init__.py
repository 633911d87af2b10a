"""Vändåtta: be the first with no cards left, and collect the fewest penalty points."""

from vandtia_env.games import random_player
from vandtia_env.games.game import Game
from vandtia_env.games.vandatta import (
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
from vandtia_env.games.vandatta.options import VandattaOptions

GAME = Game(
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
    imagination=imagination,
    features=features,
    scripted={"random": random_player, "greedy": greedy, "heuristic": heuristic},
    usable_moves=moves.usable_moves,
    info_fields=("score",),
)
