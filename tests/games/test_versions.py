"""How `_v0` and `_v1` stand side by side."""

import copy
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import SEEDS, tables

import vandtia_env
from vandtia_env import load_agent
from vandtia_env.engine.game import find_game
from vandtia_env.errors import OptionError


@settings(max_examples=8)
@given(data=st.data(), seed=SEEDS)
def test_v1_starts_with_v0_at_a_table_that_both_can_set(module, game, data, seed):
    newer, options = getattr(vandtia_env, f"{game}_v1"), data.draw(tables(module))
    assert newer.MOVES[: len(module.MOVES)] == module.MOVES
    old, new = module.batch(16, seed=seed, **options), newer.batch(16, seed=seed, **options)
    before, after = old.reset(), new.reset()
    bots = [load_agent("heuristic", game=game, seed=seed) for _ in range(2)]
    for _ in range(150):
        assert np.array_equal(after.observation[:, : module.LAYOUT.size], before.observation)
        assert np.array_equal(after.action_mask.sum(axis=1), before.action_mask.sum(axis=1))
        assert np.array_equal(after.rewards, before.rewards)
        before, after = old.step(bots[0].act(before)), new.step(bots[1].act(after))


@pytest.mark.parametrize(
    ("name", "options", "found"),
    [
        ("Vändtia", ["jokers"], "vandtia_v0"),
        ("vandtia", ["jokers", "Low-Card"], "vandtia_v1"),
        ("vandtia", ["reward"], "vandtia_v1"),
        ("vandatta", ["reward"], "vandatta_v0"),
        ("vandtia_v0", ["preset"], "vandtia_v0"),
        ("VANDATTA-V1", [], "vandatta_v1"),
    ],
)
def test_a_plain_name_is_the_oldest_version_that_has_the_options(name, options, found):
    assert find_game(name, options).id == found


def test_a_version_that_does_not_exist_is_named():
    with pytest.raises(OptionError, match="vandtia has vandtia_v0 and vandtia_v1"):
        find_game("vandtia_v2")


def test_a_layout_can_be_copied_and_pickled(version):
    seen = version.batch(1, seed=0).reset().observation[0]
    for twin in copy.deepcopy(version.LAYOUT), pickle.loads(pickle.dumps(version.LAYOUT)):
        assert twin.decode(seen) == version.LAYOUT.decode(seen)
