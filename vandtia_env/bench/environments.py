"""Uniformly random legal play in our environments and their peers, timed in interleaved rounds.

Every move that is counted comes with its observation and its legal moves. Dealing takes time
but is not counted.
"""

import random
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from vandtia_env.engine.game import Game
from vandtia_env.envs.aec import CardEnv
from vandtia_env.envs.batch import Batch

Work = Callable[[], int]
"""Works for a moment, and returns how many moves, steps or decisions that made."""


@dataclass(frozen=True)
class Contender:
    name: str
    prepare: Callable[[], Work]
    needs: tuple[str, ...] = ()
    """Modules that may not be installed."""


def race(works: Sequence[Work], rounds: int, seconds: float) -> list[list[float]]:
    """Each work's rate a second in each round, after a round to warm up."""
    for work in works:
        work()
    table = [[_rate(work, seconds) for work in works] for _ in range(rounds + 1)]
    return [list(rates) for rates in zip(*table[1:], strict=True)]


def _rate(work: Work, seconds: float) -> float:
    began_at, done = time.perf_counter(), work()
    while (elapsed := time.perf_counter() - began_at) < seconds:
        done += work()
    return done / elapsed


PLAYERS = 4
ROLLOUT_MOVES = 30


def batch(game: Game, size: int, threads: int = 1, history: int | None = None) -> Work:
    games = _under_way(Batch(game, size, seed=0, threads=threads, history=history, players=PLAYERS))

    def work() -> int:
        games.step(games.sample())
        return size

    return work


def rollouts(game: Game, size: int) -> Work:
    """Every game is imagined from an observation of its own, and then played on."""
    games = _under_way(Batch(game, size, seed=0, players=PLAYERS))
    observations = games.step(games.sample()).observation.copy()

    def work() -> int:
        games.imagine(observations)
        for _ in range(ROLLOUT_MOVES):
            games.step(games.sample())
        return size * ROLLOUT_MOVES

    return work


def writing(game: Game, size: int) -> Work:
    """The limit: filling a batch's observations and masks with a constant."""
    arrays = [np.zeros((size, width), np.int8) for width in (game.layout.size, len(game.moves))]

    def work() -> int:
        for array in arrays:
            array.fill(1)
        return size

    return work


def _under_way(games: Batch) -> Batch:
    """Past the set-up, which all the games go through together."""
    games.reset()
    for _ in range(100):
        games.step(games.sample())
    return games


def aec(game: Game) -> Work:
    return _aec_loop(CardEnv(game, players=PLAYERS))


def tic_tac_toe() -> Work:
    from pettingzoo.classic.tictactoe.tictactoe import env

    return _aec_loop(env())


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


def crazy_eights() -> Work:
    import pyspiel

    game, fraction = (
        pyspiel.load_game("crazy_eights", {"players": PLAYERS}),
        random.Random(0).random,
    )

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
