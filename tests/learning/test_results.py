"""A run returns what it trained, and keeps an agent that was clearly better beside it."""

import json
import shutil
import zlib
from dataclasses import asdict
from pathlib import Path

import kuhn_poker  # noqa: F401
import numpy as np
import pytest
import safetensors.numpy
from command_line import run as command
from runs import log, tiny, write_config

from vandtia_env import Checkpoint, evaluate, exploit, load_config, train

pytestmark = pytest.mark.slow

RELEASED = Path(__file__).parents[1] / "fixtures" / "run_vandtia"
RUINOUS = {
    "init": "champion:1",
    "ppo": {"muon_rate": 0.5, "learning_rate": 0.1},
    "fine_tuning": {"rate_share": 1, "warm_up": 1},
    "evaluation": {"times": 1, "games": 200, "final_games": 200},
}


def test_a_run_that_collapses_returns_its_last_agent_and_keeps_the_best(tmp_path):
    result = train(tiny(**RUINOUS), tmp_path)
    assert Checkpoint.load(result.agent).steps == result.steps >= 4_000
    assert result.evaluation == evaluate(result.agent, game="vandtia", games=200, max_moves=300)
    assert result.evaluation.reward_ci95[1] < 0
    assert (result.best, Checkpoint.load(result.best).steps) == (tmp_path / "best.safetensors", 0)
    assert evaluate(result.best, game="vandtia", games=200).reward_ci95[0] > 0


def test_the_commands_say_where_the_best_agent_is(here):
    said = command("train", write_config(here, **RUINOUS), "--out", "run").stdout
    assert "clearly better in the run's checks, and is kept as run/best.safetensors" in said
    settings = {key: RUINOUS[key] for key in ("ppo", "fine_tuning")} | {"ppo.games": 32}
    settings |= {"evaluation.times": 1, "ppo.minibatch": 256, "ppo.move_limit": 150}
    table = {"game": "vandtia", "games": 200, "max_moves": 300}
    result = exploit("greedy", init="champion:1", steps=4_000, settings=settings, **table)
    assert f"is kept as {result.best}" in str(result)
    assert "no way to beat" not in str(result)


def test_the_result_is_printed_as_json_and_saved(here):
    printed = json.loads(command("train", write_config(here), "--out", "run", "--json").stdout)
    assert printed == json.loads((here / "run" / "result.json").read_text())
    assert printed["steps"] == Checkpoint.load(printed["agent"]).steps
    measured = evaluate(printed["agent"], game="vandtia", games=8, max_moves=300)
    assert printed["evaluation"] == json.loads(json.dumps(asdict(measured)))
    assert (printed["signal"], printed["best"]) == (0, None)


def test_a_resumed_run_holds_no_result_of_an_earlier_agent(tmp_path):
    path, seen = tmp_path / "result.json", []
    train(tiny(steps=1), tmp_path)
    shutil.copy(RELEASED.with_name("result.json"), path)
    result = train(tiny(), tmp_path, resume=True, on_progress=lambda *_: seen.append(path.exists()))
    assert set(seen) == {False}
    assert json.loads(path.read_text())["steps"] == result.steps


def test_a_users_own_result_is_left_alone(tmp_path, caplog):
    (tmp_path / "result.json").write_text('{"agent": "mine"}')
    train(tiny(steps=1), tmp_path)
    assert (tmp_path / "result.json").read_text() == '{"agent": "mine"}'
    assert "result.json is not the run's own" in caplog.text


def test_a_run_that_recovers_keeps_no_other_agent(tmp_path):
    class Yardstick:
        """In Kuhn poker it either always folds, or always bets."""

        batched, move = True, 0

        def act(self, observation):
            return np.full(len(observation["action_mask"]), self.move)

    def bet(*_):
        yardstick.move = 1

    yardstick, checks = Yardstick(), {"times": 1, "games": 2_000}
    config = tiny(game="kuhn", steps=1, evaluation=checks | {"against": yardstick})
    assert train(config, tmp_path, on_progress=bet).best is None
    assert train(config.replace(steps=1_000), tmp_path, resume=True).best.exists()
    yardstick.move = 0
    assert train(config.replace(steps=4_000), tmp_path, resume=True).best is None
    assert not (tmp_path / "best.safetensors").exists()


def test_a_users_own_best_agent_is_left_alone(tmp_path, caplog):
    def keep(*_):
        if not mine.exists():
            shutil.copy(tmp_path / "agent.safetensors", mine)

    mine = tmp_path / "best.safetensors"
    assert train(tiny(**RUINOUS), tmp_path, on_progress=keep).best is None
    assert 0 < Checkpoint.load(mine).steps < 1_000
    assert "is not the run's own" in caplog.text


def test_the_checks_go_by_the_reward(tmp_path):
    """In Shithead the champion comes first less often than `greedy`, and hardly ever last."""
    rules, checks = {"preset": "shithead"}, {"times": 1, "games": 1_000}
    train(tiny(init="champion:2", players=4, rules=rules, steps=1, evaluation=checks), tmp_path)
    first = log(tmp_path)[0]
    assert first["win_rate"] < 0.25
    assert 0.1 < first["mean_reward_low"] < first["mean_reward"] < first["mean_reward_high"]


def test_a_released_run_that_held_back_its_last_agent_gives_both(tmp_path):
    folder = shutil.copytree(RELEASED, tmp_path / "run")
    tensors = safetensors.numpy.load_file(folder / "state.safetensors")
    data = json.loads(zlib.decompress(tensors["data.json.zlib"]))
    data["journal"]["has_slipped"] = True
    tensors["data.json.zlib"] = np.frombuffer(zlib.compress(json.dumps(data).encode()), np.uint8)
    safetensors.numpy.save_file(tensors, folder / "state.safetensors")
    (folder / "agent.safetensors").write_bytes(tensors["best"].tobytes())
    held = Checkpoint.load(folder / "agent.safetensors")

    result = train(load_config(folder / "config.toml"), folder, resume=True)
    assert Checkpoint.load(result.agent).steps == data["steps"]
    assert Checkpoint.load(result.best).to_bytes() == held.to_bytes()


def test_an_agents_file_tells_no_folders(here):
    (private := here / "private").mkdir()
    (private / "mine.py").write_text("def level(seen): return 0 * seen[:, 0]")
    first = train(tiny(steps=1), private / "private-run").agent
    config = tiny(
        init=first.parent,
        shaping="private/mine.py:level",
        opponents={str(first): 1},
        evaluation={"against": first.parent},
        snapshots=1,
    )
    train(config.replace(steps=1), "run")
    result = train(config, "run", resume=True)
    for path in (result.agent, *Path("run/snapshots").iterdir()):
        assert b"private" not in path.read_bytes()
    told = Checkpoint.load(result.agent).config
    assert (told["init"], told["shaping"]) == ("<a run>", "<mine.py:level>")
    assert told["opponents"] == {"<agent.safetensors>": 1}
