"""TorchRL, in a virtual environment with the `torchrl` extra."""

from functools import partial

import pytest
import torch
from torchrl.envs import PettingZooWrapper
from training_scripts import intervals, learns


def test_the_script_learns():
    assert learns("torchrl", game="vandtia", steps=200_000)


def test_the_script_makes_legal_moves_in_the_other_game():
    intervals("torchrl", game="vandatta", steps=20_000, games=8)


@pytest.mark.parametrize("is_parallel", [False, True])
def test_the_pettingzoo_wrapper_plays_by_the_masks_and_pays_the_losers(module, is_parallel):
    torch.manual_seed(0)
    make = partial(module.parallel_env, flat=True) if is_parallel else module.env
    table = make(players=2, illegal="raise")
    env = PettingZooWrapper(table, use_mask=True, categorical_actions=True, seed=1)
    last = env.rollout(10_000)[-1]["next"]
    assert last["terminated"].all()
    rewards = torch.cat([last[group, "reward"].flatten() for group in env.group_map])
    assert sorted(rewards.tolist()) == [-1, 1]
