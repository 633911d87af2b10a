"""The agent that plays a trained network. It needs no torch."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from vandtia_env.agents.base import Agent
from vandtia_env.agents.versions import converted, refuse_unseen_rules
from vandtia_env.arrays import Actions, Floats, Int8s
from vandtia_env.engine.contract import Encoder
from vandtia_env.engine.game import Game
from vandtia_env.engine.jit import Struct, inlined, kernel
from vandtia_env.engine.options import Options
from vandtia_env.engine.rng import fraction
from vandtia_env.errors import AgentError, brief
from vandtia_env.nn.blocks import FAST_MATH
from vandtia_env.nn.inference import Packed, Scratch, new_scratch, output, run
from vandtia_env.nn.network import Layer, Network, whole_observation

__all__ = ["Layer", "Network", "NetworkAgent", "gumbel", "softmax", "whole_observation"]


class NetworkAgent(Agent):
    """Samples moves from a network's policy, sharpened by `temperature`; 0 takes the likeliest.

    The share `epsilon` of its moves are picked at random instead, which gets it out of a circle.
    `whim` is another name for that. Its `game` is the version that the network was made for.
    """

    def __init__(
        self,
        game: Game,
        name: str,
        network: Network,
        temperature: float,
        seed: int | None = None,
        epsilon: float = 0.0,
        *,
        whim: float | None = None,
    ) -> None:
        super().__init__(game, name, seed)
        self.temperature, self.epsilon = checked_sampling(
            temperature, epsilon if whim is None else whim
        )
        self.network = checked_network(network, self.game)

    @property
    def whim(self) -> float:
        return self.epsilon

    @whim.setter
    def whim(self, share: float) -> None:
        self.epsilon = share

    def check_table(self, table: Options) -> None:
        refuse_unseen_rules(table, self.game, self.name)

    def choose(self, observations: Int8s, masks: Int8s) -> Actions:
        return self.sample(observations, masks, self.rng)

    def sample(self, observations: Int8s, masks: Int8s, rng: Struct) -> Actions:
        """`choose`, with the random numbers of `rng`."""
        given = self.version_of(observations, masks)
        observations, masks = converted(observations, masks, given, self.game, self.name)
        network, actions = self.network.packed_for(self.game), np.empty(len(masks), np.int64)
        parts = tuple(network), tuple(new_scratch(network))  # Numba is slow to type named tuples.
        choose = _choose_kernel(self.network.encoder(self.game))
        choose(*parts, observations, masks, self.temperature, self.epsilon, rng, actions)
        return actions

    def assess(self, observation: Any) -> tuple[Floats, Any]:
        """The policy's probability for each move, and the expected reward (NaN if it has none).

        Takes what `act` takes. The probabilities are the network's own, at temperature 1.
        """
        observations, masks, is_single = self.unpack(observation)
        logits, values = self.outputs(observations, masks)
        probabilities = softmax(logits)
        return (probabilities[0], float(values[0])) if is_single else (probabilities, values)

    def outputs(self, observations: Int8s, masks: Int8s) -> tuple[Floats, Floats]:
        """For rows as `choose` takes them: the logits, with illegal moves at -inf, and values."""
        given = self.version_of(observations, masks)
        observations, masks = converted(observations, masks, given, self.game, self.name)
        logits = np.full((len(masks), max(len(given.moves), masks.shape[1])), -np.inf, np.float32)
        network, values = self.network.packed_for(self.game), np.empty(len(masks), np.float32)
        parts = tuple(network), tuple(new_scratch(network))
        _outputs_kernel(self.network.encoder(self.game))(
            *parts, observations, masks, logits, values
        )
        return logits[:, : len(given.moves)], values


def checked_sampling(temperature: object, epsilon: object) -> tuple[float, float]:
    if not (isinstance(temperature, int | float | np.number) and 0 <= temperature < np.inf):
        raise AgentError(f"temperature must be a number from 0 up, not {brief(temperature)}")
    if not (isinstance(epsilon, int | float | np.number) and 0 <= epsilon <= 1):
        raise AgentError(f"epsilon (whim) must be a number from 0 to 1, not {brief(epsilon)}")
    return float(temperature), float(epsilon)


def checked_network(network: object, game: Game) -> Network:
    if not isinstance(network, Network):
        raise AgentError(f"a Network is wanted, such as an agent's .network, not {brief(network)}")
    network.packed_for(game)
    return network


def softmax(logits: Floats) -> Floats:
    probabilities = np.exp(logits - logits.max(axis=1, keepdims=True))
    return probabilities / probabilities.sum(axis=1, keepdims=True)


@inlined
def gumbel(rng: Struct) -> float:
    """Noise that, added to each logit, makes the largest a sample of their softmax."""
    return -np.log(-np.log(fraction(rng)))


@cache
def _choose_kernel(encoder: Encoder) -> Callable[..., None]:
    @kernel(encoder, fastmath=FAST_MATH)
    def choose(
        network_parts: tuple[Any, ...],
        scratch_parts: tuple[Any, ...],
        observations: Int8s,
        masks: Int8s,
        temperature: float,
        epsilon: float,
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
            best, is_random = -np.inf, epsilon > 0 and fraction(rng[0]) < epsilon
            for move in range(len(mask)):
                if mask[move]:
                    logit = output(network, scratch, encoder.output_of(renaming, move))
                    noise = gumbel(rng[0])
                    score = noise if is_random else logit + temperature * noise
                    if score > best:
                        best, actions[row] = score, move

    return choose


@cache
def _outputs_kernel(encoder: Encoder) -> Callable[..., None]:
    @kernel(encoder, fastmath=FAST_MATH)
    def outputs(
        network_parts: tuple[Any, ...],
        scratch_parts: tuple[Any, ...],
        observations: Int8s,
        masks: Int8s,
        logits: Floats,
        values: Floats,
    ) -> None:
        network, scratch = Packed(*network_parts), Scratch(*scratch_parts)
        moves = masks.shape[1]
        for row in range(len(masks)):
            renaming = encoder.encode(observations[row], scratch.features)
            run(network, scratch.features, scratch)
            for move in range(moves):
                if masks[row, move]:
                    logits[row, move] = output(network, scratch, encoder.output_of(renaming, move))
            values[row] = output(network, scratch, moves)

    return outputs
