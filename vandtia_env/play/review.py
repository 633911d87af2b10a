"""Reviewing one seat's game: its chances move by move, and the moves that cost most.

All is judged from that seat's observations, so no hidden card and no later luck counts.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from vandtia_env.agents.champions import load_champion
from vandtia_env.agents.search.critic import MOVES_FOR_SOLVING, Critic, Criticism
from vandtia_env.display.words import Narrator, phrase
from vandtia_env.engine.game import Game
from vandtia_env.engine.positions import rank_of
from vandtia_env.engine.presenter import Scene
from vandtia_env.engine.state import Options
from vandtia_env.envs.replaying import Replay
from vandtia_env.errors import RecordError
from vandtia_env.play.chances import calibrated, chance_of, kind_of, rated, stake_of
from vandtia_env.play.roster import rules_of
from vandtia_env.play.sitting import watch
from vandtia_env.support.arrays import Int8s
from vandtia_env.support.schema import whole_number

MAX_MISTAKES = 3
MAX_DECISIONS = 500

_MIN_COST, _CLEARLY = 0.02, 2.5
"""A mistake costs at least this much chance, and this many standard errors."""
_BAR = 40


class Decision(NamedTuple):
    number: int
    """Of the move, counted from 1."""
    observation: Int8s
    mask: Int8s
    made: int


class Mistake(NamedTuple):
    number: int
    made: str
    advised: str
    cost: float
    """How much higher the chance is after the advised move."""


class Review(NamedTuple):
    seat: int
    stake: str
    """What the chances are of: `win`, `not_last`, `place` or `reward`."""
    chances: list[tuple[int, float]]
    """By the number of a move, the chance once it is chosen. For a game's last, the result."""
    mistakes: list[Mistake]
    """The costliest first."""
    solved: list[int]
    """The moves whose chances and costs are exact."""
    judged: int
    decisions: int
    """The seat's turns with a choice. Of a very long game, only `judged` are examined."""


class Reviewer:
    """Judges each decision by itself, so the same one always gets the same verdict."""

    def __init__(self, game: Game, options: Options) -> None:
        self.game, self.options = game, options
        self._critic = Critic(game, load_champion(game))

    def judge(self, decision: Decision, solving: int = MOVES_FOR_SOLVING) -> Criticism:
        return self._critic.reseeded(decision.number).judge(*decision[1:], solving)

    def sides(self, decision: Decision, agents: Sequence[str]) -> tuple[str, list[str]]:
        """As they are rated: the mover, and the others that are still in."""
        seen, names = self.game.layout.decode(decision.observation), rated(agents)
        own, *others = (names[(seen["seat"] + k) % len(names)] for k in range(len(names)))
        seats = zip(others, seen["seats"][1:], strict=False)
        return own, [name for name, seat in seats if not seat.get("place")]

    def chance(self, decision: Decision, found: Criticism, agents: Sequence[str]) -> float:
        chance, kind = chance_of(found.value, self.options), kind_of(self.game, self.options)
        return calibrated(chance, kind, *self.sides(decision, agents)) if found.noise else chance

    def cost(self, decision: Decision, found: Criticism, agents: Sequence[str]) -> float:
        """0 unless the move is a mistake."""
        best = found._replace(value=found.value + found.loss)
        cost = self.chance(decision, best, agents) - self.chance(decision, found, agents)
        return cost if cost >= _MIN_COST and found.loss >= _CLEARLY * found.noise else 0.0


def can_review(game: Game) -> bool:
    return bool(game.determinization and game.champions)


def check_reviewable(game: Game) -> None:
    if not can_review(game):
        lacking = "a determinization, and a champion to guide the search"
        raise RecordError(f"a game of {game.title} cannot be reviewed: that takes {lacking}")


def review(
    replay: Replay, seat: int, *, on_progress: Callable[[int, int], object] = lambda *_: None
) -> Review:
    """The same for the same record. `on_progress` gets the decisions done, and their total."""
    seat = whole_number("seat", seat, 0, replay.options.players - 1)
    check_reviewable(replay.game)
    replay = _played_to_win(replay)
    reviewer, names = Reviewer(replay.game, replay.options), replay.game.moves
    decisions = list(_decisions(replay, seat))
    judged = decisions[:: ceil(len(decisions) / MAX_DECISIONS) or 1]

    chances, mistakes, solved = {}, [], []
    verdicts: dict[tuple[bytes, int], Criticism] = {}  # An endgame may go round in circles.
    for done, decision in enumerate(judged):
        on_progress(done, len(judged))
        number, seen, _, made = decision
        key = np.delete(seen, replay.game.layout.traces).tobytes(), made
        found = verdicts[key] = verdicts.get(key) or reviewer.judge(decision)
        chances[number] = round(reviewer.chance(decision, found, replay.agents), 3)
        solved += [number] * (not found.noise)
        if cost := reviewer.cost(decision, found, replay.agents):
            mistakes.append(Mistake(number, names[made], names[found.best], round(cost, 3)))

    if replay.result.ending == "finished" and replay.result.rewards:
        result = chance_of(replay.result.rewards[seat], replay.options)
        chances[len(replay.moves)] = round(result, 3)
    mistakes = sorted(mistakes, key=lambda mistake: -mistake.cost)[:MAX_MISTAKES]
    counts = len(judged), len(decisions)
    return Review(seat, stake_of(replay.options), [*chances.items()], mistakes, solved, *counts)


def _played_to_win(replay: Replay) -> Replay:
    """Points are no chance, so a game for points is reviewed as one for the lowest total."""
    if not (rules := replay.options.rules_for_winning()):
        return replay
    changes = {"rules": rules_of(replay.options) | rules, "result": None}
    return Replay(replay.record.model_copy(update=changes))


def _decisions(replay: Replay, seat: int) -> Iterator[Decision]:
    games = (playing for playing, _ in replay.steps())
    for number, (move, playing) in enumerate(zip(replay.moves, games, strict=False), 1):
        if playing.turn == seat and np.count_nonzero(playing.mask) > 1:
            yield Decision(number, *playing.observe(seat), replay.game.moves.index(move))


def review_in_words(replay: Replay, found: Review, language: str) -> dict[str, Any]:
    """As the page is told it. Each move is worded as it was offered at its moment."""
    wanted = {0, *(m.number - before for m in found.mistakes for before in (0, 1))}
    moments = enumerate(islice(watch(replay), max(wanted) + 1))
    scenes = {number: seen.scenes(found.seat) for number, seen in moments if number in wanted}
    mistakes = []
    for mistake in found.mistakes:
        says = Narrator(scenes[mistake.number - 1][-1], language)
        moved = [card for event in scenes[mistake.number][0].events for card in event.cards]
        moves = {"made": mistake.made, "advised": mistake.advised}
        marks = {key: _meant_by(says.scene, move, moved) for key, move in moves.items()}
        labels = {key: says.offer(move) for key, move in moves.items()}
        facts = {"marks": marks, "is_exact": mistake.number in found.solved}
        mistakes.append(mistake._asdict() | labels | facts)
    says = Narrator(scenes[0][-1], language)
    return {
        "seat": found.seat,
        "title": says.word(f"review {found.stake}", who=says.who(found.seat)),
        "adviser": says.word("search"),
        "caveat": " ".join([phrase("estimate", language), *_sampled(found, language)]),
        "chances": found.chances,
        "mistakes": mistakes,
    }


def _meant_by(scene: Scene, move: str, preferred: list[str]) -> dict[str, list[int]]:
    """By zone, the indices of the cards that a move takes. A heap counts as one card."""
    offer, seat = scene.game.presenter.offer(scene, move), scene.seats[scene.turn or 0]
    zone, cards = ("hand", seat.hand) if seat.hand else ("up", seat.up)
    fitting = [index for index, card in enumerate(cards) if offer.card in (card, rank_of(card))]
    fitting.sort(key=lambda index: cards[index] not in preferred)
    return {zone: fitting[: offer.copies]} | ({offer.place: [0]} if offer.place else {})


def review_as_text(replay: Replay, found: Review, language: str = "en") -> str:
    """A bar for each chance, the costliest moves, and what kind of estimate it is."""
    told, word = review_in_words(replay, found, language), partial(phrase, language=language)
    marked = {mistake.number for mistake in found.mistakes}
    lines = [told["title"], f"{word('move column'):>6}"]
    for number, chance in found.chances:
        bar = f"{'#' * round(_BAR * chance):.<{_BAR}}"
        lines.append(f"{number:6}  {bar} {chance:4.0%}" + "  <" * (number in marked))
    lines += ["", word("costliest" if found.mistakes else "no mistakes")]
    for mistake in told["mistakes"]:
        key = "exact mistake" if mistake["is_exact"] else "mistake"
        lines.append("  " + word(key, **mistake | {"cost": round(100 * mistake["cost"])}))
    return "\n".join([*lines, *_sampled(found, language), "", word("estimate")])


def _sampled(found: Review, language: str) -> list[str]:
    sentence = phrase("sampled", language, judged=found.judged, decisions=found.decisions)
    return [sentence] if found.judged < found.decisions else []
