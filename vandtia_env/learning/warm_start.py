"""Starting a run from the weights of an agent: the config key `init`."""

import json
import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vandtia_env.agents.base import Agent
from vandtia_env.agents.champions import Specialists
from vandtia_env.agents.checkpoint import Checkpoint
from vandtia_env.agents.loading import SavedAgent, load_agent
from vandtia_env.agents.network import Layer, Network, NetworkAgent
from vandtia_env.agents.onnx_agent import Graph, OnnxAgent
from vandtia_env.engine.game import Game, find_game
from vandtia_env.engine.state import Options
from vandtia_env.errors import ConfigError, printable
from vandtia_env.learning.config import Config, NetworkSettings
from vandtia_env.learning.references import is_code, label

_SHAPE = {"hidden", "activation", "features"}
_SAMPLING = {"temperature", "epsilon"}
_UNEVENNESS = 0.5
"""How much the shares of a unit's copies differ. With equal ones, they would learn alike."""


def warm_start(config: Config) -> tuple[Config, SavedAgent | None]:
    """The config with the network of the agent to start from, and that agent."""
    if config.init is None:
        return config, None
    name = label(config.init)
    if is_code(config.init):
        raise ConfigError(f"init: {name} is not the name or the path of a trained agent")
    agent = load_agent(config.init, game=config.game)
    take = _our_network if config.network.module is None else _own_network
    init = take(agent, config, name)
    settings = settings_of(init)
    for key in sorted(config.network.model_fields_set & _SHAPE):
        if (value := getattr(settings, key)) != getattr(config.network, key):
            notice = f"network.{key} is {json.dumps(value)} in this run, as it is in {name}"
            logging.getLogger(__name__).warning(printable(notice))
    return as_started(config, init.game, settings), init


def as_started(config: Config, game: Game, network: NetworkSettings) -> Config:
    """The config of a run that starts from an agent for this game, with this network.

    The agent's shape holds, and its way of sampling unless the config states another. A network
    for a later version of the game needs that version, which can set any older table.
    """
    if config.init is None:
        return config
    own = find_game(config.game)
    later = game if game.name == own.name and game.version > own.version else own
    keys = _SHAPE | (_SAMPLING - config.network.model_fields_set)
    return config.replace(game=later.short_id, network=network.model_dump(include=keys))


def starting_network(agent: Agent, game: Game, tables: Sequence[Options], name: str) -> Checkpoint:
    """The agent's network for these tables, and for this version unless its own is later."""
    if not isinstance(agent, NetworkAgent):
        raise ConfigError(f"init: {name} has no weights to start from; name a trained agent")
    source = agent.member_for(game, tables) if isinstance(agent, Specialists) else agent
    is_older = source.game.version < game.version
    network = source.network.widened(source.game, game) if is_older else source.network
    made_for = game if is_older else source.game
    return Checkpoint(made_for, network, source.temperature, epsilon=source.epsilon)


def _our_network(agent: Agent, config: Config, name: str) -> Checkpoint:
    if isinstance(agent, OnnxAgent):
        raise ConfigError(
            f"init: {name} is an ONNX graph. To go on from a run with an own network, "
            "give the same module again, as network.module or model="
        )
    start = starting_network(agent, find_game(config.game), config.tables(), name)
    copies = config.fine_tuning.widen
    hidden = [copies * len(layer.bias) for layer in start.network.hidden]
    NetworkSettings.parse({"hidden": hidden}, ConfigError, f"fine_tuning.widen of {name}")
    rng = np.random.default_rng(config.seed)
    return replace(start, network=_with_more_units(start.network, copies, rng))


def _own_network(agent: Agent, config: Config, name: str) -> Graph:
    if config.fine_tuning.widen > 1:
        raise ConfigError("fine_tuning.widen is for our network, and not for one of your own")
    if isinstance(agent, OnnxAgent) and isinstance(config.init, str):
        network = agent.config.get("network")
        if isinstance(network, dict) and "module" in network:
            return agent.graph
    raise ConfigError(
        "init: an own network starts from the path of a run that trained the same module, "
        f"and {name} is none"
    )


def settings_of(agent: SavedAgent) -> NetworkSettings:
    if isinstance(agent, Graph):
        return NetworkSettings.parse(agent.config["network"], ConfigError, "init")
    network = agent.network
    settings = {
        "hidden": [len(layer.bias) for layer in network.hidden],
        "activation": network.activation,
        "features": network.features,
        "temperature": agent.temperature,
        "epsilon": agent.epsilon,
    }
    return NetworkSettings.parse(settings, ConfigError, "init")


def _with_more_units(network: Network, copies: int, rng: np.random.Generator) -> Network:
    """Every hidden unit is copied, and its copies share out each of its outgoing weights."""
    if copies == 1 or not network.hidden:
        return network

    def copied(layer: Layer) -> Layer:
        return Layer(np.tile(layer.weight, (copies, 1)), np.tile(layer.bias, copies))

    def shared_out(layer: Layer) -> Layer:
        outputs, inputs = np.shape(layer.weight)
        noise = rng.normal(0, _UNEVENNESS, (outputs, copies, inputs))
        shares = (1 + noise - noise.mean(axis=1, keepdims=True)) / copies
        weight = shares * np.asarray(layer.weight)[:, None]
        return Layer(weight.reshape(outputs, -1).astype(np.float32), layer.bias)

    first, *others = map(copied, network.hidden)
    return replace(
        network,
        hidden=(first, *map(shared_out, others)),
        policy=shared_out(network.policy),
        value=network.value and shared_out(network.value),
    )
