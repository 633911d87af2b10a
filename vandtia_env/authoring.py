"""All that it takes to write a game of one's own, and to check it in random play."""

import copy
import json
import pickle
import random
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from vandtia_env.agents.loading import load_agent
from vandtia_env.engine.events import CARDS_PRIVATE, PRIVATE, EventKind, Log, emit, event_codes
from vandtia_env.engine.game import Game, find_game
from vandtia_env.engine.jit import Struct, inlined, part
from vandtia_env.engine.layout import Field, Layout
from vandtia_env.engine.positions import Position, Versioned, at_question_marks, demand, filled_in
from vandtia_env.engine.presenter import Offer, Presenter, Scene, SeatScene, ShownEvent
from vandtia_env.engine.rng import next_shuffles, shuffle
from vandtia_env.engine.state import (
    FINISHED,
    MoveSet,
    Options,
    Rewards,
    allow,
    finish,
    pay_winners,
    seat_after,
    state_struct,
)
from vandtia_env.envs.aec import CardEnv
from vandtia_env.envs.batch import Batch
from vandtia_env.errors import IllegalMoveError, PositionError

__all__ = [
    "CARDS_PRIVATE",
    "FINISHED",
    "PRIVATE",
    "EventKind",
    "Field",
    "Game",
    "Layout",
    "Log",
    "MoveSet",
    "Offer",
    "Options",
    "Position",
    "Presenter",
    "Rewards",
    "Scene",
    "SeatScene",
    "ShownEvent",
    "Struct",
    "Versioned",
    "allow",
    "check_game",
    "demand",
    "emit",
    "event_codes",
    "finish",
    "inlined",
    "next_shuffles",
    "part",
    "pay_winners",
    "seat_after",
    "shuffle",
    "state_struct",
]

Table = Mapping[str, Any]
_HISTORY = 6


def check_game(game: str | Game, tables: Sequence[Table] = ({},), games: int = 20) -> None:
    """Play `games` games of a registered game at each table, and raise an `AssertionError` that
    names the check, the table and the seed if anything is wrong."""
    for table in tables:
        for check in CHECKS:
            for seed in range(games):
                try:
                    check(find_game(game, table), table, seed)
                except (AssertionError, PositionError) as fault:
                    failed = f"{check.__name__.replace('_', ' ')} ({table}, seed {seed})"
                    raise AssertionError(f"not so: {failed}: {fault}") from fault


def the_player_on_turn_has_a_move_and_observations_fit(game: Game, table: Table, seed: int) -> None:
    env = _started(game, table, seed)
    usable = game.usable_moves(env.options)
    for _ in _moments(env, seed, 1):
        _require(bool(_legal(env)) != _is_over(env), "no legal move, or one after the end")
        _require(usable[_legal(env)].all(), "a legal move is not among the usable ones")
        agent = env.possible_agents[seed % env.num_agents]
        seen = env.observe(agent)
        wrong = np.flatnonzero(seen["observation"].view(np.uint8) > game.layout.high)
        _require(not len(wrong), f"the columns {wrong} are out of their bounds")
        _require(agent == env.agent_selection or not seen["action_mask"].any(), "a mask off turn")


def the_mask_is_exactly_the_moves_that_step_takes(game: Game, table: Table, seed: int) -> None:
    env = _started(game, table, seed)
    for _ in _moments(env, seed, 80):
        before, legal = env.position(), _legal(env)
        for move in range(-1, len(game.moves) + 1):
            try:
                (pickle.loads(pickle.dumps(env)) if move in legal else env).step(move)
            except IllegalMoveError:
                _require(move not in legal, f"the legal action {move} is refused")
            else:
                _require(move in legal, f"the illegal action {move} is taken")
        _require(env.position() == before, "a refused move changed the game")


def rewards_sum_to_zero_and_all_seats_end_together(game: Game, table: Table, seed: int) -> None:
    env = _started(game, table, seed)
    totals = np.zeros(env.num_agents)
    for move in _moves(env, seed):
        env.step(move)
        totals += list(env.rewards.values())
        _require(abs(totals.sum()) < 1e-6, f"the rewards are {totals}")
        _require(abs(totals).max() <= env.options.max_reward + 1e-6, f"{totals} pass max_reward")
        for flags in (env.terminations, env.truncations):
            _require(len(set(flags.values())) == 1, "some seats have ended")


def a_position_reads_back(game: Game, table: Table, seed: int) -> None:
    env, twin = _started(game, table, seed), CardEnv(game, **table)
    for _ in _moments(env, seed, 25):
        twin.reset(options={"position": json.loads(json.dumps(env.position()))})
        _require(twin.position() == env.position(), f"{env.position()} became {twin.position()}")
        _require(twin.terminations == env.terminations, "only one of them has ended")
        for agent in () if any(env.truncations.values()) else env.possible_agents:
            _require(_all_seen(twin, agent) == _all_seen(env, agent), f"{agent} sees another game")


def a_seed_gives_the_same_game_whatever_came_before(game: Game, table: Table, seed: int) -> None:
    used = _started(game, table, seed + 1)
    _story(used, seed)
    used.reset(seed=seed)
    _require(_story(used, seed) == _story(_started(game, table, seed), seed), "the games differ")


def a_copy_goes_on_as_the_original_does(game: Game, table: Table, seed: int) -> None:
    env = _started(game, table, seed)
    for _, move in zip(range(seed % 20), _moves(env, seed), strict=False):
        env.step(move)
    stories = []
    for twin in (copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env):
        rest = _story(twin, seed)
        twin.reset()
        stories.append((rest, twin.position()))
    _require(stories[0] == stories[1] == stories[2], "the games differ")


def the_batch_and_the_aec_environment_agree(game: Game, table: Table, seed: int) -> None:
    """Over two deals, since the batch deals into the state that the last game has left."""
    env = _started(game, {**table, "history": _HISTORY}, seed)
    batch = Batch(game, 3, seed=seed, history=_HISTORY, **table)
    result = batch.reset()
    for _ in range(2):
        for move in _moves(env, seed):
            _require(env.possible_agents[result.player[0]] == env.agent_selection, "another turn")
            for name, seen in env.last()[0].items():
                _require(np.array_equal(getattr(result, name)[0], seen), f"another {name}")
            env.step(move)
            result = batch.step([move, *batch.sample()[1:]])
            gap = abs(result.rewards[0] - list(env.rewards.values())).max()
            _require(gap < 1e-4, "other rewards")
            ending = env.terminations["player_0"], env.truncations["player_0"]
            _require((result.terminated[0], result.truncated[0]) == ending, "another ending")
        last = env.observe(env.possible_agents[result.final_player[0]])
        for name in ("observation", "history"):
            final = getattr(result, f"final_{name}")[0]
            _require(np.array_equal(final, last[name]), f"the last {name}")
        env.reset()


def unseen_cards_do_not_show(game: Game, table: Table, seed: int) -> None:
    env, twin, rng = _started(game, table, seed), CardEnv(game, **table), random.Random(seed)
    for _ in _moments(env, seed, 20):
        agent = rng.choice(env.possible_agents)
        position = with_unseen_shuffled(env.position(), env.view(agent), rng)
        try:
            twin.reset(options={"position": position})
        except PositionError:  # A phase can demand certain cards of a hand.
            continue
        if not _is_over(env):
            _require(_all_seen(twin, agent) == _all_seen(env, agent), f"{agent} tells {position}")


CHECKS: tuple[Callable[[Game, Table, int], None], ...] = (
    the_player_on_turn_has_a_move_and_observations_fit,
    the_mask_is_exactly_the_moves_that_step_takes,
    rewards_sum_to_zero_and_all_seats_end_together,
    a_position_reads_back,
    a_seed_gives_the_same_game_whatever_came_before,
    a_copy_goes_on_as_the_original_does,
    the_batch_and_the_aec_environment_agree,
    unseen_cards_do_not_show,
)


def with_unseen_shuffled(position: Position, view: Position, rng: random.Random) -> Position:
    """The position, with the cards for which `view` has a `?` dealt out anew."""
    unseen: list[str] = []

    def gather(cards: str, shown: str) -> str:
        unseen.extend((Counter(cards.split()) - Counter(shown.split())).elements())
        return cards

    at_question_marks(gather, position, view)
    rng.shuffle(unseen)
    return filled_in(position, view, reversed(unseen))


def _require(condition: object, fault: str) -> None:
    if not condition:
        raise AssertionError(fault)


def _started(game: Game, table: Table, seed: int) -> CardEnv:
    env = CardEnv(game, **table)
    env.reset(seed=seed)
    return env


def _legal(env: CardEnv) -> list[int]:
    return np.flatnonzero(env.observe(env.agent_selection)["action_mask"]).tolist()


def _is_over(env: CardEnv) -> bool:
    return env.terminations[env.agent_selection] or env.truncations[env.agent_selection]


def _moves(env: CardEnv, seed: int) -> Iterator[int]:
    """Until the game ends: random moves, and greedy's if there is one, so that it does end."""
    rng, bot = random.Random(seed), load_agent(env.game.yardstick, game=env.game, seed=seed)
    while not _is_over(env):
        yield rng.choice(_legal(env)) if rng.random() < 0.3 else bot.act(env.last()[0])


def _moments(env: CardEnv, seed: int, every: int) -> Iterator[None]:
    """Plays the game, and stops at some of its moves and at its end."""
    yield
    for number, move in enumerate(_moves(env, seed)):
        env.step(move)
        if number < 3 or number % every == seed % every or _is_over(env):
            yield


def _all_seen(env: CardEnv, agent: str) -> object:
    observation = {key: value.tolist() for key, value in env.observe(agent).items()}
    return observation, env.infos[agent], env.view(agent)


def _story(env: CardEnv, seed: int) -> list[object]:
    return [(env.position(), dict(env.rewards)) for _ in _moments(env, seed, 20)]
