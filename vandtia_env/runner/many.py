"""Many games in preallocated arrays. The batch, the arena and the learners are built on this."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vandtia_env.agents.base import Agent, Episodes, ScriptedAgent, Turns
from vandtia_env.engine.contract import Bot
from vandtia_env.engine.events import LOG
from vandtia_env.engine.game import Game
from vandtia_env.engine.history import WIDTH, RecentEvents
from vandtia_env.engine.jit import Struct, index, kernel
from vandtia_env.engine.kernels import DEAL_ONLY, SHOW_ONLY, Arrays, Listener, first_illegal
from vandtia_env.engine.positions import Position
from vandtia_env.engine.state import NOT_IN_POSITION, RUNNING, Options
from vandtia_env.errors import OptionError
from vandtia_env.runner.arguments import IllegalPolicy, action_array
from vandtia_env.support.arrays import Flags, Int16s, Rows, Structs

MAX_GAMES = 2**22
MAX_REDEALS = 1_000
_ROUNDS_A_CALL = 100
"""Python sees a Ctrl-C only between calls."""

Seating = NDArray[np.int64]
"""Games by seats: the index of the agent that plays there, or CALLER."""
CALLER = -1


class ManyGames:
    """A game for each of `seeds`. Game i sits at `tables[i % len(tables)]`.

    Methods take `rows`, a contiguous int64 array of game numbers, which they trust. Actions need
    no trust: an illegal one forfeits its game, unless `check` has raised first.
    """

    def __init__(
        self, game: Game, tables: Sequence[Options], seeds: NDArray[np.uint64], history: int = 0
    ) -> None:
        size, width = len(seeds), game.layout.size
        states = np.zeros(size, game.state)
        for first, options in enumerate(tables[:size]):
            states[first :: len(tables)] = game.blank_states(options)
        states["seed"] = seeds
        self.game = game
        self.tables = tables
        self.rows: Rows = np.arange(size, dtype=np.int64)
        self.arrays = Arrays(
            states=states,
            legal=np.zeros((size, game.kernels.words), np.int64),
            observation=np.zeros((size, width), np.int8),
            action_mask=np.zeros((size, len(game.moves)), np.int8),
            player=np.zeros(size, np.int64),
            always_asked=np.zeros(size, np.uint8),
            rewards=np.zeros((size, max(table.players for table in tables)), np.float32),
            terminated=np.zeros(size, np.bool_),
            truncated=np.zeros(size, np.bool_),
            final_observation=np.zeros((size, width), np.int8),
            final_player=np.zeros(size, np.int64),
            winners=np.zeros(size, np.uint8),
            length=np.zeros(size, np.int32),
        )
        self.recent: RecentEvents | None = None
        self.keep_history(history)
        self._episodes, self._has_memories = Episodes(), False

    def keep_history(self, length: int) -> None:
        """From now on, keep at least the last `length` events of each game."""
        if length > (self.recent.length if self.recent else 0):
            so_far = self.histories()
            self.recent = RecentEvents.empty(len(self.rows), self.arrays.rewards.shape[1], length)
            self.recent.replace(so_far)

    def deal(self, rows: Rows) -> None:
        if self._episodes:
            self._episodes.close(rows.tolist())
        self._drive(rows, rows, DEAL_ONLY)

    def step(self, rows: Rows, actions: Rows, mode: int = 0) -> None:
        """Make a move in each of `rows` that is running. `mode` is for `drive_rows`."""
        self._drive(rows, actions, mode)
        if self._episodes:
            states = self.arrays.states
            is_redealt = states["moves"][rows] == 0
            self._episodes.close(rows[is_redealt | (states["status"][rows] != RUNNING)].tolist())

    def _drive(self, rows: Rows, actions: Rows, mode: int) -> None:
        listener = self.recent and (self.recent, np.empty(1, LOG))
        self.game.kernels.drive_rows(tuple(self.arrays), rows, actions, mode, listener)

    def take_up(self, states: Structs, histories: Int16s | None = None) -> None:
        """Go on from a trusted state for each game, with no past unless `histories` are given."""
        self.abandon()
        self.arrays.states[:] = states
        if self.recent:
            self.recent.replace(histories)
        self._drive(self.rows, self.rows, SHOW_ONLY)

    def history(self, rows: Rows, seats: Rows, length: int) -> Int16s:
        """The last `length` events that `seats[k]` saw in game `rows[k]`, in a fresh array."""
        out = np.empty((len(rows), length, WIDTH), np.int16)
        if length and not self.recent:
            raise OptionError("these games keep no history")
        return self.recent.read(rows, seats, out) if self.recent else out

    def histories(self) -> Int16s:
        """All that is kept, as games by seats by rows by columns."""
        (games, seats), length = self.arrays.rewards.shape, self.recent.length if self.recent else 0
        rows, each_seat = self.rows.repeat(seats), np.tile(np.arange(seats), games)
        return self.history(rows, each_seat, length).reshape(games, seats, length, WIDTH)

    def clear_results(self) -> None:
        """Zero the rewards and the ending flags, which build up from step to step."""
        for results in (self.arrays.rewards, self.arrays.terminated, self.arrays.truncated):
            results.fill(0)

    def ended(self) -> NDArray[np.bool_]:
        return self.arrays.terminated | self.arrays.truncated

    def observe(self, rows: Rows, seats: Rows) -> NDArray[np.int8]:
        """What `seats[k]`, on turn or not, sees of game `rows[k]`."""
        out = np.empty((len(rows), self.game.layout.size), np.int8)
        self.game.kernels.observe(self.arrays.states, rows, seats, out)
        return out

    def seat_agents(self, agents: Sequence[Agent]) -> None:
        """Keep the history that they read. Call it before the deal, or they miss the start."""
        self.keep_history(max((agent.history for agent in agents), default=0))

    def ask(self, agent: Agent, rows: Rows) -> Rows:
        """The agent's move in each of `rows`."""
        return agent.decide(self.turns(agent, rows))

    def turns(self, agent: Agent, rows: Rows) -> Turns:
        """With the history and the episodes that the agent wants."""
        arrays, history, episodes = self.arrays, None, None
        if agent.history:
            history = self.history(rows, arrays.player[rows], agent.history)
        if agent.remembers:
            episodes = self._episodes.numbers(agent, rows.tolist(), arrays.player[rows].tolist())
        observations, masks = arrays.observation.take(rows, 0), arrays.action_mask.take(rows, 0)
        return Turns(observations, masks, history, episodes, lambda k: self.position(rows[k]))

    def abandon(self) -> None:
        """Let the agents forget every game that they remember."""
        self._episodes.close()

    def let_agents_play(
        self, agents: Sequence[Agent], seating: Seating, rows: Rows, mode: int = 0
    ) -> None:
        """Play each of `rows` until it ends, or until it is the turn of a seat with no agent."""
        self.seat_agents(agents)
        self._has_memories |= any(agent.remembers for agent in agents)
        if self._has_memories:  # `SKIP_FORCED` must leave every turn to an agent that remembers.
            remembers = np.array([*(agent.remembers for agent in agents), False])[seating[rows]]
            self.arrays.always_asked[rows] = np.packbits(remembers, 1, "little")[:, 0]
        status, player = self.arrays.states["status"], self.arrays.player
        while agents:
            on_turn = seating[rows, player[rows]]
            waiting = (on_turn != CALLER) & (status[rows] == RUNNING)
            rows, on_turn = rows[waiting], on_turn[waiting]
            if not len(rows):
                return
            for number, agent in enumerate(agents):
                if len(its_rows := rows[on_turn == number]):
                    self.step(its_rows, self.ask(agent, its_rows), mode)

    def deal_to_caller(
        self, agents: Sequence[Agent], seating: Seating, rows: Rows, mode: int = 0
    ) -> None:
        """Deal, and let the agents play up to the caller's first turn, dealing again if none comes.

        It leaves results in the arrays, so call it after reading the last game's.
        """
        self.seat_agents(agents)
        for _ in range(MAX_REDEALS):
            self.deal(rows)
            self.let_agents_play(agents, seating, rows, mode)
            rows = rows[self.arrays.states["status"][rows] != RUNNING]
            if not len(rows):
                return
        raise OptionError("every game ends before the learner has a turn; raise max_moves")

    def position(self, row: int) -> Position:
        return self.game.positions_of(self.arrays.states[row : row + 1])[0]

    def snapshot(self) -> list[dict[str, Any]]:
        """The running games as plain data, for `restore`."""
        return [
            {"position": self.position(row)}
            | {name: int(self.arrays.states[name][row]) for name in NOT_IN_POSITION}
            | ({"history": history.tolist()} if self.recent else {})
            for row, history in enumerate(self.histories())
        ]

    def restore(self, snapshot: Sequence[Mapping[str, Any]]) -> None:
        """Take up the games of a snapshot, checking each as any position is checked."""
        states = np.empty_like(self.arrays.states)
        for row, saved in zip(self.rows, snapshot, strict=True):
            options = self.tables[row % len(self.tables)]
            states[row] = self.game.blank_states(options)[0]
            self.game.read_position(saved["position"], options, states[row : row + 1])
            for name in NOT_IN_POSITION:
                states[name][row] = saved[name]
        histories = None
        if "history" in snapshot[0]:
            histories = np.array([saved["history"] for saved in snapshot], np.int16)
            if (histories != histories.clip(0, self.game.history.high)).any():
                raise ValueError("a stored history is out of range")
            self.keep_history(histories.shape[2])
        self.take_up(states, histories)

    def check(self, rows: Rows, actions: Any, policy: IllegalPolicy) -> tuple[Rows, Flags | bool]:
        """A caller's actions, one for each of `rows`, fit for `step`; and which of them forfeit."""
        arrays, moves = self.arrays, action_array(actions, len(rows))
        if (k := first_illegal(arrays.legal, rows, moves)) < 0:
            return moves, False
        row, action = rows[k], int(np.asarray(actions)[k])
        player = f"player_{arrays.player[row]} in game {row}"
        policy.object_to(self.game.illegal_move(action, arrays.action_mask[row], player))
        is_move = (moves >= 0) & (moves < len(self.game.moves))
        is_legal = is_move & (arrays.action_mask[rows, moves * is_move] != 0)
        return moves, ~is_legal & (arrays.states["status"][rows] == RUNNING)


class GamesWithScriptedTurns(ManyGames):
    """A lone scripted agent plays in compiled code, so its moves do not pass through `step`.

    They are the moves that `ManyGames` makes, in the same order, so a seed gives the same.
    """

    def let_agents_play(
        self, agents: Sequence[Agent], seating: Seating, rows: Rows, mode: int = 0
    ) -> None:
        if len(agents) != 1 or type(agent := agents[0]) is not ScriptedAgent or self._has_memories:
            super().let_agents_play(agents, seating, rows, mode)
            return
        play_rounds = _rounds_kernel(self.game, agent.script)
        parts, listener = tuple(self.arrays), self.recent and (self.recent, np.empty(1, LOG))
        rows, moves = rows.copy(), np.empty_like(rows)
        while len(rows):
            rows = rows[: play_rounds(parts, seating, rows, moves, agent.rng, mode, listener)]


@cache
def _rounds_kernel(game: Game, bot: Bot) -> Callable[..., int]:
    drive_rows = game.kernels.drive_rows

    @kernel(f"{game.id}_{getattr(bot, '__name__', '')}")
    def play_rounds(
        parts: tuple[Any, ...],
        seating: Seating,
        rows: Rows,
        moves: Rows,
        rng: Struct,
        mode: int,
        listener: Listener,
    ) -> int:
        """Returns how many games may still wait for the bot. They are now the first of `rows`."""
        arrays, waiting = Arrays(*parts), len(rows)
        for _ in range(_ROUNDS_A_CALL):
            candidates, waiting = waiting, 0
            for k in range(candidates):
                row = index(rows[k])
                state = arrays.states[row]
                if state.status == RUNNING and seating[row, state.turn] != CALLER:
                    move = bot.choose(arrays.observation[row], arrays.action_mask[row], rng[0])
                    rows[waiting], moves[waiting] = row, move
                    waiting += 1
            drive_rows(parts, rows[:waiting], moves[:waiting], mode, listener)
        return waiting

    return play_rounds
