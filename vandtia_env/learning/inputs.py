"""What the network reads and chooses between: only the columns and moves that its tables use."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from types import ModuleType
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from vandtia_env.agents.inference import MAX_COLUMNS
from vandtia_env.agents.loading import load_agent
from vandtia_env.agents.network import Layer, Network, whole_observation
from vandtia_env.agents.sampling import list_legal
from vandtia_env.engine.game import Game
from vandtia_env.engine.jit import index, kernel
from vandtia_env.engine.kernels import REDEAL
from vandtia_env.engine.rng import Purpose, seeds
from vandtia_env.engine.state import Options
from vandtia_env.runner.many import ManyGames
from vandtia_env.support.arrays import Int8s, Tensors

_TRIAL_GAMES, _TRIAL_MOVES, _SAMPLE_EVERY = 512, 420, 7
_LEAST_SPREAD = 0.5
_UNTRAINED_LOGIT = -10.0
"""For moves that the training tables never allowed: last choice at any other table."""
_STORED = ("inputs", "mean", "scale", "usual", "outputs", "new_outputs")


@dataclass(frozen=True, eq=False)
class Encoding:
    game: Game
    features: bool
    inputs: NDArray[np.int32]
    """As in `Network.inputs`."""
    mean: NDArray[np.float32]
    scale: NDArray[np.float32]
    """The network learns from (input - mean) * scale."""
    usual: Int8s
    """Each input's commonest value. Counted from there, most inputs are 0."""
    outputs: NDArray[np.int64]
    """Those outputs of a whole network that the learner's has."""
    new_outputs: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))
    """The places among them of moves that the network which it started from never had."""

    def encode(
        self, observations: Int8s, masks: Int8s, inputs: Int8s, allowed: Int8s
    ) -> NDArray[np.int16]:
        """Fill the network's `inputs` and mask. Returns the move of each output that is allowed."""
        places = np.zeros(len(self.game.moves), np.int64)
        places[self.outputs] = np.arange(len(self.outputs))
        allowed.fill(0)
        moves = np.zeros(allowed.shape, np.int16)
        room = np.empty(MAX_COLUMNS, np.int8), np.empty(masks.shape[1], np.int64)
        encode = _encode_kernel(self.game.encoder(self.features))
        encode(self.inputs.T.copy(), places, observations, masks, *room, inputs, allowed, moves)
        return moves

    def network(
        self,
        layers: Sequence[Layer],
        value: Layer | None = None,
        activation: Literal["relu", "tanh"] = "relu",
    ) -> Network:
        """A whole network from the learner's, of which the first layer takes unscaled inputs."""
        *hidden, last = layers
        weight = np.zeros((len(self.game.moves), last.weight.shape[1]), np.float32)
        bias = np.full(len(self.game.moves), _UNTRAINED_LOGIT, np.float32)
        weight[self.outputs], bias[self.outputs] = last
        policy = Layer(weight, bias)
        return Network(self.inputs, tuple(hidden), policy, value, activation, self.features)

    def layers_of(self, network: Network, more_outputs: Layer | None = None) -> list[Layer]:
        """A learner's layers, for scaled inputs, that compute what a whole network does.

        Inputs that the network lacks get no weight.
        """
        heads = filter(
            None, [Layer(*(part[self.outputs] for part in network.policy)), more_outputs]
        )
        first, *others = *network.hidden, Layer(*map(np.concatenate, zip(*heads, strict=True)))
        is_same_input = (network.inputs[:, None] == self.inputs).all(axis=2)
        unscaled = first.weight.astype(np.float64) @ is_same_input
        parts = unscaled / self.scale, first.bias + unscaled @ self.mean
        return [Layer(*(part.astype(np.float32) for part in parts)), *others]

    def tensors(self) -> Tensors:
        return {name: getattr(self, name) for name in _STORED}

    def restored(self, tensors: Tensors) -> Self:
        """The encoding that a run stored, checked."""
        changes: dict[str, Any] = {name: tensors[name] for name in _STORED if name in tensors}
        stored, columns = replace(self, **changes), len(self.game.columns(self.features))
        fits = stored.inputs.shape[1] == 3 and set(stored.inputs[:, 0]) <= set(range(columns))
        fits = fits and stored.usual.shape == stored.mean.shape and stored.usual.dtype == np.int8
        known = np.intersect1d(stored.outputs, np.arange(len(self.game.moves)))
        fits = fits and np.array_equal(known, stored.outputs)
        fits = fits and set(stored.new_outputs) <= set(range(len(known)))
        if not (fits and set(self.outputs) <= set(known)):
            raise ValueError(f"its network does not fit {self.game.id}")
        return stored


def whole_encoding(game: Game, features: bool) -> Encoding:
    """Every column as it is, and every move."""
    size = len(inputs := whole_observation(game, features))
    mean, scale = np.zeros(size, np.float32), np.ones(size, np.float32)
    outputs = np.arange(len(game.moves), dtype=np.int64)
    return Encoding(game, features, inputs, mean, scale, np.zeros(size, np.int8), outputs)


def fit_encoding(
    game: Game, tables: Sequence[Options], features: bool, init: Network | None = None
) -> Encoding:
    """Keep the inputs that vary in trial games at these tables, and measure their spread.

    All that the network `init` reads and has learned to choose is kept too.
    """
    inherited = dict.fromkeys(map(tuple, init.inputs.tolist() if init else []))
    own = dict.fromkeys(
        (column, floor, 1 if floor < kind.steps else 127)
        for column, kind in enumerate(game.columns(features))
        for floor in range(kind.steps + 1)
    )
    candidates = np.array(list(inherited | own), np.int32)
    outputs = np.flatnonzero(np.any([game.usable_moves(table) for table in set(tables)], axis=0))
    new_outputs = outputs[:0]
    if init:
        is_trained = init.policy.weight.any(axis=1) | (init.policy.bias != _UNTRAINED_LOGIT)
        outputs = np.union1d(outputs, np.flatnonzero(is_trained))
        new_outputs = np.flatnonzero(~is_trained[outputs])
    seen, unscaled = _trial_observations(game, tables), np.ones(0, np.float32)
    values = np.empty((len(seen), len(candidates)), np.int8)
    no_moves = np.zeros((len(seen), 0), np.int8)
    everything = Encoding(game, features, candidates, unscaled, unscaled, values[0], outputs)
    everything.encode(seen, no_moves, values, no_moves)
    is_kept = values.min(axis=0) < values.max(axis=0)
    is_kept[: len(inherited)] = True
    values = values[:, is_kept]
    return replace(
        everything,
        inputs=candidates[is_kept],
        new_outputs=new_outputs,
        mean=values.mean(axis=0, dtype=np.float32),
        scale=1 / np.maximum(values.std(axis=0, dtype=np.float32), _LEAST_SPREAD),
        usual=np.array([np.bincount(column).argmax() for column in values.T], np.int8),
    )


def _trial_observations(game: Game, tables: Sequence[Options]) -> Int8s:
    """From players that are mostly greedy, so that games end, and sometimes random."""
    games = ManyGames(game, tables, seeds(0, _TRIAL_GAMES, Purpose.TRAINING))
    greedy, random = (load_agent(name, game=game, seed=0) for name in (game.yardstick, "random"))
    rng, samples = np.random.default_rng(0), []
    games.deal(games.rows)
    for move in range(_TRIAL_MOVES):
        if move % _SAMPLE_EVERY == 0:
            samples.append(games.arrays.observation.copy())
        strays = rng.random(_TRIAL_GAMES) < 0.3
        for agent, rows in ((random, games.rows[strays]), (greedy, games.rows[~strays])):
            games.step(rows, games.ask(agent, rows), REDEAL)
    return np.concatenate(samples)


@cache
def _encode_kernel(encoder: ModuleType) -> Callable[..., None]:
    @kernel(encoder.__name__)
    def encode(
        table: NDArray[np.int32],
        places: NDArray[np.int64],
        observations: Int8s,
        masks: Int8s,
        columns: Int8s,
        legal: NDArray[np.int64],
        inputs: Int8s,
        allowed: Int8s,
        moves: NDArray[np.int16],
    ) -> None:
        for row in range(len(observations)):
            renaming = encoder.encode(observations[row], columns)
            mask, out = masks[row], inputs[row]
            for i in range(len(out)):
                out[i] = columns[index(table[0, i])]
            for i in range(len(out)):  # A loop of its own, which takes many inputs at a time.
                out[i] = min(max(np.int32(out[i] - table[1, i]), np.int32(0)), table[2, i])
            for move in legal[: list_legal(mask, legal)]:
                place = index(places[index(encoder.output_of(renaming, move))])
                allowed[row, place], moves[row, place] = 1, move

    return encode
