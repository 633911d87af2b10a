from dataclasses import replace

from vandtia_env.engine.game import Game
from vandtia_env.games.vandatta import (
    cards,
    determinization,
    events,
    features,
    features_v1,
    hidden,
    moves,
    notation,
    notation_v1,
    observation,
    observation_v1,
    options,
    rules,
    state,
)
from vandtia_env.games.vandatta.bots import greedy, heuristic

V0 = Game(
    name="vandatta",
    title="Vändåtta",
    cards=cards.NAMES,
    moves=tuple(moves.MOVES),
    move_parts=tuple(moves.MOVES.values()),
    options=options.VandattaOptions,
    state=state.STATE,
    rules=rules,
    events=events.EVENTS,
    observation=observation,
    hidden=hidden,
    notation=notation,
    determinization=determinization,
    features=features,
    scripted={"greedy": greedy, "heuristic": heuristic},
    moves_at=moves.usable_moves,
    info_fields=("score",),
)
V1 = replace(
    V0,
    version=1,
    options=options.VandattaOptionsV1,
    observation=observation_v1,
    notation=notation_v1,
    features=features_v1,
)
VERSIONS = (V0, V1)
