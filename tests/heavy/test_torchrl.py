"""TorchRL, in a virtual environment with the `torchrl` extra."""

from functools import partial

import pytest
import torch
from tensordict.nn import TensorDictModule
from torchrl.envs import GymEnv, PettingZooWrapper, default_info_dict_reader
from training_scripts import intervals, learns


@pytest.mark.parametrize("options", [{}, {"history": 4, "features": True}])
def test_gym_env_makes_it_from_its_id(game, options):
    name = f"vandtia_env/{game.capitalize()}-v0"
    env = GymEnv(name, categorical_action_encoding=True, illegal="raise", **options)
    env.set_info_dict_reader(default_info_dict_reader(["action_mask"]))
    first_legal = TensorDictModule(torch.argmax, in_keys=["action_mask"], out_keys=["action"])
    assert env.rollout(5, first_legal).shape == (5,)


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
