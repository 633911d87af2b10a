"""A trained policy network, and the agent that plays it. Neither needs torch."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from types import ModuleType
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from vandtia_env.agents.base import Agent
from vandtia_env.arrays import Actions, Floats, Int8s
from vandtia_env.engine.game import Game
from vandtia_env.engine.jit import Struct, inlined, kernel
from vandtia_env.engine.rng import fraction
from vandtia_env.errors import AgentError, brief
from vandtia_env.nn.blocks import FAST_MATH
from vandtia_env.nn.inference import Layer, Packed, Scratch, new_scratch, output, pack, run

__all__ = ["Layer", "Network", "NetworkAgent", "gumbel", "softmax", "whole_observation"]


@dataclass(frozen=True, eq=False)
class Network:
    """A multilayer perceptron from an observation to a logit for every move."""

    inputs: NDArray[np.int32]
    """Rows of (column, floor, span). An input is `clip(columns[column] - floor, 0, span)`."""
    hidden: tuple[Layer, ...]
    policy: Layer
    value: Layer | None = None
    """The expected reward of the player on turn, from the last hidden layer."""
    activation: Literal["relu", "tanh"] = "relu"
    features: bool = False
    """Whether its columns and outputs are those of the game's features, or of the environment."""

    def encoder(self, game: Game) -> ModuleType:
        return game.encoder(self.features)

    def is_finite(self) -> bool:
        layers = filter(None, [*self.hidden, self.policy, self.value])
        return all(np.isfinite(part).all() for layer in layers for part in layer)

    @cached_property
    def packed(self) -> Packed:
        no_value = Layer(np.zeros_like(self.policy.weight[:1]), np.full(1, np.nan, np.float32))
        heads = (self.policy, self.value or no_value)
        return pack(self.inputs, self.hidden, heads, self.activation == "tanh")


def whole_observation(game: Game) -> NDArray[np.int32]:
    """The `inputs` of a network that reads every column as it is."""
    return np.array([(column, 0, 127) for column in range(game.layout.size)], np.int32)


class NetworkAgent(Agent):
    """Samples moves from a network's policy, sharpened by `temperature`; 0 takes the likeliest.

    The share `whim` of its moves are picked at random instead, which gets it out of a circle.
    """

    def __init__(
        self,
        game: Game,
        name: str,
        network: Network,
        temperature: float,
        seed: int | None = None,
        whim: float = 0.0,
    ) -> None:
        super().__init__(game, name, seed)
        if not (isinstance(temperature, int | float) and 0 <= temperature < np.inf):
            raise AgentError(f"temperature must be a number from 0 up, not {brief(temperature)}")
        if not (isinstance(whim, int | float) and 0 <= whim <= 1):
            raise AgentError(f"whim must be a number from 0 to 1, not {brief(whim)}")
        self.network = network
        self.temperature = float(temperature)
        self.whim = float(whim)

    def choose(self, observations: Int8s, masks: Int8s) -> Actions:
        network, actions = self.network.packed, np.empty(len(masks), np.int64)
        parts = tuple(network), tuple(new_scratch(network))  # Numba is slow to type named tuples.
        choose = _choose_kernel(self.network.encoder(self.game))
        choose(*parts, observations, masks, self.temperature, self.whim, self.rng, actions)
        return actions

    def assess(self, observation: Any) -> tuple[Floats, Any]:
        """The policy's probability for each move, and the expected reward (NaN if it has none).

        Takes what `act` takes. The probabilities are the network's own, at temperature 1.
        """
        observations, masks, is_single = self.unpack(observation)
        out = np.empty((len(masks), masks.shape[1] + 1), np.float32)
        network, assess = self.network.packed, _assess_kernel(self.network.encoder(self.game))
        assess(network, new_scratch(network), observations, masks, out)
        probabilities, values = softmax(out[:, :-1]), out[:, -1]
        return (probabilities[0], float(values[0])) if is_single else (probabilities, values)


def softmax(logits: Floats) -> Floats:
    probabilities = np.exp(logits - logits.max(axis=1, keepdims=True))
    return probabilities / probabilities.sum(axis=1, keepdims=True)


@inlined
def gumbel(rng: Struct) -> float:
    """Noise that, added to each logit, makes the largest a sample of their softmax."""
    return -np.log(-np.log(fraction(rng)))


@cache
def _choose_kernel(encoder: ModuleType) -> Callable[..., None]:
    @kernel(encoder.__name__, fastmath=FAST_MATH)
    def choose(
        network_parts: tuple[Any, ...],
        scratch_parts: tuple[Any, ...],
        observations: Int8s,
        masks: Int8s,
        temperature: float,
        whim: float,
        rng: Struct,
        actions: Actions,
    ) -> None:
        network, scratch = Packed(*network_parts), Scratch(*scratch_parts)
        for row in range(len(masks)):
            mask, choices, actions[row] = masks[row], 0, -1
            for move in range(len(mask)):
                if mask[move]:
                    choices += 1
                    actions[row] = move
            if choices < 2:
                continue
            renaming = encoder.encode(observations[row], scratch.features)
            run(network, scratch.features, scratch)
            best, is_whim = -np.inf, whim > 0 and fraction(rng[0]) < whim
            for move in range(len(mask)):
                if mask[move]:
                    logit = output(network, scratch, encoder.output_of(renaming, move))
                    noise = gumbel(rng[0])
                    score = noise if is_whim else logit + temperature * noise
                    if score > best:
                        best, actions[row] = score, move

    return choose


@cache
def _assess_kernel(encoder: ModuleType) -> Callable[..., None]:
    @kernel(encoder.__name__, fastmath=FAST_MATH)
    def assess(
        network: Packed, scratch: Scratch, observations: Int8s, masks: Int8s, out: Floats
    ) -> None:
        moves = masks.shape[1]
        for row in range(len(masks)):
            renaming = encoder.encode(observations[row], scratch.features)
            run(network, scratch.features, scratch)
            for move in range(moves):
                out[row, move] = -np.inf
                if masks[row, move]:
                    out[row, move] = output(network, scratch, encoder.output_of(renaming, move))
            out[row, moves] = output(network, scratch, moves)

    return assess
