"""What a subclass or a wrapper overrides is what the rest of an environment uses."""

import copy
import pickle

import gymnasium
import numpy as np
import pettingzoo
import pytest
from pettingzoo.utils.wrappers import TerminateIllegalWrapper
from tables import choices

from vandtia_env import CardEnv, MaskInObservation, vandtia_v0
from vandtia_env.envs.parallel import CardParallelEnv
from vandtia_env.envs.seat import SeatEnv
from vandtia_env.envs.vector import SeatVectorEnv
from vandtia_env.errors import IllegalMoveError


class Marked(vandtia_v0.raw_env):
    def observe(self, agent):
        return super().observe(agent) | {"mark": agent}


def play(env):
    """What `last` gave in each round of the usual loop."""
    env.reset(seed=0)
    moves, rounds = choices(env, 0), []
    for _ in env.agent_iter():
        rounds.append(env.last())
        env.step(None if any(rounds[-1][2:4]) else next(moves))
    return rounds


def test_raw_env_is_a_class_with_metadata(version):
    made = pettingzoo.make(
        "aec", f"vandtia_env/{version.GAME.name.title()}-v{version.GAME.version}"
    )
    for env in (version.env(players=3), made):
        assert isinstance(env, version.raw_env)
        assert env.metadata == version.raw_env.metadata
    assert version.raw_env.metadata["name"] == version.GAME.id
    assert pickle.loads(pickle.dumps(version.raw_env)) is version.raw_env


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_keeps_its_class_and_its_game(version, clone):
    env = version.raw_env(players=3)
    env.reset(seed=0)
    twin = clone(env)
    assert type(twin) is version.raw_env
    np.testing.assert_equal(twin.last(), env.last())


def test_last_gives_what_observe_gives():
    marks = [seen["mark"] for seen, *_ in play(Marked(max_moves=30))]
    assert len(marks) == 32
    assert set(marks) == {"player_0", "player_1"}


@pytest.mark.parametrize("steps_the_dead", [False, True])
def test_a_subclass_can_end_the_game(steps_the_dead):
    class Brief(vandtia_v0.raw_env):
        def step(self, action):
            if steps_the_dead and self.truncations[self.agent_selection]:
                return self._was_dead_step(action)
            super().step(action)
            self.truncations = dict.fromkeys(self.agents, True)
            return None

    assert [truncated for *_, truncated, _ in play(Brief())] == [False, True, True]


def test_a_reward_that_a_subclass_adds_is_paid_once():
    class Costly(vandtia_v0.raw_env):
        def step(self, action):
            agent = self.agent_selection
            super().step(action)
            if action is not None:
                self.rewards[agent] -= 1
                self._accumulate_rewards()

    assert sum(reward for _, reward, *_ in play(Costly(max_moves=30))) == -30


def test_a_game_that_a_wrapper_has_ended_takes_no_move():
    env = TerminateIllegalWrapper(vandtia_v0.raw_env(), illegal_reward=-1)
    env.reset(seed=0)
    mask = env.last()[0]["action_mask"]
    env.step(mask.argmin())
    assert env.unwrapped.last()[1:3] == (-1, True)
    with pytest.raises(IllegalMoveError, match="over"):
        env.unwrapped.step(mask.argmax())


def test_a_loop_that_makes_no_move_is_stopped():
    env = Marked()
    env.reset(seed=0)
    with pytest.raises(RuntimeError, match="call step or reset"):
        list(env.agent_iter(5))


@pytest.mark.parametrize("base", [CardEnv, CardParallelEnv, SeatEnv, SeatVectorEnv])
def test_the_metadata_of_a_subclass_holds_and_each_environment_has_its_own(base):
    class Mine(base):
        metadata = {"name": "mine", "render_fps": 9}

    Mine("vandtia").metadata["render_fps"] = 1
    assert Mine("vandtia").metadata.items() >= {"name": "mine", "render_fps": 9}.items()


@pytest.mark.parametrize("base", [CardEnv, SeatEnv])
def test_a_subclass_can_add_a_render_mode(base):
    class Mine(base):
        metadata = {"render_modes": ["html"]}

    assert Mine("vandtia", render_mode="html").render_mode == "html"


def only_the_first(masks):
    return masks & (masks.cumsum(axis=-1) == 1)


@pytest.mark.parametrize("base", [SeatEnv, SeatVectorEnv])
def test_the_mask_in_the_info_is_that_of_action_masks(base):
    class Narrow(base):
        def action_masks(self):
            return only_the_first(super().action_masks())

    assert base("vandatta").reset(seed=1)[1]["action_mask"].sum() > 1
    env = Narrow("vandatta")
    mask = env.reset(seed=1)[1]["action_mask"]
    assert mask.sum() == 1
    assert env.step(mask.argmax(axis=-1))[4]["action_mask"].sum() == 1
    if base is SeatVectorEnv:
        env.reset(seed=1)
        np.testing.assert_equal(np.array(env.call("action_masks")), mask)


def test_the_mask_in_the_observation_is_that_of_the_outermost_action_masks():
    class Narrow(MaskInObservation):
        def action_masks(self):
            return only_the_first(self.unwrapped.action_masks())

    seen, info = Narrow(gymnasium.make("vandtia_env/Vandatta-v0")).reset(seed=1)
    assert info["action_mask"].sum() > seen["action_mask"].sum() == 1
