"""How a run goes: its checks against a yardstick, its logs, and the best agent so far."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from math import inf
from pathlib import Path
from statistics import fmean
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from vandtia_env.agents.base import Agent
from vandtia_env.agents.loading import SavedAgent
from vandtia_env.arena.evaluation import Evaluation
from vandtia_env.arena.matches import CutShort, Match, deal_count, usable_cores
from vandtia_env.arena.statistics import Scale
from vandtia_env.engine.rng import Purpose
from vandtia_env.learning.budget import Clock
from vandtia_env.learning.config import Config
from vandtia_env.learning.learner import Metrics, State, as_tensor, from_tensor, limited

TIME_SHARE = 0.09
"""Of a budget of minutes, for all checks. It leaves the last time to stop within a tenth."""

_CAUTION = 0.7
"""The part of its time that a match is planned to fill."""
_PLAIN = ("seconds", "rows", "best_reward_low", "has_slipped", "kept")


class Checks:
    """Under a budget of minutes they have as many games as there is time for, or are left out.

    They stop at the learner's move limit, since a few endless games would take most of the time.
    """

    def __init__(
        self,
        config: Config,
        yardstick: Agent,
        seconds_left: float | None,
        clock: Clock,
        must_stop: Callable[[], object],
    ) -> None:
        self._table = limited(config.tables()[0], config.ppo.move_limit)
        self._yardstick, self._seed = yardstick, config.seed
        self._deals = deal_count(config.evaluation.games, self._table.players)
        self._clock, self._must_stop = clock, must_stop
        self._allowance = inf if seconds_left is None else TIME_SHARE * seconds_left
        self._deals_a_second = inf if seconds_left is None else 0.0
        self._smallest = 0.0
        """The seconds that a check of a single deal has taken."""

    def play(
        self, player: Callable[[], Agent], to_come: int, is_needed: bool = False
    ) -> Evaluation | None:
        """With its part of the time that is left for it and for those `to_come`.

        One that `is_needed` plays a deal however long that takes, unless the run must stop.
        """
        began_at, seconds = self._clock(), self._allowance / (1 + to_come)
        if seconds < self._smallest * (2 if to_come else 1):
            return None
        agent, result, played, end = player(), None, 0, began_at + seconds
        # A match that is cut short is lost whole, so each tells how large the next can be.
        while played < (deals := self._affordable(end)):
            now = self._clock()
            try:
                result = self._match(agent, deals, inf if is_needed and not result else end)
            except CutShort:
                self._deals_a_second /= 2
                break
            played = deals
            if end < inf:
                self._deals_a_second = deals / self._clock.since(now)
            if deals == 1:
                self._smallest = self._clock.since(began_at)
        self._allowance -= self._clock.since(began_at)
        return result

    def _affordable(self, end: float) -> int:
        planned = _CAUTION * self._deals_a_second * (end - self._clock())
        return int(max(1, min(self._deals, planned)))

    def _match(self, agent: Agent, deals: int, end: float) -> Evaluation:
        def must_stop() -> object:
            return self._must_stop() or self._clock() > end

        sides = agent, self._yardstick
        match = Match(*sides, self._table, self._seed, Purpose.SELECTION, must_stop=must_stop)
        return Evaluation.of(match, match.play(deals, usable_cores()))


@dataclass
class RunLog:
    seconds: float = 0.0
    """Spent on training, in all sittings."""
    rows: list[Metrics] = field(default_factory=list)
    best: SavedAgent | None = None
    best_reward_low: float | None = None
    """The lower end of the best agent's interval."""
    has_slipped: bool = False
    """Whether the last evaluation was clearly worse than the best."""
    kept: list[str] = field(default_factory=list)
    """The digests of the agents that the run has written as its best, and may replace."""
    _pending: list[Metrics] = field(default_factory=list)

    def note(self, metrics: Metrics) -> None:
        self._pending.append(metrics)

    def add_row(self, steps: int) -> Metrics:
        """Log the mean of each figure that was noted since the last row."""
        row: Metrics = {"steps": steps, "seconds": self.seconds}
        for name in dict.fromkeys(name for metrics in self._pending for name in metrics):
            row[name] = fmean(metrics[name] for metrics in self._pending if name in metrics)
        self._pending.clear()
        self.rows.append(row)
        return row

    def judge(self, candidate: SavedAgent, evaluation: Evaluation) -> None:
        """A later agent is usually the better one, so only intervals that part count against it."""
        low, high = evaluation.reward_ci95
        self.note(
            _with_ends("mean_reward", evaluation.mean_reward, low, high)
            | _with_ends("win_rate", evaluation.win_rate, *evaluation.ci95)
            | {"check_games": evaluation.games}
        )
        self.has_slipped = self.best_reward_low is not None and high < self.best_reward_low
        if self.best_reward_low is None or low >= self.best_reward_low:
            self.best, self.best_reward_low = candidate, low

    def state(self) -> State:
        tensors = {"best": as_tensor(self.best)} if self.best else {}
        return State(tensors, {"journal": {name: getattr(self, name) for name in _PLAIN}})

    @classmethod
    def restored(cls, state: State, config: Config) -> "RunLog":
        journal = state.data["journal"]
        if state.data["format_version"] == 1:
            journal = _from_format_1(journal, config)
        run_log = cls(**{name: journal[name] for name in _PLAIN})
        if "best" in state.tensors:
            run_log.best = from_tensor(state.tensors["best"], config, "the best agent")
        return run_log


class TensorBoardWriter:
    def __init__(self, folder: Path, steps: int) -> None:
        """Start a file. TensorBoard drops what an earlier one logged after `steps`."""
        folder.mkdir(exist_ok=True)
        self._path = folder / f"events.out.tfevents.{time.time_ns()}"
        self._write(Event(file_version="brain.Event:2"))
        self._write(Event(step=steps + 1, session_log=SessionLog(status=SessionLog.START)))

    def add(self, steps: int, metrics: Metrics) -> None:
        values = [Summary.Value(tag=name, simple_value=value) for name, value in metrics.items()]
        self._write(Event(step=steps, summary=Summary(value=values)))

    def _write(self, event: Event) -> None:
        event.wall_time = time.time()
        with self._path.open("ab") as file:
            RecordWriter(file).write(event.SerializeToString())


def _with_ends(name: str, value: float, low: float, high: float) -> Metrics:
    return {name: value, f"{name}_low": low, f"{name}_high": high}


def _from_format_1(journal: dict[str, Any], config: Config) -> dict[str, Any]:
    """Its checks went by the win rate, which tells the reward only where the aim is to win."""
    table = config.tables()[0]
    low, _ = Scale.of(table, table.max_reward).rewards((journal["best_low"], 1.0))
    return journal | {"best_reward_low": low if table.aim == "win" else None, "kept": []}
