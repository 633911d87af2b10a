import json
from dataclasses import asdict

import numpy as np
import pytest

from vandtia_env import evaluate, load_agent
from vandtia_env.arena.sequential import Evidence
from vandtia_env.arena.statistics import share_interval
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
    """Vändtia's `greedy` rolls no rng, so against itself it wins each deal exactly once."""
    result = evaluate("greedy", "greedy", game="vandtia", games=100, players=3)
    assert (result.games, result.deals, result.truncated) == (102, 34, 0)
    assert result.win_rate == pytest.approx(1 / 3)
    assert result.mean_reward == pytest.approx(0)


def test_the_seed_decides_the_result_and_the_workers_do_not(game):
    def play(**settings):
        return evaluate("heuristic", "champion", game=game, games=2_600, players=4, **settings)

    assert play(seed=1, workers=1) == play(seed=1, workers=3)
    assert play(seed=1).mean_length != play(seed=2).mean_length


def test_truncated_games_are_counted_and_are_no_wins(game):
    result = evaluate("greedy", game=game, games=40, max_moves=4)
    assert (result.games, result.truncated, result.win_rate) == (40, 40, 0)
    assert "40 truncated" in str(result)


def test_an_object_with_act_plays_like_the_agent_that_it_wraps():
    watcher, told = Watcher("vandtia"), []
    result = evaluate(watcher, "heuristic", game="vandtia", games=20, on_progress=told.append)
    assert result.win_rate == evaluate("greedy", "heuristic", game="vandtia", games=20).win_rate
    assert (result.agent, sum(told)) == ("watcher", 20)
    assert watcher.seen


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


def test_the_command_prints_what_the_function_returns(vandtia, tmp_path):
    flags = ["--against", "random", "--players", 3, "--rule", "jokers", "--seed", 4]
    flags += ["--until-clear", "--records", "games", "--record-games", 2]
    printed = json.loads(vandtia("eval", "greedy", *flags, "--json").stdout)
    table = {"game": "vandtia", "players": 3, "jokers": True}
    result = evaluate("greedy", "random", seed=4, until_clear=True, **table)
    assert printed == json.loads(json.dumps(asdict(result)))
    assert {"win_rate", "ci95", "games", "truncated"} < printed.keys()
    assert len(list((tmp_path / "games").iterdir())) == 2


def test_the_command_speaks_plainly(vandtia):
    text = vandtia("eval", "greedy", "--game", "Vändåtta", "--games", 10).stdout
    assert "95% interval" in text
    assert "4 players: 12 games on 3 deals, 0 truncated" in text
    assert "no such file" in vandtia("eval", "lost.safetensors", status=2).stderr
