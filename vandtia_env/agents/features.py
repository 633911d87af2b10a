"""The features that our networks read, for any learner. docs/export.md describes them."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from vandtia_env.agents.inference import MAX_COLUMNS
from vandtia_env.engine.contract import Encoder
from vandtia_env.engine.game import Game, find_game
from vandtia_env.engine.jit import kernel
from vandtia_env.engine.layout import Layout, as_int8, as_numbers
from vandtia_env.errors import InputError, OptionError, brief
from vandtia_env.support.arrays import Int8s, Int16s

NO_MOVE = -1


class Encoded(NamedTuple):
    """A row for each observation. An *action* is a move under the name that the features give it.

    There are as many actions as `MOVES`, but which is which changes with the observation.
    """

    features: Int8s
    mask: Int8s
    """The legal actions."""
    moves: Int16s
    """For each legal action its index in `MOVES`, and -1 for the others."""
    actions: Int16s
    """For each legal move its action, and -1 for the others."""

    def to_moves(self, actions: Any) -> Any:
        """The index in `MOVES` of one action a row, for an environment's `step`."""
        return _look_up(self.moves, actions, "action")

    def to_actions(self, moves: Any) -> Any:
        """The inverse of `to_moves`."""
        return _look_up(self.actions, moves, "move")


class Features:
    """Turns a game's observations into its features. With `plain`, they stay as they are."""

    def __init__(self, game: str | Game, plain: bool = False) -> None:
        self.game, self.plain = find_game(game), plain
        encoder = self.game.observation if plain else self.game.features
        if encoder is None:
            raise OptionError(f"{self.game.title} has no features; use the plain observation")
        self.layout: Layout = encoder.LAYOUT
        self.size, self.high = self.layout.size, self.layout.high

    def encode(self, observations: Any, masks: Any = None) -> Encoded:
        """Fresh arrays for one observation, or for a row each. Without masks, no move is legal."""
        game = self.game
        seen = game.layout.checked(observations, InputError)
        shape = (*seen.shape[:-1], len(game.moves))
        given = np.zeros(shape, np.int8) if masks is None else as_numbers(masks)
        if given is None or given.shape != shape:
            raise InputError(f"observations of shape {seen.shape} need masks of shape {shape}")
        legal = as_int8(given)
        if (is_wrong := (legal < 0) | (legal > 1)).any():
            raise InputError(f"an action mask holds 0 or 1, not {given[is_wrong][0]}")
        encoded = Encoded(
            np.empty((*shape[:-1], self.size), np.int8),
            np.zeros(shape, np.int8),
            np.full(shape, NO_MOVE, np.int16),
            np.full(shape, NO_MOVE, np.int16),
        )
        encode = _encode_kernel(game.encoder(not self.plain))
        row = encode(np.empty(MAX_COLUMNS, np.int8), *np.atleast_2d(seen, legal, *encoded))
        if row >= 0:
            raise InputError(f"row {row}: the mask allows moves that the observation rules out")
        return encoded

    def __reduce__(self) -> tuple[Any, ...]:
        return Features, (self.game, self.plain)


def _look_up(table: Int16s, chosen: Any, kind: str) -> Any:
    indices = np.asarray(chosen)
    if indices.dtype.kind not in "iu" or indices.shape != table.shape[:-1]:
        raise InputError(f"give one {kind} index for each observation, not {brief(chosen)}")
    known = indices.astype(np.int64).clip(0, table.shape[-1] - 1)
    found = np.take_along_axis(table, known[..., None], -1)[..., 0]
    if (is_illegal := (found == NO_MOVE) | (known != indices)).any():
        row = np.flatnonzero(is_illegal)[0]
        raise InputError(f"row {row}: the {kind} {indices.flat[row]} is not legal")
    return found.astype(np.int64) if found.ndim else int(found)


@cache
def _encode_kernel(encoder: Encoder) -> Callable[..., int]:
    @kernel(encoder)
    def encode_features(
        columns: Int8s,
        observations: Int8s,
        masks: Int8s,
        features: Int8s,
        allowed: Int8s,
        moves: Int16s,
        actions: Int16s,
    ) -> int:
        """Returns the first row in which two moves get one action, or -1."""
        for row in range(len(observations)):
            renaming, mask = encoder.encode(observations[row], columns), masks[row]
            for column in range(features.shape[1]):
                features[row, column] = columns[column]
            for move in range(len(mask)):
                if mask[move]:
                    action = encoder.output_of(renaming, move)
                    if not 0 <= action < len(mask) or allowed[row, action]:
                        return row
                    allowed[row, action], moves[row, action], actions[row, move] = 1, move, action
        return -1

    return encode_features
