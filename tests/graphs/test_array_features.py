"""The features as array operations, in NumPy and in a graph, against the compiled original."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import tables

from vandtia_env import vandatta_v0, vandatta_v1, vandtia_v0, vandtia_v1
from vandtia_env.agents.features import Features
from vandtia_env.agents.onnx_agent import import_onnxruntime
from vandtia_env.arena.collecting import sample_turns
from vandtia_env.graphs.exporting import varied_tables
from vandtia_env.graphs.policy import trace_features
from vandtia_env.graphs.tracing import Trace

pytestmark = pytest.mark.slow

MODULES = [vandtia_v0, vandatta_v0]


@cache
def session_of(game):
    trace = Trace()
    features, actions = trace_features(game, trace.input("observation", game.layout.size))
    trace.output("features", features)
    trace.output("actions", actions)
    return import_onnxruntime().InferenceSession(trace.model.SerializeToString())


def assert_same_features(game, observations, masks):
    wanted = Features(game).encode(observations, masks)
    encode = game.array_features
    in_graph = session_of(game).run(None, {"observation": observations.astype(np.float32)})
    for features, actions in (encode(game, observations.astype(np.int64)), in_graph):
        differing = np.flatnonzero((features != wanted.features).any(axis=0))
        assert not {game.features.LAYOUT.columns[column].name for column in differing}
        assert np.array_equal(np.where(masks, actions, -1), wanted.actions)


@pytest.mark.parametrize("module", MODULES, ids=lambda module: module.GAME.id)
@settings(max_examples=15)
@given(data=st.data())
def test_they_are_the_compiled_features_at_any_table(module, data):
    table = module.GAME.parse_options(data.draw(tables(module)))
    assert_same_features(module.GAME, *sample_turns(module.GAME, [table], 24)[:2])


@pytest.mark.parametrize("game", [vandtia_v1.GAME, vandatta_v1.GAME], ids=str)
def test_they_follow_the_newer_rules(game):
    observations, masks, *_ = sample_turns(game, varied_tables(game, game), 256)
    assert observations[:, game.layout.table.reversed].any()
    assert_same_features(game, observations, masks)


def test_they_agree_on_large_hidden_hands():
    env, seen = vandtia_v0.env(players=2, decks=2), []
    cards = np.random.default_rng(0).permutation(8 * list("3456789JQKA")).tolist()
    for held in range(3, 80):
        seats = [
            {"hand": "4 6 9 K"},
            {"hand": " ".join(c for c in cards[:held] if c not in "469K")},
        ]
        stock = " ".join(card for card in cards[held:] if card not in "469K")
        if len(seats[1]["hand"]) >= 5:
            env.reset(options={"position": {"seats": seats, "stock": stock}})
            seen.append(env.observe("player_0"))
    arrays = (np.array([one[key] for one in seen]) for key in ("observation", "action_mask"))
    assert_same_features(vandtia_v0.GAME, *arrays)
