"""A training run: it spends the budget, evaluates, logs and saves, whatever the algorithm."""

import math
import os
import signal
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vandtia_env.agents.base import Agent
from vandtia_env.arena.evaluation import Evaluation
from vandtia_env.arena.matches import Match, deal_count, usable_cores
from vandtia_env.engine.options import Options
from vandtia_env.engine.registry import find_game
from vandtia_env.engine.rng import Purpose
from vandtia_env.envs.core.opponents import seated
from vandtia_env.errors import ConfigError, RunError, brief, printable
from vandtia_env.learning.algorithms import start_learner
from vandtia_env.learning.config import Config
from vandtia_env.learning.learner import Metrics, State
from vandtia_env.learning.references import usable
from vandtia_env.learning.runtime import resuming
from vandtia_env.learning.runtime.curve import draw_curve
from vandtia_env.learning.runtime.interrupts import Interrupts
from vandtia_env.learning.runtime.launch import MAX_WORKERS, assemble, torchrun_rank
from vandtia_env.learning.runtime.memory import reporting_memory_faults
from vandtia_env.learning.runtime.process_group import ProcessGroup
from vandtia_env.learning.runtime.run_folder import RunFolder
from vandtia_env.learning.runtime.run_log import RunLog
from vandtia_env.learning.runtime.tensorboard import TensorBoardWriter
from vandtia_env.learning.runtime.worker import Leader, serve
from vandtia_env.learning.saved_agents import SavedAgent
from vandtia_env.learning.tables import limited
from vandtia_env.learning.warm_start import warm_start
from vandtia_env.schema import whole_number
from vandtia_env.user_code import call_user_code

SECONDS_BETWEEN_SAVES = 30
LOG_ROWS = 200

ProgressCallback = Callable[[float, Metrics], object]


@dataclass(frozen=True)
class TrainingResult:
    agent: Path
    steps: int
    """The decisions that the run has learned from."""
    seconds: float
    evaluation: Evaluation | None
    """Against `evaluation.against`, on deals used neither to train nor to choose the agent."""
    signal: int = 0
    """The signal that stopped the run early, which then has no evaluation."""


def train(
    config: Config,
    out: str | os.PathLike[str] | None = None,
    *,
    resume: bool = False,
    workers: int = 1,
    on_progress: ProgressCallback | None = None,
    model: Any = None,
    shaping: Any = None,
    progress_bar: ProgressCallback | None = None,
    name: str | None = None,
) -> TrainingResult | None:
    """Train into the folder `out`, or else into the next free `runs/NAME-N`, named for the game.

    To `resume`, the config must be the run's own, except for its budget, device and threads.
    `model` and `shaping` stand for the config's `network.module` and `shaping`. Under `torchrun`,
    every rank but the first returns None.

    After each update, `on_progress` gets the spent share of the budget and the latest figures, and
    finds the latest agent in the folder. `progress_bar` gets the same, with no write to the disk.
    """
    if not isinstance(config, Config):
        raise ConfigError(f"train takes a Config, as load_config gives it, not {brief(config)}")
    whole_number("workers", workers, 1, MAX_WORKERS)
    if torchrun_rank():
        with assemble(workers) as group, reporting_memory_faults():
            serve(group)
        return None
    if config.algorithm == "sb3" and (workers > 1 or torchrun_rank() is not None):
        raise RunError(
            'algorithm = "sb3" trains in one process; leave out --workers and torchrun, '
            'or use algorithm = "selfplay"'
        )
    network = None if model is None else {"module": model}
    config = config.replace(network=network, shaping=shaping).found_from(Path())
    name = name or find_game(config.game).name
    folder = RunFolder.numbered(name, resume) if out is None else RunFolder(out)
    try:
        with folder.claimed(resume), reporting_memory_faults():
            state = folder.read_state() if resume else None
            if resume:
                config = resuming.continued(config, folder, state)
            config, init = (config, None) if state else warm_start(config)
            with assemble(workers) as group:
                run = _Run(config, folder, group, state, init)
                return run.complete(on_progress, progress_bar)
    finally:
        if out is None and not resume:
            folder.remove_if_unused()


class _Run:
    def __init__(
        self,
        config: Config,
        folder: RunFolder,
        group: ProcessGroup,
        state: State | None,
        init: SavedAgent | None,
    ) -> None:
        """Whatever is wrong with the config shows here, before anything is written."""
        self.config, self.config_data = config, config.as_data()
        self.folder = folder
        self.game, self.table = find_game(config.game), config.tables()[0]
        self.yardstick = seated(usable(config.evaluation.against), self.game, self.table)
        self.learner, self.run_log = start_learner(config, group, init), RunLog()
        if state:
            with folder.reading_state():
                self.learner.restore(state)
                self.run_log = RunLog.restored(state, config)
        elif folder.holds_run():
            resuming.require_untrained(folder, self._latest())
        self.leader = Leader(config, group, self.learner, state)
        self.first_agent = self.run_log.to_keep(self._latest())
        self.saved = self.learner.steps, self.run_log.seconds
        self.interrupts = Interrupts()

    def complete(
        self, on_progress: ProgressCallback | None, progress_bar: ProgressCallback | None
    ) -> TrainingResult:
        with self.interrupts:
            try:
                self._begin()
                self._spend_budget(on_progress, progress_bar)
                self._finish()
                evaluation = self._final_evaluation()
            except KeyboardInterrupt:
                return TrainingResult(self.folder.agent, *self.saved, None, signal.SIGINT)
            except FloatingPointError:
                raise RunError(
                    f"training diverged to NaN or infinity after {self.learner.steps:,} steps; the "
                    f"last good agent is intact in {self.folder.agent}. Try a lower learning_rate"
                ) from None
        return TrainingResult(self.folder.agent, *self.saved, evaluation, self._signal())

    def _begin(self) -> None:
        folder = self.folder
        folder.write_agent(self.first_agent)
        if not resuming.is_written(self.config, folder):
            folder.write_config(self.config)
        with folder.writing():
            self.tensorboard = TensorBoardWriter(folder.tensorboard, self.learner.steps)
        if not self.run_log.rows:
            self._write_state()
            self._evaluate()
            self._log()
            self._save()

    def _spend_budget(
        self, on_progress: ProgressCallback | None, progress_bar: ProgressCallback | None
    ) -> None:
        config, run_log = self.config, self.run_log
        figures = {name: value for row in run_log.rows for name, value in row.items()}
        saved_at = time.monotonic()
        began_at = saved_at - run_log.seconds
        progress = self._progress()
        while progress < 1 and not self._signal():
            metrics = self._iterate(progress)
            run_log.note(metrics)
            run_log.seconds = time.monotonic() - began_at

            before, progress = progress, self._progress()
            is_judged = _passes_mark(before, progress, config.evaluation.times)
            if is_judged:
                self._evaluate()
            if is_judged or _passes_mark(before, progress, LOG_ROWS):
                figures |= self._log()
            if is_kept := _passes_mark(before, progress, config.snapshots):
                self.folder.write_snapshot(self._latest())
            if is_kept or time.monotonic() - saved_at > SECONDS_BETWEEN_SAVES:
                self._save()
                saved_at = time.monotonic()

            figures |= metrics | {"steps": self.learner.steps, "seconds": run_log.seconds}
            if progress_bar:
                progress_bar(progress, dict(figures))
            if on_progress:
                self.folder.write_agent(self._latest())
                call_user_code("on_progress", on_progress, progress, dict(figures))

    def _finish(self) -> None:
        self._save()
        self.leader.stop()
        title = f"{self.game.title}, {self.table.players} players, against {self.yardstick.name}"
        picture = draw_curve(self.run_log.rows, printable(title), 1 / self.table.players)
        self.folder.write_report(self.folder.curve, picture)

    def _final_evaluation(self) -> Evaluation | None:
        if self._signal():
            return None
        kept, games = self.run_log.to_keep(self._latest()), self.config.evaluation.final_games
        agent = kept.agent(str(self.folder.agent))
        evaluation = self._measure(agent, self.table, games, Purpose.EVALUATION)
        return None if self._signal() else evaluation

    def _signal(self) -> int:
        return self.interrupts.signal or self.leader.workers_signal

    def _progress(self) -> float:
        if self.config.minutes:
            return min(1.0, self.run_log.seconds / (60 * self.config.minutes))
        return min(1.0, self.learner.steps / (self.config.steps or 1))

    def _iterate(self, progress: float) -> Metrics:
        steps, began_at = self.learner.steps, time.perf_counter()
        metrics = self.leader.iterate(progress)
        if not all(map(math.isfinite, metrics.values())):
            raise FloatingPointError
        speed = (self.learner.steps - steps) / (time.perf_counter() - began_at)
        return {"decisions_per_second": speed} | metrics

    def _latest(self) -> SavedAgent:
        network = self.config.network
        return self.learner.saved_agent(network.temperature, network.epsilon, self.config_data)

    def _evaluate(self) -> None:
        """With the learner's move limit, since a few endless games would take most of the time."""
        latest, games = self._latest(), self.config.evaluation.games
        table = limited(self.table, self.config.ppo.move_limit)
        player = self.learner.player(latest, str(self.folder.agent))
        self.run_log.judge(latest, self._measure(player, table, games, Purpose.SELECTION))

    def _measure(self, agent: Agent, table: Options, games: int, purpose: Purpose) -> Evaluation:
        """A signal cuts the final one short. The others choose the agent, and so must be whole."""
        match = Match(agent, self.yardstick, table, self.config.seed, purpose)
        outcomes = match.play(
            deal_count(games, table.players),
            usable_cores(),
            is_enough=lambda _: purpose == Purpose.EVALUATION and bool(self._signal()),
        )
        return Evaluation.of(match, outcomes)

    def _log(self) -> Metrics:
        row = self.run_log.add_row(self.learner.steps)
        with self.folder.writing():
            self.tensorboard.add(self.learner.steps, row)
        return row

    def _save(self) -> None:
        agent = self.run_log.to_keep(self._latest())
        self._write_state()
        self.folder.write_agent(agent)
        self.folder.write_log(self.run_log.rows)

    def _write_state(self) -> None:
        learner, run_log = self.leader.state(), self.run_log.state()
        data = learner.data | run_log.data | {"config": self.config_data}
        self.folder.write_state(State(learner.tensors | run_log.tensors, data))
        self.saved = self.learner.steps, self.run_log.seconds


def _passes_mark(before: float, after: float, marks: int) -> bool:
    """Whether progress has reached another of `marks` even steps."""
    return int(after * marks) > int(before * marks)
