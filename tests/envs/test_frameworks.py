"""What Gymnasium and PettingZoo let their users pass, set, copy and ask for."""

import copy
import pickle
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec

from vandtia_env.envs.masked import MaskInObservation
from vandtia_env.errors import IllegalMoveError, OptionError


@pytest.fixture
def name(game):
    return f"vandtia_env/{game.capitalize()}-v0"


@pytest.fixture(params=["aec", "parallel", "single", "vector"])
def make(request, module, name):
    return {
        "aec": module.env,
        "parallel": module.parallel_env,
        "single": partial(gymnasium.make, name),
        "vector": partial(gymnasium.make_vec, name, 2),
    }[request.param]


def test_an_unknown_keyword_is_an_option_error_in_pythons_own_words(make):
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'") as caught:
        make(frameskip=1)
    assert isinstance(caught.value, OptionError)


@pytest.mark.parametrize("key", ["positon", "Position", "positions", "seats", "resetmask"])
def test_a_near_miss_in_the_options_of_reset_warns(make, key):
    with pytest.warns(UserWarning, match=f"ignores the option '{key}'.*'(position|reset_mask)'"):
        make().reset(options={key: {}})


@pytest.mark.filterwarnings("error::UserWarning")
def test_other_options_of_reset_are_ignored_and_must_be_a_dict(make):
    make().reset(options={"options": 1, 7: 1, "position": None})
    with pytest.raises(OptionError, match="as a dict"):
        make().reset(options="position")


def test_a_flag_is_not_read_from_text(name):
    with pytest.raises(OptionError, match="skip_forced must be True or False"):
        gymnasium.make_vec(name, skip_forced="false")


def test_a_spec_makes_the_same_environment(name):
    env = MaskInObservation(gymnasium.make(name, players=3, opponents=["random", "greedy"]))
    twin = gymnasium.make(EnvSpec.from_json(env.spec.to_json()))
    np.testing.assert_equal(twin.reset(seed=1), env.reset(seed=1))
    envs = gymnasium.make_vec(name, 3, players=3, autoreset_mode="SameStep")
    np.testing.assert_equal(gymnasium.make_vec(envs.spec).reset(seed=1), envs.reset(seed=1))


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("features", [False, True])
def test_a_copy_goes_on_as_the_original_does(name, clone, features):
    options = {"opponents": "random", "features": features}
    single = MaskInObservation(gymnasium.make(name, **options))
    for env in (single, gymnasium.make_vec(name, 3, **options)):
        env.reset(seed=0)
        twin = clone(env)
        for _ in range(5):
            actions = env.unwrapped.action_masks().argmax(axis=-1)
            np.testing.assert_equal(twin.step(actions), env.step(actions))


@pytest.mark.parametrize("is_vector", [False, True])
def test_an_assigned_np_random_governs_deals_seats_and_opponents(name, is_vector):
    def openings(seed, earlier_seed):
        env = (gymnasium.make_vec if is_vector else gymnasium.make)(name, opponents="random")
        env.reset(seed=earlier_seed)
        env.np_random = np.random.default_rng(seed)
        return [env.reset()[0].tolist() for _ in range(4)]

    assert openings(1, 10) == openings(1, 11) != openings(2, 10)


def test_a_list_of_seeds_starts_each_game_as_the_sync_environment_does(name):
    native = gymnasium.make_vec(name, 4, players=3, opponents="random")
    stock = gymnasium.make_vec(name, 4, "sync", players=3, opponents="random")
    np.testing.assert_equal(native.reset(seed=[5, 6, 5, 7]), stock.reset(seed=[5, 6, 5, 7]))
    assert native.call("position") == stock.call("position")
    assert native.call("view") == stock.call("view")
    assert native.get_attr("seat") == stock.get_attr("seat")
    assert native.get_attr("action_space") == stock.get_attr("action_space")
    np.testing.assert_equal(native.call("action_masks"), stock.call("action_masks"))

    first = native.call("position")
    native.reset(seed=[None, 5, None, None], options={"reset_mask": np.arange(4) < 2})
    assert native.call("position")[1:] == (first[0], *first[2:])
    assert native.call("position")[0] != first[0]
    with pytest.raises(OptionError, match="4 games need as many seeds, not 2"):
        native.reset(seed=[1, 2])
    with pytest.raises(OptionError, match="seed must be"):
        native.reset(seed=[1, 2, 3, -1])
    assert native.call("position")[1] == first[0]


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_the_vector_environment_keeps_gymnasiums_time_limit(name, mode):
    options = {"max_episode_steps": 3, "disable_env_checker": True}
    native = gymnasium.make_vec(name, 2, autoreset_mode=mode, **options)
    stock = gymnasium.make_vec(name, 2, "sync", {"autoreset_mode": mode}, **options)
    flags = []
    for envs in (native, stock):
        envs.reset(seed=0)
        flags.append([envs.step(np.argmax(envs.call("action_masks"), 1))[3] for _ in range(8)])
    np.testing.assert_equal(*flags)
    assert np.sum(flags[0]) == 4


def test_what_the_vector_environment_lacks_comes_with_the_way_round(name):
    envs = gymnasium.make_vec(name, 2)
    envs.reset(seed=0)
    for attempt in (lambda: envs.call("record"), lambda: envs.set_attr("seat", 1), envs.render):
        with pytest.raises((AttributeError, OptionError), match='"sync"'):
            attempt()
    with pytest.raises(IllegalMoveError, match="2 integers"):
        envs.step([0, [1]])


def test_the_opponents_can_be_set_by_name(name):
    env, reference = gymnasium.make(name), gymnasium.make(name, opponents="random")
    env.set_wrapper_attr("opponents", "random")
    for seed in range(4):
        np.testing.assert_equal(env.reset(seed=seed), reference.reset(seed=seed))
