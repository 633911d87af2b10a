import json
import tracemalloc

import numpy as np
import pytest
from command_line import run

from vandtia_env import load_agent, vandtia_v0
from vandtia_env.arena.collecting import collect
from vandtia_env.errors import InputError


class Diarist:
    """Plays as `greedy` does, and writes down each of its turns."""

    history, remembers = 3, True

    def __init__(self, game):
        self.greedy, self.turns = load_agent("greedy", game=game, seed=0), {}

    def act(self, observation):
        action = self.greedy.act(observation)
        self.turns.setdefault(observation["episode"], []).append(observation | {"action": action})
        return action


@pytest.mark.parametrize("forced", [False, True])
def test_the_rows_are_what_the_agent_saw_and_chose(game, forced):
    agent = Diarist(game)
    data = collect(agent, "random", game=game, games=3, players=3, history=3, forced=forced)
    assert np.array_equal(np.unique(data["episode"]), [0, 4, 8])
    assert np.array_equal(data["player"], data["episode"] % 3)
    for name in ("observation", "action_mask", "history", "action"):
        kept = [data[name][data["episode"] == episode].tolist() for episode in (0, 4, 8)]
        noted = [
            [np.asarray(t[name]).tolist() for t in turns if forced or t["action_mask"].sum() > 1]
            for turns in agent.turns.values()
        ]
        assert sorted(kept) == sorted(noted)


def test_each_seat_has_its_final_reward():
    data = collect("heuristic", game="vandtia", games=70, max_moves=90)
    episodes, first = np.unique(data["episode"], return_index=True)
    assert episodes.tolist() == list(range(140))
    assert np.array_equal(data["reward"], data["reward"][first][data["episode"]])
    rewards, truncated = (data[name][first].reshape(70, 2) for name in ("reward", "truncated"))
    assert {tuple(pair) for pair in rewards.tolist()} == {(1, -1), (-1, 1), (0, 0)}
    assert np.array_equal(truncated, rewards == 0)
    better = collect("heuristic", "random", game="vandtia", games=70)
    assert better["reward"].mean() > 0.5


def test_the_file_holds_the_arrays_and_says_its_game(tmp_path):
    flags = "--games", 5, "--players", 3, "--rule", "jokers", "--seed", 2
    said = run("collect", "random", *flags, "--out", tmp_path / "new" / "data.npz").stdout
    data = collect("random", game="vandtia", games=5, players=3, jokers=True, seed=2)
    assert f"{len(data['action']):,} decisions from 5 games" in said
    with np.load(tmp_path / "new" / "data.npz") as stored:
        assert {name: stored[name].tolist() for name in stored} == {
            name: array.tolist() for name, array in data.items()
        }
    about = json.loads(data["metadata"].item())
    assert about.items() >= {
        ("format_version", 1), ("game", "vandtia"), ("layout", vandtia_v0.LAYOUT.digest)
    }  # fmt: skip
    assert (about["players"], about["rules"]) == (3, {"jokers": True})
    assert [file.name for file in (tmp_path / "new").iterdir()] == ["data.npz"]


@pytest.mark.slow
def test_memory_does_not_grow_with_the_games(tmp_path):
    def peak(games):
        tracemalloc.start()
        told = []
        collect("greedy", game="vandatta", games=games, out=tmp_path / "d", on_progress=told.append)
        assert sum(told) == games
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(1)
    assert peak(1_500) < 1.5 * peak(200)


def test_a_mistake_is_found_before_any_game(tmp_path):
    agent = Diarist("vandtia")
    for settings, cause in [({"out": tmp_path}, "is a folder"), ({"games": 0}, "games must be")]:
        with pytest.raises(InputError, match=cause):
            collect(agent, game="vandtia", **settings)
    assert not agent.turns


def test_an_agent_that_never_had_a_choice_leaves_empty_arrays(tmp_path):
    data = collect(
        "random", "random", game="vandtia", games=1, max_moves=1, seed=2, out=tmp_path / "d.npz"
    )
    with np.load(tmp_path / "d.npz") as stored:
        assert (
            stored["action_mask"].shape == data["action_mask"].shape == (0, len(vandtia_v0.MOVES))
        )


@pytest.mark.parametrize("against", [None, "greedy"])
def test_a_networks_rows_have_its_policy_and_its_value(game, against):
    data = collect("champion", against, game=game, games=3, players=3, forced=True)
    policy, value = load_agent("champion", game=game).assess(data)
    assert (data["policy"].dtype, data["value"].dtype) == (np.float32, np.float32)
    assert data["policy"] == pytest.approx(policy, abs=1e-6)
    assert data["value"] == pytest.approx(value, abs=1e-6)
    assert "policy" not in collect("greedy", "champion", game=game, games=1)


def test_an_own_agents_rows_have_what_its_assess_said():
    class Counter(Diarist):
        def assess(self, observation):
            mask = observation["action_mask"]
            return mask / mask.sum(), int(observation["history"][-1, 0])

    data = collect(Counter("vandtia"), game="vandtia", games=2, history=3)
    assert data["policy"] == pytest.approx(
        data["action_mask"] / data["action_mask"].sum(1)[:, None]
    )
    assert data["value"].tolist() == data["history"][:, -1, 0].tolist()


@pytest.mark.slow
def test_searchs_rows_come_from_the_search_that_chose_the_move(game):
    data = collect("search:100", game=game, games=3, players=2, max_moves=200)
    guides, _ = load_agent("champion", game=game).assess(data)
    assert np.array_equal(data["policy"].argmax(axis=1), data["action"])
    assert not np.array_equal(guides.argmax(axis=1), data["action"])
    assert data["policy"].sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert not data["policy"][data["action_mask"] == 0].any()
    assert 0 < abs(data["value"]).max() <= 1
