"""Shared by the tests: tiny training runs."""

import csv
import subprocess
import sys
import time
from contextlib import contextmanager

import safetensors.numpy
import tomli_w

from vandtia_env.agents.checkpoint import Checkpoint
from vandtia_env.learning.config import Config

TINY = {
    "steps": 4_000,
    "threads": 1,
    "device": "cpu",  # Only there does a seed give the same weights. test_gpu.py tries a GPU.
    "network": {"hidden": [16]},
    "ppo": {"games": 32, "rollout": 24, "minibatch": 256, "move_limit": 150},
    "evaluation": {"times": 2, "games": 8, "final_games": 8},
    "rules": {"max_moves": 300},
}


def tiny(**changes):
    return Config.model_validate(TINY).replace(**changes)


def write_config(folder, **changes):
    path = folder / "tiny.toml"
    path.write_text(tomli_w.dumps(tiny(**changes).as_data()), encoding="utf-8")
    return path


def files(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and path.name != ".lock")
    return {path: path.read_bytes() for path in paths}


def at_step(count, action):
    """A progress callback that calls `action` after the given number of iterations."""
    calls = iter(range(1, 10**9))
    return lambda *_: next(calls) == count and action()


def situations(module, size=200, **options):
    """Observations from the middle of random games."""
    games = module.batch(size, seed=0, **options)
    games.reset()
    for _ in range(30):
        result = games.step(games.sample())
    return result


def weights(folder):
    """The learner's own weights and optimiser."""
    tensors = safetensors.numpy.load_file(folder / "state.safetensors")
    return {k: v.tobytes() for k, v in tensors.items() if k.startswith(("model", "optimiser"))}


def log(folder):
    with (folder / "log.csv").open() as file:
        return [{k: float(v) for k, v in row.items() if v} for row in csv.DictReader(file)]


def saved_steps(folder):
    path = folder / "agent.safetensors"
    return Checkpoint.load(path).steps if path.exists() else 0


_SAVING_ALWAYS = (
    "from vandtia_env.learning import run; run.SECONDS_BETWEEN_SAVES = 0; "
    "from vandtia_env.cli.main import main; main()"
)


@contextmanager
def running(*arguments, until, **options):
    """`vandtia train` in a process of its own that saves all the time, once `until()` is true."""
    command = [sys.executable, "-c", _SAVING_ALWAYS, "train", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(command, **pipes, **options) as process:
        try:
            deadline = time.monotonic() + 240
            while not until():
                assert process.poll() is None, process.stderr.read()
                assert time.monotonic() < deadline
                time.sleep(0.02)
            yield process
        finally:
            process.kill()
