"""`features=True` in the single-seat environments."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from vandtia_env.agents.features import Features
from vandtia_env.errors import IllegalMoveError


def make(game, games=None, **options):
    name = f"vandtia_env/{game.capitalize()}-v0"
    options = {"players": 3, "illegal": "raise"} | options
    if games is None:
        return gymnasium.make(name, **options)
    return gymnasium.make_vec(name, games, autoreset_mode="SameStep", **options)


@pytest.mark.filterwarnings("ignore:.*forfeited")
def test_gymnasiums_own_checks(game):
    check_env(make(game, features=True, illegal="forfeit").unwrapped, skip_render_check=True)


@pytest.mark.parametrize("games", [None, 4])
def test_it_is_the_plain_game_seen_through_the_features(game, games):
    env, plain = (make(game, games, features=on, max_moves=60) for on in (True, False))
    features, rng, renamed, endings = Features(game), np.random.default_rng(0), 0, 0
    (seen, info), (observation, plain_info) = env.reset(seed=1), plain.reset(seed=1)
    for _ in range(80):
        encoded = features.encode(observation, plain_info["action_mask"])
        assert seen in env.observation_space
        np.testing.assert_equal(seen, encoded.features)
        np.testing.assert_equal(info["action_mask"], encoded.mask)
        np.testing.assert_equal(env.unwrapped.action_masks(), encoded.mask == 1)
        if not encoded.mask.any():
            endings += 1
            (seen, info), (observation, plain_info) = env.reset(), plain.reset()
            continue
        actions = (encoded.mask * (1 + rng.random(encoded.mask.shape))).argmax(axis=-1)
        renamed += np.sum(encoded.to_moves(actions) != actions)
        seen, *results, info = env.step(actions)
        observation, *plain_results, plain_info = plain.step(encoded.to_moves(actions))
        np.testing.assert_equal(results, plain_results)
        for row in np.flatnonzero(info.get("_final_obs", [])):
            endings += 1
            last = features.encode(plain_info["final_obs"][row]).features
            np.testing.assert_equal(info["final_obs"][row], last)
    assert renamed > 0
    assert endings > 0


@pytest.mark.parametrize("games", [None, 2])
@pytest.mark.parametrize("shift", [0, -1_000, 1_000])
def test_an_illegal_action_raises_or_forfeits(game, games, shift):
    strict, lenient = (make(game, games, features=True, illegal=it) for it in ("raise", "forfeit"))
    lenient.reset(seed=0)
    masks = strict.reset(seed=0)[1]["action_mask"]
    actions = masks.argmin(axis=-1) + shift
    with pytest.raises(IllegalMoveError, match=rf"legal moves are .*\({masks.argmax()}\)"):
        strict.step(actions)
    strict.step(masks.argmax(axis=-1))
    with pytest.warns(UserWarning, match="forfeited"):
        assert np.all(lenient.step(actions)[1] == -1)
