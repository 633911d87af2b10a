"""The compiled pass is the network, and nothing reaches it that could take it out of bounds."""

import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from runs import situations

import vandtia_env
from vandtia_env import Features, load_agent, vandatta_v0, vandtia_v0
from vandtia_env.agents.checkpoint import Checkpoint
from vandtia_env.agents.network import Layer, Network, NetworkAgent, softmax, whole_observation
from vandtia_env.agents.search import SearchAgent
from vandtia_env.errors import AgentError
from vandtia_env.support.files import shipped

GAME = vandtia_v0.GAME


def layer(outputs, inputs, value=0.0):
    return Layer(np.full((outputs, inputs), value), np.zeros(outputs))


def network(game):
    hidden = (layer(3, game.layout.size),)
    return Network(whole_observation(game), hidden, layer(len(game.moves), 3), layer(1, 3))


def swapped_in(bad):
    agent = NetworkAgent(GAME, "agent", network(GAME), 1)
    agent.network = bad
    agent.act(vandtia_v0.batch(2).reset())


FITTING = network(GAME)


@pytest.mark.parametrize(
    "way_in",
    [
        lambda bad: Checkpoint(GAME, bad),
        lambda bad: NetworkAgent(GAME, "agent", bad, 1),
        lambda bad: SearchAgent(GAME, bad),
        swapped_in,
    ],
)
@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (network(vandatta_v0.GAME), "another game"),
        (replace(FITTING, inputs=FITTING.inputs + 10**6), "not columns"),
        (replace(FITTING, inputs=FITTING.inputs - 1), "not columns"),
        (replace(FITTING, inputs=FITTING.inputs[:, :2]), "three integers"),
        (replace(FITTING, inputs=FITTING.inputs / 2), "three integers"),
        (replace(FITTING, hidden=(layer(3, 7),)), r"hidden.0 takes \d+ inputs"),
        (replace(FITTING, policy=layer(len(GAME.moves), 4)), "policy takes 3 inputs"),
        (replace(FITTING, policy=layer(2, 3)), "has 2 logits"),
        (replace(FITTING, policy=None), "a weight and a bias"),
        (replace(FITTING, value=layer(2, 3)), "1 output"),
        (replace(FITTING, value=layer(1, 3, 1e39)), "NaN or infinity"),
        (replace(FITTING, activation="gelu"), "relu or tanh"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_network_that_does_not_fit_is_refused(way_in, bad, cause):
    with pytest.raises(AgentError, match=cause):
        way_in(bad)


def test_a_network_that_is_changed_after_its_check_plays_as_it_was():
    own, seen = network(GAME), vandtia_v0.batch(5, seed=0).reset()
    agent = NetworkAgent(GAME, "agent", own, 0)
    before = agent.act(seen)
    own.inputs[:] = 2**30
    assert np.array_equal(agent.act(seen), before)


@pytest.mark.parametrize("name", ["greedy", "champion", "search:5"])
def test_choose_refuses_arrays_of_another_shape(name):
    agent, seen = load_agent(name, game=GAME), vandtia_v0.batch(4).reset()
    with pytest.raises(AgentError, match="was given the shapes"):
        agent.choose(seen.observation[:2], seen.action_mask)


def exactly(own, game, seen):
    """The probabilities and the values, in float64."""
    encoded = Features(game, plain=not own.features).encode(seen.observation, seen.action_mask)
    column, floor, span = own.inputs.T
    x = np.clip(encoded.features[:, column] - floor, 0, span).astype(np.float64)
    for weight, bias in own.hidden:
        x = x @ weight.T + bias
        x = np.tanh(x) if own.activation == "tanh" else x.clip(0)
    logits, values = (x @ weight.T + bias for weight, bias in (own.policy, own.value))
    logits = np.take_along_axis(logits, encoded.actions, axis=1)
    return softmax(np.where(seen.action_mask, logits, -np.inf)), values[:, 0]


@given(
    st.integers(1, 500),
    st.lists(st.integers(1, 300), max_size=3),
    st.sampled_from(["relu", "tanh"]),
    st.integers(1, 300),
)
@example(64, [128, 64], "relu", 128)
@example(65, [129, 193], "tanh", 257)
@example(1, [], "relu", 1)
def test_the_pass_is_the_network_of_any_shape(count, hidden, activation, rows):
    rng, widths = np.random.default_rng(0), [count, *hidden]
    spans = rng.choice([0, 1, 1, 3, 500], count)
    inputs = np.stack([rng.integers(90, size=count), rng.choice([0, 0, 1, 300], count), spans], 1)
    shapes = [*pairwise(widths), (widths[-1], len(GAME.moves)), (widths[-1], 1)]
    *layers, policy, value = (
        Layer(rng.normal(0, before**-0.5, (after, before)), rng.normal(0, 0.1, after))
        for before, after in shapes
    )
    own, seen = (
        Network(inputs, tuple(layers), policy, value, activation),
        situations(vandtia_v0, rows),
    )
    agent = NetworkAgent(GAME, "agent", own, temperature=0)
    for found, wanted in zip(agent.assess(seen), exactly(own, GAME, seen), strict=True):
        np.testing.assert_allclose(found, wanted, atol=1e-4)
    assert np.array_equal(agent.act(seen), agent.assess(seen)[0].argmax(axis=1))


@pytest.mark.parametrize(
    "path", sorted(shipped("checkpoints").glob("*.safetensors")), ids=lambda path: path.stem
)
def test_a_released_champion_plays_as_its_weights_say(path):
    agent = Checkpoint.load(path).agent()
    seen = situations(getattr(vandtia_env, agent.game.id), 1_000)
    wanted, _ = exactly(agent.network, agent.game, seen)
    np.testing.assert_allclose(agent.assess(seen)[0], wanted, atol=5e-5)


@pytest.mark.slow
def test_the_narrow_tiles_of_other_processors_give_the_same():
    tests = f"{__file__}::test_the_pass_is_the_network_of_any_shape"
    settings = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "-avx512f"}
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", tests]
    result = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


def test_a_row_gets_the_same_answer_alone_and_in_any_thread(module, game):
    champion, seen = load_agent("champion", game=game), situations(module, 300)
    probabilities, values = champion.assess(seen)

    def alone(row):
        return champion.assess(
            {"observation": seen.observation[row], "action_mask": seen.action_mask[row]}
        )

    with ThreadPoolExecutor(4) as threads:
        rows = threads.map(alone, range(300))
        batches = list(threads.map(champion.assess, [seen] * 40))
    for found in [*batches, zip(*rows, strict=True)]:
        np.testing.assert_equal(list(map(np.array, found)), [probabilities, values])


def test_a_pickled_agent_holds_nothing_that_fits_only_this_processor():
    champion, seen = load_agent("champion", game=GAME, seed=0), situations(vandtia_v0)
    pickled = pickle.dumps(champion)
    assert b"Packed" not in pickled
    assert np.array_equal(pickle.loads(pickled).act(seen), champion.act(seen))
