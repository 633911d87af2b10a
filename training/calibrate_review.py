"""Whether the review's chances come true, and how often it calls a best move a mistake.

python training/calibrate_review.py
python training/calibrate_review.py --fit --seed 1
"""

from collections import Counter
from collections.abc import Iterator
from itertools import count, islice
from typing import Any, NamedTuple

import numpy as np
import typer
from scipy.optimize import minimize

from vandtia_env import load_agent
from vandtia_env.agents.search.critic import Criticism
from vandtia_env.engine.game import find_game
from vandtia_env.engine.state import RUNNING
from vandtia_env.play.chances import CALIBRATION, RATED, chance_of, kind_of, terms_of
from vandtia_env.play.review import Decision, Reviewer
from vandtia_env.runner.single import SingleGame

TABLES: dict[str, tuple[str, list[int], dict[str, Any]]] = {
    "Vändtia, 2": ("vandtia", [2], {}),
    "Vändtia, 3 to 5": ("vandtia", [3, 4, 5], {}),
    "Shithead, 2": ("vandtia", [2], {"preset": "shithead"}),
    "Shithead, 3 to 5": ("vandtia", [3, 4, 5], {"preset": "shithead"}),
    "`play_to_last`, 3 to 5": ("vandtia", [3, 4, 5], {"play_to_last": True}),
    "Vändåtta, 2": ("vandatta", [2], {}),
    "Vändåtta, 3 to 5": ("vandatta", [3, 4, 5], {}),
    "`deals=3`, 3 to 5": ("vandatta", [3, 4, 5], {"deals": 3}),
}
EQUALS = ["greedy", "heuristic", "champion"]
ANY = ["random", *EQUALS, "search:60"]
SHARE_JUDGED = 0.02
"""Of the decisions. Those of one game share its result, so a few tell nearly as much as all."""
PULL = 0.1
HEADING = "# From training/calibrate_review.py --fit: weights for `terms_of` in chances.py.\n"


class Sample(NamedTuple):
    game: int
    reviewer: Reviewer
    decision: Decision
    found: Criticism
    agents: list[str]
    seat: int
    won: float
    """As the table pays: joint winners share, and so does everybody in a truncated game."""

    def is_mistake(self, found: Criticism | None = None) -> bool:
        return self.reviewer.cost(self.decision, found or self.found, self.agents) > 0


def samples(table: str, seed: int) -> Iterator[Sample]:
    """Every other game has one agent in all seats. In the rest, each seat's is drawn."""
    name, sizes, rules = TABLES[table]
    game, rng = find_game(name, rules), np.random.default_rng(seed)
    agents = {name: load_agent(name, game=game, seed=seed) for name in ANY}
    tables = [game.parse_options(rules | {"players": n}) for n in sizes]
    limited = [it.model_copy(update={"max_moves": 1_000 * it.deal_count}) for it in tables]
    reviewers = [Reviewer(game, options) for options in limited]
    for number in count():
        reviewer = reviewers[rng.integers(len(reviewers))]
        players = reviewer.options.players
        names = rng.choice(ANY, players).tolist() if number % 2 else [rng.choice(EQUALS)] * players
        playing, picked = SingleGame(game, reviewer.options), []
        playing.start(int(rng.integers(2**62)))
        while playing.status == RUNNING:
            seat, move = playing.turn, playing.ask(agents[names[playing.turn]])
            if np.count_nonzero(playing.mask) > 1 and rng.random() < SHARE_JUDGED:
                decision = Decision(len(playing.actions) + 1, *playing.observe(seat), move)
                picked.append((seat, decision))
            playing.play(move)
        rewards = playing.collect_rewards()
        for seat, decision in picked:
            won = chance_of(rewards[seat], reviewer.options)
            yield Sample(number, reviewer, decision, reviewer.judge(decision), names, seat, won)


def fitted(found: list[Sample]) -> str:
    """A section of calibration.toml. Solved endgames keep their chances, so are left out."""
    reviewer = found[0].reviewer
    rows: dict[str, list[list[float]]] = {name: [] for name in RATED}
    for it in found:
        own, rivals = it.reviewer.sides(it.decision, it.agents)
        if it.found.noise:
            terms = terms_of(chance_of(it.found.value, it.reviewer.options), rivals)
            rows[own].append([*terms, it.won])
    lines = (f"{name} = {regression(np.array(it))}" for name, it in rows.items())
    return "\n".join([f'["{kind_of(reviewer.game, reviewer.options)}"]', *lines, ""])


def regression(rows: Any) -> list[float]:
    """Logistic, of the last column on the others. A little pulls it towards changing nothing."""
    terms, won, unchanged = rows[:, :-1], rows[:, -1], np.eye(rows.shape[1] - 1)[0]

    def loss(weights: Any) -> float:
        logits, pull = terms @ weights, PULL * np.sum((weights - unchanged) ** 2)
        return float(np.sum(np.logaddexp(0, logits) - won * logits) + pull)

    return minimize(loss, unchanged).x.round(2).tolist()


def row(label: str, found: list[Sample], fewest: int = 0) -> str:
    """For each tenth, the points by which more were won than the review said, with a 95% margin."""
    said = np.array([it.reviewer.chance(it.decision, it.found, it.agents) for it in found])
    gaps = 100 * (np.array([it.won for it in found]) - said)
    _, games = np.unique([hash((it.reviewer, it.game)) for it in found], return_inverse=True)
    cells = []
    for tenth in range(10):
        here, cell = np.minimum(10 * said, 9).astype(int) == tenth, ""
        if here.sum() > fewest:
            gap = gaps[here].mean()
            by_game = np.bincount(games[here], gaps[here] - gap)
            cell = f"{gap:+.1f} ± {1.96 * np.linalg.norm(by_game) / here.sum():.1f}"
        cells.append(cell)
    return f"| {label} | {len(set(games)):,} | {len(found):,} | {' | '.join(cells)} |"


def false_alarms(found: list[Sample]) -> str:
    """Solved endgames are judged again by the search alone, as larger ones would be."""
    solved = [it for it in found if not it.found.noise]
    calls = Counter(
        (it.found.loss < 1e-6, it.is_mistake(it.reviewer.judge(it.decision, 0))) for it in solved
    )
    best, others = (
        f"{calls[k, True]:,} of {calls[k, True] + calls[k, False]:,}" for k in (True, False)
    )
    return f"Without `solve`, it calls {best} best moves mistakes, and {others} others."


def report(by_table: dict[str, list[Sample]]) -> None:
    for table, found in by_table.items():
        print(row(table, found, len(found) // 40))
    found = [it for table in by_table.values() for it in table]
    print(row("All", found))
    print(row("Between equals", [it for it in found if len(set(it.agents)) == 1]))
    print(false_alarms(found))
    for agent in ANY:
        called = [it.is_mistake() for it in found if it.agents[it.seat] == agent]
        print(f"Mistakes of {agent}: {sum(called):,} in {len(called):,} decisions")


def main(positions: int = 20_000, seed: int = 2028, fit: bool = False) -> None:
    """`positions` is for each table. --fit writes the calibration; check it with another seed."""
    by_table = {table: list(islice(samples(table, seed), positions)) for table in TABLES}
    if fit:
        CALIBRATION.write_text("\n".join([HEADING, *map(fitted, by_table.values())]), "utf-8")
    else:
        report(by_table)


if __name__ == "__main__":
    typer.run(main)
