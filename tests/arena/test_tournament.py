import csv
import io
import json

import numpy as np
import pytest
from command_line import run
from PIL import Image

from vandtia_env import evaluate, load_agent
from vandtia_env.arena.statistics import fit_ratings
from vandtia_env.arena.tournaments import pairings, tournament
from vandtia_env.errors import InputError

AGENTS = ["greedy", "heuristic", "random"]


@pytest.mark.parametrize("players", [2, 3])
def test_a_tournament_ranks_agents_by_the_matches_that_evaluate_plays(game, players):
    table = {"game": game, "players": players, "games": 1_200, "seed": 3}
    result = tournament(AGENTS, workers=1, **table)
    assert [entry.agent for entry in result.ratings] == ["heuristic", "greedy", "random"]
    assert sum(entry.rating for entry in result.ratings) == pytest.approx(0, abs=1e-6)
    assert result.result("greedy", "random") == evaluate("greedy", "random", **table)
    assert len(result.pairs) == 6
    assert result.games == 1_200 * (3 if players == 2 else 6)
    won = sum(seat.win_rate for seat in result.seats)
    assert won == pytest.approx(1 - result.truncated / result.games)
    assert result == tournament(AGENTS, workers=3, **table)


def test_with_two_players_a_match_is_read_from_both_sides():
    result = tournament(["greedy", "random"], game="vandtia", games=500, max_moves=150)
    one, other = result.pairs
    assert 0 < one.truncated == other.truncated == result.truncated
    assert one.win_rate + other.win_rate == pytest.approx(1 - one.truncated / 500)
    assert one.mean_reward == -other.mean_reward


@pytest.mark.slow
def test_the_first_seat_has_an_edge_in_vandatta():
    first, *_, last = tournament(["greedy", "greedy"], game="vandatta", games=20_000).seats
    assert first.ci95[0] > 0.25 > last.ci95[1]


@pytest.mark.parametrize("players", [2, 4])
def test_about_95_percent_of_rating_intervals_hold_the_true_rating(players):
    """Each deal has one draw of luck for all the pairs, as it has in a tournament."""
    truth, pairs = np.array([-150, 30, 120]), pairings(3, players)
    probabilities = np.array(
        [10 ** ((truth[a] - truth[b]) / 400) / (players - 1) for a, b in pairs]
    )
    rng, held = np.random.default_rng(0), []
    for _ in range(400):
        shares = (rng.random(1_000) < (probabilities / (1 + probabilities))[:, None]).astype(float)
        ratings, margins = fit_ratings(pairs, shares, 1 / players)
        held.append(abs(ratings - truth) < margins)
    assert 0.92 < np.min(np.mean(held, axis=0)) <= np.max(np.mean(held, axis=0)) < 0.98


def test_an_agent_that_wins_every_game_has_a_finite_rating():
    ratings, margins = fit_ratings([(0, 1)], np.ones((1, 1_000)), even_share=0.5)
    assert 0 < margins[0] < ratings[0] < 1_000


def test_a_dict_names_the_players():
    result = tournament({"old": "greedy", "new": "heuristic"}, game="vandatta", games=400)
    assert [entry.agent for entry in result.ratings] == ["new", "old"]
    assert result.result("new", "old").win_rate > 0.25


def test_truncated_games_are_stated_in_the_text_and_the_csv():
    result = tournament(["greedy", "random"], game="vandtia", games=200, max_moves=100)
    pair, row = result.pairs[0], next(csv.DictReader(io.StringIO(result.to_csv())))
    assert pair.finished_win_rate == pytest.approx(pair.win_rate * 200 / (200 - pair.truncated))
    assert float(row["finished_win_rate"]) == pytest.approx(pair.finished_win_rate)
    assert f"{100 * pair.win_rate:.1f}* ±" in str(result)
    assert f"{100 * pair.finished_win_rate:.1f} ±" in str(result)
    assert sum(seat.finished_win_rate for seat in result.seats) == pytest.approx(1)
    stalled = tournament(["greedy", "random"], game="vandtia", games=2, max_moves=1)
    assert stalled.to_csv().endswith(",,,\n")
    assert "none" in str(stalled)


@pytest.mark.slow
def test_names_stay_text_and_apart():
    agent = load_agent("champion", game="vandtia")
    agent.name = "=[red]$\\x$\x1b[2J"
    result = tournament([agent, agent], game="vandtia", games=10)
    assert agent.name == "=[red]$\\x$\x1b[2J"
    assert "=[red]$\\x$?[2J #2" in str(result)
    rows = list(csv.DictReader(io.StringIO(result.to_csv())))
    assert {row["agent"] for row in rows} == {"'=[red]$\\x$?[2J", "'=[red]$\\x$?[2J #2"}
    assert result.heat_map("svg").startswith(b"<?xml")


@pytest.mark.parametrize("agents", [["greedy"], "greedy", ["greedy"] * 41])
def test_a_tournament_needs_a_list_of_agents(agents):
    with pytest.raises(InputError, match="2 to 40 agents"):
        tournament(agents, game="vandtia")


@pytest.mark.slow
def test_the_command_prints_and_saves_the_same_figures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = ["--csv", "out/pairs.csv", "--heat-map", "out/pairs.PNG"]
    text = run("tournament", *AGENTS, "--games", 200, *files).stdout
    data = json.loads(run("tournament", *AGENTS, "--games", 200, "--json").stdout)
    rows = list(csv.DictReader((tmp_path / "out/pairs.csv").read_text().splitlines()))
    assert len(rows) == 6
    for row, pair in zip(rows, data["pairs"], strict=True):
        assert (row["agent"], row["against"]) == (pair["agent"], pair["against"])
        assert float(row["win_rate"]) == pytest.approx(pair["win_rate"])
        assert f"{100 * pair['win_rate']:.1f} ±" in text
    assert Image.open(tmp_path / "out/pairs.PNG").format == "PNG"


@pytest.mark.parametrize(
    ("flags", "cause"), [(["--heat-map", "map.txt"], "picture format"), (["--csv", "."], "folder")]
)
def test_a_file_that_cannot_be_saved_is_refused_before_any_game(flags, cause):
    result = run("tournament", *AGENTS, *flags, status=2)
    assert cause in result.stderr
    assert not result.stdout
