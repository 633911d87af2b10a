import json
from dataclasses import asdict

import numpy as np
import pytest
from command_line import run

from vandtia_env import evaluate, load_agent, vandtia_v0
from vandtia_env.arena.statistics import Evidence, share_interval
from vandtia_env.envs.records import Record
from vandtia_env.errors import InputError


class Watcher:
    """A user's agent that plays as `greedy` does, and notes what it is shown."""

    def __init__(self, game, name="watcher"):
        self.name, self.seen, self.greedy = name, [], load_agent("greedy", game=game, seed=0)

    def act(self, observation):
        self.seen.append(observation["observation"])
        return self.greedy.act(observation)


def test_greedy_beats_random_as_often_as_it_always_has():
    result = evaluate("greedy", "random", game="vandtia", games=4_000)
    assert result.ci95[0] < 0.934 < result.ci95[1]
    assert result.mean_reward == pytest.approx(2 * result.win_rate - 1, abs=0.01)


def test_every_deal_is_played_from_every_seat():
    """Vändtia's `greedy` has no randomness, so against itself it wins each deal exactly once."""
    result = evaluate("greedy", "greedy", game="vandtia", games=100, players=3)
    assert (result.games, result.deals, result.truncated) == (102, 34, 0)
    assert result.win_rate == pytest.approx(1 / 3)
    assert result.mean_reward == pytest.approx(0)


@pytest.mark.slow
def test_the_seed_decides_the_result_and_the_workers_do_not(game):
    def play(**settings):
        return evaluate("heuristic", "champion", game=game, games=2_600, players=4, **settings)

    assert play(seed=1, workers=1) == play(seed=1, workers=3)
    assert play(seed=1).mean_length != play(seed=2).mean_length


def test_truncated_games_are_counted_and_are_no_wins(game):
    result = evaluate("greedy", game=game, games=40, max_moves=4)
    assert (result.games, result.truncated, result.win_rate) == (40, 40, 0)
    assert "40 truncated" in str(result)


def test_truncated_games_that_move_the_figure_are_stated_beside_it(tmp_path):
    result = evaluate("heuristic", game="vandtia", games=60, max_moves=80, records=tmp_path)
    records = [Record.load(path) for path in tmp_path.iterdir()]
    finished = [record for record in records if record.result.winners]
    wins = sum(r.result.winners == [r.agents.index("heuristic")] for r in finished)
    assert 0 < result.truncated == 60 - len(finished)
    assert result.finished_win_rate == wins / len(finished) > result.win_rate
    assert f"of the {len(finished)} finished games it wins {wins / len(finished):.1%}" in str(
        result
    )
    whole = evaluate("heuristic", game="vandtia", games=60)
    assert (whole.finished_win_rate, "finished" in str(whole)) == (whole.win_rate, False)
    assert whole.finished_ci95 == pytest.approx(whole.ci95)


def test_about_95_percent_of_intervals_hold_the_rate_among_finished_games():
    rng, held = np.random.default_rng(0), []
    for _ in range(500):
        finished = rng.random((200, 2)) < rng.random((200, 1))
        wins = finished & (rng.random((200, 1)) < 0.6)
        low, high = share_interval(wins.mean(axis=1), finished.mean(axis=1))
        held.append(low <= 0.6 <= high)
    assert 0.92 <= np.mean(held) <= 0.98


def test_a_list_seats_one_agent_in_each_other_seat(tmp_path):
    watcher = Watcher("vandtia")
    result = evaluate("greedy", ["random", watcher], game="vandtia", games=3, records=tmp_path)
    assert (result.players, result.against) == (3, "random, watcher")
    records = [Record.load(path) for path in sorted(tmp_path.iterdir())]
    assert records[1].agents == ["watcher", "greedy", "random"]
    seats = [vandtia_v0.LAYOUT.decode(seen)["seat"] for seen in watcher.seen]
    assert set(seats) == {0, 1, 2}
    flags = "--against", "random", "--against", "greedy", "--games", 3, "--json"
    assert json.loads(run("eval", "greedy", *flags).stdout)["mean_length"] == result.mean_length
    with pytest.raises(InputError, match="a list of 3, not a list of 2"):
        evaluate("greedy", ["random", "greedy"], game="vandtia", players=4)


def test_two_matches_never_mix_their_records(tmp_path):
    class Rival(Watcher):
        def act(self, observation):
            if not self.seen:
                evaluate("random", game="vandtia", games=2, records=tmp_path)
            return super().act(observation)

    with pytest.raises(InputError, match="exists already"):
        evaluate(Rival("vandtia"), game="vandtia", games=4, records=tmp_path)
    assert ["random" in Record.load(path).agents for path in tmp_path.iterdir()] == [True, True]


def test_an_object_with_act_plays_like_the_agent_that_it_wraps():
    watcher, told = Watcher("vandtia"), []
    result = evaluate(watcher, "heuristic", game="vandtia", games=20, on_progress=told.append)
    assert result.win_rate == evaluate("greedy", "heuristic", game="vandtia", games=20).win_rate
    assert (result.agent, sum(told)) == ("watcher", 20)
    assert watcher.seen


@pytest.mark.slow
@pytest.mark.parametrize(("players", "deals"), [(2, 250), (4, 100)])
def test_about_95_percent_of_intervals_hold_the_even_share(players, deals):
    table = {"game": "vandatta", "players": players, "games": deals * players, "workers": 1}
    intervals = [evaluate("greedy", "greedy", seed=seed, **table).ci95 for seed in range(300)]
    held = np.mean([low <= 1 / players <= high for low, high in intervals])
    assert 0.92 <= held <= 0.98


def test_an_interval_has_width_even_without_spread():
    low, high = share_interval(np.ones(10))
    assert 0.6 < low < 0.75
    assert high == 1


def test_until_clear_stops_early_and_says_who_is_stronger(game):
    result = evaluate("heuristic", game=game, until_clear=True, workers=1)
    assert result.verdict == "stronger"
    assert result.games < 10_000
    assert result.even_share < result.ci95[0] < result.win_rate < result.ci95[1]
    assert result == evaluate("heuristic", game=game, until_clear=True, workers=4)
    assert evaluate("random", game=game, until_clear=True).verdict == "weaker"


def test_until_clear_does_not_mistake_stalled_games_for_losses():
    result = evaluate("greedy", game="vandatta", games=8_000, until_clear=True, max_moves=50)
    assert result.ci95[1] < result.even_share
    assert (result.verdict, result.games) == ("unclear", 8_000)


@pytest.mark.slow
def test_looking_again_and_again_misleads_a_fixed_interval_but_not_the_sequential_test():
    rng, fixed, sequential = np.random.default_rng(0), 0, 0
    for _ in range(200):
        shares, evidence = rng.binomial(2, 0.5, (40, 50)) / 2, Evidence()
        intervals = [share_interval(shares[: look + 1].ravel()) for look in range(40)]
        fixed += any(not low <= 0.5 <= high for low, high in intervals)
        sequential += any(evidence.add(more) or evidence.rules_out(0.5) for more in shares)
    assert sequential <= 10
    assert fixed > 30


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"games": 0}, "games must be"),
        ({"games": 2.5}, "games must be"),
        ({"workers": 0}, "workers must be"),
        ({"seed": -1}, "seed must be"),
        ({"players": 9}, "players"),
        ({"jokerz": True}, "did you mean 'jokers'"),
        ({"against": "gready"}, "did you mean 'greedy'"),
    ],
)
def test_bad_settings_are_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        evaluate("greedy", game="vandtia", **settings)


def test_records_are_the_games_that_were_counted(game, tmp_path):
    table = {"game": game, "players": 3, "games": 12}
    result = evaluate("heuristic", "random", records=tmp_path / "new", **table)
    assert result == evaluate("heuristic", "random", **table)
    records = [Record.load(path) for path in sorted((tmp_path / "new").iterdir())]
    assert [record.agents.index("heuristic") for record in records] == [0, 1, 2] * 4
    assert records[0].start == records[2].start != records[3].start
    wins = [record.result.winners == [record.agents.index("heuristic")] for record in records]
    assert np.mean(wins) == result.win_rate
    assert np.mean([len(record.moves) for record in records]) == result.mean_length
    with pytest.raises(InputError, match="holds the records of a match"):
        evaluate("greedy", records=tmp_path / "new", **table)


def test_the_command_prints_what_the_function_returns(tmp_path):
    flags = ["--against", "random", "--players", 3, "--rule", "jokers", "--seed", 4]
    flags += ["--until-clear", "--records", tmp_path / "games", "--record-games", 2]
    printed = json.loads(run("eval", "greedy", *flags, "--json").stdout)
    table = {"game": "vandtia", "players": 3, "jokers": True}
    result = evaluate("greedy", "random", seed=4, until_clear=True, **table)
    assert printed == json.loads(json.dumps(asdict(result)))
    assert {"win_rate", "ci95", "games", "truncated"} < printed.keys()
    assert len(list((tmp_path / "games").iterdir())) == 2


def test_the_command_speaks_plainly():
    text = run("eval", "greedy", "--game", "Vändåtta", "--games", 10).stdout
    assert "95% interval" in text
    assert "4 players: 12 games on 3 deals, 0 truncated" in text
    assert "no such file" in run("eval", "lost.safetensors", status=2).stderr
