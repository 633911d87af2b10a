"""A policy network as plain arrays, and the agent that plays it. They need no torch."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from vandtia_env.agents.base import Agent, Turns, converted, refuse_unseen_rules
from vandtia_env.agents.inference import MAX_COLUMNS, Packed
from vandtia_env.engine.game import Game
from vandtia_env.engine.jit import Struct
from vandtia_env.engine.state import Options
from vandtia_env.errors import AgentError, CheckpointError, brief
from vandtia_env.support.arrays import Actions, Floats, Int8s, Int32s


class Layer(NamedTuple):
    weight: Floats
    """Outputs by inputs, as in torch."""
    bias: Floats


@dataclass(frozen=True, eq=False)
class Network:
    """A multilayer perceptron from an observation to a logit for every move."""

    inputs: Int32s
    """Rows of (column, floor, span). An input is `clip(columns[column] - floor, 0, span)`."""
    hidden: tuple[Layer, ...]
    policy: Layer
    value: Layer | None = None
    """The expected reward of the player on turn, from the last hidden layer."""
    activation: Literal["relu", "tanh"] = "relu"
    features: bool = False
    """Whether its columns and outputs are those of the game's features, or of the environment."""

    @property
    def layers(self) -> dict[str, Layer]:
        """By the names that a checkpoint gives them."""
        hidden = {f"hidden.{index}": layer for index, layer in enumerate(self.hidden)}
        return hidden | {"policy": self.policy} | ({"value": self.value} if self.value else {})

    def packed_for(self, game: Game) -> Packed:
        """A copy that compiled code can trust with this game's observations."""
        if game not in self._packed:
            self.check(game)
            policy = Layer(*map(np.asarray, self.policy))
            no_value = Layer(np.zeros_like(policy.weight[:1]), np.full(1, np.nan, np.float32))
            heads = [
                np.concatenate(part) for part in zip(policy, self.value or no_value, strict=True)
            ]
            layers, is_tanh = [*self.hidden, heads], self.activation == "tanh"
            inputs = np.asarray(self.inputs)
            self._packed[game] = Packed(game.encoder(self.features), inputs, layers, is_tanh)
        return self._packed[game]

    @cached_property
    def _packed(self) -> dict[Game, Packed]:
        return {}

    def __getstate__(self) -> dict[str, Any]:
        """A packed copy fits only this processor."""
        return {name: value for name, value in vars(self).items() if name != "_packed"}

    def check(self, game: Game) -> None:
        """Raise a `CheckpointError` unless its parts fit each other, and the game."""
        if self.activation not in ("relu", "tanh"):
            raise CheckpointError(f"the activation is relu or tanh, not {brief(self.activation)}")
        width = _checked_inputs(self.inputs, game, self.features)
        for name, layer in self.layers.items():
            outputs = _checked_layer(name, layer, width)
            if name == "policy" and outputs != len(game.moves):
                raise CheckpointError(
                    f"this network has {outputs} logits, but {game.title} ({game.id}) has "
                    f"{len(game.moves)} moves; was it made for another game?"
                )
            if name == "value" and outputs != 1:
                raise CheckpointError(f"the layer value should have 1 output, not {outputs}")
            width = outputs if name.startswith("hidden") else width

    def widened(self, older: Game, newer: Game) -> Self:
        """For a later version of its game. It reads no new column, and likes a new move as it
        does the old one that its name starts with: `pickup with 5` as `pickup`."""
        self.check(older)
        old = {name: index for index, name in enumerate(older.moves)}
        rows = [old.get(name, old.get(name.split()[0], 0)) for name in newer.moves]
        return replace(self, policy=Layer(*(np.asarray(part)[rows] for part in self.policy)))


def whole_observation(game: Game, features: bool = False) -> Int32s:
    """The `inputs` of a network that reads every column as it is."""
    return np.array([(column, 0, 127) for column in range(len(game.columns(features)))], np.int32)


class NetworkAgent(Agent):
    """Samples moves from a network's policy, sharpened by `temperature`; 0 takes the likeliest.

    The share `epsilon` of its moves are picked at random instead, which gets it out of a circle.
    Its `game` is the version that the network was made for.
    """

    def __init__(
        self,
        game: Game,
        name: str,
        network: Network,
        temperature: float,
        seed: int | None = None,
        epsilon: float = 0.0,
    ) -> None:
        super().__init__(game, name, seed)
        self.temperature, self.epsilon = checked_sampling(temperature, epsilon)
        if not isinstance(network, Network):
            raise AgentError(
                f"a Network is wanted, such as an agent's .network, not {brief(network)}"
            )
        network.packed_for(self.game)
        self.network = network

    def check_table(self, table: Options) -> None:
        refuse_unseen_rules(table, self.game, self.name)

    def choose(self, observations: Int8s, masks: Int8s) -> Actions:
        return self._sample(self.version_of(observations, masks), observations, masks, self.rng)

    def _sample(self, given: Game, observations: Int8s, masks: Int8s, rng: Struct) -> Actions:
        """`choose`, for rows of the version `given`, with the random numbers of `rng`."""
        observations, masks = converted(observations, masks, given, self.game, self.name)
        network = self.network.packed_for(self.game)
        return network.choose(observations, masks, self.temperature, self.epsilon, rng)

    def assess(self, observation: Any) -> tuple[Floats, Any]:
        """The policy's probability for each move, and the expected reward (NaN if it has none).

        Takes what `act` takes. The probabilities are the network's own, at temperature 1.
        """
        turns, is_single = self.unpack(observation)
        return assessment(*self.outputs(turns), is_single)

    def outputs(self, turns: Turns) -> tuple[Floats, Floats]:
        """The logits, with illegal moves at -inf, and the values."""
        given = self.version_of(*turns[:2])
        observations, masks = converted(*turns[:2], given, self.game, self.name)
        logits = np.full((len(masks), max(len(given.moves), masks.shape[1])), -np.inf, np.float32)
        values = self.network.packed_for(self.game).evaluate(observations, masks, logits)
        return logits[:, : len(given.moves)], values


def checked_sampling(temperature: object, epsilon: object) -> tuple[float, float]:
    if not (isinstance(temperature, int | float | np.number) and 0 <= temperature < np.inf):
        raise AgentError(f"temperature must be a number from 0 up, not {brief(temperature)}")
    if not (isinstance(epsilon, int | float | np.number) and 0 <= epsilon <= 1):
        raise AgentError(f"epsilon must be a number from 0 to 1, not {brief(epsilon)}")
    return float(temperature), float(epsilon)


def softmax(logits: Floats) -> Floats:
    probabilities = np.exp(logits - logits.max(axis=1, keepdims=True))
    return probabilities / probabilities.sum(axis=1, keepdims=True)


def assessment(logits: Floats, values: Floats, is_single: bool) -> tuple[Floats, Any]:
    """What `assess` returns."""
    probabilities = softmax(logits)
    return (probabilities[0], float(values[0])) if is_single else (probabilities, values)


def _checked_inputs(given: Any, game: Game, features: bool) -> int:
    """Returns how many there are."""
    inputs, columns = np.asarray(given), len(game.columns(features))
    if features and game.features is None:
        raise CheckpointError(f"this network reads features, but {game.title} has none")
    if columns > MAX_COLUMNS:
        raise CheckpointError(f"a network reads at most {MAX_COLUMNS:,} columns, not {columns:,}")
    if inputs.shape[1:] != (3,) or not len(inputs) or inputs.dtype.kind not in "iu":
        raise CheckpointError("its inputs should be rows of three integers: column, floor and span")
    if inputs.min() < 0 or inputs.max() >= 2**31 or inputs[:, 0].max() >= columns:
        raise CheckpointError(
            f"its inputs are not columns of a {game.id} observation; was it made for another game?"
        )
    return len(inputs)


def _checked_layer(name: str, layer: Any, inputs: int) -> int:
    """Returns its number of outputs."""
    try:
        with np.errstate(over="ignore"):
            weight, bias = (np.asarray(part, np.float32) for part in layer)
    except (TypeError, ValueError):
        raise CheckpointError(f"the layer {name} should be a weight and a bias") from None
    if bias.ndim != 1 or not len(bias) or weight.shape != (len(bias), inputs):
        raise CheckpointError(
            f"the layer {name} takes {inputs} inputs, but its weight has the shape "
            f"{weight.shape} and its bias {bias.shape}"
        )
    if not (np.isfinite(weight).all() and np.isfinite(bias).all()):
        raise CheckpointError(f"the layer {name} holds NaN or infinity")
    return len(bias)
