"""The checkpoint format."""

import json
import pickle
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st
from mutations import mutated_bytes, mutated_data

import vandtia_env
from vandtia_env import load_agent, vandtia_v0
from vandtia_env.agents.checkpoint import Checkpoint
from vandtia_env.agents.network import Layer, Network, whole_observation
from vandtia_env.errors import CheckpointError

GAME = vandtia_v0.GAME
FIXTURES = Path(__file__).parents[1] / "fixtures"


def layer(outputs, inputs):
    rng = np.random.default_rng(outputs)
    return Layer(*(rng.standard_normal(s, np.float32) / 3 for s in ((outputs, inputs), outputs)))


NETWORK = Network(
    whole_observation(GAME), (layer(5, GAME.layout.size),), layer(len(GAME.moves), 5), layer(1, 5)
)
CONTENT = Checkpoint(GAME, NETWORK, steps=7, config={"seed": 3}).to_bytes()
HEADER_END = 8 + int.from_bytes(CONTENT[:8], "little")
METADATA = json.loads(json.loads(CONTENT[8:HEADER_END])["__metadata__"]["vandtia_env"])


def changed(metadata=METADATA, **tensors):
    tensors = safetensors.numpy.load(CONTENT) | tensors
    return safetensors.numpy.save(tensors, {"vandtia_env": json.dumps(metadata)})


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("mina körningar") / "åäö agent.safetensors"


@pytest.fixture(scope="module")
def positions():
    batch = vandtia_v0.batch(200, seed=0)
    batch.reset()
    return [batch.step(batch.sample()) for _ in range(10)][-1]


def test_the_metadata_says_what_the_file_is():
    assert METADATA == {  # noqa: SIM300
        "format_version": 2,
        "package_version": vandtia_env.__version__,
        "game": "vandtia",
        "layout_version": 0,
        "layout_digest": "10ab52fb80d40331",
        "network": {"kind": "mlp", "hidden": [5], "activation": "relu", "features": 0},
        "temperature": 1.0,
        "whim": 0.0,
        "steps": 7,
        "config": {"seed": 3},
    }


def test_a_saved_agent_computes_its_network(path, positions):
    Checkpoint(GAME, NETWORK).save(path)
    (hidden,), policy, value = NETWORK.hidden, NETWORK.policy, NETWORK.value
    features = np.maximum(positions.observation @ hidden.weight.T + hidden.bias, 0)
    probabilities = np.exp(features @ policy.weight.T + policy.bias) * positions.action_mask
    probabilities /= probabilities.sum(axis=1, keepdims=True)

    agent = load_agent(path, game="vandtia", seed=0)
    assessed, values = agent.assess(positions)
    assert assessed == pytest.approx(probabilities, abs=1e-4)
    assert values == pytest.approx(features @ value.weight[0] + value.bias, abs=1e-4)
    drawn = np.mean([np.eye(len(GAME.moves))[agent.act(positions)] for _ in range(500)], axis=0)
    assert np.abs(drawn - probabilities).max() < 0.1
    likeliest = load_agent(path, game="vandtia", temperature=0).act(positions)
    assert np.array_equal(likeliest, probabilities.argmax(axis=1))


def test_epsilon_is_any_legal_move_and_a_given_temperature_has_none(path, positions):
    Checkpoint(GAME, NETWORK, temperature=0, epsilon=0.4).save(path)
    exact, agent = (load_agent(path, game="vandtia", seed=0, temperature=t) for t in (0, None))
    one_hot, masks = np.eye(len(GAME.moves)), positions.action_mask
    likeliest = exact.assess(positions)[0].argmax(axis=1)
    assert np.array_equal(exact.act(positions), likeliest)
    probabilities = 0.6 * one_hot[likeliest] + 0.4 * masks / masks.sum(axis=1, keepdims=True)
    drawn = np.mean([one_hot[agent.act(positions)] for _ in range(500)], axis=0)
    assert np.abs(drawn - probabilities).max() < 0.1


def test_the_stored_key_whim_is_the_epsilon(path):
    path.write_bytes(changed(METADATA | {"whim": 0.25}))
    stored = Checkpoint.load(path)
    assert (stored.epsilon, stored.agent().epsilon) == (0.25, 0.25)
    assert replace(stored, epsilon=0.5).agent().epsilon == 0.5


def test_a_file_is_refused_once_the_layout_changes(monkeypatch):
    file = FIXTURES / "checkpoint_2.safetensors"
    assert Checkpoint.load(file).game is GAME
    monkeypatch.setattr(GAME.layout, "columns", GAME.layout.columns[::-1])
    with pytest.raises(CheckpointError, match="another layout of vandtia_v0"):
        Checkpoint.load(file)


def test_the_layouts_of_format_1_which_states_no_digest_stay_as_released(game):
    released = {"vandtia": b"601e3cc04d5909d6", "vandatta": b"2c85cbdf6949a486"}
    first = Checkpoint.load(FIXTURES / f"run_{game}" / "agent.safetensors", game)
    assert released[game] in first.to_bytes()


@pytest.mark.slow
def test_playing_a_checkpoint_imports_no_torch():
    program = (
        "import sys, vandtia_env; vandtia_env.evaluate('champion', game='vandtia', games=2); "
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_a_checkpoint_of_the_other_game_names_both(path):
    path.write_bytes(CONTENT)
    with pytest.raises(CheckpointError, match=r"for Vändtia .* not for Vändåtta"):
        load_agent(path, game="vandatta")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "no such file"),
        (b"", "is empty"),
        (CONTENT[:-10], "cut off"),
        (CONTENT[:50], "cut off"),
        (pickle.dumps(METADATA), "not a safetensors file"),
        (safetensors.numpy.save({"x": np.zeros(1)}), "not a vandtia_env checkpoint"),
        (changed(METADATA | {"format_version": 99, "more": 1}), "version 99 is newer"),
        (changed(METADATA | {"layout_version": 5}), "made for vandtia_v5"),
        (changed(METADATA | {"network": METADATA["network"] | {"hidden": [10**9]}}), "hidden"),
        (changed(**{"policy.bias": np.full(len(GAME.moves), np.nan, np.float32)}), "NaN"),
        (changed(inputs=whole_observation(GAME) + np.int32(1)), "not columns"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_the_cause(path, content, cause):
    path.unlink(missing_ok=True)
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(CheckpointError, match=cause) as caught:
        load_agent(path, game="vandtia")
    assert str(path) in str(caught.value)


def test_an_oversized_file_is_refused_unread(path):
    with path.open("wb") as file:
        file.truncate(2**31)
    with pytest.raises(CheckpointError, match="larger than the limit"):
        load_agent(path, game="vandtia")
    path.unlink()


@pytest.mark.slow
@settings(max_examples=600)
@given(
    content=st.one_of(
        mutated_bytes(CONTENT, within=HEADER_END),
        mutated_bytes(CONTENT),
        mutated_data(METADATA).map(changed),
    )
)
def test_a_damaged_file_is_refused_or_plays_legal_moves(path, positions, content):
    path.write_bytes(content)
    try:
        agent = load_agent(path, game="vandtia")
    except CheckpointError:
        return
    assert positions.action_mask[np.arange(200), agent.act(positions)].all()
