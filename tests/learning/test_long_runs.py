"""Nothing is lost: runs that are interrupted, killed, out of disk or diverging."""

import errno
import os
import resource
import shutil
import signal
from itertools import count

import pytest
from command_line import run as command
from runs import at_step, files, log, running, saved_steps, tiny, weights, write_config

from vandtia_env import load_agent
from vandtia_env.agents.checkpoint import Checkpoint
from vandtia_env.errors import RunError
from vandtia_env.learning import run
from vandtia_env.learning.ppo.update import PPO
from vandtia_env.learning.run import train
from vandtia_env.support.files import write_atomically

pytestmark = pytest.mark.slow

ALGORITHMS = ["selfplay", "sb3"]
MIXED = {
    "players": [2, 3],
    "opponents": {"self": 2, "pool": 1, "random": 1},
    "pool": {"every": 900},
}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_resumes_to_the_weights_of_an_unbroken_one(game, number, tmp_path):
    config = tiny(game=game, **MIXED)
    unbroken = train(config, tmp_path / "unbroken")
    interrupt = at_step(3, lambda: signal.raise_signal(number))
    stopped = train(config, tmp_path / "broken", on_progress=interrupt)
    assert stopped.signal == number
    assert 0 < stopped.steps == saved_steps(tmp_path / "broken") < unbroken.steps
    resumed = train(config, tmp_path / "broken", resume=True)
    assert weights(tmp_path / "broken") == weights(tmp_path / "unbroken")
    assert resumed.agent.read_bytes() == unbroken.agent.read_bytes()


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_killed_run_resumes(algorithm, tmp_path):
    changes, folder = {"algorithm": algorithm, "steps": 30_000, **MIXED}, tmp_path / "min körning"
    arguments = write_config(tmp_path, **changes), "--out", folder
    with running(*arguments, until=lambda: saved_steps(folder)) as process:
        with pytest.raises(RunError, match="another run is using this folder"):
            train(tiny(**changes), folder, resume=True)
        process.kill()
    assert 0 < saved_steps(folder) < 30_000
    load_agent(folder, game="vandtia")

    train(tiny(**changes), folder, resume=True)
    train(tiny(**changes), tmp_path / "unbroken")
    assert weights(folder) == weights(tmp_path / "unbroken")
    assert [row["steps"] for row in log(folder)] == [r["steps"] for r in log(tmp_path / "unbroken")]


def test_the_command_saves_on_sigterm_and_resumes_from_the_folder_alone(tmp_path):
    folder, config = tmp_path / "my run", write_config(tmp_path, game="vandatta", steps=10**9)
    with running(config, "--out", folder, until=lambda: saved_steps(folder)) as process:
        process.terminate()
        errors = process.communicate()[1]
        assert "Stopping as soon as the run can be saved" in errors
        assert f"--resume --out '{folder}'" in errors
        assert process.returncode == 128 + signal.SIGTERM
    steps = saved_steps(folder)
    command("train", "--resume", "--out", folder, "--steps", steps + 2_000)
    assert steps + 2_000 <= log(folder)[-1]["steps"] < steps + 3_000


def test_a_run_that_meets_a_full_disk_at_any_write_resumes_or_starts_again(tmp_path, monkeypatch):
    config = tiny(steps=1_400, snapshots=1, evaluation={"times": 1})
    unbroken, fsync = train(config, tmp_path / "unbroken").agent.read_bytes(), os.fsync
    for room in count():
        folder, writes = tmp_path / str(room), count()

        def fill_up(file, writes=writes, room=room):
            if next(writes) >= room:
                raise OSError(errno.ENOSPC, "No space left on device")
            fsync(file)

        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", fill_up)
            try:
                train(config, folder)
                break
            except RunError as fault:
                said = str(fault)
        assert "no space left" in said
        assert train(config, folder, resume="--resume" in said).agent.read_bytes() == unbroken
        assert {"config.toml", "log.csv", "curve.png", "snapshots"} < set(os.listdir(folder))
    assert room > 8


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_full_disk_stops_the_run_with_the_last_save_intact(algorithm, tmp_path):
    config, limits = tiny(algorithm=algorithm), resource.getrlimit(resource.RLIMIT_FSIZE)
    train(config, tmp_path)
    before = weights(tmp_path), (tmp_path / "agent.safetensors").read_bytes()
    fill_disk = at_step(1, lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1])))
    try:
        with pytest.raises(RunError, match=r"cannot write here: .* the last save is intact"):
            train(config.replace(steps=8_000), tmp_path, resume=True, on_progress=fill_disk)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert weights(tmp_path) == before[0]
    assert saved_steps(tmp_path) > 0
    assert not list(tmp_path.glob("*.part"))
    assert train(config.replace(steps=8_000), tmp_path, resume=True).steps >= 8_000


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_diverging_run_stops_with_a_good_agent(algorithm, tmp_path, monkeypatch):
    monkeypatch.setattr(run, "SECONDS_BETWEEN_SAVES", 0)
    config = tiny(algorithm=algorithm, ppo={"learning_rate": 1e30, "muon_rate": 1e30})
    with pytest.raises(RunError, match="diverged to NaN"):
        train(config, tmp_path)
    load_agent(tmp_path, game="vandtia")


def test_a_run_is_never_overwritten_or_resumed_as_another(tmp_path):
    with pytest.raises(RunError, match="no run here to resume"):
        train(tiny(), tmp_path, resume=True)
    train(tiny(), tmp_path)
    before = files(tmp_path)
    with pytest.raises(RunError, match="add --resume"):
        train(tiny(), tmp_path)
    with pytest.raises(RunError, match="cannot change seed"):
        train(tiny(seed=1), tmp_path, resume=True)
    assert files(tmp_path) == before


@pytest.mark.parametrize(("keep", "cause"), [(0, "empty"), (5_000, "damaged"), (None, "missing")])
def test_a_damaged_state_is_named_and_the_agent_is_left_alone(keep, cause, tmp_path):
    train(tiny(), tmp_path)
    state = tmp_path / "state.safetensors"
    state.unlink() if keep is None else state.write_bytes(state.read_bytes()[:keep])
    before = files(tmp_path)
    with pytest.raises(RunError, match=rf"state\.safetensors: .*{cause}"):
        train(tiny(steps=8_000), tmp_path, resume=True)
    assert files(tmp_path) == before


def test_a_second_ctrl_c_stops_in_the_middle_of_an_update(tmp_path, monkeypatch, capfd):
    train(tiny(), tmp_path)
    before, steps = weights(tmp_path), saved_steps(tmp_path)

    def endless_update(*_):
        signal.raise_signal(signal.SIGINT)
        assert "Press Ctrl-C again to stop at once" in capfd.readouterr().err
        signal.raise_signal(signal.SIGTERM)  # As from a launcher that passes a signal on.
        signal.raise_signal(signal.SIGINT)
        pytest.fail("the update went on")

    monkeypatch.setattr(PPO, "update", endless_update)
    result = train(tiny(steps=8_000), tmp_path, resume=True)
    assert (result.signal, result.steps, result.evaluation) == (signal.SIGINT, steps, None)
    assert weights(tmp_path) == before


def test_ctrl_c_cuts_the_final_evaluation_short(tmp_path):
    class Interrupter:
        batched, turns = True, 0

        def act(self, observation):
            if len(observation["action_mask"]) > 8 and not self.turns:  # More than a check has.
                self.turns += 1
                signal.raise_signal(signal.SIGINT)
            return observation["action_mask"].argmax(axis=1)

    result = train(tiny(evaluation={"against": Interrupter(), "final_games": 10**7}), tmp_path)
    assert (result.signal, result.evaluation) == (signal.SIGINT, None)
    assert saved_steps(tmp_path) == result.steps >= 4_000


def test_what_on_progress_copies_is_the_agent_of_that_moment(tmp_path):
    seen = []

    def copy(_, figures):
        seen.append((figures, shutil.copy(tmp_path / "run/agent.safetensors", tmp_path / f"{_}")))

    train(tiny(), tmp_path / "run", on_progress=copy)
    steps = [Checkpoint.load(path).steps for _, path in seen]
    assert steps == [figures["steps"] for figures, _ in seen] == sorted(set(steps))
    assert len(steps) == 6


@pytest.mark.parametrize("kind", [FloatingPointError, MemoryError, OSError, RuntimeError])
@pytest.mark.parametrize("part", ["opponent", "yardstick", "shaping", "on_progress"])
def test_a_fault_in_a_users_code_is_never_put_down_to_the_run(kind, part, tmp_path):
    calls, fault = count(), kind("out of memory")

    def fail(*_):
        if next(calls) == 2:
            raise fault

    class Bot:
        def act(self, observation):
            return fail() or observation["action_mask"].argmax()

    changes = {
        "opponent": {"opponents": {Bot(): 1}},
        "yardstick": {"evaluation": {"against": Bot()}},
        "shaping": {"shaping": lambda seen: fail() or seen[:, 0]},
    }
    on_progress = fail if part == "on_progress" else None
    with pytest.raises(kind) as caught:
        train(tiny(**changes.get(part, {})), tmp_path, on_progress=on_progress)
    assert caught.value is fault


def test_snapshots_are_spread_over_the_budget_through_an_interruption(tmp_path):
    config = tiny(steps=12_000, snapshots=4)
    train(config, tmp_path, on_progress=at_step(6, lambda: signal.raise_signal(signal.SIGINT)))
    train(config, tmp_path, resume=True)
    steps = [Checkpoint.load(path).steps for path in sorted((tmp_path / "snapshots").iterdir())]
    assert [taken // 3_000 for taken in steps] == [1, 2, 3, 4]
    assert all(taken % 3_000 < 32 * 24 for taken in steps)


def test_a_log_that_a_spreadsheet_holds_open_does_not_stop_the_run(tmp_path, monkeypatch, caplog):
    def as_on_windows(path, content):
        if path.name == "log.csv":
            raise PermissionError(13, "Access is denied")
        write_atomically(path, content)

    with monkeypatch.context() as patch:
        patch.setattr("vandtia_env.support.files.write_atomically", as_on_windows)
        result = train(tiny(), tmp_path)
    assert caplog.text.count("log.csv is out of date") == 1
    train(tiny(), tmp_path, resume=True)
    assert log(tmp_path)[-1]["steps"] == result.steps


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.filterwarnings("error")
def test_the_largest_numbers_diverge_with_a_message(algorithm, tmp_path):
    keys = "learning_rate muon_rate weight_decay entropy clip value_weight max_grad_norm move_cost"
    keys += " magnet"
    with pytest.raises(RunError, match="diverged to NaN"):
        train(tiny(algorithm=algorithm, ppo=dict.fromkeys(keys.split(), 3.4e38)), tmp_path)
