"""Data-parallel training, with real processes on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from runs import log, running, saved_steps, tiny, write_config

from vandtia_env.errors import RunError
from vandtia_env.learning.run import train

pytestmark = pytest.mark.slow

LOOPBACK = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}

EACH_RANK = """
import hashlib, json, sys
from runs import tiny
from vandtia_env.learning.ppo.selfplay import SelfPlay
from vandtia_env.learning.process_group import assemble

def fingerprint(learner):
    weights = (weight.detach().numpy().tobytes() for weight in learner.policy.parameters())
    return hashlib.sha256(b"".join(weights)).hexdigest()

with assemble() as group:
    learner = SelfPlay(tiny(players=[2, 4], opponents={"self": 1, "pool": 1}), group)
    learner.restore(group.broadcast(learner.state()))
    history = [fingerprint(learner)]
    for _ in range(3):
        learner.iterate(0.0)
        history.append(fingerprint(learner))
    games = [json.dumps(game["position"]) for game in learner.games.snapshot()]
    with open(f"{sys.argv[1]}/{group.rank}.json", "w") as file:
        json.dump({"weights": history, "games": games}, file)
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def torchrun(*arguments):
    launcher = ["torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    command = [
        sys.executable,
        "-m",
        *launcher,
        f"--master-port={free_port()}",
        *map(str, arguments),
    ]
    result = subprocess.run(
        command,
        env=os.environ | LOOPBACK,
        cwd=Path(__file__).parents[1],
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    return result


def test_ranks_keep_equal_weights_and_play_different_games(tmp_path):
    torchrun("--no-python", sys.executable, "-c", EACH_RANK, tmp_path)
    first, second = (json.loads((tmp_path / f"{rank}.json").read_text()) for rank in (0, 1))
    assert first["weights"] == second["weights"]
    assert len(set(first["weights"])) == 4
    assert not set(first["games"]) & set(second["games"])


def children(process):
    listed = subprocess.run(["pgrep", "-P", str(process.pid)], capture_output=True, text=True)
    return [int(pid) for pid in listed.stdout.split()]


@pytest.mark.parametrize("victim", ["leader", "worker"])
def test_when_a_worker_is_killed_the_other_exits_and_the_run_resumes(victim, tmp_path):
    folder, config = tmp_path / "run", write_config(tmp_path, steps=10**9)
    arguments = config, "--out", folder, "--workers", 2
    with running(*arguments, until=lambda: saved_steps(folder)) as leader:
        (worker,) = children(leader)
        os.kill(leader.pid if victim == "leader" else worker, signal.SIGKILL)
        errors = leader.communicate(timeout=120)[1]  # The pipes close once both have exited.
    assert "Traceback" not in errors
    if victim == "worker":
        assert leader.returncode == 2
        assert "lost contact with another worker" in errors

    steps = log(folder)[-1]["steps"] + 5_000
    if victim == "leader":
        train(tiny(steps=steps), folder, resume=True)
        train(tiny(steps=steps + 3_000), folder, resume=True, workers=3)
    else:
        result = torchrun(
            "-m", "vandtia_env", "train", "--resume", "--out", folder, "--steps", int(steps)
        )
        assert result.stdout.count("Saved") == 1
    assert log(folder)[-1]["steps"] >= steps


@pytest.fixture
def at_a_workers_start(tmp_path, monkeypatch):
    """Python runs the `sitecustomize` on its path as it starts, and workers get the leader's."""

    def run(code):
        (site := tmp_path / "site").mkdir()
        (site / "sitecustomize.py").write_text(code)
        monkeypatch.syspath_prepend(site)

    return run


def test_a_worker_that_dies_at_the_start_stops_the_leader(tmp_path, at_a_workers_start):
    at_a_workers_start("import os; os._exit(1)")
    with pytest.raises(RunError, match="a worker stopped before training began"):
        train(tiny(), tmp_path / "run", workers=2)
    assert not (tmp_path / "run").exists()


def test_a_second_ctrl_c_stops_a_leader_that_waits_for_a_worker(tmp_path):
    folder, config = tmp_path / "run", write_config(tmp_path, steps=10**9)
    with running(config, "--out", folder, "--workers", 2, until=lambda: saved_steps(folder)) as run:
        (worker,) = children(run)
        os.kill(worker, signal.SIGSTOP)
        run.send_signal(signal.SIGINT)
        assert any("Ctrl-C again" in line for line in run.stderr)
        run.send_signal(signal.SIGINT)
        assert "Traceback" not in run.communicate(timeout=120)[1]
    assert run.returncode == 128 + signal.SIGINT
    assert train(tiny(steps=1), folder, resume=True).steps


def test_workers_outwait_an_evaluation_and_get_the_callers_objects(tmp_path, at_a_workers_start):
    at_a_workers_start(
        "import datetime, pathlib, torch.distributed\n"
        "torch.distributed.distributed_c10d.default_pg_timeout = datetime.timedelta(seconds=3)\n"
        "pathlib.Path(__file__).with_name('impatient').touch()"
    )

    class Slow:
        batched, has_slept = True, False

        def act(self, observation):
            time.sleep(0 if self.has_slept else 4)
            self.has_slept = True
            return observation["action_mask"].argmax(axis=1)

    def potential(observations):
        (tmp_path / f"{os.getpid()}.pid").touch()
        return observations[:, 0]

    config = tiny(evaluation={"against": Slow()})
    assert train(config, tmp_path / "run", workers=2, shaping=potential).steps >= 4_000
    assert len(list(tmp_path.glob("*.pid"))) == 2
    assert (tmp_path / "site" / "impatient").exists()
