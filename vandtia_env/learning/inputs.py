"""What the network reads and chooses between: only the columns and moves that its tables use."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from vandtia_env.agents.loading import load_agent
from vandtia_env.envs.many import ManyGames
from vandtia_env.games.chance import Purpose, seeds
from vandtia_env.games.compiling import index, kernel
from vandtia_env.games.game import Game
from vandtia_env.games.kernels import REDEAL, Int8s
from vandtia_env.games.options import Options

_TRIAL_GAMES, _TRIAL_MOVES, _SAMPLE_EVERY = 512, 420, 7
_LEAST_SPREAD = 0.5


@dataclass(frozen=True, eq=False)
class Encoding:
    inputs: NDArray[np.int32]
    """As in `Network.inputs`."""
    mean: NDArray[np.float32]
    scale: NDArray[np.float32]
    """The network learns from (input - mean) * scale."""
    moves: NDArray[np.int64]
    """The game's action index for each of the network's outputs."""

    def checked(self, game: Game) -> Self:
        """For an encoding that was read from a file."""
        for indices, stop in ((self.inputs[:, 0], game.layout.size), (self.moves, len(game.moves))):
            if not (self.inputs.shape[1] == 3 and 0 <= indices.min() <= indices.max() < stop):
                raise ValueError(f"its network does not fit {game.id}")
        return self

    def encode(self, observations: Int8s, masks: Int8s, inputs: Int8s, allowed: Int8s) -> None:
        """Fill the network's `inputs`, and its narrower mask `allowed`."""
        _encode(self.inputs.T.copy(), self.moves, observations, masks, inputs, allowed)


def fit_encoding(game: Game, tables: Sequence[Options]) -> Encoding:
    """Keep the inputs that vary in trial games at these tables, and measure their spread."""
    candidates = np.array(
        [
            (column, floor, 1 if floor < field.steps else 127)
            for column, field in enumerate(game.layout.columns)
            for floor in range(field.steps + 1)
        ],
        np.int32,
    )
    column, floor, span = candidates.T
    seen = _trial_observations(game, tables)[:, column]
    values = np.clip(seen - floor.astype(np.int8), 0, span.astype(np.int8))
    varies = values.min(axis=0) < values.max(axis=0)
    values = values[:, varies]
    return Encoding(
        inputs=candidates[varies],
        mean=values.mean(axis=0, dtype=np.float32),
        scale=1 / np.maximum(values.std(axis=0, dtype=np.float32), _LEAST_SPREAD),
        moves=np.flatnonzero(np.any([game.usable_moves(table) for table in set(tables)], axis=0)),
    )


def _trial_observations(game: Game, tables: Sequence[Options]) -> Int8s:
    """From players that are mostly greedy, so that games end, and sometimes random."""
    games = ManyGames(game, tables, seeds(0, _TRIAL_GAMES, Purpose.TRAINING))
    greedy, random = (load_agent(name, game=game, seed=0) for name in ("greedy", "random"))
    dice, samples = np.random.default_rng(0), []
    games.deal(games.rows)
    for move in range(_TRIAL_MOVES):
        if move % _SAMPLE_EVERY == 0:
            samples.append(games.arrays.observation.copy())
        strays = dice.random(_TRIAL_GAMES) < 0.3
        for agent, rows in ((random, games.rows[strays]), (greedy, games.rows[~strays])):
            games.step(rows, games.ask(agent, rows), REDEAL)
    return np.concatenate(samples)


@kernel()
def _encode(
    table: NDArray[np.int32],
    moves: NDArray[np.int64],
    observations: Int8s,
    masks: Int8s,
    inputs: Int8s,
    allowed: Int8s,
) -> None:
    for row in range(len(observations)):
        observation, mask, out = observations[row], masks[row], inputs[row]
        for i in range(len(out)):
            out[i] = observation[index(table[0, i])]
        for i in range(len(out)):  # A loop of its own, which takes many inputs at a time.
            out[i] = min(max(np.int32(out[i] - table[1, i]), np.int32(0)), table[2, i])
        for i in range(len(moves)):
            allowed[row, i] = mask[index(moves[i])]
