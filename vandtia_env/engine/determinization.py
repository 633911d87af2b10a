"""From observations to whole games that agree with them, with the unseen cards dealt at random.

This is the checked way in to each game's compiled `determinize`.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import cache, lru_cache
from typing import Any, NamedTuple, NoReturn

import numpy as np

from vandtia_env.engine import referee
from vandtia_env.engine.contract import KEPT_OUT, LEAST_WEIGHT, Determinization, Weights
from vandtia_env.engine.game import Game, find_game, versions_of
from vandtia_env.engine.jit import Struct, index, inlined, kernel
from vandtia_env.engine.layout import as_numbers
from vandtia_env.engine.positions import Position
from vandtia_env.engine.rng import Purpose, new_rng
from vandtia_env.engine.state import Options
from vandtia_env.errors import OptionError, PositionError, brief
from vandtia_env.support.arrays import Int8s, Int64s, Structs

_PREFIX = "impossible observation: "
_CHECKING = new_rng(0, Purpose.SAMPLING)


class Imagined(NamedTuple):
    position: Position
    options: dict[str, Any]
    """The players and the rules. No observation shows `max_moves`."""


def imagine(observation: Any, *, game: str | Game, seed: int | None = None) -> Imagined:
    """A random position that agrees with an observation of the seat on turn, and its options."""
    determinizer = Determinizer(find_game(game), observation)
    options = determinizer.options.model_dump(exclude_unset=True)
    return Imagined(determinizer.position(new_rng(seed, Purpose.SAMPLING)), options)


class Determinizer:
    """An observation of the seat on turn that some game could give, or else a `PositionError`.

    It is given as an array or as an observation dict, whose mask must then agree with it.
    """

    def __init__(self, game: Game, observation: Any) -> None:
        given = observation if isinstance(observation, Mapping) else {"observation": observation}
        numbers = as_numbers(given.get("observation"))
        if numbers is None or numbers.ndim != 1:
            raise PositionError(
                f"an observation of {game.title} is {game.layout.size} numbers, "
                f"not {brief(given.get('observation'))}"
            )
        self.game = game = game_of_width(len(numbers), versions_of(game.name)) or game
        """The version that the observation is of."""
        self.observation = game.layout.checked(numbers, PositionError).copy()
        shown = _parts(game).options_of(game.layout.decode(self.observation))
        self.options = _parsed(game, tuple(shown.items()))
        self.blank = game.blank_states(self.options)
        """An array of one state that holds the options, for `determinize` to fill a copy of."""
        attempt = _attempt(game, self.observation[None], self.blank, _CHECKING.copy(), False)
        if attempt.failed >= 0:
            _explain(game, self.options, self.observation, attempt)
        self.example = attempt.states
        """An array of one state that agrees with the observation."""
        mask = np.unpackbits(attempt.legal.view(np.uint8), bitorder="little")[: len(game.moves)]
        if not np.array_equal(given.get("action_mask", mask), mask):
            raise PositionError(f"{_PREFIX}its action mask is not the set of legal moves")

    def position(self, rng: Structs) -> Position:
        """One that the observer could be in. Likelier hands come more often."""
        states = _attempt(self.game, self.observation[None], self.blank, rng, True).states
        return self.game.positions_of(states)[0]


def determinize_all(
    game: Game,
    options: Options,
    observations: Any,
    rng: Structs,
    weighted: bool = False,
    weights: Any = None,
) -> Structs:
    """A state at this table for each row of `observations`, or a `PositionError` that names one."""
    numbers = as_numbers(observations)
    if numbers is None or numbers.shape[1:] != (game.layout.size,):
        found = brief(observations) if numbers is None else f"of the shape {numbers.shape}"
        raise PositionError(
            f"observations of {game.id} are rows of {game.layout.size} numbers, not {found}"
        )
    rows = game.layout.checked(numbers, PositionError)
    if weights is not None:
        weights = checked_weights(game, weights, len(rows), options.players)
    attempt = _attempt(game, rows, game.blank_states(options), rng, weighted, weights)
    if (row := attempt.failed) >= 0:
        try:
            _require_table(Determinizer(game, rows[row]).options, options)
            _explain(game, options, rows[row], attempt)
        except PositionError as fault:
            raise PositionError(f"row {row}: {fault}") from None
    return attempt.states


def checked_weights(game: Game, given: Any, rows: int, players: int) -> Weights:
    """A caller's weights as compiled code takes them. A hand's size is fixed, so scaling all the
    weights of its seat changes nothing."""
    if not hasattr(_parts(game), "determinize_by"):
        raise OptionError(
            f"{game.title} takes no weights: its determinization lacks determinize_by"
        )
    numbers, shape = as_numbers(given), (rows, players, len(game.cards))
    if numbers is None or numbers.shape != shape:
        found = brief(given) if numbers is None else f"of the shape {numbers.shape}"
        raise OptionError(f"the weights are rows by players by cards, here {shape}, not {found}")
    weights = np.array(numbers, np.float64, order="C")
    weights[:, 0] = 1
    if not (is_sound := np.isfinite(weights) & (weights >= 0)).all():
        row, steps, card = np.argwhere(~is_sound)[0]
        raise OptionError(
            f"row {row}: a weight is a finite number from 0 up, but that of {game.cards[card]} "
            f"for seat +{steps} is {weights[row, steps, card]:g}"
        )
    is_out = weights == 0
    np.divide(weights, weights.max(axis=2, keepdims=True), out=weights, where=~is_out)
    return np.where(is_out, KEPT_OUT, np.maximum(weights, LEAST_WEIGHT))


@inlined
def deal_unseen(
    parts: Determinization,
    seen: Int8s,
    rng: Struct,
    game: Struct,
    weighted: bool,
    weights: Weights | None,
    row: int,
) -> None:
    """Fill a blank state, by that row of the checked `weights` if there are any."""
    if weights is None:
        parts.determinize(seen, rng, game, weighted)
    else:
        parts.determinize_by(seen, rng, game, weights[row])


def game_of_width(width: object, games: Iterable[Game], features: bool = False) -> Game | None:
    """The first whose observation, or with `features` whose features, has that many columns."""
    return next((game for game in games if len(game.columns(features)) == width), None)


class _Attempt(NamedTuple):
    states: Structs
    failed: int
    """The first row that is impossible, or -1. The rest describes the last row that was tried."""
    fault: Int64s
    seen_again: Int8s
    legal: Int64s


def _attempt(
    game: Game, rows: Int8s, blank: Structs, rng: Structs, weighted: bool, weights: Any = None
) -> _Attempt:
    states = np.empty(len(rows), game.state)
    notes = np.full(4, -1), np.empty(game.layout.size, np.int8), np.zeros(game.kernels.words, int)
    failed = _kernel(game)(rows, blank, rng, weighted, weights, states, *notes)
    return _Attempt(states, failed, *notes)


def _explain(game: Game, options: Options, observation: Int8s, attempt: _Attempt) -> NoReturn:
    seen, (fault, *numbers) = game.layout.decode(observation), attempt.fault.tolist()
    if seen["seat"] >= options.players:
        cause = "the observer's seat is not at the table"
    elif sum(seen.get("phase", [1])) != 1:
        cause = "the game is over"
    elif not seen["seats"][0].get("on_turn", True):
        cause = "it is not the observer's turn"
    elif fault >= 0:
        cause = _parts(game).FAULTS[fault].format(*numbers, card=game.cards[numbers[0]])
    elif len(columns := np.flatnonzero(attempt.seen_again != observation)):
        cause = f"{game.layout.columns[columns[0]].name} does not agree with the rest"
    else:
        cause = "its columns do not agree with each other"
        try:
            position = game.positions_of(attempt.states[[attempt.failed]])[0]
            game.read_position(position, options, game.blank_states(options))
        except PositionError as refusal:
            cause = refusal.cause.get("reason", str(refusal))
    raise PositionError(_PREFIX + cause)


def _require_table(shown: Options, table: Options) -> None:
    ours = table.model_dump() | {"decks": table.deck_count}
    for name, value in shown.model_dump(exclude={"max_moves"}).items():
        if value != ours[name]:
            raise PositionError(f"it is from a table with {name}={value}, not {ours[name]}")


@lru_cache(maxsize=64)
def _parsed(game: Game, options: tuple[tuple[str, Any], ...]) -> Options:
    try:
        return game.parse_options(dict(options))
    except OptionError as fault:
        raise PositionError(f"{_PREFIX}{fault}") from None


def _parts(game: Game) -> Determinization:
    if game.determinization is None:
        raise OptionError(f"{game.title} does not say how to imagine a game from an observation")
    return game.determinization


@inlined
def _is_same(one: Int8s, other: Int8s) -> bool:
    is_same = True
    for column in range(len(one)):
        is_same &= one[index(column)] == other[index(column)]
    return is_same


@cache
def _kernel(description: Game) -> Callable[..., int]:
    parts, rules, observer = _parts(description), description.rules, description.observation
    seat_column = description.layout.table.seat

    @kernel(description.id)
    def determinize(
        observations: Int8s,
        blank: Struct,
        rng: Struct,
        weighted: bool,
        weights: Weights | None,
        states: Struct,
        fault: Int64s,
        seen_again: Int8s,
        legal: Int64s,
    ) -> int:
        """An observation is possible if a possible game, made from it, gives it back."""
        for row in range(len(observations)):
            states[row] = blank[0]
            seen, game = observations[row], states[row]
            is_new = row == 0 or not _is_same(seen, observations[row - 1])
            if is_new:
                if seen[seat_column] >= game.players:
                    return row
                fault[0], fault[1], fault[2], fault[3] = parts.find_fault(seen, game)
                if fault[0] >= 0:
                    return row
            deal_unseen(parts, seen, rng[0], game, weighted, weights, row)
            if is_new:
                observer.observe(game, game.turn, seen_again)
                if not (_is_same(seen, seen_again) and parts.is_possible(game)):
                    return row
        if len(states):
            referee.list_moves(rules, states[0], legal, len(legal))
        return -1

    return determinize
