"""`vandtia bench`: its arithmetic on a made-up clock, and that each part runs."""

import json
import subprocess
import sys

import kuhn_poker
import numpy as np
import pytest
from command_line import run

from vandtia_env import Features, load_agent, vandatta_v0
from vandtia_env.agents.network import softmax
from vandtia_env.bench import networks
from vandtia_env.bench.suite import Contender, compare
from vandtia_env.engine.game import find_game

BRIEFLY = "--rounds", "1", "--seconds", "0"


class Machine:
    """Its clock moves only as its contenders work."""

    def __init__(self):
        self.now, self.turns = 0.0, []

    def contender(self, name, moves, seconds):
        """Each call makes `moves` moves, in the next of `seconds`. Preparing takes long."""
        durations = iter(seconds)

        def work():
            self.now += next(durations)
            self.turns.append(name)
            return moves

        def prepare():
            self.now += 1_000
            return work

        return Contender(name, prepare)


@pytest.fixture
def machine(monkeypatch):
    made = Machine()
    monkeypatch.setattr("vandtia_env.bench.suite.perf_counter", lambda: made.now)
    return made


def test_the_ratio_is_the_median_of_the_rounds_ratios_after_warming_up(machine):
    ours = machine.contender("ours", 120, [500, 500, 1, 2, 6])  # 120, 60 and 20 a second.
    peer = machine.contender("peer", 60, [1, 1, 2, 10, 1])  # 30, 6 and 60.
    row = compare(vandatta_v0.GAME, "batch", ours, peer, rounds=3, seconds=0)
    assert (row.rate, row.peer_rate) == (60, 30)
    assert (row.ratio, row.ratio_range) == (4, (1 / 3, 10))
    assert machine.turns == ["ours", "peer"] * 5


def test_each_side_works_for_its_seconds_and_is_rated_by_the_time_that_it_took(machine):
    ours, peer = machine.contender("ours", 10, [2] * 7), machine.contender("peer", 2, [8] * 3)
    row = compare(vandatta_v0.GAME, "batch", ours, peer, rounds=1, seconds=5)
    assert (row.rate, row.peer_rate, row.ratio) == (5, 0.25, 20)
    assert machine.turns[-4:] == ["ours", "ours", "ours", "peer"]


@pytest.mark.slow
def test_bench_measures_ours_beside_a_peer_and_draws_it(vandtia, tmp_path):
    flags = "--game", "vandatta", *BRIEFLY, "--chart", "bilder/fart.png"
    parts = (word for part in ("aec", "network", "act", "vecenv") for word in ("--only", part))
    rows = json.loads(vandtia("bench", *parts, *flags, "--json").stdout)["comparisons"]
    assert [row["part"] for row in rows] == ["aec", "network", "network", "act", "vecenv"]
    assert all(row["rate"] > 0 < row["peer_rate"] for row in rows)
    assert (tmp_path / "bilder" / "fart.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_bench_measures_the_extras_beside_the_plain_batch():
    flags = "--game", "vandatta", *BRIEFLY, "--only", "extras", "--json"
    rows = json.loads(run("bench", *flags).stdout)["comparisons"]
    assert [(row["ours"], row["peer"]) for row in rows] == [
        (ours, "batch of 1,024")
        for ours in (
            "_v1 batch of 1,024",
            "batch of 1,024, history=16",
            "roll-outs of 30 from imagine",
        )
    ]
    assert all(row["rate"] > 0 < row["peer_rate"] for row in rows)


@pytest.mark.slow
def test_the_bare_layers_are_the_champions(game):
    session, inputs = networks.bare_graph(description := find_game(game))
    observations, masks = networks.decisions(description)
    champion, encoded = (
        load_agent("champion", game=game),
        Features(game).encode(observations, masks),
    )
    logits = np.take_along_axis(session.run(None, {"x": inputs})[0], encoded.actions, axis=1)
    found = champion.assess({"observation": observations, "action_mask": masks})[0]
    assert (masks.sum(axis=1) > 1).all()
    np.testing.assert_allclose(found, softmax(np.where(masks, logits, -np.inf)), atol=1e-4)


@pytest.mark.slow
def test_the_footprint_is_timed_beside_a_baseline(tmp_path):
    """This one only claims how long its positions take."""
    (package := tmp_path / "vandtia_env").mkdir()
    (package / "__main__.py").touch()
    (package / "__init__.py").write_text(
        "import sys, unittest.mock\n"
        "vandatta_v0 = unittest.mock.MagicMock()\n"
        "vandatta_v0.batch = lambda *_, **__: sys.exit(print([5e5, 5e5]))\n"
    )
    flags = "--game", "vandatta", *BRIEFLY, "--only", "footprint", "--baseline", tmp_path
    lines = run("bench", *flags).stdout.splitlines()
    for way in ("out", "in"):
        (line,) = (line for line in lines if f"position {way} microseconds" in line)
        assert "(0.00 of the baseline's 500,000.0)" in line
    assert any("cold eval champion seconds" in line and "baseline" in line for line in lines)


def test_a_baseline_that_cannot_be_used_is_refused(tmp_path):
    assert "package vandtia_env" in run("bench", "--baseline", tmp_path, status=2).stderr
    (tmp_path / "vandtia_env").mkdir()
    (tmp_path / "vandtia_env" / "__init__.py").touch()
    refusal = run("bench", "--only", "aec", "--baseline", tmp_path, status=2).stderr
    assert "for the part footprint" in refusal


@pytest.mark.slow
def test_bench_names_a_missing_peer():
    program = "import sys; sys.modules['rlcard'] = None; import vandtia_env.__main__"
    flags = "--game", "vandatta", *BRIEFLY, "--only", "batch"
    command = [sys.executable, "-c", program, "bench", *flags]
    lines = subprocess.run(command, capture_output=True, encoding="utf-8").stdout.splitlines()
    assert any("RLCard" in line and "missing: rlcard" in line for line in lines)
    assert any("OpenSpiel" in line and "×" in line for line in lines)


@pytest.mark.slow
@pytest.mark.parametrize(("target", "is_reached"), [(0.0, True), (1.1, False)])
def test_bench_times_each_learner_to_its_target(target, is_reached, monkeypatch):
    monkeypatch.setitem(vars(vandatta_v0.GAME), "learning_target", target)
    monkeypatch.setattr("vandtia_env.bench.learners.LIMIT", 0.01)
    report = json.loads(run("bench", "--game", "vandatta", "--only", "target", "--json").stdout)
    seconds = report["seconds_to_target"]["vandatta"]
    assert [bool(taken) for taken in seconds.values()] == [is_reached] * 3


@pytest.mark.slow
def test_bench_names_the_learners_that_need_a_missing_torch():
    program = "import sys; sys.modules['torch'] = None; import vandtia_env.__main__"
    command = [sys.executable, "-c", program, "bench", "--only", "ppo", "--json"]
    rows = json.loads(subprocess.check_output(command))["comparisons"]
    assert [(row["rate"], row["missing"]) for row in rows] == [(None, ["torch"])] * 4


@pytest.mark.slow
def test_a_game_from_outside_gets_the_rows_that_it_can_have(vandtia, tmp_path):
    flags = "--game", f"{kuhn_poker.__file__}:GAME", "--chart", "chart.png", "--json"
    report = json.loads(vandtia("bench", *BRIEFLY, *flags).stdout)
    rows = report["comparisons"]
    parts = "batch threads extras limit aec vecenv ppo module"
    assert {row["part"] for row in rows} == set(parts.split())
    assert all(row["game"] == "kuhn" and row["ratio"] > 0 for row in rows)
    assert list(report["footprints"]["kuhn"]) == ["bytes_a_game_at_1024", "bytes_a_game_at_65536"]
    assert (tmp_path / "chart.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("part", "need"),
    [
        ("act", "a champion"),
        ("network", "a champion"),
        ("target", "a learning_target"),
        ("workers", "a built-in game"),
    ],
)
def test_a_part_that_a_game_cannot_have_is_refused_with_what_it_needs(part, need):
    refusal = run("bench", "--game", "kuhn", "--only", part, status=2).stderr
    assert f"Kuhn poker has no part {part}, which needs {need}" in refusal


@pytest.mark.slow
def test_a_game_with_a_target_and_no_configs_is_timed_on_the_defaults(monkeypatch):
    monkeypatch.setitem(vars(kuhn_poker.GAME), "learning_target", 0.1)
    monkeypatch.setattr("vandtia_env.bench.learners.LIMIT", 0.01)
    report = json.loads(run("bench", "--game", "kuhn", "--only", "target", "--json").stdout)
    seconds = report["seconds_to_target"]["kuhn"]
    assert (list(seconds), all(seconds.values())) == (["self-play PPO", "MaskablePPO"], True)


def test_without_a_game_the_built_in_ones_are_measured():
    rows = json.loads(run("bench", *BRIEFLY, "--only", "aec", "--json").stdout)["comparisons"]
    assert [row["game"] for row in rows] == ["vandtia", "vandatta"]
