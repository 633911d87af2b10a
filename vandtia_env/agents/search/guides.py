"""What guides a search: anything that gives logits and a value for many observations at once."""

from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from vandtia_env.agents.base import Agent, Turns, compatible_versions
from vandtia_env.agents.champions import Specialists
from vandtia_env.agents.network import Network, NetworkAgent
from vandtia_env.agents.onnx_agent import OnnxAgent
from vandtia_env.agents.user import Assessor, assessor
from vandtia_env.engine.game import Game
from vandtia_env.errors import AgentError, brief
from vandtia_env.support.arrays import Floats, Int8s

Guide = Callable[[Int8s, Int8s], tuple[Floats, Floats]]
"""From observations and masks to logits and finite values, both fit for compiled code."""

_NO_VALUE = "search needs a guide with a value, and {} has none"
_RESOLUTION = 1e-9
"""Of a probability, once the share of random moves is taken out."""


def checked_guide(given: object, game: Game) -> Assessor:
    agent = NetworkAgent(game, "this network", given, 1) if isinstance(given, Network) else given
    if isinstance(agent, Agent) and agent.game not in compatible_versions(game):
        raise AgentError(f"{agent.name} plays {agent.game.title}, not {game.title}")
    if not (guide := assessor(agent, game)):
        name = agent.name if isinstance(agent, Agent) else brief(agent)
        raise AgentError(f"a guide is a Network or has assess, and {name} is none such")
    if isinstance(guide, NetworkAgent) and guide.network.value is None:
        raise AgentError(_NO_VALUE.format(guide.name))
    if guide.remembers:
        raise AgentError(f"{guide.name} remembers, so it cannot guide a search: no leaf has a past")
    return guide


def guide_for(agent: Assessor, game: Game, observation: Int8s, mask: Int8s) -> Guide:
    """For the games that follow from this decision in this version.

    Under a rule that a network has not met, its opinions are poorer, but the rule is kept.
    """
    if isinstance(agent, Specialists):
        agent = agent.shared_out(observation[None], mask[None])[0][0]
    if isinstance(agent, NetworkAgent) and agent.game.version < game.version:
        agent = _widened(agent.network, agent.game, game, agent.name)
    return partial(_ask, agent)


@lru_cache(maxsize=8)
def _widened(network: Network, older: Game, newer: Game, name: str) -> NetworkAgent:
    return NetworkAgent(newer, name, network.widened(older, newer), temperature=1)


def _ask(agent: Assessor, observations: Int8s, masks: Int8s) -> tuple[Floats, Floats]:
    logits, values = agent.outputs(Turns(observations, masks))
    if not np.isfinite(values).all():
        raise AgentError(_NO_VALUE.format(agent.name) + ", or one that is not finite")
    if isinstance(agent, OnnxAgent):
        logits = _as_trained(logits, masks, agent.graph.temperature, agent.graph.epsilon)
    return np.ascontiguousarray(logits, np.float32), np.ascontiguousarray(values, np.float32)


def _as_trained(logits: Floats, masks: Int8s, temperature: float, epsilon: float) -> Floats:
    """An exported graph has its agent's temperature and random moves built in. This undoes them."""
    if not temperature or epsilon == 1:
        return logits
    if epsilon:
        at_random = np.float32(epsilon) / masks.sum(axis=1, keepdims=True, dtype=np.float32)
        logits = np.log(abs(np.exp(logits) - at_random) + _RESOLUTION)
    return logits * np.float32(temperature)
