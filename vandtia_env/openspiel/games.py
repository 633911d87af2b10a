"""The games in OpenSpiel's terms. Importing this registers those that are known by then."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any

import pyspiel

from vandtia_env.engine.determinization import Determinizer
from vandtia_env.engine.game import Game
from vandtia_env.engine.history import history_length
from vandtia_env.engine.registry import all_games
from vandtia_env.engine.rng import Purpose, new_rng
from vandtia_env.engine.shuffle_script import MAX_PICKS
from vandtia_env.engine.state import MAX_PLAYERS
from vandtia_env.envs.core.arguments import game_and_table
from vandtia_env.errors import OptionError
from vandtia_env.openspiel.observers import Observer, RecallingObserver
from vandtia_env.openspiel.states import SpielState
from vandtia_env.openspiel.tree import Node

HISTORY = 8
"""How many events an information-state tensor holds by default."""
_COURT_CARDS = {"J": 11, "Q": 12, "K": 13}
_MAX_INT = 2**31 - 1


def load_game(game: str | Game, *, history: int = HISTORY, **options: Any) -> "SpielGame":
    """As `pyspiel.load_game`, with the environments' options, and for any registered game."""
    game, table = game_and_table(game, options)
    _register(game, game.id)
    params = _parameters(game) | {"history": history_length(history)}
    for key, value in table.model_dump(exclude_defaults=True).items():
        is_rank = isinstance(value, str) and not isinstance(params[key], str)
        params[key] = int(_COURT_CARDS.get(value, value)) if is_rank else value
    return pyspiel.load_game(game.id, params)


class SpielGame(pyspiel.Game):  # type: ignore[misc]
    """The parameters are the game's options, and `history`."""

    game: Game
    name: str

    def __init__(self, params: Mapping[str, Any] | None = None) -> None:
        game, defaults = self.game, _parameters(self.game)
        params = defaults | dict(params or {})
        given = {key: value for key, value in params.items() if value != defaults.get(key)}
        self.history = history_length(given.pop("history", HISTORY))
        self.table = game.parse_options(given)
        facts = pyspiel.GameInfo(
            num_distinct_actions=len(game.moves),
            max_chance_outcomes=len(game.cards),
            num_players=self.table.players,
            min_utility=-self.table.max_reward,
            max_utility=self.table.max_reward,
            utility_sum=0.0,
            max_game_length=self.table.settings()["max_moves"],
        )
        super().__init__(_game_type(game, self.name), facts, params)
        self.root = Node.root(game, self.table)

    def __reduce__(self) -> tuple[Any, ...]:
        """OpenSpiel's own way of copying and pickling would bring back only its C++ half."""
        return _reload, (self.game, self.name, self.get_parameters())

    def max_chance_nodes_in_history(self) -> int:
        """OpenSpiel adds this to the number of moves, in 32 bits."""
        moves = self.max_game_length()
        return min((moves + 1) * MAX_PICKS, _MAX_INT - moves)

    def new_initial_state(self) -> SpielState:
        return SpielState(self, self.root)

    def imagined_state(self, determinizer: Determinizer, seed: int) -> SpielState:
        """A random state that agrees with an observation, and in which nobody has a past."""
        states = self.game.blank_states(self.table)
        position = determinizer.position(new_rng(seed, Purpose.SAMPLING))
        self.game.read_position(position, self.table, states)
        return SpielState(self, Node.at(self.game, states))

    def make_py_observer(self, kind: Any = None, params: Any = None) -> Observer | None:
        """None, as for OpenSpiel's own games, unless it is all that a single player sees."""
        if isinstance(kind, dict):  # Asked for the default kind, C++ gives the parameters alone.
            kind, params = None, kind
        if params:
            raise OptionError("an observer takes no parameters; `history` is the game's")
        if kind is None:
            return Observer(self.game)
        if not kind.public_info or kind.private_info != pyspiel.PrivateInfoType.SINGLE_PLAYER:
            return None
        return (
            RecallingObserver(self.game, self.history)
            if kind.perfect_recall
            else Observer(self.game)
        )


def _parameters(game: Game) -> dict[str, Any]:
    """With their defaults. A parameter has one type, so None is 0, and a rank is a number."""
    defaults = {key: field.default for key, field in game.options.model_fields.items()}
    nothing = {"preset": ""}
    params = {key: nothing.get(key, 0) if it is None else it for key, it in defaults.items()}
    return params | {"history": HISTORY}


@cache
def _game_type(game: Game, name: str) -> Any:
    kinds, seatings = pyspiel.GameType, []
    for players in range(2, MAX_PLAYERS + 1):
        with suppress(OptionError):
            seatings.append(game.parse_options({"players": players}).players)
    return kinds(
        short_name=name,
        long_name=game.title,
        dynamics=kinds.Dynamics.SEQUENTIAL,
        chance_mode=kinds.ChanceMode.EXPLICIT_STOCHASTIC,
        information=kinds.Information.IMPERFECT_INFORMATION,
        utility=kinds.Utility.ZERO_SUM,
        reward_model=kinds.RewardModel.TERMINAL,
        max_num_players=max(seatings),
        min_num_players=min(seatings),
        provides_information_state_string=True,
        provides_information_state_tensor=True,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=_parameters(game),
    )


_registered: dict[str, Game] = {}


def _register(game: Game, name: str) -> None:
    if _registered.get(name) is not game:
        title = f"{game.name.capitalize()}Game"
        pyspiel.register_game(
            _game_type(game, name), type(title, (SpielGame,), {"game": game, "name": name})
        )
        _registered[name] = game


def _reload(game: Game, name: str, params: dict[str, Any]) -> SpielGame:
    _register(game, name)
    return pyspiel.load_game(name, params)


for _game in all_games():
    _register(_game, _game.id)
    if _game.short_id not in pyspiel.registered_names():  # Never in place of OpenSpiel's own.
        _register(_game, _game.short_id)
