"""The games in OpenSpiel's terms. Importing this registers them under their names."""

import hashlib
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import numpy as np
import pyspiel
from numpy.typing import NDArray

from vandtia_env.engine.determinization import Determinizer
from vandtia_env.engine.game import Game
from vandtia_env.engine.registry import NAMES, find_game
from vandtia_env.engine.rng import Purpose, new_rng
from vandtia_env.engine.state import MAX_PLAYERS, RUNNING
from vandtia_env.errors import OptionError, PositionError
from vandtia_env.openspiel.tree import Node
from vandtia_env.schema import whole_number

_MAX_POINTS_A_DEAL = 25.5
_CHANCE, _TERMINAL = int(pyspiel.PlayerId.CHANCE), int(pyspiel.PlayerId.TERMINAL)


def _game_type(game: Game) -> Any:
    kinds = pyspiel.GameType
    defaults = game.options().model_dump()
    return kinds(
        short_name=game.name,
        long_name=game.title,
        dynamics=kinds.Dynamics.SEQUENTIAL,
        chance_mode=kinds.ChanceMode.EXPLICIT_STOCHASTIC,
        information=kinds.Information.IMPERFECT_INFORMATION,
        utility=kinds.Utility.ZERO_SUM,
        reward_model=kinds.RewardModel.TERMINAL,
        max_num_players=MAX_PLAYERS,
        min_num_players=2,
        provides_information_state_string=True,
        provides_information_state_tensor=False,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification={k: 0 if v is None else v for k, v in defaults.items()},
    )


class SpielGame(pyspiel.Game):  # type: ignore[misc]
    """The parameters are the game's options. For `decks` and `max_moves`, 0 is the default."""

    game: Game

    def __init__(self, params: dict[str, Any] | None = None) -> None:
        game, params = self.game, params or {}
        table = game.parse_options(
            {k: v for k, v in params.items() if v != 0 or isinstance(v, bool)}
        )
        settings = table.settings()
        most = _MAX_POINTS_A_DEAL * table.deal_count if settings.get("points_reward") else 1.0
        facts = pyspiel.GameInfo(
            num_distinct_actions=len(game.moves),
            max_chance_outcomes=len(game.cards),
            num_players=table.players,
            min_utility=-most,
            max_utility=most,
            utility_sum=0.0,
            max_game_length=settings["max_moves"],
        )
        super().__init__(_game_type(game), facts, params)
        self.table = table
        self.root = Node.root(game, table)

    def new_initial_state(self) -> "SpielState":
        return SpielState(self, self.root)

    def imagined_state(self, determinizer: Determinizer, seed: int) -> "SpielState":
        """A random state that agrees with an observation, and in which nobody has a past."""
        states = self.game.blank_states(self.table)
        position = determinizer.position(new_rng(seed, Purpose.SAMPLING))
        self.game.read_position(position, self.table, states)
        return SpielState(self, Node.at(self.game, states))

    def make_py_observer(self, kind: Any = None, params: Any = None) -> "_Observer":
        is_own = kind is None or (
            kind.public_info and kind.private_info == pyspiel.PrivateInfoType.SINGLE_PLAYER
        )
        if params or not is_own:
            raise OptionError("the only observer is a single player's, and it takes no parameters")
        return _Observer(self.game, recalls=kind is not None and kind.perfect_recall)


class SpielState(pyspiel.State):  # type: ignore[misc]
    def __init__(self, game: SpielGame, node: Node) -> None:
        super().__init__(game)
        self.node = node
        self.pasts = [""] * game.table.players
        """For each player, a digest of all that it saw and did on its earlier turns."""
        self.earned = [0.0] * game.table.players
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
        before, self.node = self.node, self.node.child(action)
        if not before.choices:
            seat = before.turn
            past = f"{self.pasts[seat]} {action} ".encode() + before.observe(seat).tobytes()
            self.pasts[seat] = hashlib.blake2b(past, digest_size=16).hexdigest()

    def _action_to_string(self, player: int, action: int) -> str:
        game = self.node.game
        return f"shuffle {game.cards[action]}" if player == _CHANCE else game.moves[action]

    def returns(self) -> list[float]:
        return ((self.node.rewards + self.earned) * self.is_terminal() + 0.0).tolist()

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "SpielState":
        """The unseen cards dealt anew. The others' pasts would tell of their hands, so they go."""
        if player < 0 or player != self.current_player():
            raise PositionError("only the player on turn can resample a state")
        determinizer = _determinizer(self.node.game, self.node.observe(player).tobytes())
        state = self.get_game().imagined_state(determinizer, int(sampler() * 2**53))
        state.pasts[player] = self.pasts[player]
        state.earned = (self.node.rewards + self.earned).tolist()
        return state

    def __str__(self) -> str:
        node, notation = self.node, self.node.game.notation
        lines = [str(notation.write(node.states().view(np.recarray)[0]))] if node.is_dealt else []
        if node.choices:
            lines.append(" ".join(["shuffling:", *(node.game.cards[card] for card in node.picks)]))
        return "\n".join(lines)


@lru_cache(maxsize=1)
def _determinizer(game: Game, observation: bytes) -> Determinizer:
    """A search resamples one state many times."""
    return Determinizer(game, np.frombuffer(observation, np.int8))


class _Observer:
    """A player's observation. If it `recalls`, the string is the information state."""

    def __init__(self, game: Game, recalls: bool) -> None:
        self._labels = _column_labels(game)
        self._recalls = recalls
        self.tensor = None if recalls else np.zeros(game.layout.size, np.float32)
        self.dict = {} if recalls else {"observation": self.tensor}

    def set_from(self, state: SpielState, player: int) -> None:
        if self.tensor is not None:
            self.tensor[:] = _seen_by(state, player)

    def string_from(self, state: SpielState, player: int) -> str:
        seen = _seen_by(state, player)
        shown = zip(seen.nonzero()[0].tolist(), seen[seen != 0].tolist(), strict=True)
        words = [f"player_{player}", *(f"{self._labels[at]}={value}" for at, value in shown)]
        return " ".join([*words, f"past={state.pasts[player]}"] if self._recalls else words)


def _seen_by(state: SpielState, player: int) -> NDArray[np.int8]:
    return state.node.observe(whole_number("player", player, 0, len(state.pasts) - 1))


@cache
def _column_labels(game: Game) -> list[str]:
    """Such as `hand[3]`, or `+1.hand_size` for the next seat."""
    layout = game.layout
    blocks = {"": layout.table_fields} | {f"+{k}.": layout.seat_fields for k in range(MAX_PLAYERS)}
    return [
        f"{prefix}{field.name}" + f"[{column}]" * (field.width > 1)
        for prefix, fields in blocks.items()
        for field in fields
        for column in range(field.width)
    ]


for _game in map(find_game, NAMES):
    _name = f"{_game.name.capitalize()}Game"
    globals()[_name] = type(_name, (SpielGame,), {"game": _game, "__module__": __name__})
    pyspiel.register_game(_game_type(_game), globals()[_name])
