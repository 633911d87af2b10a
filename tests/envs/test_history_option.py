"""`history=N` and `_v1` in the AEC, parallel, Gymnasium, vector and SB3 environments."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, parallel_api_test
from sb3_contrib import MaskablePPO
from stable_baselines3.common import env_checker
from stable_baselines3.common.vec_env import DummyVecEnv

from vandtia_env import vandatta_v1, vandtia_v1
from vandtia_env.envs.masked import MaskInObservation
from vandtia_env.errors import AgentError, OptionError
from vandtia_env.sb3 import CardVecEnv

RULES = {
    vandtia_v1: {"glass_card": "3", "reverse_card": "9"},
    vandatta_v1: {"draw_two_card": "2", "reverse_card": "Q"},
}


class FirstLegal:
    def act(self, observation):
        return observation["action_mask"].argmax()


@pytest.fixture(params=RULES, ids=["vandtia", "vandatta"])
def v1(request):
    return request.param


@pytest.fixture
def options(v1):
    return {"players": 3, "max_moves": 40, "history": 6} | RULES[v1]


@pytest.fixture
def name(v1):
    return f"vandtia_env/{v1.GAME.name.capitalize()}-v1"


@pytest.mark.filterwarnings(
    "ignore::UserWarning"
)  # They would rather see flat arrays, and forfeit.
def test_each_frameworks_own_check_passes(v1, name, options):
    api_test(v1.env(**options), num_cycles=50)
    for flat in (False, True):
        parallel_api_test(view := v1.parallel_env(flat=flat, **options), num_cycles=50)
        assert view.reset()[0]["player_1"] in view.observation_space("player_1")
    for features in (False, True):
        env = gymnasium.make(name, features=features, **options).unwrapped
        check_env(env, skip_render_check=True)
        env_checker.check_env(env)


def test_every_environment_gives_the_same_history(v1, name, options):
    aec, view = v1.env(**options), v1.parallel_env(flat=True, **options)
    single = MaskInObservation(gymnasium.make(name, seat=1, opponents=FirstLegal(), **options))
    aec.reset(seed=3)
    views, _ = view.reset(seed=3)
    seen, _ = single.reset(seed=3)
    while view.agents:
        observation = aec.last()[0]
        np.testing.assert_equal(views[aec.agent_selection]["history"], observation["history"])
        action = FirstLegal().act(observation)
        if aec.agent_selection == "player_1":
            np.testing.assert_equal(seen, observation)
            assert seen in single.observation_space
            seen = single.step(action)[0]
        aec.step(action)
        views = view.step(dict.fromkeys(view.agents, action))[0]
    events = aec.history("player_1")
    assert events == view.history("player_1") == single.unwrapped.history()
    rows = v1.HISTORY.decode(seen["history"])
    assert [row["event"] for row in rows] == [event["event"] for event in events[-6:]]
    assert [(row["seat"] + 1) % 3 for row in rows] == [event["seat"] for event in events[-6:]]


def test_the_vector_environments_agree_with_the_stock_ones(v1, name, options):
    options |= {"seat": 1, "opponents": FirstLegal()}
    native = gymnasium.make_vec(name, 1, autoreset_mode="SameStep", **options)
    stock = gymnasium.make_vec(name, 1, "sync", {"autoreset_mode": "SameStep"}, **options)
    ours = CardVecEnv(v1.GAME.name, 1, **options)
    dummy = DummyVecEnv([lambda: gymnasium.make(name, **options)])
    assert (native.observation_space, ours.observation_space) == (
        stock.observation_space,
        dummy.observation_space,
    )
    np.testing.assert_equal(native.reset(seed=2), stock.reset(seed=2))
    ours.seed(2), dummy.seed(2)
    np.testing.assert_equal(ours.reset(), dict(dummy.reset()))
    endings = 0
    for _ in range(40):
        actions = native.action_masks().argmax(axis=1)
        (seen, *_, infos), (expected, *_, stock_infos) = native.step(actions), stock.step(actions)
        (sb3_seen, _, (done,), (info,)), _ = ours.step(actions), dummy.step(actions)
        np.testing.assert_equal([seen, sb3_seen], [expected, expected])
        if done:
            last = stock_infos["final_obs"][0]
            np.testing.assert_equal(
                [infos["final_obs"][0], info["terminal_observation"]], [last, last]
            )
            endings += 1
    assert endings > 1


@pytest.mark.slow
def test_maskable_ppo_learns_from_the_dict(v1, options):
    env = CardVecEnv(v1.GAME.name, 4, features=True, **options)
    model = MaskablePPO("MultiInputPolicy", env, n_steps=32, batch_size=64, n_epochs=1).learn(128)
    assert model.rollout_buffer.observations["history"].any()


def test_the_state_of_v1_holds_the_stock_and_the_face_down_cards(v1):
    env = v1.parallel_env(players=3)
    env.reset(seed=0)
    state, position = env.state(), env.position()
    assert state in env.state_space
    hidden = v1.HIDDEN.decode(state[3 * v1.LAYOUT.size :])

    def cards(codes):
        return " ".join(v1.CARDS[code - 1] for code in codes if code)

    assert cards(hidden["stock"]) == position["stock"] != ""
    for seat, written in zip(hidden["seats"], position["seats"], strict=True):
        assert cards(seat.get("down", [])) == written.get("down", "")


def test_mistakes_are_named(v1, name):
    for make in (v1.env, v1.parallel_env, lambda **it: gymnasium.make_vec(name, **it)):
        with pytest.raises(OptionError, match="history must be a whole number"):
            make(history=-1)
    with pytest.raises(TypeError, match=f"reverse_card is an option of {v1.GAME.id}"):
        gymnasium.make(name.replace("v1", "v0"), reverse_card="9")
    with pytest.raises(AgentError, match="cannot see the rule"):
        CardVecEnv(v1.GAME.name, 2, **RULES[v1]).play_against(["champion:1"])


class Diarist(FirstLegal):
    """Notes what it was shown, and which episodes it was told to forget."""

    history, remembers = 3, True

    def __init__(self):
        self.open, self.forgotten, self.forced, self.full = set(), [], 0, 0

    def act(self, observation):
        assert observation["history"].shape == (3, 5)
        assert observation["episode"] not in self.forgotten
        self.open.add(observation["episode"])
        self.forced += observation["action_mask"].sum() == 1
        self.full += observation["history"][:, 0].all()
        return super().act(observation)

    def forget(self, episode):
        self.open.remove(episode)
        self.forgotten.append(episode)


@pytest.mark.parametrize("kind", ["single", "vector", "sb3", "swapped in"])
def test_an_opponent_gets_its_history_and_its_episodes(v1, name, kind):
    opponent, table = Diarist(), {"players": 3, "max_moves": 60}
    if kind == "single":
        env = gymnasium.wrappers.Autoreset(gymnasium.make(name, opponents=opponent, **table))
    elif kind == "vector":
        env = gymnasium.make_vec(name, 2, opponents=opponent, skip_forced=True, **table)
    else:
        first = opponent if kind == "sb3" else "greedy"
        env = CardVecEnv(v1.GAME, 2, opponents=first, skip_forced=True, seed=0, **table)
    env.reset(**{"seed": 0} if kind in ("single", "vector") else {})
    if kind == "swapped in":
        env.play_against([opponent])
    for _ in range(60):
        env.step(env.unwrapped.action_masks().argmax(axis=-1))
        assert len(opponent.open) <= 2 * getattr(env, "num_envs", 1)
    assert min(len(opponent.forgotten), opponent.forced, opponent.full) > 1
    env.close()
    assert not opponent.open
