"""The description of a game, and finding one by its name.

Everything outside a game's own folder is written against this.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from vandtia_env.engine import contract
from vandtia_env.engine.events import EventKind
from vandtia_env.engine.history import HistoryFormat
from vandtia_env.engine.jit import Struct, inlined, part
from vandtia_env.engine.kernels import Kernels
from vandtia_env.engine.layout import Field, Layout
from vandtia_env.engine.positions import Position
from vandtia_env.engine.presenter import Presenter
from vandtia_env.engine.rng import any_legal
from vandtia_env.engine.state import Options, state_struct
from vandtia_env.errors import IllegalMoveError, OptionError, UnknownMoveError, brief, unknown
from vandtia_env.support.arrays import Flags, Int8s, Structs
from vandtia_env.support.extras import built_in
from vandtia_env.support.schema import plain_name
from vandtia_env.support.user_code import anchored, import_code, is_code_name


@inlined
def _choose_at_random(observation: Int8s, mask: Int8s, rng: Struct) -> int:
    return any_legal(rng, mask, 0, len(mask))


@inlined
def _copy(observation: Int8s, out: Int8s) -> contract.Renaming:
    for column in range(len(observation)):
        out[column] = observation[column]
    return 0, 0


@inlined
def _same_move(renaming: contract.Renaming, move: int) -> int:
    return move


_RANDOM: contract.Bot = part(f"{__name__}.random", choose=_choose_at_random)
_PLAIN: contract.Encoder = part(f"{__name__}.plain", encode=_copy, output_of=_same_move)
"""For a network that takes an observation as it is, and has an output for each action."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Game:
    """One version of one game. `contract.py` says what its parts must do."""

    name: str
    title: str
    version: int = 0
    """Of the observation and the actions: the N of `name_vN`."""
    extends: "Game | None" = None
    """The version before, if this one only adds a tail to its columns and moves to its actions."""
    cards: tuple[str, ...]
    moves: tuple[str, ...]
    options: type[Options]
    state: np.dtype[np.void]
    rules: contract.Rules
    observation: contract.Observer
    notation: contract.Notation
    events: tuple[EventKind, ...] = ()
    """What its rules emit."""
    move_parts: tuple[contract.Move, ...] = ()
    """For each action, in a game that is shown to people."""
    hidden: contract.Observer | None = None
    """What a seat cannot see."""
    determinization: contract.Determinization | None = None
    endgames: contract.Endgames | None = None
    endgame_suite: Path | None = None
    """The solved positions that `regret` measures agents on."""
    features: contract.Features | None = None
    """What our networks read, if not the observation itself."""
    array_features: Callable[["Game", Any], tuple[Any, Any]] | None = None
    """From rows of observations to the same features and each move's action, in array operations,
    which a graph can hold."""
    shuffles: contract.Shuffles | None = None
    """For a game that shuffles in play."""
    presenter: type[Presenter] = Presenter
    champions: tuple[contract.Champion, ...] = ()
    configs: tuple[Path, ...] = ()
    """Its training configs, which go by their files' names. The default is named as the game is."""
    learning_target: float | None = None
    """The win rate against `greedy` that `vandtia bench` times learners to."""
    scripted: Mapping[str, contract.Bot] = field(default_factory=dict)
    """Its built-in players by name. `random` is added."""
    stallers: tuple[str, ...] = ()
    """Those of them that only drag a game out. `exploit` attacks with them."""
    moves_at: Callable[[Any], Flags] | None = None
    """Which moves can ever be legal under the given options. By default, all."""
    info_fields: tuple[str, ...] = ()
    """Public fields of a seat's state that environments put in its info."""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9_]*", self.name) or re.search(r"_v\d+$", self.name):
            raise OptionError(f"a game's name is lower case, with no _vN, not {brief(self.name)}")
        if not set(state_struct().names or ()) <= set(self.state.names or ()):
            raise OptionError(f"{self.title}: make its state with state_struct")
        compiled = self.rules, self.observation, self.hidden, self.determinization, self.features
        for given in (*compiled, self.endgames, *self.scripted.values()):
            if not isinstance(given, ModuleType | None):
                raise OptionError(f"{self.title}: compiled parts are modules, not {brief(given)}")
        object.__setattr__(self, "scripted", {"random": _RANDOM, **self.scripted})
        for name in set(self.stallers) - self.scripted.keys():
            raise OptionError(f"{self.title}: {unknown('staller', name, self.scripted)}")

    @property
    def id(self) -> str:
        return f"{self.name}_v{self.version}"

    @property
    def short_id(self) -> str:
        """What stored files and results call it: the id, but for version 0 the plain name."""
        return self.id if self.version else self.name

    @property
    def yardstick(self) -> str:
        """The built-in player that stands in wherever no opponent is named."""
        return "greedy" if "greedy" in self.scripted else "random"

    @cached_property
    def layout(self) -> Layout:
        return self.observation.LAYOUT

    @property
    def hidden_layout(self) -> Layout:
        if self.hidden is None:
            raise OptionError(f"{self.title} does not say what is hidden from a player")
        return self.hidden.LAYOUT

    @cached_property
    def history(self) -> HistoryFormat:
        return HistoryFormat(self.events, self.moves, self.cards)

    @cached_property
    def kernels(self) -> Kernels:
        sizes = self.layout.size, len(self.moves)
        return Kernels(self.id, self.rules, self.observation, self.state, *sizes)

    def usable_moves(self, options: Options) -> Flags:
        return self.moves_at(options) if self.moves_at else np.ones(len(self.moves), np.bool_)

    def encoder(self, features: bool) -> contract.Encoder:
        """For a network that reads the game's features, or else the observation itself."""
        return self.features if features and self.features else _PLAIN

    def columns(self, features: bool) -> tuple[Field, ...]:
        """What that encoder writes."""
        return (self.features.LAYOUT if features and self.features else self.layout).columns

    def parse_options(self, options: Mapping[str, Any]) -> Options:
        """Check a user's options."""
        for name in map(plain_name, options) if isinstance(options, Mapping) else ():
            for other in versions_of(self.name) if name not in self.options.model_fields else ():
                if name in other.options.model_fields:
                    raise OptionError(f"{name} is an option of {other.id}, not of {self.id}")
        return self.options.parse(options, OptionError, self.title)

    def blank_states(self, options: Options, count: int = 1) -> Structs:
        """States that hold `options`, and no cards yet."""
        states = np.zeros(count, self.state)
        for name, value in options.settings().items():
            states[name] = value
        return states

    def read_position(self, position: object, options: Options, states: Structs) -> None:
        """Check a position, and put it in the first of `states`, which is blank."""
        self.notation.read(position, options, states.view(self._record)[0])

    def positions_of(self, states: Structs) -> list[Position]:
        return list(map(self.notation.write, states.view(self._record)))

    @cached_property
    def _record(self) -> np.dtype[Any]:
        """A state whose fields are attributes."""
        return np.dtype((np.record, self.state))

    def illegal_move(self, action: int, mask: Int8s, player: str) -> IllegalMoveError:
        """The error for an action that `mask` does not allow."""
        legal = ", ".join(f"{self.moves[move]} ({move})" for move in np.flatnonzero(mask))
        if not 0 <= action < len(self.moves):
            return UnknownMoveError(
                f"{player} chose action {action}, but the actions are 0 to {len(self.moves) - 1}; "
                f"the legal moves are {legal}"
            )
        return IllegalMoveError(
            f"{player} may not make the move {self.moves[action]} ({action}); "
            f"the legal moves are {legal}"
        )

    # Between versions

    @property
    def oldest(self) -> "Game":
        """The first of the versions that it extends, or itself."""
        return self.extends.oldest if self.extends else self

    def widen(self, observations: Int8s, masks: Int8s) -> tuple[Int8s, Int8s]:
        """An older version's arrays, single or batched, as this version has them."""
        missing = self.layout.columns[observations.shape[-1] :]
        wide = np.empty((*observations.shape[:-1], self.layout.size), np.int8)
        wide[..., : observations.shape[-1]] = observations
        wide[..., observations.shape[-1] :] = [column.default for column in missing]
        wide_masks = np.zeros((*masks.shape[:-1], len(self.moves)), np.int8)
        wide_masks[..., : masks.shape[-1]] = masks
        return wide, wide_masks

    def rules_beyond(self, older: "Game", options: Options) -> list[str]:
        """The rules in force at a table of this version that the `older` one does not have."""
        in_force = options.model_dump(exclude_defaults=True)
        return [name for name in in_force if name not in older.options.model_fields]

    def rules_in_tail(self, observations: Int8s) -> list[str]:
        """The rules in force in any of these observations that only the layout's tail shows."""
        names, columns, defaults = self.tail_rules
        differs = (observations[..., columns] != defaults).reshape(-1, max(len(names), 1))
        return [names[k] for k in np.flatnonzero(differs.any(axis=0))] if differs.any() else []

    @cached_property
    def tail_rules(self) -> tuple[list[str], Any, Int8s]:
        """The names of the rules in the layout's tail, their columns and their defaults."""
        rules = [rule for rule in self.layout.tail_fields if rule.name in self.options.model_fields]
        columns = np.array([getattr(self.layout.table, rule.name) for rule in rules], np.int64)
        return [rule.name for rule in rules], columns, np.array([r.default for r in rules], np.int8)

    def __repr__(self) -> str:
        return f"<Game {self.id}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return find_game, (self.id,)


code_names: dict[Game, str] = {}
"""The name that each of a user's games was imported by, so that another process can do the same."""
_added: dict[str, dict[int, Game]] = {}


def add_game(game: object) -> Game:
    """Make a game from outside the package known. Adding its id again replaces it."""
    if not isinstance(game, Game):
        raise OptionError(f"a Game is wanted, not {brief(game)}")
    if game.name not in built_in:
        _added.setdefault(game.name, {})[game.version] = game
    elif game not in versions_of(game.name):
        raise OptionError(f"{game.name} is a built-in game; give yours another name")
    return game


def game_names() -> list[str]:
    return [*built_in, *_added]


def default_game() -> str:
    return game_names()[0]


def versions_of(name: str) -> list[Game]:
    """Every version of the game that has exactly this name, the oldest first."""
    if name in built_in:
        return list(built_in[name]())
    return [game for _, game in sorted(_added.get(name, {}).items())]


def all_games() -> Iterator[Game]:
    return (game for name in game_names() for game in versions_of(name))


def imported_game(name: Any, folder: Path = Path()) -> Any:
    """The id of the game that `file.py:GAME` or `package.module:GAME` names; else `name` itself.

    It runs that code, so the name must come from the person who started the program. A file is
    found from `folder`.
    """
    if not (isinstance(name, str) and is_code_name(name)):
        return name
    game = add_game(import_code(code := anchored(name, folder), shared=True))
    code_names[game] = code
    return game.id


def find_game(name: str | Game, options: Iterable[object] = ()) -> Game:
    """The game that a user names, in any case, with or without accents, and perhaps with `_vN`.

    A name without a version is the oldest version that has all the `options`, given by name.
    It runs no code of a user's, so the name may come from a stored file or a request.
    """
    if isinstance(name, Game):
        return name
    spelt = plain_name(name)
    versions = versions_of(stem := re.sub(r"_v\d+$", "", spelt))
    if not versions:
        raise OptionError(_unknown_game(name))
    if spelt == stem:
        wanted = set(map(plain_name, options))
        return min(versions, key=lambda game: len(wanted - game.options.model_fields.keys()))
    by_id = {game.id: game for game in versions}
    if spelt not in by_id:
        raise OptionError(f"there is no {spelt}; {stem} has {' and '.join(by_id)}")
    return by_id[spelt]


def _unknown_game(name: object) -> str:
    if is_code_name(str(name)):
        return f"the game {brief(name)} names code, which only --game and a config's game may do"
    return f"{unknown('game', name, game_names())} (name one of your own as --game file.py:GAME)"
