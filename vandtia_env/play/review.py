"""Reviewing one seat's game: its chances move by move, and the moves that cost most.

All is judged from that seat's observations, so no hidden card and no later luck counts.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vandtia_env.agents.base import Agent
from vandtia_env.agents.loading import load_agent
from vandtia_env.display.words import Narrator, agent_name, on_one_line, phrase
from vandtia_env.engine.determinization import determinize_all
from vandtia_env.engine.game import Game
from vandtia_env.engine.kernels import SKIP_FORCED
from vandtia_env.engine.rng import Purpose, new_rng
from vandtia_env.engine.state import Options
from vandtia_env.envs.replaying import Replay
from vandtia_env.errors import AgentError, RecordError
from vandtia_env.play.advice import advise
from vandtia_env.play.sitting import watch
from vandtia_env.runner.many import ManyGames
from vandtia_env.support.arrays import Actions, Int8s, Structs
from vandtia_env.support.schema import whole_number

Chances = NDArray[np.float64]

PLAYER = "heuristic"
"""It plays every seat: it is quick, and it knows every rule."""
MAX_MISTAKES = 3

_GAMES_AT_ONCE = 4_096
_MOVES_A_SEAT, _MAX_MOVES_A_SEAT = 40, 400
"""In a deal: about how many a play-out takes, and after how many it is stopped."""
_BUDGET = 2_000_000
"""About how many moves are played out, first for the chances and then again for the suspects."""
_DECISIONS, _DEALS, _DEALS_AGAIN = (8, 200), (24, 400), (48, 2_000)
"""The least and the most of each, whatever the budget."""
_SUSPECTS = 8
_MIN_COST, _CLEARLY = 0.02, 2.5
"""A mistake costs at least this much chance, and this many standard errors."""
_BAR = 40


class PlayOuts:
    """The chance is that of winning or, where only the loser counts, of not coming last."""

    def __init__(self, game: Game, options: Options, seat: int) -> None:
        seats = options.players * options.deal_count
        self.length = _MOVES_A_SEAT * seats
        self.is_about_last = options.aim == "not_last"
        self._game, self._seat = game, seat
        self._table = options.model_copy(update={"max_moves": _MAX_MOVES_A_SEAT * seats})
        self._player = load_agent(PLAYER, game=game, seed=0)
        self._rng = new_rng(0, Purpose.DETERMINIZATION)

    def compare(self, observations: Int8s, made: Actions, other: Actions, deals: int) -> Chances:
        """The outcomes of two moves for each observation, in the same `deals` of the unseen cards.

        The result is moves by observations by deals.
        """
        rows = np.arange(len(observations)).repeat(deals)
        outcomes = np.empty((2, len(rows)))
        for first in range(0, len(rows), _GAMES_AT_ONCE):
            part = slice(first, first + _GAMES_AT_ONCE)
            states = determinize_all(self._game, self._table, observations[rows[part]], self._rng)
            ours, theirs = made[rows[part]], other[rows[part]]
            outcomes[:, part] = self._play_out(states, ours)
            if (differ := ours != theirs).any():
                outcomes[1, part][differ] = self._play_out(states[differ], theirs[differ])
        return outcomes.reshape(2, len(observations), deals)

    def outcome(self, winners: NDArray[np.uint8], rewards: NDArray[np.float32]) -> Chances:
        """Of games that have ended. Joint winners share, and so does everybody if nobody won."""
        players = self._table.players
        if self.is_about_last:
            return ((rewards[:, self._seat] + 1.0) * (players - 1) / players).astype(np.float64)
        has_won = np.unpackbits(winners[:, None], axis=1, count=players, bitorder="little")
        has_won[winners == 0] = 1
        return has_won[:, self._seat] / has_won.sum(axis=1)

    def _play_out(self, states: Structs, moves: Actions) -> Chances:
        games = ManyGames(self._game, [self._table], np.zeros(len(states), np.uint64))
        games.take_up(states)
        games.step(games.rows, moves, SKIP_FORCED)
        seating = np.zeros((len(states), self._table.players), np.int64)
        games.let_agents_play([self._player], seating, games.rows, SKIP_FORCED)
        return self.outcome(games.arrays.winners, games.arrays.rewards)


class Mistake(NamedTuple):
    number: int
    """Of the move, counted from 1."""
    made: str
    advised: str
    cost: float
    """How much higher the chance is after the advised move."""


class Review(NamedTuple):
    adviser: str
    seat: int
    chances: list[tuple[int, float]]
    """By the number of a move, the chance once it is chosen. For a game's last, the result."""
    mistakes: list[Mistake]
    """The costliest first."""
    is_about_last: bool
    """Whether the chance is that of not coming last, since only the loser counts."""
    judged: int
    decisions: int
    """The seat's turns with a choice. Of a very long game, only `judged` are examined."""


class _Decision(NamedTuple):
    number: int
    observation: Int8s
    mask: Int8s
    made: int


def can_review(game: Game) -> bool:
    return game.determinization is not None and PLAYER in game.scripted


def check_reviewable(game: Game) -> None:
    if not can_review(game):
        lacking = f"a determinization, and a scripted player named {PLAYER}"
        raise RecordError(f"a game of {game.title} cannot be reviewed: that takes {lacking}")


def review(replay: Replay, seat: int, adviser: Agent | None = None) -> Review:
    """The same for the same record. In place of an adviser that needs a past or cannot see the
    rules, it is the champion, or else `heuristic`."""
    game, options = replay.game, replay.options
    seat = whole_number("seat", seat, 0, options.players - 1)
    check_reviewable(game)
    adviser, play_outs = _adviser(replay, adviser), PlayOuts(game, options, seat)
    affordable = _BUDGET // play_outs.length
    decisions = list(_decisions(replay, seat))
    stride = -(-len(decisions) // int(np.clip(affordable // _DEALS[0], *_DECISIONS)))
    judged = decisions[:: max(stride, 1)]

    chances, mistakes = {}, []
    if judged:
        seen, made = np.array([d.observation for d in judged]), np.array([d.made for d in judged])
        best = [advise(adviser, d.observation[None], d.mask).moves[0][0] for d in judged]
        advised = np.array([game.moves.index(move) for move in best])
        deals = int(np.clip(affordable // len(judged), *_DEALS))
        ours, theirs = play_outs.compare(seen, made, advised, deals).mean(axis=2)
        chances = {d.number: round(float(p), 3) for d, p in zip(judged, ours, strict=True)}

        # The largest of many noisy costs are partly luck, so they are measured again in new deals.
        suspects = [k for k in np.argsort(ours - theirs) if made[k] != advised[k]][:_SUSPECTS]
        deals = int(np.clip(affordable // (2 * _SUSPECTS), *_DEALS_AGAIN))
        again = play_outs.compare(seen[suspects], made[suspects], advised[suspects], deals)
        for k, costs in zip(suspects, again[1] - again[0], strict=True):
            if _is_clear(costs):
                names = game.moves[made[k]], game.moves[advised[k]]
                mistakes.append(Mistake(judged[k].number, *names, round(float(costs.mean()), 3)))

    if replay.result.ending == "finished":
        winners = np.array([sum(1 << winner for winner in replay.result.winners or ())], np.uint8)
        result = play_outs.outcome(winners, np.array([replay.result.rewards], np.float32))
        chances[len(replay.moves)] = round(float(result[0]), 3)
    mistakes = sorted(mistakes, key=lambda mistake: -mistake.cost)[:MAX_MISTAKES]
    is_about_last, counts = play_outs.is_about_last, (len(judged), len(decisions))
    return Review(adviser.name, seat, [*chances.items()], mistakes, is_about_last, *counts)


def _adviser(replay: Replay, wanted: Agent | None) -> Agent:
    for spec in filter(None, [wanted, "champion"]):
        with suppress(AgentError):
            agent = load_agent(spec, game=replay.game, seed=0)
            agent.check_table(replay.options)
            if not (agent.history or agent.remembers):
                return agent
    return load_agent(PLAYER, game=replay.game, seed=0)


def _decisions(replay: Replay, seat: int) -> Iterator[_Decision]:
    games = (playing for playing, _ in replay.steps())
    for number, (move, playing) in enumerate(zip(replay.moves, games, strict=False), 1):
        if playing.turn == seat and np.count_nonzero(playing.mask) > 1:
            yield _Decision(number, *playing.observe(seat), replay.game.moves.index(move))


def _is_clear(costs: Chances) -> bool:
    return bool(costs.mean() >= max(_MIN_COST, _CLEARLY * costs.std() / np.sqrt(len(costs))))


def review_in_words(replay: Replay, found: Review, language: str) -> dict[str, Any]:
    """As the page is told it. Each move is worded as it was offered at its moment."""
    mistakes = {mistake.number: mistake._asdict() for mistake in found.mistakes}
    for number, spectator in enumerate(watch(replay), 1):
        if mistake := mistakes.get(number):
            offer = Narrator(spectator.scene(found.seat), language).offer
            mistake.update(made=offer(mistake["made"]), advised=offer(mistake["advised"]))
    says = Narrator(spectator.scene(found.seat), language)
    title = "review last" if found.is_about_last else "review"
    return {
        "seat": found.seat,
        "title": says.word(title, who=says.who(found.seat)),
        "adviser": agent_name(on_one_line(found.adviser), language),
        "caveat": " ".join([phrase("estimate", language), *_sampled(found, language)]),
        "chances": found.chances,
        "mistakes": list(mistakes.values()),
    }


def review_as_text(replay: Replay, found: Review, language: str = "en") -> str:
    """A bar for each chance, the costliest moves, and what kind of estimate it is."""
    told = review_in_words(replay, found, language)
    word = partial(phrase, language=language, adviser=told["adviser"])
    marked = {mistake.number for mistake in found.mistakes}
    lines = [told["title"], f"{word('move column'):>6}"]
    for number, chance in found.chances:
        bar = f"{'#' * round(_BAR * chance):.<{_BAR}}"
        lines.append(f"{number:6}  {bar} {chance:4.0%}" + "  <" * (number in marked))
    lines += ["", word("costliest" if found.mistakes else "no mistakes")]
    for mistake in told["mistakes"]:
        lines.append("  " + word("mistake", **mistake | {"cost": round(100 * mistake["cost"])}))
    return "\n".join([*lines, *_sampled(found, language), "", word("estimate")])


def _sampled(found: Review, language: str) -> list[str]:
    sentence = phrase("sampled", language, judged=found.judged, decisions=found.decisions)
    return [sentence] if found.judged < found.decisions else []
