"""Reviewing one seat's game: its chances move by move, and the moves that cost most.

All is judged from that seat's observations, so no hidden card and no later luck counts.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from vandtia_env.agents.base import Agent
from vandtia_env.agents.loading import AgentSpec, load_agent
from vandtia_env.arrays import Int8s
from vandtia_env.display.names import printable
from vandtia_env.display.words import Narrator, agent_name
from vandtia_env.envs.replaying import Replay
from vandtia_env.errors import AgentError, RecordError
from vandtia_env.play.advice import advise
from vandtia_env.play.chances import PLAYER, Chances, PlayOuts
from vandtia_env.play.watching import watch
from vandtia_env.schema import whole_number

MAX_MISTAKES = 3

_BUDGET = 2_000_000
"""About how many moves are played out, first for the chances and then again for the suspects."""
_DECISIONS, _DEALS, _DEALS_AGAIN = (8, 200), (24, 400), (48, 2_000)
"""The least and the most of each, whatever the budget."""
_SUSPECTS = 8
_MIN_COST, _CLEARLY = 0.02, 2.5
"""A mistake costs at least this much chance, and this many standard errors."""
_BAR = 40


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


def review(replay: Replay, seat: int, adviser: Agent | None = None) -> Review:
    """The same for the same record. In place of an adviser that needs a past or cannot see the
    rules, it is the champion, or else `heuristic`."""
    game, options = replay.game, replay.options
    seat = whole_number("seat", seat, 0, options.players - 1)
    if game.determinization is None or PLAYER not in game.scripted:
        raise RecordError(f"a game of {game.title} cannot be reviewed")
    adviser, play_outs = next(_advisers(replay, adviser)), PlayOuts(game, options, seat)
    affordable = _BUDGET // play_outs.length
    decisions = list(_decisions(replay, seat))
    stride = -(-len(decisions) // int(np.clip(affordable // _DEALS[0], *_DECISIONS)))
    judged = decisions[:: max(stride, 1)]

    chances, mistakes = {}, []
    if judged:
        seen, made = np.array([d.observation for d in judged]), np.array([d.made for d in judged])
        advised = np.array([game.moves.index(_choice(adviser, decision)) for decision in judged])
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
    counts = len(judged), len(decisions)
    return Review(
        adviser.name, seat, [*chances.items()], mistakes, play_outs.is_about_last, *counts
    )


def _advisers(replay: Replay, wanted: Agent | None) -> Iterator[Agent]:
    specs: list[AgentSpec] = [wanted or "champion", "champion", PLAYER]
    for spec in specs:
        try:
            agent = load_agent(spec, game=replay.game, seed=0)
            agent.check_table(replay.options)
        except AgentError:
            continue
        if not (agent.history or agent.remembers):
            yield agent


def _decisions(replay: Replay, seat: int) -> Iterator[_Decision]:
    games = (playing for playing, _ in replay.steps())
    for number, (move, playing) in enumerate(zip(replay.moves, games, strict=False), 1):
        if playing.turn == seat and np.count_nonzero(playing.mask) > 1:
            yield _Decision(number, *playing.observe(seat), replay.game.moves.index(move))


def _choice(adviser: Agent, decision: _Decision) -> str:
    return advise(adviser, decision.observation[None], decision.mask).moves[0][0]


def _is_clear(costs: Chances) -> bool:
    return bool(costs.mean() >= max(_MIN_COST, _CLEARLY * costs.std() / np.sqrt(len(costs))))


def narrators_for(replay: Replay, found: Review, language: str) -> dict[int, Narrator]:
    """By the number of moves made: for the start, and for the moment of each mistake."""
    moments = {0, *(mistake.number - 1 for mistake in found.mistakes)}
    return {
        number: Narrator(spectator.scene(found.seat), language)
        for number, spectator in enumerate(watch(replay))
        if number in moments
    }


def review_as_text(replay: Replay, found: Review, language: str = "en") -> str:
    """A bar for each chance, the costliest moves, and what kind of estimate it is."""
    narrators = narrators_for(replay, found, language)
    says, adviser = narrators[0], agent_name(printable(found.adviser), language)
    marked = {mistake.number for mistake in found.mistakes}
    lines = [
        says.word("review last" if found.is_about_last else "review", who=says.who(found.seat))
    ]
    lines.append(f"{says.word('move column'):>6}")
    for number, chance in found.chances:
        bar = f"{'#' * round(_BAR * chance):.<{_BAR}}"
        lines.append(f"{number:6}  {bar} {chance:4.0%}" + "  <" * (number in marked))
    lines += ["", says.word("costliest" if found.mistakes else "no mistakes", adviser=adviser)]
    for number, made, advised, cost in found.mistakes:
        offer = narrators[number - 1].offer
        parts = {"made": offer(made), "advised": offer(advised), "cost": round(100 * cost)}
        lines.append("  " + says.word("mistake", number=number, adviser=adviser, **parts))
    if found.judged < found.decisions:
        lines.append(says.word("sampled", judged=found.judged, decisions=found.decisions))
    return "\n".join([*lines, "", says.word("estimate")])
