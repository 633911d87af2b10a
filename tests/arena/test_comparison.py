"""`compare`, and the rewards that it rests on."""

import json
import math
import pickle
import shutil
from dataclasses import asdict
from statistics import fmean

import numpy as np
import pytest
from command_line import run as command

from vandtia_env import compare, evaluate, load_agent, tournament
from vandtia_env.arena.statistics import difference_interval
from vandtia_env.errors import InputError
from vandtia_env.support.files import shipped

TABLE = {"game": "vandtia", "max_moves": 300}


class Slipping:
    """`greedy`, but for a share of its moves, which are at random."""

    batched = True

    def __init__(self, share, seed):
        self.greedy, self.share = load_agent("greedy", game="vandtia"), share
        self.rng = np.random.default_rng(seed)

    def act(self, observation):
        masks = observation["action_mask"]
        at_random = (masks * self.rng.random(masks.shape)).argmax(axis=1)
        slips = self.rng.random(len(masks)) < self.share
        return np.where(slips, at_random, self.greedy.act(observation))


def width(interval):
    return interval[1] - interval[0]


@pytest.mark.parametrize("until_clear", [False, True])
def test_an_evaluation_has_each_games_reward_by_deal_and_seat(until_clear):
    result = evaluate("heuristic", game="vandatta", players=3, games=60, until_clear=until_clear)
    assert result.rewards.shape == (20, 3)
    assert result.rewards.mean() == result.mean_reward
    assert np.array_equal(pickle.loads(pickle.dumps(result)).rewards, result.rewards)
    assert "rewards" not in asdict(result)


def test_the_rewards_are_those_of_the_recorded_games(tmp_path):
    result = evaluate("heuristic", games=8, records=tmp_path, **TABLE)
    for (deal, seat), reward in np.ndenumerate(result.rewards):
        record = json.loads((tmp_path / f"deal-{deal:05}-seat-{seat}.json").read_text())
        assert record["result"]["rewards"][seat] == reward


def test_a_seed_gives_the_same_deals_to_a_slow_agent_and_in_a_tournament():
    class Slow(type(load_agent("greedy", game="vandtia"))):
        is_slow = True

    plain = evaluate("greedy", games=520, **TABLE).rewards
    assert np.array_equal(evaluate(Slow("vandtia", "greedy", 0), games=520, **TABLE).rewards, plain)
    pairs = tournament({"a": "greedy", "b": "greedy"}, games=520, **TABLE).pairs
    assert all(np.array_equal(pair.rewards, plain) for pair in pairs)


def test_each_side_plays_as_it_does_in_evaluate():
    table = {"game": "vandatta", "games": 600, "seed": 3, "lappen": "manual"}
    against = ["greedy", "random"]
    result = compare("heuristic", "random", against, **table)
    a, b = (evaluate(name, against, **table) for name in ("heuristic", "random"))
    assert (result.a_results, result.b_results) == ((a,), (b,))
    assert result.difference == pytest.approx(a.mean_reward - b.mean_reward)
    assert 0 < result.ci95[0] < result.difference < result.ci95[1]
    assert result.verdict == "stronger"
    assert compare("random", "heuristic", against, **table).verdict == "weaker"
    assert str(result).startswith("Clear: heuristic is stronger than random, against greedy, r")
    assert str(result).endswith("but not of training")


@pytest.mark.parametrize("games", [1, 200])
def test_an_agent_is_not_told_from_itself(games):
    result = compare("champion", "champion", games=games, **TABLE)
    assert (result.difference, result.verdict) == (0, "unclear")
    assert result.ci95[0] < 0 < result.ci95[1]


def test_pairing_the_deals_narrows_the_interval():
    result = compare("greedy", Slipping(1 / 20, 0), "heuristic", games=4_000, **TABLE)
    apart = math.hypot(*(width(it.reward_ci95) for it in result.a_results + result.b_results))
    assert width(result.ci95) < 0.85 * apart


@pytest.mark.slow
@pytest.mark.parametrize("runs", [1, 3])
def test_equal_sides_seldom_get_a_verdict(runs):
    """In a group, each has a skill of its own, as a run has. Cards alone would not explain that."""
    rng, verdicts = np.random.default_rng(0), []
    for seed in range(150):
        shares = rng.uniform(0, 0.6, (2, runs)) if runs > 1 else [[0.2], [0.2]]
        a, b = ([Slipping(share, rng.integers(2**31)) for share in side] for side in shares)
        verdicts.append(compare(a, b, games=300, seed=seed, game="vandtia", max_moves=200).verdict)
    assert 1 <= len(verdicts) - verdicts.count("unclear") <= 12


@pytest.mark.parametrize("training_luck", [0.05, 0.3])
@pytest.mark.parametrize("runs", [(1, 1), (3, 3), (3, 1), (2, 5)])
def test_the_interval_holds_the_true_difference_about_95_times_in_100(runs, training_luck):
    rng = np.random.default_rng(0)

    def side(mean, count, deals):
        luck = rng.normal(0, training_luck * (count > 1), (count, 1, 1))
        return mean + luck + deals + rng.normal(0, 1, (count, 400, 2))

    def holds():
        deals = rng.normal(0, 1, (400, 2))
        low, high = difference_interval(side(0.3, runs[0], deals), side(0.1, runs[1], deals))
        return low <= 0.2 <= high

    assert 0.93 <= fmean(holds() for _ in range(1_000)) <= 0.99


@pytest.fixture
def runs(here):
    for name in ("old-1", "old-2", "new-1", "new-2", "new-3"):
        file = "vandtia_v0" if "old" in name else "vandtia-2-two"
        (here / name).mkdir()
        shutil.copy(shipped("checkpoints") / f"{file}.safetensors", f"{name}/agent.safetensors")


def test_a_quoted_pattern_is_a_group(runs, caplog):
    flags = "--against", "heuristic", "--games", 20, "--rule", "max_moves=300"
    printed = json.loads(command("compare", "new-*", "old-?", *flags, "--json").stdout)
    listed = compare(
        ["new-1", "new-2", "new-3"], ["old-1", "old-2"], "heuristic", games=20, **TABLE
    )
    assert printed == json.loads(json.dumps(asdict(listed))) | {"a": "new-*", "b": "old-?"}
    assert "the same seed" in caplog.text
    assert "and of training new-*\n" in command("compare", "new-*", "greedy", *flags).stdout


def test_a_pattern_can_name_the_guides_of_a_search(runs):
    result = compare("search:5:old-*", "old-1", games=2, game="vandtia", max_moves=20)
    assert [it.agent for it in result.a_results] == ["search:5:old-1", "search:5:old-2"]


def test_the_text_leads_with_what_the_table_rewards():
    result = compare("heuristic", "greedy", game="vandtia", players=3, preset="shithead", games=30)
    assert f"heuristic comes last in {result.a_results[0].last_rate:.1%} and" in str(result)


@pytest.mark.parametrize(
    ("a", "b", "cause"),
    [
        ([], "greedy", "1 to 100 agents, not 0"),
        ("greedy", ["greedy"] * 101, "not 101"),
        ("greedy", "runs/none-*", "nothing matches"),
        ("greedy", ["greedy", "gready"], "did you mean 'greedy'"),
        ("greedy", "champion:1", "cannot see the rule low_card"),
    ],
)
def test_a_mistake_is_refused_before_any_game(a, b, cause):
    with pytest.raises(InputError, match=cause):
        compare(a, b, game="vandtia", low_card=7, on_progress=pytest.fail)
