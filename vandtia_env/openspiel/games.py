"""The games in OpenSpiel's terms. Importing this registers those that are known by then."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

import numpy as np
import pyspiel

from vandtia_env.engine.determinization import Determinizer
from vandtia_env.engine.game import Game, all_games
from vandtia_env.engine.history import history_length
from vandtia_env.engine.kernels import DEAL, RESUME
from vandtia_env.engine.positions import RANKS
from vandtia_env.engine.rng import MAX_PICKS, Purpose, new_rng
from vandtia_env.engine.state import MAX_PLAYERS, RUNNING
from vandtia_env.errors import OptionError, PositionError, brief
from vandtia_env.openspiel.tree import Node, Recall
from vandtia_env.runner.arguments import game_and_table
from vandtia_env.support.arrays import Int8s
from vandtia_env.support.schema import whole_number

HISTORY = 8
"""How many events an information-state tensor holds by default."""
_MAX_INT = 2**31 - 1
_CHANCE, _TERMINAL = int(pyspiel.PlayerId.CHANCE), int(pyspiel.PlayerId.TERMINAL)
_registered: dict[str, Game] = {}


def load_game(game: str | Game, *, history: int = HISTORY, **options: Any) -> "SpielGame":
    """As `pyspiel.load_game`, with the environments' options, and for any registered game."""
    game, table = game_and_table(game, options)
    params = _parameters(game) | {"history": history_length(history)}
    for key, value in table.model_dump(exclude_defaults=True).items():
        is_rank = value in RANKS and not isinstance(params[key], str)
        params[key] = RANKS.index(value) + 2 if is_rank else value
    return _load(game, game.id, params)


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
        self.root = Node.at(game, game.blank_states(self.table), DEAL)

    def __reduce__(self) -> tuple[Any, ...]:
        """OpenSpiel's own way of copying and pickling would bring back only its C++ half."""
        return _load, (self.game, self.name, self.get_parameters())

    def max_chance_nodes_in_history(self) -> int:
        """OpenSpiel adds this to the number of moves, in 32 bits."""
        moves = self.max_game_length()
        return min((moves + 1) * MAX_PICKS, _MAX_INT - moves)

    def new_initial_state(self) -> "SpielState":
        return SpielState(self, self.root)

    def imagined_state(self, determinizer: Determinizer, seed: int) -> "SpielState":
        """A random state that agrees with an observation, and in which nobody has a past."""
        states = self.game.blank_states(self.table)
        position = determinizer.position(new_rng(seed, Purpose.SAMPLING))
        self.game.read_position(position, self.table, states)
        return SpielState(self, Node.at(self.game, states, RESUME))

    def make_py_observer(self, kind: Any = None, params: Any = None) -> "Observer | None":
        """None, as for OpenSpiel's own games, unless it is all that a single player sees."""
        if isinstance(kind, dict):  # Asked for the default kind, C++ gives the parameters alone.
            kind, params = None, kind
        if params:
            raise OptionError("an observer takes no parameters; `history` is the game's")
        if kind is None:
            return Observer(self.game)
        if not kind.public_info or kind.private_info != pyspiel.PrivateInfoType.SINGLE_PLAYER:
            return None
        if kind.perfect_recall:
            return RecallingObserver(self.game, self.history)
        return Observer(self.game)


class SpielState(pyspiel.State):  # type: ignore[misc]
    def __init__(self, game: Any, node: Node) -> None:
        super().__init__(game)
        self.node = node
        self.recall = Recall.empty(node.players, game.history)
        self.earned = [0.0] * node.players
        """From before `node` was imagined."""

    def current_player(self) -> int:
        return _CHANCE if self.node.choices else _TERMINAL if self.is_terminal() else self.node.turn

    def is_terminal(self) -> bool:
        return self.node.status != RUNNING

    def _legal_actions(self, player: int) -> list[int]:
        return self.node.mask.nonzero()[0].tolist()

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return self.node.chances()

    def _apply_action(self, action: int) -> None:
        node = self.node.child(action)
        self.node, self.recall = node, self.recall.after(self.node, action, node)

    def _action_to_string(self, player: int, action: int) -> str:
        names = self.node.game.cards if player == _CHANCE else self.node.game.moves
        name = names[whole_number("action", action, 0, len(names) - 1)]
        return f"shuffle {name}" if player == _CHANCE else name

    def returns(self) -> list[float]:
        return ((self.node.rewards + self.earned) * self.is_terminal() + 0.0).tolist()

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "SpielState":
        """The unseen cards dealt anew. The others' pasts would tell of their hands, so they go."""
        if player < 0 or player != self.current_player():
            raise PositionError("only the player on turn can resample a state")
        if not 0 <= (fraction := sampler()) <= 1:
            raise OptionError(f"a sampler gives numbers from 0 to 1, not {brief(fraction)}")
        determinizer = _determinizer(self.node.game, self.node.observe(player).tobytes())
        state = self.get_game().imagined_state(determinizer, int(fraction * 2**53))
        state.recall = self.recall.of_one_seat(player)
        state.earned = (self.node.rewards + self.earned).tolist()
        return state

    def __str__(self) -> str:
        node, game, lines = self.node, self.node.game, []
        if node.is_dealt:
            lines.append(str(game.positions_of(node.states())[0]))
        if node.choices:
            lines.append(" ".join(["shuffling:", *(game.cards[card] for card in node.picks)]))
        return "\n".join(lines)


class Observer:
    """The environments' observation."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self.tensor = np.zeros(game.layout.size, np.float32)
        self.dict = {"observation": self.tensor}

    def set_from(self, state: Any, player: int) -> None:
        self.dict["observation"][:] = self._seen_by(state, player)

    def string_from(self, state: Any, player: int) -> str:
        seen, labels = self._seen_by(state, player), _column_labels(self._game)
        shown = zip(seen.nonzero()[0].tolist(), seen[seen != 0].tolist(), strict=True)
        return " ".join([f"player_{player}", *(f"{labels[at]}={value}" for at, value in shown)])

    def _seen_by(self, state: Any, player: int) -> Int8s:
        if not hasattr(state, "node") or state.node.game is not self._game:
            raise OptionError(f"this observer is for states of {self._game.id}")
        return state.node.observe(whole_number("player", player, 0, state.node.players - 1))


class RecallingObserver(Observer):
    """The string adds a digest of the player's whole past, and the tensor its last events.

    An event is its kind, seat, move and card, each one-hot, and then its number.
    """

    def __init__(self, game: Game, history: int) -> None:
        super().__init__(game)
        kinds, last_seat, moves, cards, _ = game.history.high.tolist()
        widths = {"event": kinds, "seat": last_seat + 1, "move": moves, "card": cards, "number": 1}
        shapes: dict[str, tuple[int, ...]] = {"observation": (game.layout.size,)}
        shapes |= {name: (history, width) for name, width in widths.items() if history}
        ends = np.cumsum([np.prod(shape) for shape in shapes.values()])
        self.tensor = np.zeros(ends[-1], np.float32)
        parts = zip(shapes.items(), np.split(self.tensor, ends[:-1]), strict=True)
        self.dict = {name: part.reshape(shape) for (name, shape), part in parts}

    def set_from(self, state: Any, player: int) -> None:
        self.tensor[:] = 0
        super().set_from(state, player)
        if "event" in self.dict:
            recent = state.recall.recent
            kind, seat, move, card, number = recent.of_seat(player, recent.length).T
            one_hot = {"event": kind, "seat": (seat + 1) * (kind > 0), "move": move, "card": card}
            for name, codes in one_hot.items():
                self.dict[name][codes > 0, codes[codes > 0] - 1] = 1
            self.dict["number"][:, 0] = number

    def string_from(self, state: Any, player: int) -> str:
        return f"{super().string_from(state, player)} past={state.recall.digests[player]}"


@lru_cache(maxsize=1)
def _determinizer(game: Game, observation: bytes) -> Determinizer:
    """A search resamples one state many times."""
    return Determinizer(game, np.frombuffer(observation, np.int8))


@cache
def _column_labels(game: Game) -> list[str]:
    """Such as `hand[3]`, or `+1.hand_size` for the next seat."""
    layout = game.layout
    head = [field for field in layout.table_fields if field not in layout.tail_fields]
    seats = [(f"+{k}.", layout.seat_fields) for k in range(MAX_PLAYERS)]
    return [
        f"{prefix}{field.name}" + f"[{column}]" * (field.width > 1)
        for prefix, fields in [("", head), *seats, ("", layout.tail_fields)]
        for field in fields
        for column in range(field.width)
    ]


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


def _register(game: Game, name: str) -> None:
    if _registered.get(name) is not game:
        kind = type(f"{game.name.capitalize()}Game", (SpielGame,), {"game": game, "name": name})
        pyspiel.register_game(_game_type(game, name), kind)
        _registered[name] = game


def _load(game: Game, name: str, params: dict[str, Any]) -> SpielGame:
    _register(game, name)
    return pyspiel.load_game(name, params)


for _game in all_games():
    _register(_game, _game.id)
    if _game.short_id not in pyspiel.registered_names():  # Never in place of OpenSpiel's own.
        _register(_game, _game.short_id)
