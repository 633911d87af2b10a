"""Runs with `algorithm = "sb3"`."""

import csv
import os
import signal

import numpy as np
import pytest
from command_line import run

from vandtia_env.agents.checkpoint import Checkpoint
from vandtia_env.errors import RunError
from vandtia_env.learning.config import load_config
from vandtia_env.learning.run import train

pytestmark = pytest.mark.slow

ROLLOUT = 32 * 16


@pytest.fixture(autouse=True)
def _no_picture(monkeypatch):
    """Drawing the curve would take most of the time of these tiny runs."""
    monkeypatch.setattr("vandtia_env.learning.run.draw_curve", lambda *_: b"")


def tiny(game, ppo=(), **changes):
    settings = {
        "steps": 6 * ROLLOUT,
        "threads": 1,
        "network": {"hidden": [16]},
        "ppo": {"games": 32, "rollout": 16, "minibatch": 256} | dict(ppo),
        "evaluation": {"times": 1, "games": 4, "final_games": 4},
    }
    return load_config(f"{game}-sb3").replace(**settings | changes)


def weights(result):
    network = Checkpoint.load(result.agent).network
    return b"".join(part.tobytes() for layer in (*network.hidden, network.policy) for part in layer)


def column(result, name):
    with (result.agent.parent / "log.csv").open() as file:
        return [float(row[name]) for row in csv.DictReader(file) if row[name]]


def test_the_shipped_config_learns(tmp_path):
    config = load_config("vandtia-sb3").replace(
        steps=100_000,
        threads=1,
        network={"hidden": [64]},
        ppo={"games": 256, "rollout": 16, "minibatch": 512},
        evaluation={"times": 1, "games": 200, "final_games": 1_000},
    )
    result = train(config, tmp_path)
    assert result.evaluation.ci95[0] > column(result, "win_rate_high")[0]


def test_a_stopped_and_resumed_run_ends_with_the_same_weights(game, tmp_path):
    def stop_half_way(progress, _):
        if progress == 0.5:
            os.kill(os.getpid(), signal.SIGINT)

    config = tiny(
        game,
        players=[2, 3],
        opponents={"self": 1, "pool": 1, "random": 1},
        pool={"size": 2, "every": ROLLOUT},
    )
    whole = train(config, tmp_path / "whole")
    part = train(config, tmp_path / "parts", on_progress=stop_half_way)
    assert 0 < part.steps < whole.steps == 6 * ROLLOUT
    assert weights(train(config, tmp_path / "parts", resume=True)) == weights(whole)


def test_every_setting_reaches_the_learner(tmp_path):
    variants = [
        {},
        {"seed": 1},
        {"players": [4, 5]},
        {"rules": {"lappen": ["auto", "manual"]}},
        {"opponents": {"self": 1}},
        {"opponents": {"pool": 1}},
        {"ppo": {"move_cost": 0.1}},
    ]
    results = (
        train(tiny("vandatta", steps=2 * ROLLOUT, **changes), tmp_path / str(number))
        for number, changes in enumerate(variants)
    )
    assert len(set(map(weights, results))) == len(variants)


def test_the_move_limit_truncates(tmp_path):
    result = train(tiny("vandtia", {"move_limit": 20}), tmp_path)
    assert set(column(result, "game_length")) == {20}
    assert set(column(result, "truncated_share")) == {1}


def test_a_last_minibatch_of_one_row_does_no_harm(tmp_path):
    assert train(tiny("vandatta", {"minibatch": ROLLOUT - 1}), tmp_path).steps == 6 * ROLLOUT


def test_divergence_stops_the_run_and_keeps_the_last_good_agent(tmp_path):
    with pytest.raises(RunError, match="diverged"):
        train(tiny("vandatta", {"learning_rate": 1e30}), tmp_path)
    layers = Checkpoint.load(tmp_path / "agent.safetensors").network.layers.values()
    assert all(np.isfinite(part).all() for layer in layers for part in layer)


def test_more_workers_are_refused(tmp_path):
    result = run("train", "vandtia-sb3", "--workers", 2, "--out", tmp_path, status=2)
    assert "trains in one process" in result.stderr
