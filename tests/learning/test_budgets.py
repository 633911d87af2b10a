"""A budget of minutes goes to learning, and is kept. Time passes here only as the tests say."""

import signal
import time
from types import SimpleNamespace

import numba
import pytest
import torch
from runs import log, running, saved_steps, tiny, weights, write_config

from vandtia_env import train
from vandtia_env.cli import progress
from vandtia_env.learning import budget

pytestmark = pytest.mark.slow


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)

    def read():
        clock.now += 1e-6
        return clock.now

    monkeypatch.setattr(budget, "time", SimpleNamespace(perf_counter=read))
    return clock


class Slow:
    batched = True

    def __init__(self, clock, a_move, a_call=0.0):
        self.clock, self.a_move, self.a_call, self.spent = clock, a_move, a_call, 0.0

    def act(self, observation):
        self.spent += (seconds := self.a_call + self.a_move * len(observation["action_mask"]))
        self.clock.now += seconds
        return observation["action_mask"].argmax(axis=1)


def slow_steps(clock, seconds):
    def potential(observations):
        clock.now += seconds
        return 0 * observations[:, 0]

    return potential


@pytest.mark.parametrize("algorithm", ["selfplay", "sb3"])
def test_a_slow_opponent_gets_rollouts_that_fit(algorithm, clock, tmp_path):
    opponent, ppo = Slow(clock, 0.002), {"rollout": 512, "overlap": True}
    config = tiny(algorithm=algorithm, minutes=0.2, opponents={opponent: 1}, ppo=ppo)
    result = train(config, tmp_path)
    assert 12 <= result.seconds < 12.5
    assert opponent.spent == pytest.approx(12, abs=0.6)
    assert len(log(tmp_path)) > 10
    assert result.steps > 2_000


def test_no_iteration_is_begun_that_would_end_far_past_the_budget(clock, tmp_path):
    config = tiny(minutes=0.2, opponents={"greedy": 1})
    result = train(config, tmp_path, shaping=slow_steps(clock, 4))
    assert result.seconds == pytest.approx(8, abs=0.1)
    assert result.steps > 0


@pytest.mark.parametrize(("a_move", "a_call"), [(1e-5, 0), (1e-3, 0), (1e-5, 4e-3)])
def test_the_checks_take_a_tenth_at_most(a_move, a_call, clock, tmp_path):
    yardstick, potential, spent = Slow(clock, a_move, a_call), slow_steps(clock, 0.1), []
    config = tiny(minutes=1, evaluation={"against": yardstick, "times": 10, "games": 400})
    result = train(
        config, tmp_path, shaping=potential, on_progress=lambda *_: spent.append(yardstick.spent)
    )
    checks = [row for row in log(tmp_path) if "mean_reward" in row]
    assert spent[-1] <= 6
    assert (checks[0]["steps"], checks[-1]["steps"]) == (0, result.steps)
    assert checks[-1]["check_games"] > 2
    is_whole = [row["check_games"] for row in checks] == [400] * 11
    assert is_whole == ((a_move, a_call) == (1e-5, 0))


def test_compiling_is_not_charged(clock, tmp_path):
    def take_an_hour(compiled=None, *_):
        clock.now += 3_600
        return compiled

    @numba.extending.overload(take_an_hour)
    def _():
        return take_an_hour(lambda: 0)

    by_numba = numba.njit(lambda: take_an_hour())
    by_torch = torch.compile(lambda x: x + 1, backend=take_an_hour)

    def potential(observations):
        clock.now += 0.1
        if clock.now > 3:
            by_torch(torch.tensor(by_numba()))
        return 0 * observations[:, 0]

    result = train(tiny(minutes=0.2), tmp_path, shaping=potential)
    assert clock.now > 2 * 3_600
    assert 12 <= result.seconds < 14


@pytest.mark.parametrize("part", ["opponents", "evaluation"])
def test_a_signal_gives_up_on_an_agent_that_never_answers(part, tmp_path, monkeypatch):
    class Stuck:
        batched, is_stuck = True, False

        def act(self, observation):
            if self.is_stuck:
                signal.raise_signal(signal.SIGTERM)
                for _ in range(3_000):
                    time.sleep(0.01)
                pytest.fail("it was waited for")
            return observation["action_mask"].argmax(axis=1)

    monkeypatch.setattr(budget, "PATIENCE", 0.05)
    agent, folder = Stuck(), tmp_path / "stuck"
    config = tiny(**{part: {agent: 1} if part == "opponents" else {"against": agent}})
    train(config, tmp_path / "unbroken")
    result = train(config, folder, on_progress=lambda *_: setattr(agent, "is_stuck", True))
    assert (result.signal, result.evaluation) == (signal.SIGTERM, None)
    assert result.steps == saved_steps(folder)
    agent.is_stuck = False
    train(config, folder, resume=True)
    assert weights(folder) == weights(tmp_path / "unbroken")


def test_sigterm_ends_a_first_check_that_would_take_days(tmp_path):
    folder, config = tmp_path / "run", write_config(tmp_path, evaluation={"games": 10**7})
    with running(config, "--out", folder, until=(folder / "tensorboard").exists) as process:
        process.terminate()
        assert process.wait(240) == 128 + signal.SIGTERM


def test_work_that_reports_nothing_is_not_silent(monkeypatch, capsys):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0.01)
    with progress.training_bar() as report:
        report(1.0, {"measured": 0.25})
        for _ in range(6_000):
            if "Training 100%  measuring: 25%" in capsys.readouterr().err:
                return
            time.sleep(0.01)
    pytest.fail("not a word")


def test_two_workers_keep_to_a_budget_of_minutes_together(tmp_path):
    result = train(tiny(minutes=0.01, players=[2, 5], ppo={"rollout": 2_048}), tmp_path, workers=2)
    assert result.steps == saved_steps(tmp_path) > 0
    assert log(tmp_path)[1]["steps"] < 2 * 32 * 6
