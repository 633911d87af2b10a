"""Stable-Baselines3 on the Gymnasium environment and on the native VecEnv."""

import warnings

import gymnasium
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.vec_env import DummyVecEnv, VecMonitor, VecNormalize

from vandtia_env import Checkpoint, load_agent, load_config
from vandtia_env.errors import CheckpointError, IllegalMoveError, OptionError
from vandtia_env.sb3 import CardVecEnv, SelfPlayCallback, checkpoint_of


class FirstLegal:
    """Plays the same way in a batch and alone."""

    def act(self, observation):
        return observation["action_mask"].argmax()


def single(game, **options):
    return gymnasium.make(f"vandtia_env/{game.capitalize()}-v0", illegal="raise", **options)


def small_model(env, **settings):
    defaults = {"n_steps": 64, "batch_size": 64, "n_epochs": 1, "seed": 0}
    return MaskablePPO("MlpPolicy", env, device="cpu", **defaults | settings)


@pytest.mark.slow
def test_stock_maskable_ppo_needs_no_wrapper(game):
    model = small_model(single(game), n_steps=512).learn(512)
    assert len(model.ep_info_buffer) > 0


def test_one_native_game_is_the_gymnasium_environment(game):
    options = {"players": 3, "seat": 2, "opponents": FirstLegal(), "max_moves": 70}
    native = CardVecEnv(game, 1, **options)
    stock = VecMonitor(DummyVecEnv([lambda: single(game, **options)]))
    for env in (native, stock):
        env.seed(5)
    np.testing.assert_equal(native.reset(), stock.reset())
    truncations = 0
    for _ in range(300):
        masks = get_action_masks(native)
        np.testing.assert_equal(masks, get_action_masks(stock))
        *ours, (our_info,) = native.step(masks.argmax(axis=1))
        *theirs, (info,) = stock.step(masks.argmax(axis=1))
        np.testing.assert_equal(ours, theirs)
        if ours[2][0]:
            del info["action_mask"], info["episode"]["t"]
            assert our_info.pop("is_success") == (ours[1][0] > 0)
            np.testing.assert_equal(our_info, info)
            truncations += info["TimeLimit.truncated"]
    assert truncations > 0


@pytest.mark.parametrize("kind", ["gymnasium", "native"])
@pytest.mark.slow
def test_the_buffer_holds_what_each_action_was_chosen_on_and_every_loss(module, game, kind):
    env = CardVecEnv(game, 4, players=2) if kind == "native" else single(game, players=2)
    model = small_model(env, n_steps=256, batch_size=256)
    shown = []
    model.policy.register_forward_hook(
        lambda _, arguments, keywords, output: shown.append(
            (arguments[0].numpy().copy(), keywords["action_masks"].copy(), output[0].numpy().copy())
        ),
        with_kwargs=True,
    )
    last_views = {}

    def note_endings(scope, _):
        for row in np.flatnonzero(scope["dones"]):
            last_views[scope["n_steps"], row] = scope["infos"][row]["terminal_observation"]
        return True

    model.learn(256, note_endings)
    buffer = model.rollout_buffer
    stored = (buffer.observations, buffer.action_masks, buffer.actions)
    for kept, used in zip(stored, zip(*shown, strict=True), strict=True):
        np.testing.assert_equal(kept, buffer.swap_and_flatten(np.array(used)))

    # A seat that still holds cards did not make the last move: it lost on its opponent's.
    expected = np.zeros_like(buffer.rewards)
    for place, view in last_views.items():
        me = module.LAYOUT.decode(view)["seats"][0]
        expected[place] = -1 if me["hand_size"] or me.get("down_size") else 1
    np.testing.assert_equal(buffer.rewards, expected)
    assert (expected == -1).any()


@pytest.mark.slow
def test_a_seed_fixes_training(game):
    def weights(seed):
        model = small_model(CardVecEnv(game, 4, opponents="random"), seed=seed)
        return checkpoint_of(model.learn(512, SelfPlayCallback(every=1))).to_bytes()

    assert weights(1) == weights(1) != weights(2)


@pytest.mark.slow
def test_sb3s_wrappers_and_evaluation_take_it(game):
    env = VecNormalize(VecMonitor(CardVecEnv(game, 4, players=2)), norm_obs=False)
    model = small_model(env).learn(256)
    rewards, _ = evaluate_policy(model, env, 8, deterministic=False, return_episode_rewards=True)
    assert len(rewards) == 8
    assert set(rewards) <= {-1, 1}


@pytest.mark.slow
def test_self_play_seats_the_newest_snapshots_and_the_kept_agents(game):
    class Kept(FirstLegal):
        moves = 0

        def act(self, observation):
            self.moves += 1
            return super().act(observation)

    env, kept = CardVecEnv(game, 6), Kept()
    callback = SelfPlayCallback(every=192, size=2, keep=kept)
    model = small_model(VecMonitor(env), n_steps=16, batch_size=96).learn(7 * 96, callback)
    assert [agent.name for agent in env.seats.opponents] == ["step 576", "step 384", "Kept"]
    assert kept.moves > 0
    policies = [agent.network for agent in callback.pool] + [checkpoint_of(model).network]
    assert len({network.policy.weight.tobytes() for network in policies}) == 3


def test_play_against_gives_each_member_its_own_games(game):
    class Counter:
        batched = True
        most_games = 0

        def act(self, observation):
            self.most_games = max(self.most_games, len(observation["observation"]))
            return observation["action_mask"].argmax(axis=1)

    env, pool = CardVecEnv(game, 5, seat=1, seed=0), [Counter(), Counter()]
    env.play_against(pool)
    env.reset()
    assert [member.most_games for member in pool] == [3, 2]


def test_mistakes_are_named(game):
    env = CardVecEnv(game, 2, seed=0)
    env.reset()
    with pytest.raises(IllegalMoveError, match="legal moves are"):
        env.step(env.action_masks().argmin(axis=1))
    with pytest.raises(OptionError, match="list of agents"):
        env.play_against(load_agent("greedy", game=game))
    with pytest.raises(OptionError, match="needs a CardVecEnv"):
        small_model(single(game)).learn(64, SelfPlayCallback())
    with pytest.raises(CheckpointError, match="VecNormalize"):
        small_model(VecNormalize(env)).learn(64, SelfPlayCallback())


def test_options_hold_for_one_reset(game):
    env = CardVecEnv(game, 2)
    env.set_options({"position": {}})
    with pytest.raises(OptionError, match="DummyVecEnv"):
        env.reset()
    env.set_options([{}, {"positon": {}}])
    with pytest.warns(UserWarning, match="did you mean 'position'"):
        env.reset()
    with warnings.catch_warnings(action="error"):
        env.reset()


def test_each_game_answers_for_itself(game):
    options = {"players": 3, "seat": 2, "opponents": FirstLegal()}
    native, stock = CardVecEnv(game, 3, **options), DummyVecEnv([lambda: single(game, **options)])
    for env in (native, stock):
        env.seed(5)
        env.reset()
    for name in ("seat", "observation_space", "render_mode", "options"):
        assert native.get_attr(name, 0) == stock.get_attr(name)
    for name in ("position", "view", "action_masks"):
        np.testing.assert_equal(native.env_method(name, indices=[0]), stock.env_method(name))
    np.testing.assert_equal(native.get_attr("action_masks", -1)[0](), native.action_masks()[2])
    assert not native.has_attr("record")
    with pytest.raises(AttributeError, match="play_against"):
        native.set_attr("opponents", "random")
    with pytest.raises(OptionError, match="DummyVecEnv"):
        CardVecEnv(game, 2, render_mode="rgb_array")
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'"):
        CardVecEnv(game, 2, frameskip=1)


def test_the_masks_of_a_subclass_are_those_that_sb3_gets():
    class Closed(CardVecEnv):
        def action_masks(self):
            return ~super().action_masks()

    env = Closed("vandtia", 2)
    env.reset()
    np.testing.assert_equal(np.stack(env.env_method("action_masks")), env.action_masks())
    np.testing.assert_equal(env.get_attr("action_masks", 1)[0](), env.action_masks()[1])


@pytest.mark.parametrize(
    ("saved", "name"),
    [
        ("mine", "mine"),
        ("ppo_0.5", "ppo_0.5"),
        ("ppo_0.5.zip", "ppo_0.5"),
        ("ppo:best", "ppo:best"),
        ("logs", "logs"),
    ],
)
def test_a_model_goes_by_the_name_that_sb3_knows(saved, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "logs").mkdir()
    model = MaskablePPO("MlpPolicy", CardVecEnv("vandtia", 2), device="cpu")
    model.save(saved)
    (tmp_path / "run.toml").write_text(
        f'game = "vandtia"\ninit = "{name}"\n[opponents]\n"{name}" = 1'
    )
    config = load_config("run.toml")
    for spec in (name, tmp_path / name, config.init, *config.opponents):
        weights = load_agent(spec, game="vandtia", allow_code=False).network.policy.weight
        np.testing.assert_equal(weights, model.policy.action_net.weight.detach().numpy())
    if name != "logs":
        assert Checkpoint.load(name).game.name == "vandtia"
