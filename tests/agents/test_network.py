"""Nothing reaches compiled code that could make it read or write out of bounds."""

from dataclasses import replace

import numpy as np
import pytest

from vandtia_env import load_agent, vandatta_v0, vandtia_v0
from vandtia_env.agents.checkpoint import Checkpoint
from vandtia_env.agents.network import Layer, Network, NetworkAgent, whole_observation
from vandtia_env.agents.search import SearchAgent
from vandtia_env.errors import AgentError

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
