"""The review of a game."""

import json
import runpy
import tomllib
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from clients import deal, held_reviews, new_client
from command_line import run
from training_scripts import FOLDER

from vandtia_env import load_agent, solve, vandatta_v0
from vandtia_env.envs.records import Record
from vandtia_env.envs.replaying import Replay
from vandtia_env.play import review as reviewing
from vandtia_env.play import review_jobs
from vandtia_env.play.chances import CALIBRATION, calibrated
from vandtia_env.play.review import review, review_as_text

pytestmark = pytest.mark.slow

RECORD = json.loads((Path(__file__).parents[1] / "fixtures" / "record_vandtia.json").read_text())


def recorded(seats, moves, pile="4", **rules):
    data = {"game": "vandtia", "players": len(seats), "rules": rules, "moves": moves}
    agents = ["you"] + ["greedy"] * (len(seats) - 1)
    return Record.from_data(data | {"agents": agents, "start": {"pile": pile, "seats": seats}}, "")


KNOWN_ACE = {"hand": "A", "known": "A"}
BLUNDER = recorded([{"hand": "9 9"}, KNOWN_ACE], ["play 9x1", "play Ax1"])


def test_throwing_away_a_sure_win_costs_all_of_it():
    found = review(Replay(BLUNDER), 0)
    assert found.mistakes == [(1, "play 9x1", "play 9x2", 1.0)]
    assert found.chances == [(1, 0.0), (2, 0.0)]


def test_the_best_move_is_no_mistake():
    replay = Replay(recorded([{"hand": "9 9"}, KNOWN_ACE], ["play 9x2"]))
    found = review(replay, 0)
    assert (found.mistakes, found.chances) == ([], [(1, 1.0)])
    assert "Inget drag var ett klart misstag" in review_as_text(replay, found, "sv")


def test_a_chance_is_that_of_the_unseen_cards_and_not_of_those_that_were_there():
    """The other seat wins if it flips the ace, and not if it is the 3 under our own cards."""
    chances = []
    for theirs, ours in ("A3", "3A"):
        seats = [{"hand": "9 9", "down": ours}, {"down": theirs}]
        [(_, chance)] = review(Replay(recorded(seats, ["play 9x2"])), 0).chances
        chances.append(chance)
    assert chances[0] == chances[1] == pytest.approx(0.5, abs=0.08)


def test_a_solved_endgame_gets_the_values_of_solve():
    seats = [
        {"hand": "5 K", "known": "5 K", "down": "3"},
        {"hand": "9", "known": "9", "down": "A 4"},
    ]
    values = solve({"pile": "4", "seats": seats})
    replay = Replay(recorded(seats, ["play Kx1"]))
    found = review(replay, 0)
    cost = (values["play 5x1"] - values["play Kx1"]) / 2
    assert found.chances == [(1, round((1 + values["play Kx1"]) / 2, 3))]
    assert (found.solved, found.mistakes) == ([1], [(1, "play Kx1", "play 5x1", round(cost, 3))])
    assert "33 percentage points better, in a solved endgame" in review_as_text(replay, found)


@pytest.mark.parametrize(
    ("rules", "title"),
    [
        ({"preset": "shithead", "glass_card": "3"}, "Chances of not coming last: You"),
        ({"play_to_last": True}, "Chances of finishing ahead of an opponent: You"),
    ],
)
def test_the_chances_are_of_what_the_table_pays_for(rules, title):
    seats = [{"hand": "9 9"}, KNOWN_ACE, KNOWN_ACE]
    replay = Replay(recorded(seats, ["play 9x1", "play Ax1", "play Ax1"], **rules))
    found = review(replay, 0)
    assert found.mistakes == [(1, "play 9x1", "play 9x2", 1.0)]
    assert review_as_text(replay, found).startswith(title)


def played(moves, **rules):
    env, agent = vandatta_v0.env(players=2, **rules), load_agent("greedy", game="vandatta", seed=0)
    env.reset(seed=3)
    for _ in range(moves):
        env.step(agent.act(env.last()[0]))
    return env.record()


def test_a_game_for_points_is_reviewed_as_one_for_the_win():
    found = review(Replay(played(6, reward="points")), 0)
    assert (found.stake, found.judged > 0) == ("win", True)
    assert found == review(Replay(played(6)), 0)


def test_the_strength_of_built_in_agents_counts_and_that_of_a_person_does_not():
    def first_chance(*agents):
        return review(Replay(played(1).model_copy(update={"agents": agents})), 0).chances[0][1]

    even = first_chance("you", "champion")
    assert first_chance("greedy", "champion") + 0.25 < even < first_chance("search:60", "greedy")
    assert even == first_chance("you", "greedy") == pytest.approx(0.5, abs=0.15)


def test_of_a_long_game_some_decisions_are_examined_and_the_progress_is_told(monkeypatch):
    monkeypatch.setattr(reviewing, "MAX_DECISIONS", 3)
    replay, told = Replay(Record.from_data(RECORD, "")), []
    found = review(replay, 0, on_progress=lambda *progress: told.append(progress))
    assert told == [(0, 3), (1, 3), (2, 3)]
    assert f"3 of the {found.decisions} decisions" in review_as_text(replay, found)


@pytest.fixture(scope="module")
def fresh_games():
    samples = runpy.run_path(str(FOLDER / "calibrate_review.py"))["samples"]
    return list(islice(samples("Shithead, 2", seed=5), 600))


def test_the_chances_come_true_on_fresh_games(fresh_games):
    """Coarsely, as the sample is small. training/calibrate_review.py checks each tenth."""
    said = np.array([it.reviewer.chance(it.decision, it.found, it.agents) for it in fresh_games])
    won = np.array([it.won for it in fresh_games])
    for low, high in ((0, 0.25), (0.25, 0.75), (0.75, 1)):
        here = (low <= said) & (said <= high)
        assert here.sum() > 60
        assert won[here].mean() == pytest.approx(said[here].mean(), abs=0.08)


def test_a_better_position_gives_a_person_a_higher_chance():
    for kind in tomllib.loads(CALIBRATION.read_text("utf-8")):
        chances = [calibrated(p, kind, "heuristic", ["heuristic"]) for p in np.linspace(0, 1, 51)]
        assert (chances == sorted(chances), chances[0] < 0.01, chances[-1] > 0.99) == (True,) * 3


def test_a_loss_within_the_noise_is_no_mistake(fresh_games):
    losses = [it for it in fresh_games if it.found.loss > 0.05]
    called = [it.found for it in losses if it.is_mistake()]
    assert 0 < len(called) < len(losses)
    assert all(found.loss >= 2.5 * found.noise for found in called)


def test_replay_prints_the_review(tmp_path):
    BLUNDER.save(tmp_path / "game.json")
    text = run("replay", tmp_path / "game.json", "--review").stdout
    assert "Move 1: Play 9. Play 9 9 was about 100 percentage points better" in text
    assert "This is an estimate, by search from what the player could see." in text


def test_the_server_makes_a_review_once_and_answers_others_meanwhile(tmp_path):
    client = new_client(tmp_path)
    with held_reviews() as held, ThreadPoolExecutor() as threads:
        waiting = threads.submit(client.application.test_client().post, "/api/reviews", json=RECORD)
        held.has_begun.wait()
        polled = client.post("/api/reviews?poll", json=RECORD)
        assert (polled.status_code, polled.json["done"], polled.json["total"] > 1) == (202, 1, True)
        assert client.get(f"{deal(client)}/hint").status_code == 200
        held.may_go_on.set()
        told = waiting.result().json
        again = client.post("/api/reviews?poll&seat=0&language=sv", json=RECORD).json
    assert (again["chances"], again["title"][:5]) == (told["chances"], "Vinst")
    assert held.seats == [0]


def test_a_review_that_has_failed_is_tried_again(tmp_path, monkeypatch):
    client, body = new_client(tmp_path), json.loads(BLUNDER.to_json())
    with monkeypatch.context() as patch:
        patch.setattr(review_jobs, "review", lambda *_, **__: 1 / 0)
        assert client.post("/api/reviews", json=body).status_code == 500
    assert client.post("/api/reviews", json=body).json["chances"] == [[1, 0], [2, 0]]
