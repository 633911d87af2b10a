"""Uniformly random legal play in our environments and their peers.

Every move that is counted comes with its observation and its legal moves. Dealing takes time
but is not counted.
"""

import random
from collections.abc import Callable
from typing import Any

import numpy as np

from vandtia_env.engine.game import Game
from vandtia_env.envs.aec import CardEnv
from vandtia_env.envs.batch import Batch
from vandtia_env.errors import OptionError

_PLAYERS = 4
_ROLLOUT_MOVES = 30

Work = Callable[[], int]
"""Works for a moment, and returns how many moves, steps or decisions that made."""


def seats(game: Game, players: int = _PLAYERS) -> int:
    """That many, or in a game that cannot seat them, its usual number."""
    try:
        return game.parse_options({"players": players}).players
    except OptionError:
        return game.options().players


def under_way(game: Game, size: int, moves: int = 100, **settings: Any) -> Batch:
    """Past the set-up, which all the games go through together."""
    games = Batch(game, size, seed=0, players=seats(game), **settings)
    games.reset()
    for _ in range(moves):
        games.step(games.sample())
    return games


def batch(game: Game, size: int, threads: int = 1, history: int | None = None) -> Work:
    games = under_way(game, size, threads=threads, history=history)

    def work() -> int:
        games.step(games.sample())
        return size

    return work


def rollouts(game: Game, size: int) -> Work:
    """Every game is imagined from an observation of its own, and then played on."""
    games = under_way(game, size)
    observations = games.step(games.sample()).observation.copy()

    def work() -> int:
        games.imagine(observations)
        for _ in range(_ROLLOUT_MOVES):
            games.step(games.sample())
        return size * _ROLLOUT_MOVES

    return work


def writing(game: Game, size: int) -> Work:
    """The limit: filling a batch's observations and masks with a constant."""
    arrays = [np.zeros((size, width), np.int8) for width in (game.layout.size, len(game.moves))]

    def work() -> int:
        for array in arrays:
            array.fill(1)
        return size

    return work


def aec(game: Game) -> Work:
    return _aec_loop(CardEnv(game, players=seats(game)))


def tic_tac_toe() -> Work:
    from pettingzoo.classic.tictactoe.tictactoe import env

    return _aec_loop(env())


def crazy_eights() -> Work:
    import pyspiel

    game = pyspiel.load_game("crazy_eights", {"players": _PLAYERS})
    fraction = random.Random(0).random

    def work() -> int:
        state, moves = game.new_initial_state(), 0
        while (player := state.current_player()) != pyspiel.PlayerId.TERMINAL:
            if player >= 0:
                state.observation_tensor(player)
                moves += 1
            legal = state.legal_actions()  # With one deck, chance is uniform too.
            state.apply_action(legal[int(fraction() * len(legal))])
        return moves

    return work


def uno() -> Work:
    """RLCard's environment seats two players."""
    import rlcard

    env, fraction = rlcard.make("uno", {"seed": 0}), random.Random(0).random

    def work() -> int:
        (state, _), moves = env.reset(), 0
        while not env.is_over():
            legal = list(state["legal_actions"])
            state, _ = env.step(legal[int(fraction() * len(legal))])
            moves += 1
        return moves

    return work


def _aec_loop(env: Any) -> Work:
    env.reset(seed=0)
    fraction = random.Random(0).random

    def work() -> int:
        env.reset()
        moves = 0
        for _ in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
            else:
                legal = observation["action_mask"].nonzero()[0]
                env.step(legal[int(fraction() * len(legal))])
                moves += 1
        return moves

    return work
