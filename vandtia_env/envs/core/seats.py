"""One seat in each of many games. The vector environments are thin shells around this."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from vandtia_env.agents.base import Agent
from vandtia_env.arrays import Flags, Floats, Rows
from vandtia_env.engine.game import Game
from vandtia_env.engine.kernels import SKIP_FORCED
from vandtia_env.engine.options import Options
from vandtia_env.engine.registry import find_game
from vandtia_env.engine.rng import Purpose, derive, seeds
from vandtia_env.engine.state import FORFEITED, MAX_PLAYERS
from vandtia_env.envs.core.illegal import IllegalPolicy
from vandtia_env.envs.core.many import CALLER, MAX_GAMES, ManyGames
from vandtia_env.envs.core.opponents import Opponents, load_opponents, reseeded
from vandtia_env.errors import NotResetError
from vandtia_env.schema import whole_number


class Results(NamedTuple):
    """What a step brought the learner in each game, in fresh arrays."""

    rewards: Floats
    terminated: Flags
    truncated: Flags


class ManySeats:
    """Each game waits for the learner, or has ended and waits to be dealt again.

    Game i sits at `tables[i % len(tables)]`. Call `seat_opponents` before the first deal.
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
    ) -> None:
        self.game = game
        self.size = whole_number("num_envs", size, 1, MAX_GAMES)
        self.games = ManyGames(game, tables, seeds(None, self.size, Purpose.DEALS))
        self.rows = self.games.rows
        self._players = self.games.arrays.states["players"].astype(np.int64)
        self._draws_seats = seat is None
        first = 0 if seat is None else whole_number("seat", seat, 0, self._players.min() - 1)
        self.seats = np.full(self.size, first)
        """The learner's seat in each game."""
        self.opponents: list[Agent] = []
        self._order = np.full((self.size, MAX_PLAYERS), CALLER)
        """Like a seating, but counted from the learner."""
        self._seating = self._order.copy()
        self._rng = np.random.default_rng()
        self._policy = IllegalPolicy(illegal)
        self._mode = SKIP_FORCED if skip_forced else 0
        self._is_started = False

    @classmethod
    def at_one_table(
        cls,
        game: str | Game,
        size: int,
        opponents: Opponents,
        options: Mapping[str, Any],
        **settings: Any,
    ) -> Self:
        """From a user's arguments, with `opponents` as the Gymnasium environment takes them."""
        game = find_game(game)
        table = game.parse_options(options)
        seats = cls(game, [table], size, **settings)
        in_order = load_opponents(opponents, game, table.players)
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

    def seed(self, seed: int) -> None:
        """Fix the coming deals, the draws of seats and the opponents' rng."""
        self.games.arrays.states["seed"] = seeds(seed, self.size, Purpose.DEALS)
        self.seed_seats(seed)
        self.opponents = reseeded(self.opponents, seed)

    def seed_seats(self, seed: int) -> None:
        self._rng = np.random.default_rng(derive(seed, Purpose.SEATS))

    def deal(self, rows: Rows) -> None:
        """Start new games in `rows`, and play each on to the learner's first turn."""
        if not len(rows):
            return
        if self._draws_seats:
            self.seats[rows] = self._rng.random(len(rows)) * self._players[rows]
            self._arrange(rows)
        self.games.deal_to_caller(self.opponents, self._seating, rows, self._mode)
        self._is_started = True

    def _arrange(self, rows: Rows) -> None:
        steps = (np.arange(MAX_PLAYERS) - self.seats[rows, None]) % self._players[rows, None]
        self._seating[rows] = self._order[rows[:, None], steps]

    def play(self, rows: Rows, actions: Any) -> Results:
        """The learner's move in each of `rows`, then the opponents' up to its next turn.

        If an action raises, no game has moved.
        """
        self.require_start()
        games, arrays = self.games, self.games.arrays
        moves, _ = games.check(rows, actions, self._policy)
        games.clear_results()
        games.step(rows, moves, self._mode)
        games.let_agents_play(self.opponents, self._seating, rows, self._mode)
        ended = np.flatnonzero(games.ended())
        arrays.observation[ended] = games.observe(ended, self.seats[ended])
        rewards = arrays.rewards[self.rows, self.seats]
        return Results(rewards, arrays.terminated.copy(), arrays.truncated.copy())

    def observations(self, rows: Rows | slice = slice(None)) -> Floats:
        """What the learner sees, in a fresh array."""
        return self.games.arrays.observation[rows].astype(np.float32)

    def masks(self) -> NDArray[np.int8]:
        """The learner's legal moves, in a fresh array. A game that has ended has none."""
        self.require_start()
        return self.games.arrays.action_mask.copy()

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
        self.games.restore(snapshot["games"])
        self.seats[:] = snapshot["seats"]
        if (self.seats != self.games.arrays.player).any():
            raise ValueError("a stored game is not waiting for the learner")
        self._arrange(self.rows)
        self._is_started = True

    def require_start(self) -> None:
        if not self._is_started:
            raise NotResetError
