"""The batch environment: many games stepped in one compiled call."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np

from vandtia_env.engine.determinization import determinize_all
from vandtia_env.engine.game import Game
from vandtia_env.engine.history import history_length
from vandtia_env.engine.kernels import REDEAL, RESUME, SKIP_FORCED, observe_kernel
from vandtia_env.engine.positions import Position
from vandtia_env.engine.rng import Purpose, derive, new_rng, seeds
from vandtia_env.engine.state import RUNNING
from vandtia_env.errors import NotResetError, OptionError, PositionError, brief
from vandtia_env.runner.arguments import IllegalPolicy, flag, game_and_table
from vandtia_env.runner.many import MAX_GAMES, ManyGames
from vandtia_env.support.arrays import Actions, Flags, Floats, Int8s, Int16s, Int64s, Rows, Structs
from vandtia_env.support.schema import whole_number

MAX_THREADS = 256
MAX_HISTORY_ROWS = 2**27
_KEY_STEP = 0xD1B54A32D192ED03  # Any large odd number.


@dataclass(frozen=True, eq=False, repr=False)
class SavedStates:
    """What `get_state` gives: it is opaque, can be pickled, and is indexed like an array."""

    _game: Game
    _settings: dict[str, Any]
    _states: Structs
    _histories: Int16s
    """Games by seats by rows by columns."""
    _sampling_key: int | None
    """Of `sample`. Only a whole copy has it, or every search from one would play the same games."""

    def __len__(self) -> int:
        return len(self._states)

    def __getitem__(self, games: Any) -> Self:
        rows = np.arange(len(self))[games].reshape(-1)
        states, histories = self._states.take(rows), self._histories.take(rows, 0)
        return replace(self, _states=states, _histories=histories, _sampling_key=None)


@dataclass(frozen=True, eq=False)
class BatchResult:
    """A row for each game. The next call overwrites the arrays: copy any that you keep."""

    observation: Int8s
    """For the player on turn. A game that has just ended is dealt again, and shows its new deal."""
    action_mask: Int8s
    player: Int64s
    rewards: Floats
    """Games by seats: what this step earned."""
    terminated: Flags
    truncated: Flags
    illegal: Flags
    """Where the action forfeited the game."""
    final_observation: Int8s
    """Where a game has just ended: what `final_player` saw last. Other rows mean nothing."""
    final_player: Int64s
    # These are set in a batch that asks for them. As fields, they would be None in `vars`.
    history: ClassVar[Int16s | None] = None
    final_history: ClassVar[Int16s | None] = None
    hidden: ClassVar[Int8s | None] = None


class Batch:
    """`size` games at the same table. docs/environments.md has the arguments.

    The results do not depend on `threads`. A call that raises has changed nothing.
    """

    def __init__(
        self,
        game: str | Game,
        size: int,
        *,
        seed: int | None = None,
        threads: int = 1,
        illegal: str = "raise",
        skip_forced: bool = False,
        autoreset: bool = True,
        hidden: bool = False,
        history: int | None = None,
        **options: Any,
    ) -> None:
        game, self.options = game_and_table(game, options)
        self.game = game
        self.size = size = whole_number("size", size, 1, MAX_GAMES)
        self.threads = min(whole_number("threads", threads, 1, MAX_THREADS), size)
        self.skip_forced = flag("skip_forced", skip_forced)
        self.autoreset = flag("autoreset", autoreset)
        self.history, hidden = history_length(history), flag("hidden", hidden)
        if size * self.options.players * self.history > MAX_HISTORY_ROWS:
            raise OptionError(f"size * players * history is past the limit of {MAX_HISTORY_ROWS:,}")
        self._policy = IllegalPolicy(illegal)
        self._games = ManyGames(game, [self.options], np.zeros(size, np.uint64), self.history)
        self._seed(seed)
        self._is_started = False
        bounds = [size * part // self.threads for part in range(self.threads + 1)]
        self._parts = [slice(*pair) for pair in pairwise(bounds)]

        shared = self._games.arrays._asdict()
        arrays = {name: shared[name] for name in BatchResult.__annotations__ if name in shared}
        self._result = BatchResult(illegal=np.zeros(size, np.bool_), **arrays)
        if recent := self._games.recent:
            vars(self._result).update(history=recent.final.copy(), final_history=recent.final)
        if hidden:
            vars(self._result)["hidden"] = np.zeros((size, game.hidden_layout.size), np.int8)

    def _seed(self, seed: int | None) -> None:
        self._games.arrays.states["seed"] = seeds(seed, self.size, Purpose.DEALS)
        self._sampling_key = derive(seed, Purpose.SAMPLING)

    def reset(
        self, seed: int | None = None, *, positions: Sequence[Position] | None = None
    ) -> BatchResult:
        """Deal every game, or take up `positions`: from `seed`, or else on from the last one."""
        games = self._games
        if positions is None:
            if seed is not None:
                self._seed(seed)
            self._clear_results()
            self._in_parts(lambda part: games.deal(games.rows[part]))
        else:
            words = games.arrays.states["seed"]
            words = words if seed is None else seeds(seed, self.size, Purpose.DEALS)
            states, earned = self._read(positions, words)
            self._take_up(states)
            games.arrays.rewards[:] = earned
            if seed is not None:
                self._sampling_key = derive(seed, Purpose.SAMPLING)
        self._skip_openings(games.rows)
        return self._publish()

    def step(self, actions: Any) -> BatchResult:
        """Make one move in every game."""
        self._require_start()
        games = self._games
        moves, self._result.illegal[:] = games.check(games.rows, actions, self._policy)
        games.clear_results()
        mode = SKIP_FORCED * self.skip_forced | REDEAL * self.autoreset
        self._in_parts(lambda part: games.step(games.rows[part], moves[part], mode))
        if self.skip_forced and self.autoreset:
            self._skip_openings(np.flatnonzero(games.ended()))
        return self._publish()

    def sample(self) -> Actions:
        """A uniformly random legal action for each game, in a fresh array; 0 if it has ended."""
        self._require_start()
        legal, sample = self._games.arrays.legal.ravel(), self.game.kernels.sample
        self._sampling_key = (self._sampling_key + _KEY_STEP) % 2**64
        key, actions = np.uint64(self._sampling_key), np.empty(self.size, np.int64)
        self._in_parts(lambda part: sample(legal, part.start, key, actions[part]))
        return actions

    def observe(self, seats: Any) -> Int8s:
        """What `seats[i]`, on turn or not, sees of game i, in a fresh array."""
        self._require_start()
        players = self.options.players
        try:
            given = np.asarray(seats)
        except ValueError:  # A ragged list.
            given = np.empty(0)
        is_right = given.dtype.kind in "iu" and given.shape in ((), (self.size,))
        if not is_right or given.min() < 0 or given.max() >= players:
            raise OptionError(
                f"observe takes a seat from 0 to {players - 1} for each of {self.size:,} games, "
                f"not {brief(seats)}"
            )
        return self._games.observe(self._games.rows, np.full(self.size, given, np.int64))

    def positions(self) -> list[Position]:
        """The whole position of each game, as plain JSON data that `reset` takes."""
        self._require_start()
        return self.game.positions_of(self._games.arrays.states)

    def get_state(self) -> SavedStates:
        """A copy of all the games, with their histories and their random numbers."""
        self._require_start()
        states, histories = self._games.arrays.states.copy(), self._games.histories()
        settings = self.options.settings()
        return SavedStates(self.game, settings, states, histories, self._sampling_key)

    def set_state(self, states: SavedStates) -> BatchResult:
        """Go on from what `get_state` gave, in a batch at the same table."""
        if not isinstance(states, SavedStates):
            raise PositionError(f"set_state takes what get_state gave, not {brief(states)}")
        if (theirs := states._game) is not self.game:
            raise PositionError(
                f"these states are of {theirs.id}, but the batch plays {self.game.id}"
            )
        if states._states.dtype != self.game.state:
            raise PositionError(
                "these states are from another version of vandtia_env; use positions"
            )
        for name, value in self.options.settings().items():
            if states._settings[name] != value:
                raise PositionError(f"these states are from a table with another {name}")
        self._require_size(len(states), "states")
        if (kept := states._histories.shape[2]) < (wanted := self.history):
            raise OptionError(f"the batch has history={wanted}, but these states keep only {kept}")
        self._take_up(states._states, states._histories[:, :, kept - wanted :])
        if states._sampling_key is not None:
            self._sampling_key = states._sampling_key
        return self._publish()

    def imagine(
        self,
        observations: Any,
        seed: int | None = None,
        *,
        weighted: bool = False,
        weights: Any = None,
    ) -> BatchResult:
        """Make each game a random one that agrees with its row of `observations`, and has no past.

        All deals of the unseen cards are alike, unless `weighted` favours the likelier hands, or
        `weights` are given in its place. They are rows by players by cards, with seats counted from
        the observer: how much likelier an unseen card is to be in that hand than elsewhere.
        """
        if weighted and weights is not None:
            raise OptionError("give weighted=True for the game's own weights, or weights, not both")
        if isinstance(observations, dict | BatchResult):
            given = observations if isinstance(observations, dict) else vars(observations)
            observations = given.get("observation")
        key = (self._sampling_key + _KEY_STEP) % 2**64
        rng = new_rng(key if seed is None else seed, Purpose.DETERMINIZATION)
        states = determinize_all(self.game, self.options, observations, rng, weighted, weights)
        self._require_size(len(states), "observations")
        self._take_up(states)
        self._sampling_key = key if seed is None else derive(seed, Purpose.SAMPLING)
        return self._publish()

    def _read(self, positions: object, words: Any) -> tuple[Structs, Any]:
        """The states, and the rewards of any that are over."""
        if not isinstance(positions, list | tuple) or len(positions) != self.size:
            raise PositionError(
                f"reset takes a list of {self.size:,} positions, one for each game, "
                f"not {brief(positions)}"
            )
        game, options, resume = self.game, self.options, self.game.kernels.drive_slot_unheard
        states = (slots := np.zeros(self.size, game.kernels.slot))["game"]
        states[:] = game.blank_states(options)
        states["seed"] = words
        for row, position in enumerate(positions):
            try:
                game.read_position({} if position is None else position, options, states[row:])
            except PositionError as fault:
                raise PositionError(f"game {row}: {fault}") from None
            resume(slots[row:], RESUME, 0, None)
        return states, slots["rewards"][:, : options.players]

    def _require_size(self, size: int, kind: str) -> None:
        if size != self.size:
            raise PositionError(f"the batch has {self.size:,} games, but was given {size:,} {kind}")

    def _take_up(self, states: Structs, histories: Int16s | None = None) -> None:
        if self.autoreset and (over := states["status"] != RUNNING).any():
            raise PositionError(f"game {over.argmax()} is over, which needs autoreset=False")
        self._clear_results()
        self._games.take_up(states, histories)

    def _clear_results(self) -> None:
        self._games.clear_results()
        self._result.illegal.fill(False)

    def _skip_openings(self, rows: Rows) -> None:
        """Make the forced moves that new games start with, unless they would end or pay them.

        A result has no room for that beside the last game's, so such a game is left to a step.
        """
        if not self.skip_forced:
            return
        games, masks = self._games, self._games.arrays.action_mask[rows]
        is_forced = masks.sum(axis=1) == 1
        if is_forced.any():
            rows, moves = rows[is_forced], masks[is_forced].argmax(axis=1)
            trial = ManyGames(self.game, [self.options], np.zeros(len(rows), np.uint64))
            trial.take_up(games.arrays.states[rows])
            trial.step(trial.rows, moves, SKIP_FORCED)
            is_quiet = ~trial.ended() & ~trial.arrays.rewards.any(axis=1)
            games.step(rows[is_quiet], moves[is_quiet], SKIP_FORCED)

    def _publish(self) -> BatchResult:
        games, result, self._is_started = self._games, self._result, True
        if games.recent and result.history is not None:
            games.recent.read(games.rows, result.player, result.history)
        if self.game.hidden and result.hidden is not None:
            observe = observe_kernel(self.game.hidden)
            observe(games.arrays.states, games.rows, result.player, result.hidden)
        return result

    def _require_start(self) -> None:
        if not self._is_started:
            raise NotResetError

    def _in_parts(self, work: Callable[[slice], None]) -> None:
        if self.threads == 1:
            work(self._parts[0])
            return
        first, *others = self._parts
        running = [_helpers(os.getpid(), len(others)).submit(work, part) for part in others]
        work(first)
        for future in running:
            future.result()


@cache
def _helpers(process: int, count: int) -> ThreadPoolExecutor:
    """Threads for all batches to share. A forked process has lost them, and gets new ones."""
    return ThreadPoolExecutor(count)
