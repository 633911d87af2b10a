"""A user's own MaskablePPO `.zip` as an agent."""

import base64
import io
import json
import pickle
import sys
import zipfile
from functools import partial

import gymnasium
import kuhn_poker
import numpy as np
import pytest
import torch
from command_line import run
from gymnasium.wrappers import (
    DtypeObservation,
    NormalizeObservation,
    RescaleObservation,
    TransformObservation,
)
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize

from vandtia_env import evaluate, load_agent
from vandtia_env.agents.features import Features
from vandtia_env.errors import CheckpointError, MissingExtraError
from vandtia_env.sb3 import CardVecEnv, checkpoint_of


def model_for(env, **policy):
    sizes = {"n_steps": 16, "batch_size": 32, "n_epochs": 1}
    return MaskablePPO("MlpPolicy", env, **sizes, seed=0, policy_kwargs=policy, device="cpu")


def saved(model):
    file = io.BytesIO()
    model.save(file)
    return file.getvalue()


def replaced(content, name, change, compression=zipfile.ZIP_DEFLATED):
    """A copy of a zip file, with `change` applied to the member whose name ends so."""
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(out, "w") as new:
        for member in old.namelist():
            if member.endswith(name):
                new.writestr(member, change(old.read(member)), compression)
            else:
                new.writestr(member, old.read(member))
    return out.getvalue()


@pytest.fixture(scope="module")
def plain():
    return saved(model_for(CardVecEnv("vandatta", 2), net_arch=[4]))


@pytest.fixture
def load(tmp_path):
    def load_content(content, game="vandatta", **settings):
        (tmp_path / "model.zip").write_bytes(content)
        return load_agent(tmp_path / "model.zip", game=game, **settings)

    return load_content


@pytest.mark.parametrize(
    "policy",
    [
        {},
        {"net_arch": {"pi": [48, 32, 16], "vf": [8]}, "activation_fn": torch.nn.ReLU},
        {"net_arch": [], "share_features_extractor": False},
    ],
    ids=["default", "relu", "linear"],
)
@pytest.mark.slow
def test_it_picks_the_moves_that_sb3_picks(module, game, load, policy):
    model = model_for(CardVecEnv(game, 2), **policy).learn(64)
    agent, games = load(saved(model), game), module.batch(64, seed=0)
    seen = games.reset()
    for _ in range(30):
        observations, masks = seen.observation.astype(np.float32), seen.action_mask
        picks, _ = model.predict(observations, action_masks=masks, deterministic=True)
        np.testing.assert_equal(agent.act(seen), picks)
        probabilities = model.policy.get_distribution(
            torch.tensor(observations), masks
        ).distribution.probs
        np.testing.assert_allclose(agent.assess(seen)[0], probabilities.detach(), atol=1e-5)
        seen = games.step(games.sample())


@pytest.mark.slow
def test_the_command_line_reads_it_under_any_name(plain, tmp_path):
    (tmp_path / "model.bin").write_bytes(plain)
    said = run("eval", tmp_path / "model.bin", "--game", "vandatta", "--games", "8", "--json")
    assert json.loads(said.stdout)["games"] == 8


def test_without_torch_the_error_names_the_extra(plain, load, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(MissingExtraError, match="'train' extra"):
        load(plain)


def test_a_model_of_an_outside_game_plays(load):
    agent = load(saved(model_for(CardVecEnv("kuhn", 2, opponents="random")).learn(32)), "kuhn")
    assert agent.game is kuhn_poker.GAME
    assert evaluate(agent, "random", game="kuhn", games=8).games == 8


def test_no_pickle_in_it_is_run(plain, load, tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "sprung"), "w")

    def trapped_settings(text):
        settings = json.loads(text)
        for value in settings.values():
            if isinstance(value, dict) and ":serialized:" in value:
                value[":serialized:"] = base64.b64encode(pickle.dumps(Trap())).decode()
        return json.dumps(settings)

    load(replaced(plain, "data", trapped_settings))
    for trap in (Trap(), {"action_net.weight": Trap()}):
        weights = io.BytesIO()
        torch.save(trap, weights)
        with pytest.raises(CheckpointError):
            load(replaced(plain, "policy.pth", lambda _, file=weights: file.getvalue()))
    assert not (tmp_path / "sprung").exists()


class Doubling(FlattenExtractor):
    def forward(self, observations):
        return 2 * observations


def with_dict_observations(env):
    space = gymnasium.spaces.Dict(cards=env.observation_space)
    return TransformObservation(env, lambda cards: {"cards": cards}, space)


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda env: PPO("MlpPolicy", env), "not MaskablePPO's own"),
        (lambda env: model_for(env, activation_fn=torch.nn.ELU), "'ELU'; only Tanh and ReLU"),
        (lambda env: model_for(env, features_extractor_class=Doubling), "extractor .* 'Doubling'"),
        (lambda env: model_for(VecNormalize(env)).learn(32), "VecNormalize"),
        (lambda env: model_for(VecFrameStack(env, 2)), "fits none of the games"),
        (lambda _: model_for(CardVecEnv("vandtia", 2)), "for Vändtia"),
        (
            lambda _: MaskablePPO(
                "MultiInputPolicy",
                with_dict_observations(gymnasium.make("vandtia_env/Vandatta-v0")),
            ),
            "no MlpPolicy",
        ),
    ],
)
@pytest.mark.slow
def test_any_other_model_is_refused_with_the_reason(load, make, reason):
    with pytest.raises(CheckpointError, match=reason):
        load(saved(make(CardVecEnv("vandatta", 2))))


def stock(wrap=lambda env: env, players=(4, 4)):
    make = partial(gymnasium.make, "vandtia_env/Vandatta-v0")
    return DummyVecEnv([lambda n=n: wrap(make(players=n)) for n in players])


def as_int8(env):
    return DtypeObservation(env, np.int8)


def scaled(env):
    """It declares the space that it had."""
    high = env.observation_space.high
    return TransformObservation(env, lambda seen: seen / high, env.observation_space)


def ways_to_hand_over(model, load, env=None):
    """The model as it is and saved, and both again after SB3 has loaded it."""
    again = MaskablePPO.load(io.BytesIO(saved(model)), env=env)
    return [
        way
        for it in (model, again)
        for way in (partial(checkpoint_of, it), partial(load, saved(it)))
    ]


@pytest.mark.parametrize(
    "make",
    [
        lambda: VecNormalize(stock()),
        lambda: VecNormalize(stock(as_int8)),
        lambda: stock(scaled),
        lambda: stock(lambda env: scaled(as_int8(env))),
        lambda: stock(NormalizeObservation),
        lambda: stock(lambda env: RescaleObservation(env, np.float32(0), np.float32(255))),
    ],
)
@pytest.mark.slow
def test_scaled_observations_are_refused_also_after_load_and_save(load, make):
    model = model_for(make()).learn(64)
    ways = ways_to_hand_over(model, load) + ways_to_hand_over(model, load, model.env.unwrapped)
    for hand_over in ways:
        with pytest.raises(CheckpointError, match="scaled its observations"):
            hand_over()


@pytest.mark.parametrize(
    ("make", "optimizer"),
    [
        (lambda: VecNormalize(stock(), norm_obs=False), {}),
        (lambda: stock(as_int8), {}),
        (lambda: stock(players=(2, 8)), {}),
        (lambda: stock(), {"optimizer_kwargs": {"weight_decay": 0.5}}),
        (lambda: stock(), {"optimizer_class": torch.optim.SGD}),
        (lambda: CardVecEnv("vandatta", 2, features=True), {}),
    ],
)
@pytest.mark.slow
def test_plain_observations_are_no_obstacle(load, make, optimizer):
    for hand_over in ways_to_hand_over(model_for(make(), **optimizer).learn(64), load):
        assert hand_over().game.name == "vandatta"


@pytest.mark.slow
def test_with_no_evidence_left_it_is_refused_until_it_has_learned_on(load):
    model = model_for(env := stock()).learn(32)
    for hand_over in ways_to_hand_over(model, load, env)[2:]:
        with pytest.raises(CheckpointError, match="one more rollout"):
            hand_over()
    again = MaskablePPO.load(io.BytesIO(saved(model)), env=env)
    assert load(saved(again.learn(1, reset_num_timesteps=False))).game.name == "vandatta"


@pytest.mark.slow
def test_a_model_of_the_features_plays_from_the_plain_observation(module, game, load):
    model = model_for(CardVecEnv(game, 2, features=True)).learn(64)
    agents, games = (
        (load(saved(model), game), checkpoint_of(model).agent()),
        module.batch(64, seed=0),
    )
    seen = games.reset()
    for _ in range(20):
        encoded = Features(game).encode(seen.observation, seen.action_mask)
        picks, _ = model.predict(encoded.features, action_masks=encoded.mask, deterministic=True)
        for agent in agents:
            np.testing.assert_equal(agent.act(seen), encoded.to_moves(picks))
        seen = games.step(games.sample())


def test_diverged_weights_are_refused(load):
    model = model_for(CardVecEnv("vandatta", 2))
    model.policy.action_net.bias.data[0] = torch.nan
    with pytest.raises(CheckpointError, match="NaN"):
        load(saved(model))


@pytest.mark.slow
def test_zip_bombs_and_other_archives_are_refused(plain, load):
    def inner_bomb(weights):
        return replaced(weights, "data/0", lambda _: bytes(2**24))

    with pytest.raises(CheckpointError, match="more than the limit"):
        load(replaced(plain, "data", lambda _: bytes(65 * 2**20)))
    with pytest.raises(CheckpointError, match="more than the limit"):
        load(replaced(plain, "policy.pth", inner_bomb))
    for odd, cause in [
        (torch.zeros(1).expand(2**20, 2**20), "more than the limit"),
        (torch.zeros(4, dtype=torch.float64), "float32"),
        (bytearray(4), "plain state dict"),
    ]:
        torch.save({"action_net.weight": odd}, weights := io.BytesIO())
        with pytest.raises(CheckpointError, match=cause):
            load(replaced(plain, "policy.pth", lambda _, file=weights: file.getvalue()))
    with pytest.raises(CheckpointError, match="other than deflate"):
        load(replaced(plain, "data", bytes, zipfile.ZIP_BZIP2))
    other = io.BytesIO()
    np.savez(other, weights=[1.0])
    with pytest.raises(CheckpointError, match="not a Stable-Baselines3 model"):
        load(other.getvalue())


@pytest.mark.slow
def test_damage_anywhere_is_an_error_of_ours(plain, load):
    rng = np.random.default_rng(0)

    def damaged(content):
        content = bytearray(content)
        content[rng.integers(len(content))] = rng.integers(256)
        return bytes(content)

    def damaged_index(weights):
        return replaced(weights, "data.pkl", damaged, zipfile.ZIP_STORED)

    with pytest.raises(CheckpointError, match="cut off"):
        load(plain[:-100])
    refused = 0
    for _ in range(150):
        for content in (
            plain[:-400] + damaged(plain[-400:]),
            replaced(plain, "policy.pth", damaged_index, zipfile.ZIP_STORED),
        ):
            try:
                load(content)
            except CheckpointError:
                refused += 1
    assert refused > 100
