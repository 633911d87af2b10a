"""Vändtia, put together from its parts."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from vandtia_env.engine.contract import Champion
from vandtia_env.engine.game import Game
from vandtia_env.engine.jit import part
from vandtia_env.games.shared.champions import files, two_or_many
from vandtia_env.games.vandtia import (
    array_features,
    cards,
    determinization,
    endgames,
    features,
    moves,
    notation,
    observation,
    options,
    presenter,
    rules,
    state,
)
from vandtia_env.games.vandtia.bots import greedy, heuristic, staller
from vandtia_env.support.files import shipped


def _second(table: Mapping[str, Any]) -> Any:
    """In generation 2, only the network for many has learned to pick up freely."""
    return np.where((table["players"] > 2) | (table["free_pickup"] > 0), 1, 0)


_CHAMPIONS = (
    Champion(files("vandtia_v0")),
    Champion(files("vandtia-2-two", "vandtia-2-many", "vandtia-2-house"), _second),
    Champion(files("vandtia-3-two", "vandtia-3-many", "vandtia-2-house"), two_or_many),
)

V0 = Game(
    name="vandtia",
    title="Vändtia",
    cards=cards.NAMES,
    moves=tuple(moves.MOVES),
    move_parts=tuple(moves.MOVES.values()),
    options=options.VandtiaOptions,
    state=state.STATE,
    rules=rules,
    events=moves.EVENTS,
    observation=observation,
    hidden=part(
        f"{__name__}.hidden", LAYOUT=observation.HIDDEN, observe=observation.observe_hidden
    ),
    notation=notation,
    determinization=determinization,
    endgames=endgames,
    endgame_suite=Path(__file__).with_name("vandtia-endgames-1.json"),
    features=features,
    array_features=array_features.encode,
    presenter=presenter.VandtiaPresenter,
    champions=_CHAMPIONS,
    configs=tuple(sorted(shipped("configs").glob("vandtia*.toml"))),
    learning_target=0.65,
    scripted={"greedy": greedy, "heuristic": heuristic, "staller": staller},
    stallers=("staller",),
    moves_at=moves.usable_moves,
)
V1 = replace(
    V0,
    version=1,
    extends=V0,
    moves=tuple(moves.MOVES_V1),
    move_parts=tuple(moves.MOVES_V1.values()),
    moves_at=moves.usable_moves_v1,
    options=options.VandtiaOptionsV1,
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
