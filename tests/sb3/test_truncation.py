"""SB3 adds a value to a truncated game's last reward, unless the game was paid for as it stood."""

import gymnasium
import numpy as np
import pytest
from stable_baselines3.common.vec_env import DummyVecEnv

from vandtia_env import load_agent, vandtia_v0
from vandtia_env.sb3 import CardVecEnv


def endings(kind, game, **options):
    """The last reward and info of each game that ends while `greedy` plays."""
    name = f"vandtia_env/{game.capitalize()}-v0"
    stock = kind == "stock"
    env = (
        DummyVecEnv([lambda: gymnasium.make(name, **options)] * 8)
        if stock
        else CardVecEnv(game, 8, **options)
    )
    agent = load_agent("greedy", game=game, seed=0)
    env.seed(0)
    observations = env.reset()
    for _ in range(150):
        masks = np.stack(env.env_method("action_masks"))
        actions = agent.act({"observation": observations, "action_mask": masks})
        observations, rewards, dones, infos = env.step(actions)
        yield from ((rewards[row], infos[row]) for row in np.flatnonzero(dones))


@pytest.mark.parametrize("kind", ["native", "stock"])
def test_places_paid_at_truncation_are_not_bootstrapped(kind):
    seats_out = set()
    for reward, info in endings(kind, "vandtia", players=4, play_to_last=True, max_moves=90):
        seats = vandtia_v0.LAYOUT.decode(info["terminal_observation"])["seats"]
        out = sum(not seat["hand_size"] + seat["down_size"] for seat in seats)
        assert info["TimeLimit.truncated"] == (out == 0)
        assert out or reward == 0
        seats_out.add(out)
    assert {0, 1} <= seats_out


@pytest.mark.parametrize("kind", ["native", "stock"])
def test_points_for_a_deal_do_not_stand_for_the_deals_to_come(kind):
    ended = list(endings(kind, "vandatta", players=4, reward="points", deals=50, max_moves=30))
    assert all(info["TimeLimit.truncated"] for _, info in ended)
    assert any(reward for reward, _ in ended)
