"""Results go by what the table rewards, which is not always a first place."""

import csv
import io
from dataclasses import replace

import kuhn_poker
import numpy as np
import pytest

from vandtia_env import Record, evaluate, register_game, tournament
from vandtia_env.arena.statistics import Evidence, Scale
from vandtia_env.authoring import Options

SHITHEAD = {"game": "vandtia", "players": 4, "preset": "shithead"}


class Caller:
    """In Kuhn poker it never folds, so it wins half of all hands against `Careful`, and pays."""

    batched = True

    def act(self, observation):
        return np.full(len(observation["action_mask"]), kuhn_poker.BET)


class Careful:
    """It folds a jack, so it wins fewer hands than `Caller`, and more chips."""

    batched = True

    def act(self, observation):
        return 1 - observation["observation"][:, kuhn_poker.AT.card]


def test_in_shithead_the_text_leads_with_the_last_places(tmp_path):
    result = evaluate("heuristic", games=60, records=tmp_path, **SHITHEAD)
    records = map(Record.load, tmp_path.iterdir())
    last = np.mean([r.result.rewards[r.agents.index("heuristic")] == -1 for r in records])
    assert result.last_ci95[0] < result.last_rate == pytest.approx(last)
    assert str(result).startswith(f"heuristic comes last in {last:.1%} of games against greedy")
    assert f"It wins {result.win_rate:.1%}" in str(result)


@pytest.mark.parametrize(
    ("table", "lead"),
    [
        ({"game": "vandtia", "players": 3}, "wins"),
        ({"game": "vandtia", "players": 3, "play_to_last": True}, "gets a mean reward"),
        ({"game": "vandatta", "deals": 2}, "wins"),
        ({"game": "vandatta", "reward": "points"}, "gets a mean reward"),
        ({"game": "kuhn"}, "gets a mean reward"),
    ],
)
def test_the_text_leads_with_what_the_table_rewards(table, lead):
    result = evaluate("random", "random", games=4, **table)
    assert str(result).startswith(f"random {lead}")
    assert result.last_rate is None


@pytest.mark.slow
def test_the_champion_is_ahead_in_shithead_though_it_comes_first_less_often():
    result = evaluate("champion:2", until_clear=True, games=4_000, **SHITHEAD)
    assert (result.verdict, result.win_rate < result.even_share) == ("stronger", True)
    standings = tournament(["greedy", "champion:2"], games=1_000, **SHITHEAD)
    first, second = standings.ratings
    assert (first.agent, first.ci95[0] > second.ci95[1]) == ("champion:2", True)
    pair, row = standings.pairs[0], next(csv.DictReader(io.StringIO(standings.to_csv())))
    assert "Last places of the row" in str(standings)
    assert f"{100 * pair.last_rate:.1f} ±" in str(standings)
    assert float(row["last_rate"]) == pytest.approx(pair.last_rate, abs=1e-6)
    assert b"Last places" in standings.heat_map("svg")


def test_in_a_game_from_outside_chips_count_and_not_hands():
    result = evaluate(Careful(), Caller(), game="kuhn", until_clear=True)
    assert (result.verdict, result.reward_ci95[0] > 0) == ("stronger", True)
    standings = tournament([Caller(), Careful()], game="kuhn", games=4_000)
    first, second = standings.ratings
    assert (first.agent, first.ci95[0] > second.ci95[1]) == ("Careful", True)
    assert f"{standings.pairs[0].mean_reward:+.3f} ±" in str(standings)
    assert sum(seat.mean_reward for seat in standings.seats) == pytest.approx(0)


@pytest.mark.slow
def test_a_game_that_does_not_state_its_largest_reward_is_judged_alike():
    register_game(replace(kuhn_poker.GAME, name="unstated", options=Options))
    stated, unstated = (
        tournament([Caller(), Careful()], game=name, games=1_000) for name in ("kuhn", "unstated")
    )
    assert stated.ratings == unstated.ratings
    assert evaluate(Caller(), Careful(), game="unstated", until_clear=True).verdict == "weaker"


def test_a_match_that_stops_early_allows_for_that_in_its_reward():
    early = evaluate("heuristic", game="vandatta", reward="points", until_clear=True)
    fixed = evaluate("heuristic", game="vandatta", reward="points", games=early.games)
    assert early.mean_reward == fixed.mean_reward
    assert 0 < early.reward_ci95[0] < fixed.reward_ci95[0]


def test_even_rewards_that_are_lopsided_seldom_give_a_verdict():
    rng, verdicts = np.random.default_rng(0), 0
    for _ in range(100):
        evidence, looks = Evidence(Scale(-1, 1)), rng.choice([-9.0, *[1.0] * 9], (10, 250))
        verdicts += any(evidence.add(more) or evidence.rules_out(0) for more in looks)
    assert verdicts <= 5


def test_ratings_that_rest_on_truncated_games_say_so():
    agents = ["greedy", "heuristic", "random"]
    result = tournament(agents, game="vandtia", games=100, max_moves=150)
    for entry in result.ratings:
        own = [pair.truncated for pair in result.pairs if pair.agent == entry.agent]
        assert (entry.truncated, entry.games) == (sum(own), 200)
        assert f"{entry.truncated} of 200" in str(result)
    note = f"ratings rest in part on truncated games ({result.truncated / 300:.1%})"
    assert note in str(result)
    assert note.encode() in result.heat_map("svg")
    assert "ratings rest" not in str(tournament(agents[:2], game="vandatta", games=100))


def test_a_game_without_greedy_is_measured_against_random():
    assert evaluate(Careful(), game="kuhn", games=4).against == "random"
