"""A trained policy network, and the agent that plays it. Neither needs torch."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vandtia_env.agents.base import Actions, Agent, Int8s
from vandtia_env.errors import AgentError, brief
from vandtia_env.games.chance import fraction
from vandtia_env.games.compiling import Record, inlined, kernel
from vandtia_env.games.game import Game

Floats = NDArray[np.float32]


class Layer(NamedTuple):
    weight: Floats
    """Outputs by inputs, as in torch."""
    bias: Floats


@dataclass(frozen=True, eq=False)
class Network:
    """A multilayer perceptron from an observation to a logit for every move."""

    inputs: NDArray[np.int32]
    """Rows of (column, floor, span). An input is `clip(observation[column] - floor, 0, span)`."""
    hidden: tuple[Layer, ...]
    policy: Layer
    value: Layer | None = None
    """The expected reward of the player on turn, from the last hidden layer."""
    activation: Literal["relu", "tanh"] = "relu"

    def is_finite(self) -> bool:
        layers = filter(None, [*self.hidden, self.policy, self.value])
        return all(np.isfinite(part).all() for layer in layers for part in layer)

    @cached_property
    def packed(self) -> tuple[NDArray[np.int32], Floats]:
        """The widths of the layers, and all the weights in the order in which `_run` reads them."""
        widths = [len(self.inputs), *(len(layer.bias) for layer in self.hidden)]
        value = self.value or Layer(
            np.zeros((1, widths[-1]), np.float32), np.full(1, np.nan, np.float32)
        )
        parts = [part for layer in self.hidden for part in (layer.bias, layer.weight.T.ravel())]
        parts += [
            np.column_stack([head.bias, head.weight]).ravel() for head in (self.policy, value)
        ]
        return np.array(widths, np.int32), np.concatenate(parts, dtype=np.float32)


def whole_observation(game: Game) -> NDArray[np.int32]:
    """The `inputs` of a network that reads every column as it is."""
    return np.array([(column, 0, 127) for column in range(game.layout.size)], np.int32)


class NetworkAgent(Agent):
    """Samples moves from a network's policy, sharpened by `temperature`; 0 takes the likeliest."""

    def __init__(
        self, game: Game, name: str, network: Network, temperature: float, seed: int | None = None
    ) -> None:
        super().__init__(game, name, seed)
        if not (isinstance(temperature, int | float) and 0 <= temperature < np.inf):
            raise AgentError(f"temperature must be a number from 0 up, not {brief(temperature)}")
        self.network = network
        self.temperature = float(temperature)
        widths, weights = network.packed
        self._arguments = (network.inputs, widths, weights, network.activation == "tanh")
        self._room = (2, int(widths.max()))

    def choose(self, observations: Int8s, masks: Int8s) -> Actions:
        actions = np.empty(len(masks), np.int64)
        scratch = np.empty(self._room, np.float32)
        _choose(
            *self._arguments, observations, masks, scratch, self.temperature, self.dice, actions
        )
        return actions

    def assess(self, observation: Any) -> tuple[Floats, Any]:
        """The policy's probability for each move, and the expected reward (NaN if it has none).

        Takes what `act` takes. The probabilities are the network's own, at temperature 1.
        """
        observations, masks, is_single = self.unpack(observation)
        if not masks.any(axis=1).all():
            raise AgentError(f"{self.name} was given an action mask with no legal move")
        out = np.empty((len(masks), masks.shape[1] + 1), np.float32)
        _assess(*self._arguments, observations, masks, np.empty(self._room, np.float32), out)
        logits, values = out[:, :-1], out[:, -1]
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        odds /= odds.sum(axis=1, keepdims=True)
        return (odds[0], float(values[0])) if is_single else (odds, values)


# Most inputs and half of all ReLU outputs are 0, and few moves are legal. So a pass of its own
# over each observation, which skips all of those, is about as fast as a batched matrix product.

_FAST_MATH = {"reassoc", "contract", "nsz"}
Int32s = NDArray[np.int32]


@inlined
def _run(
    inputs: Int32s, widths: Int32s, weights: Floats, tanh: bool, observation: Int8s, scratch: Floats
) -> tuple[Floats, Floats]:
    """Run the hidden layers. Returns their output, and the weights of the heads."""
    for i in range(len(inputs)):
        scratch[0, i] = min(max(observation[inputs[i, 0]] - inputs[i, 1], 0), inputs[i, 2])
    at = 0
    for layer in range(1, len(widths)):
        width = widths[layer]
        source, target, bias = scratch[(layer - 1) & 1], scratch[layer & 1], weights[at:]
        for j in range(width):
            target[j] = bias[j]
        for i in range(widths[layer - 1]):
            at += width
            if source[i] != 0:
                signal, row = source[i], weights[at:]
                for j in range(width):
                    target[j] += signal * row[j]
        at += width
        for j in range(width):
            target[j] = np.tanh(target[j]) if tanh else max(target[j], np.float32(0))
    return scratch[(len(widths) - 1) & 1][: widths[-1]], weights[at:]


@inlined
def _output(features: Floats, heads: Floats, index: int) -> float:
    row = heads[index * (len(features) + 1) :]
    total = row[0]
    for i in range(len(features)):
        total += features[i] * row[i + 1]
    return total


@kernel(fastmath=_FAST_MATH)
def _choose(
    inputs: Int32s,
    widths: Int32s,
    weights: Floats,
    tanh: bool,
    observations: Int8s,
    masks: Int8s,
    scratch: Floats,
    temperature: float,
    dice: Record,
    actions: Actions,
) -> None:
    for row in range(len(masks)):
        mask, choices, actions[row] = masks[row], 0, -1
        for move in range(len(mask)):
            if mask[move]:
                choices += 1
                actions[row] = move
        if choices < 2:
            continue
        features, heads = _run(inputs, widths, weights, tanh, observations[row], scratch)
        best = -np.inf
        for move in range(len(mask)):
            if mask[move]:
                gumbel = -np.log(-np.log(fraction(dice[0])))
                score = _output(features, heads, move) + temperature * gumbel
                if score > best:
                    best, actions[row] = score, move


@kernel(fastmath=_FAST_MATH)
def _assess(
    inputs: Int32s,
    widths: Int32s,
    weights: Floats,
    tanh: bool,
    observations: Int8s,
    masks: Int8s,
    scratch: Floats,
    out: Floats,
) -> None:
    moves = masks.shape[1]
    for row in range(len(masks)):
        features, heads = _run(inputs, widths, weights, tanh, observations[row], scratch)
        for move in range(moves):
            out[row, move] = _output(features, heads, move) if masks[row, move] else -np.inf
        out[row, moves] = _output(features, heads, moves)
