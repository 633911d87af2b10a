"""Vändåtta, put together from its parts."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from vandtia_env.engine.contract import Champion
from vandtia_env.engine.game import Game
from vandtia_env.engine.jit import part
from vandtia_env.games.shared.champions import files, two_or_many
from vandtia_env.games.vandatta import (
    array_features,
    cards,
    determinization,
    features,
    moves,
    notation,
    observation,
    options,
    presenter,
    rules,
    shuffles,
    state,
)
from vandtia_env.games.vandatta.bots import greedy, heuristic, hoarder, staller
from vandtia_env.support.files import shipped


def _second(table: Mapping[str, Any]) -> Any:
    """Generation 2 has a network for three or more who play for points."""
    return np.where(table["players"] > 2, np.where(table["points_reward"] > 0, 1, 2), 0)


_CHAMPIONS = (
    Champion(files("vandatta_v0")),
    Champion(
        files("vandatta-2-two", "vandatta-2-points", "vandatta-2-many", "vandatta-2-house"), _second
    ),
    Champion(files("vandatta-3-two", "vandatta-3-many", "vandatta-2-house"), two_or_many),
)

V0 = Game(
    name="vandatta",
    title="Vändåtta",
    cards=cards.NAMES,
    moves=tuple(moves.MOVES),
    move_parts=tuple(moves.MOVES.values()),
    options=options.VandattaOptions,
    state=state.STATE,
    rules=rules,
    events=moves.EVENTS,
    observation=observation,
    hidden=part(
        f"{__name__}.hidden", LAYOUT=observation.HIDDEN, observe=observation.observe_hidden
    ),
    notation=notation,
    determinization=determinization,
    features=features,
    array_features=array_features.encode,
    shuffles=shuffles,
    presenter=presenter.VandattaPresenter,
    champions=_CHAMPIONS,
    configs=tuple(sorted(shipped("configs").glob("vandatta*.toml"))),
    learning_target=0.37,
    scripted={"greedy": greedy, "heuristic": heuristic, "hoarder": hoarder, "staller": staller},
    stallers=("hoarder", "staller"),
    moves_at=moves.usable_moves,
    info_fields=("score",),
)
V1 = replace(
    V0,
    version=1,
    extends=V0,
    options=options.VandattaOptionsV1,
    observation=part(
        f"{__name__}.observation_v1", LAYOUT=observation.LAYOUT_V1, observe=observation.observe_v1
    ),
    notation=part(
        f"{__name__}.notation_v1",
        Written=notation.WrittenV1,
        read=notation.read_v1,
        write=notation.write_v1,
        hide=notation.hide,
    ),
    features=part(
        f"{__name__}.features_v1",
        LAYOUT=features.LAYOUT_V1,
        encode=features.encode_v1,
        output_of=features.output_of,
    ),
)
