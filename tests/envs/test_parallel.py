"""PettingZoo's registry, `state()` and the parallel view."""

import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import parallel_api_test

from vandtia_env import load_agent
from vandtia_env.errors import IllegalMoveError, NotResetError


def test_the_registry_makes_both_kinds(game):
    name = f"vandtia_env/{game.capitalize()}-v0"
    for kind, base in (("aec", pettingzoo.AECEnv), ("parallel", pettingzoo.ParallelEnv)):
        env = pettingzoo.make(kind, name, players=5)
        assert isinstance(env, base)
        assert (env.metadata["name"], len(env.possible_agents)) == (f"{game}_v0", 5)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("flat", [False, True])
def test_pettingzoos_own_check_passes(module, flat):
    view = module.parallel_env(players=3, max_moves=200, illegal="raise", flat=flat)
    parallel_api_test(view)
    observation = view.reset()[0]["player_1"]
    assert observation in view.observation_space("player_1")
    assert isinstance(observation, np.ndarray) == flat


@pytest.mark.parametrize("kind", ["env", "parallel_env"])
def test_the_state_shows_every_hand(module, kind):
    env = getattr(module, kind)(players=3)
    env.reset(seed=0)
    assert env.state() in env.state_space
    position = getattr(env, "aec", env).position()
    for part, seat in zip(env.state().reshape(3, -1), position["seats"], strict=True):
        hand = np.repeat(module.CARDS, module.LAYOUT.decode(part)["hand"])
        assert sorted(hand) == sorted(seat["hand"].split())


def test_the_view_plays_the_aec_game_and_pays_the_losers(module, game):
    view, aec = module.parallel_env(players=3), module.env(players=3)
    agent = load_agent("greedy", game=game, seed=0)
    observations, infos = view.reset(seed=4)
    aec.reset(seed=4)
    while view.agents:
        mover = aec.agent_selection
        for name in view.agents:
            np.testing.assert_equal(observations[name], aec.observe(name))
            assert infos[name]["on_turn"] == (name == mover)
            allowed = aec.observe(name)["action_mask"].nonzero()[0] if name == mover else [0]
            np.testing.assert_equal(infos[name]["action_mask"].nonzero()[0], allowed)
        action = agent.act(observations[mover])
        aec.step(action)
        actions = dict.fromkeys(view.agents, 0) | {mover: action}
        observations, rewards, terminations, truncations, infos = view.step(actions)
    assert sorted(rewards.values()) == [-0.5, -0.5, 1]
    assert all(terminations.values())
    assert not any(truncations.values())
    with pytest.raises(IllegalMoveError, match="call reset"):
        view.step(actions)


def test_mistakes_are_named(module):
    view = module.parallel_env()
    with pytest.raises(NotResetError):
        view.step({})
    observations, _ = view.reset(seed=0)
    with pytest.raises(IllegalMoveError, match="an action for player_0"):
        view.step({"player_1": 0})
    with pytest.raises(IllegalMoveError, match="legal moves are"):
        view.step({"player_0": observations["player_0"]["action_mask"].argmin()})
