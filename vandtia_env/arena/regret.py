"""What an agent's moves give away in endgames whose exact values are known."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, field_validator

from vandtia_env.agents.base import Agent, ScriptedAgent, Turns
from vandtia_env.agents.champions import Specialists
from vandtia_env.agents.loading import AgentSpec
from vandtia_env.agents.network import NetworkAgent, softmax
from vandtia_env.agents.onnx_agent import OnnxAgent
from vandtia_env.arena.statistics import Interval, Scale, share_interval
from vandtia_env.engine.endgames import solve
from vandtia_env.engine.game import Game, default_game, find_game
from vandtia_env.engine.positions import Position
from vandtia_env.engine.rng import LARGEST_SEED
from vandtia_env.engine.state import Options
from vandtia_env.errors import OptionError, PositionError, brief, printable
from vandtia_env.runner.opponents import seated
from vandtia_env.runner.single import SingleGame
from vandtia_env.support.files import read_json
from vandtia_env.support.schema import Real, Schema, Whole, plain_name, refuse_newer, whole_number
from vandtia_env.support.user_code import call_user_code

FORMAT_VERSION = 1
MAX_POSITIONS = 100_000

_SAME_VALUE = 1e-9
_TRIALS_OF_A_SCRIPT = 256
_POSITIONS_AT_ONCE = 100

Positions = Position | Sequence[Position] | str | os.PathLike[str]


class Endgame(Schema):
    position: dict[str, Any]
    values: dict[str, Real] | None = None
    """As `solve` gives them."""
    source: str = ""
    """Whose play it arose in."""


class Suite(Schema):
    """The file of docs/formats.md, "Endgame suites"."""

    format_version: Whole = Field(default=FORMAT_VERSION, ge=1)
    name: str | None = None
    game: str | None = None
    endgames: list[Endgame]

    @field_validator("endgames", mode="before")
    @classmethod
    def _not_too_many(cls, endgames: object) -> object:
        if isinstance(endgames, list) and not 1 <= len(endgames) <= MAX_POSITIONS:
            raise ValueError(f"should be 1 to {MAX_POSITIONS:,} positions, not {len(endgames):,}")
        return endgames


@dataclass(frozen=True)
class Mistake:
    position: Position
    regret: float
    move: str
    """The one that accounts for most of that."""
    probability: float
    """That the agent makes it."""
    values: dict[str, float]
    """Of every legal move."""

    def __str__(self) -> str:
        best = max(self.values, key=self.values.__getitem__)
        return (
            f"It gives away {self.regret:.3f}: {self.probability:.1%} of the time it chooses "
            f"{self.move} ({self.values[self.move]:+.3f}) over {best} ({self.values[best]:+.3f})\n"
            + json.dumps(self.position)
        )


@dataclass(frozen=True)
class Regret:
    agent: str
    suite: str | None
    regret: float
    """The mean over the positions of the reward that its move gives away."""
    ci95: Interval
    """For the mean over all such positions, of which these are a sample."""
    best_share: float
    """How often it makes a move that is as good as any."""
    positions: int
    costliest: tuple[Mistake, ...]

    def __str__(self) -> str:
        endgames = f"{self.positions:,} endgame{'s' * (self.positions > 1)}"
        where = f"the {endgames} of {self.suite}" if self.suite else endgames
        summary = (
            f"{printable(self.agent)} gives away {self.regret:.4f} of reward a move "
            "(95% interval {:.4f} to {:.4f})\n".format(*self.ci95)
            + f"It makes a best move in {self.best_share:.1%} of {printable(where)}"
        )
        return "\n\n".join([summary, *map(str, self.costliest)])


def regret(
    agent: AgentSpec,
    positions: Positions | None = None,
    *,
    game: str | Game | None = None,
    seed: int = 0,
    costliest: int = 3,
    on_progress: Callable[[float], object] | None = None,
    **options: Any,
) -> Regret:
    """The reward that the agent's move gives away, beside the best move, by `solve`.

    `positions` are by default the game's frozen suite. Yours are one, a list, or a JSON file with
    either or with a suite. The result keeps the `costliest` few. `on_progress` gets the share done.
    """
    game = find_game(default_game() if game is None else game, options)
    table, suite = game.parse_options({"players": 2} | options), _suite(positions, game)
    if table.players != 2:
        raise OptionError(f"endgames are solved for two players, not {table.players}")
    if suite.game is not None:
        _require_its_table(suite, game, table)
    seed = whole_number("seed", seed, 0, LARGEST_SEED)
    shown = whole_number("costliest", costliest, 0, MAX_POSITIONS)
    player, endgames = seated(agent, game, table).reseeded(seed), suite.endgames

    chances, values = np.empty((2, len(endgames), len(game.moves)))
    for first in range(0, len(endgames), _POSITIONS_AT_ONCE):
        rows = slice(first, first + _POSITIONS_AT_ONCE)
        turns, values[rows] = _solved(endgames[rows], first, game, table)
        chances[rows] = _chances(player, turns)
        if on_progress:
            call_user_code("on_progress", on_progress, min(1, rows.stop / len(endgames)))

    costs = np.nan_to_num(np.nanmax(values, axis=1, keepdims=True) - values)
    costs[costs < _SAME_VALUE] = 0
    losses = chances * costs
    regrets, scale = losses.sum(axis=1), Scale(0.0, float(costs.max()) or 1.0)

    def mistake(row: int) -> Mistake:
        move, legal = int(losses[row].argmax()), np.flatnonzero(~np.isnan(values[row]))
        named = {game.moves[action]: float(values[row, action]) for action in legal}
        made = game.moves[move], float(chances[row, move])
        return Mistake(endgames[row].position, float(regrets[row]), *made, named)

    return Regret(
        agent=player.name,
        suite=suite.name,
        regret=float(regrets.mean()),
        ci95=scale.rewards(share_interval(scale.share(regrets))),
        best_share=float((chances * (costs == 0)).sum(axis=1).mean()),
        positions=len(endgames),
        costliest=tuple(
            mistake(row) for row in np.argsort(-regrets, kind="stable")[:shown] if regrets[row]
        ),
    )


def _suite(given: object, game: Game) -> Suite:
    if given is None and (given := game.endgame_suite) is None:
        raise OptionError(f"{game.title} has no suite of solved endgames to measure regret on")
    source = None
    if isinstance(given, str | os.PathLike):
        given = read_json(source := Path(os.path.expanduser(given)), PositionError)
    if isinstance(given, Mapping) and "endgames" in map(plain_name, given):
        refuse_newer(given, FORMAT_VERSION, PositionError, source)
    elif isinstance(given, Mapping | list | tuple):
        listed = [given] if isinstance(given, Mapping) else given
        given = {"endgames": [{"position": position} for position in listed]}
    else:
        raise PositionError(f"regret takes a list of positions, or a file, not {brief(given)}")
    return Suite.parse(given, PositionError, source)


def _require_its_table(suite: Suite, game: Game, table: Options) -> None:
    """A suite that names its game is solved for the standard rules, and heeds no `max_moves`."""
    own, name = find_game(suite.game or ""), suite.name or "this suite"
    if own.name != game.name:
        raise OptionError(f"{name} is of {own.title}, not of {game.title}")
    usual = game.parse_options({"players": 2, "max_moves": table.max_moves}).settings()
    if rules := [rule for rule, value in table.settings().items() if value != usual[rule]]:
        raise OptionError(
            f"{name} is solved for the standard rules; with {', '.join(rules)}, "
            "give positions of your own"
        )


def _solved(
    endgames: Sequence[Endgame], first: int, game: Game, table: Options
) -> tuple[Turns, NDArray[np.float64]]:
    """What the mover sees in each, and the value of each action, which is NaN if it is illegal."""
    playing, rows = SingleGame(game, table), []
    for number, endgame in enumerate(endgames, first):
        try:
            values = endgame.values or solve(endgame.position, game, **table.model_dump())
            playing.start_from(0, endgame.position)
            if values.keys() != {game.moves[action] for action in np.flatnonzero(playing.mask)}:
                raise PositionError("its values are not those of its legal moves")
        except PositionError as fault:
            raise PositionError(f"position {number}: {fault}", **fault.cause) from None
        by_action = [values.get(move, np.nan) for move in game.moves]
        rows.append((playing.observation.copy(), playing.mask.copy(), by_action))
    observations, masks, all_values = map(np.array, zip(*rows, strict=True))
    return Turns(observations, masks, position=lambda row: endgames[row].position), all_values


def _chances(agent: Agent, turns: Turns) -> NDArray[Any]:
    """How likely it is to make each move: exactly for a network, and otherwise by asking it.

    It goes by the exact type, since a subclass may choose in a way of its own.
    """
    masks = turns.masks
    chances: NDArray[Any] = np.zeros(masks.shape)
    if type(agent) is Specialists:
        for member, rows in agent.shared_out(turns.observations, masks):
            chances[rows] = _chances(member, Turns(turns.observations[rows], masks[rows]))
    elif type(agent) is NetworkAgent or type(agent) is OnnxAgent:
        logits: NDArray[Any] = agent.outputs(turns.with_history(agent.history))[0]
        if agent.temperature:
            chances = softmax(logits / np.float64(agent.temperature))
        else:
            chances[np.arange(len(masks)), logits.argmax(axis=1)] = 1
        epsilon = getattr(agent, "epsilon", 0)
        chances = (1 - epsilon) * chances + epsilon * masks / masks.sum(axis=1, keepdims=True)
    else:
        trials = _TRIALS_OF_A_SCRIPT if isinstance(agent, ScriptedAgent) else 1
        for _ in range(trials):
            chances[np.arange(len(masks)), agent.decide_once(turns)] += 1 / trials
    return chances
