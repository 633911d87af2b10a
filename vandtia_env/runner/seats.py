"""A learner's seat: what it is shown, and one such seat in each of many games.

The vector environments are thin shells around `ManySeats`.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, NoReturn, Self

import numpy as np
from gymnasium.utils import seeding
from numpy.typing import NDArray

from vandtia_env.agents.base import Agent
from vandtia_env.engine.game import Game
from vandtia_env.engine.jit import kernel
from vandtia_env.engine.kernels import SKIP_FORCED
from vandtia_env.engine.positions import Position
from vandtia_env.engine.rng import Purpose, derive, seeds
from vandtia_env.engine.state import FORFEITED, MAX_PLAYERS, Options
from vandtia_env.errors import NotResetError, OptionError, brief
from vandtia_env.runner.arguments import IllegalPolicy, flag, game_and_table
from vandtia_env.runner.many import CALLER, MAX_GAMES, GamesWithScriptedTurns
from vandtia_env.runner.opponents import Opponents, load_opponents, reseeded
from vandtia_env.runner.view import LearnerView, Shown
from vandtia_env.support.arrays import Flags, Floats, Int8s, Int16s, Rows, Structs
from vandtia_env.support.schema import whole_number

INTERRUPTED = (
    "the last step or reset was cut short, by an error or by Ctrl-C, and may have stopped in an "
    "opponent's turn; call reset"
)


class Results(NamedTuple):
    """What a step brought the learner in each game, in fresh arrays."""

    rewards: Floats
    terminated: Flags
    """Also where a truncated game was settled, so that no value is to come."""
    truncated: Flags


class ManySeats:
    """Each game waits for the learner, or has ended and waits to be dealt again.

    Game i sits at `tables[i % len(tables)]`. Call `seat_opponents` before the first deal. A step
    is `play` and then `deal`, also if no game has ended.
    """

    def __init__(
        self,
        game: Game,
        tables: Sequence[Options],
        size: int,
        *,
        seat: int | None = None,
        illegal: str = "raise",
        skip_forced: bool = False,
        features: bool = False,
        history: int | None = None,
    ) -> None:
        self.game = game
        self.view = LearnerView(game, features, history)
        self.size = whole_number("num_envs", size, 1, MAX_GAMES)
        words = seeds(None, self.size, Purpose.DEALS)
        self.games = GamesWithScriptedTurns(game, tables, words, self.view.history)
        self.rows = self.games.rows
        self._players = self.games.arrays.states["players"].astype(np.int64)
        self._draws_seats = seat is None
        first = 0 if seat is None else whole_number("seat", seat, 0, self._players.min() - 1)
        self.seats = np.full(self.size, first)
        """The learner's seat in each game."""
        self.steps = np.zeros(self.size, np.int64)
        """How many actions the learner has taken in each game."""
        self.opponents: list[Agent] = []
        self._order = np.full((self.size, MAX_PLAYERS), CALLER)
        """Like a seating, but counted from the learner."""
        self._seating = self._order.copy()
        self._rng = np.random.default_rng()
        self._policy = IllegalPolicy(illegal)
        self._mode = SKIP_FORCED if flag("skip_forced", skip_forced) else 0
        self._is_started = self._is_under_way = False
        self._shown: Shown | None = None

    @classmethod
    def at_one_table(
        cls,
        game: str | Game,
        size: int,
        opponents: Opponents | None,
        options: Mapping[str, Any],
        **settings: Any,
    ) -> Self:
        """From a user's arguments, with `opponents` as the Gymnasium environment takes them."""
        game, table = game_and_table(game, options)
        seats = cls(game, [table], size, **settings)
        in_order = load_opponents(opponents, game, table)
        agents = list(dict.fromkeys(in_order))
        seats.seat_opponents(agents, np.array([[agents.index(agent) for agent in in_order]]))
        return seats

    def seat_opponents(self, agents: Sequence[Agent], choice: NDArray[np.int64]) -> None:
        """Let `agents[choice[i, k]]` play seat k + 1 after the learner in game i, from now on.

        One row serves every game, and one column every seat.
        """
        self.opponents = list(agents)
        self._order[:, 1:] = choice[:, np.arange(MAX_PLAYERS - 1) % choice.shape[1]]
        self._arrange(self.rows)
        if self._is_started and not self._is_under_way:
            # Nobody moves, but the games learn whose history to keep and whose turns not to skip.
            self.games.let_agents_play(self.opponents, self._seating, self.rows, self._mode)

    def seed(self, seed: int) -> None:
        """Fix the coming deals, the draws of seats and the opponents' rng."""
        self.games.arrays.states["seed"] = seeds(seed, self.size, Purpose.DEALS)
        self.seed_seats(seed)
        self.opponents = reseeded(self.opponents, seed)

    def seed_seats(self, seed: int) -> None:
        self._rng = np.random.default_rng(derive(seed, Purpose.SEATS))

    def deal(self, rows: Rows) -> None:
        """Start new games in `rows`, and play each on to the learner's first turn."""
        self._set_off()
        if len(rows):
            if self._draws_seats:
                self.seats[rows] = self._rng.random(len(rows)) * self._players[rows]
            self._deal_to_learner(rows)
        self._arrive()

    def deal_seeded(self, rows: Rows, given: Any) -> None:
        """Start each of `rows` as the Gymnasium environment does, from `given[row]` or None."""
        if len(given) != self.size:
            raise OptionError(f"{self.size} games need as many seeds, not {len(given)}")
        seed_by_row = {row: given[row] for row in rows.tolist() if given[row] is not None}
        words = {row: seeds(seed, 1, Purpose.DEALS)[0] for row, seed in seed_by_row.items()}
        self._set_off()
        for row, seed in seed_by_row.items():
            self.games.arrays.states["seed"][row] = words[row]
            self.opponents = reseeded(self.opponents, seed)
            if self._draws_seats:
                self.seats[row] = seeding.np_random(int(seed))[0].integers(self._players[row])
            self._deal_to_learner(self.rows[row : row + 1])
        if words:
            self._rng = np.random.default_rng(list(words.values()))
        self.deal(rows[~np.isin(rows, list(words))])

    def _deal_to_learner(self, rows: Rows) -> None:
        self.steps[rows] = 0
        self._arrange(rows)
        self.games.deal_to_caller(self.opponents, self._seating, rows, self._mode)

    def _set_off(self) -> None:
        self._is_under_way, self._shown = True, None

    def _arrive(self) -> None:
        self._is_started, self._is_under_way = True, False

    def _arrange(self, rows: Rows) -> None:
        steps = (np.arange(MAX_PLAYERS) - self.seats[rows, None]) % self._players[rows, None]
        self._seating[rows] = self._order[rows[:, None], steps]

    def play(self, rows: Rows, actions: Any) -> Results:
        """The learner's move in each of `rows`, then the opponents' up to its next turn.

        If an action raises, no game has moved.
        """
        self.require_turn()
        games, arrays = self.games, self.games.arrays
        if (moves_of := self._show().moves) is not None:
            actions = self.view.to_moves(moves_of[rows], actions, self._policy)
        moves, _ = games.check(rows, actions, self._policy)
        self._set_off()
        self.steps[rows] += 1
        games.clear_results()
        games.step(rows, moves, self._mode)
        games.let_agents_play(self.opponents, self._seating, rows, self._mode)
        ended = np.flatnonzero(games.ended())
        arrays.observation[ended] = games.observe(ended, self.seats[ended])
        terminated, truncated = arrays.terminated.copy(), arrays.truncated.copy()
        if truncated.any():
            terminated[truncated] = were_settled(self.game, arrays.states[truncated])
        return Results(arrays.rewards[self.rows, self.seats], terminated, truncated)

    def _show(self) -> Shown:
        if self._shown is None:
            arrays = self.games.arrays
            self._shown = self.view.show(arrays.observation, arrays.action_mask)
        return self._shown

    def observations(self) -> Any:
        """What the learner sees, in fresh arrays."""
        return self.view.observation(self._show().numbers, self._histories(self.rows))

    def _histories(self, rows: Rows) -> Int16s | None:
        length = self.view.history
        return self.games.history(rows, self.seats[rows], length) if length else None

    def masks(self) -> Int8s:
        """The learner's legal actions, in a fresh array. A game that has ended has none."""
        self.require_turn()
        return self._show().mask.copy()

    def last_seen(self, rows: Rows) -> tuple[list[Any], Int8s]:
        """Between `play` and `deal`: the learner's observation of each of `rows`, and the masks."""
        arrays = self.games.arrays
        shown = self.view.show(arrays.observation[rows], arrays.action_mask[rows])
        seen = self.view.observation(shown.numbers, self._histories(rows))
        if self.view.history:
            seen = [{key: part[k] for key, part in seen.items()} for k in range(len(rows))]
        return list(seen), shown.mask

    def facts(self, rows: Rows) -> dict[str, NDArray[Any]]:
        """The numbers that the Gymnasium environment puts in its info, an array for each."""
        states, seats = self.games.arrays.states, self.seats[rows]
        facts = {name: states["seats"][name][rows, seats] for name in self.game.info_fields}
        return facts | {"illegal": states["status"][rows] == FORFEITED, "seat": seats}

    def has_won(self, rows: Rows) -> Flags:
        """For games that have just ended: whether the learner is among the winners."""
        return self.games.arrays.winners[rows] >> self.seats[rows] & 1 == 1

    def snapshot(self) -> dict[str, Any]:
        """The running games as plain data, for `restore`."""
        return {"games": self.games.snapshot(), "seats": self.seats.tolist()}

    def restore(self, snapshot: Mapping[str, Any]) -> None:
        self._set_off()
        self.games.restore(snapshot["games"])
        self.seats[:] = snapshot["seats"]
        if (self.seats != self.games.arrays.player).any():
            raise ValueError("a stored game is not waiting for the learner")
        self._arrange(self.rows)
        self._arrive()

    def close(self) -> None:
        self.games.abandon()

    def require_turn(self) -> None:
        """Every running game must be waiting for the learner."""
        if self._is_under_way:
            raise NotResetError(INTERRUPTED)
        if not self._is_started:
            raise NotResetError


class OneSeat:
    """It has what the Gymnasium environment has for looking at a game, and nothing that plays."""

    render_mode = spec = None

    def __init__(self, seats: ManySeats, row: int, shared: dict[str, Any], way_round: str) -> None:
        self._seats, self._row, self._way_round = seats, row, way_round
        self.game, self.options = seats.game, seats.games.tables[row % len(seats.games.tables)]
        self.seat = int(seats.seats[row])
        vars(self).update(shared)

    def position(self) -> Position:
        self._seats.require_turn()
        return self._seats.games.position(self._row)

    def view(self) -> Position:
        return self.game.notation.hide(self.position(), int(self._seats.seats[self._row]))

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        raise AttributeError(
            f"the games share one engine, and have no {brief(name)} each; {self._way_round}"
        )


def were_settled(game: Game, truncated: Structs) -> Flags:
    """Which truncations paid. That stands for the rest of the game, so no learner may bootstrap.

    The rules pay a copy once more. What the last move earned is gone; truncation's is not.
    """
    rewards = np.zeros((len(truncated), MAX_PLAYERS), np.float32)
    _pay_kernel(game)(truncated.copy(), rewards)
    return np.asarray(rewards.any(axis=1))


@cache
def _pay_kernel(game: Game) -> Callable[[Structs, Floats], None]:
    rules = game.rules

    @kernel(game.id)
    def pay_again(states: Structs, rewards: Floats) -> None:
        for row in range(len(states)):
            rules.pay(states[row], rewards[row])

    return pay_again
