"""A training run: it spends the budget, evaluates, logs and saves, whatever the algorithm."""

import json
import math
import os
import signal
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

from vandtia_env.agents.loading import SavedAgent
from vandtia_env.arena.evaluation import Evaluation
from vandtia_env.arena.matches import CutShort, Match, deal_count, usable_cores
from vandtia_env.engine.game import find_game
from vandtia_env.errors import ConfigError, RunError, brief, printable
from vandtia_env.learning.budget import PATIENCE, Budget, Clock, Interrupts
from vandtia_env.learning.config import Config
from vandtia_env.learning.learner import DivergenceError, Metrics, State
from vandtia_env.learning.machine import on_one_thread, reporting_memory_faults
from vandtia_env.learning.plotting import draw_curve
from vandtia_env.learning.process_group import MAX_WORKERS, ProcessGroup, assemble, torchrun_rank
from vandtia_env.learning.references import usable
from vandtia_env.learning.run_folder import RESULT_VERSION, RunFolder, continued, digest
from vandtia_env.learning.run_log import Checks, RunLog, TensorBoardWriter
from vandtia_env.learning.warm_start import warm_start
from vandtia_env.learning.workers import Leader, serve, start_learner
from vandtia_env.runner.opponents import seated
from vandtia_env.support.schema import whole_number
from vandtia_env.support.user_code import call_user_code

SECONDS_BETWEEN_SAVES = 30
LOG_ROWS = 200

ProgressCallback = Callable[[float, Metrics], object]


@dataclass(frozen=True)
class TrainingResult:
    agent: Path
    """The last that the run trained."""
    steps: int
    """The decisions that the run has learned from."""
    seconds: float
    evaluation: Evaluation | None
    """Against `evaluation.against`, on deals used neither to train nor to choose the agent."""
    signal: int = 0
    """The signal that stopped the run early, which then has no evaluation."""
    best: Path | None = None
    """An earlier agent, if the run's checks found one to be clearly better than its last."""

    def __str__(self) -> str:
        saved = f"Saved {self.agent} after {self.steps:,} decisions in {self.seconds:.0f} s"
        notes = [saved, *([word_of_best(self.best)] if self.best else [])]
        return "\n".join(
            [*map(printable, notes), *([str(self.evaluation)] * bool(self.evaluation))]
        )

    def to_json(self) -> str:
        """As the run's `result.json` has it."""
        return json.dumps({"format_version": RESULT_VERSION} | asdict(self), default=os.fspath)


def word_of_best(best: str | Path) -> str:
    return f"An earlier agent was clearly better in the run's checks, and is kept as {best}"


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
    finds the latest agent in the folder. `progress_bar` gets the same, with no write to the disk,
    and then the share of the final measurement that is done, as the figure `measured`.
    """
    if not isinstance(config, Config):
        raise ConfigError(f"train takes a Config, as load_config gives it, not {brief(config)}")
    whole_number("workers", workers, 1, MAX_WORKERS)
    if torchrun_rank():
        with assemble(workers) as group:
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
    with folder.claimed(resume), reporting_memory_faults():
        state = folder.read_state() if resume else None
        config, init = (continued(config, folder, state), None) if state else warm_start(config)
        with assemble(workers) as group:
            return _Run(config, folder, group, state, init).complete(on_progress, progress_bar)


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
        self.config, self.folder = config, folder
        self.shared_config = config.without_folders().as_data()
        self.game, self.table = find_game(config.game), config.tables()[0]
        self.learner, self.run_log = start_learner(config, group, init), RunLog()
        self.yardstick = seated(usable(config.evaluation.against), self.game, self.table)
        if state:
            with folder.reading_state():
                self.learner.restore(state)
                self.run_log = RunLog.restored(state, config)
        self.leader = Leader(config, group, self.learner, state)
        self._latest()  # An own network is exported and checked for its first agent.
        self.budget, self.clock, self.interrupts = Budget(config), Clock(), Interrupts()
        seconds_left = self.budget.seconds and max(0, self.budget.seconds - self.run_log.seconds)
        self.checks = Checks(config, self.yardstick, seconds_left, self.clock, self._signal)
        self.figures = {name: value for row in self.run_log.rows for name, value in row.items()}
        self.saved = self.learner.steps, self.run_log.seconds
        """The decisions and the seconds of the agent in the folder."""
        self.best: Path | None = None

    def complete(
        self, on_progress: ProgressCallback | None, progress_bar: ProgressCallback | None
    ) -> TrainingResult:
        with self.interrupts, self.clock.listening():
            try:
                self._begin()
                self._spend_budget(on_progress, progress_bar)
                self._finish()
                evaluation = self._final_evaluation(progress_bar)
                stopped_by = self._signal()
            except (KeyboardInterrupt, CutShort):
                evaluation, stopped_by = None, self._signal() or signal.SIGINT
            except DivergenceError:
                raise RunError(
                    f"training diverged to NaN or infinity after {self.learner.steps:,} steps; the "
                    f"last good agent is intact in {self.folder.agent}. Try a lower learning_rate"
                ) from None
        result = TrainingResult(self.folder.agent, *self.saved, evaluation, stopped_by, self.best)
        self.folder.write_result(result.to_json())
        return result

    def _begin(self) -> None:
        self.folder.write_result(None)
        self._save()
        self.folder.write_config(self.config)
        with self.folder.writing():
            self.tensorboard = TensorBoardWriter(self.folder.tensorboard, self.learner.steps)
        if not self.run_log.rows and self._check(is_first=True):
            self._log()
            self._save()

    def _spend_budget(
        self, on_progress: ProgressCallback | None, progress_bar: ProgressCallback | None
    ) -> None:
        config, run_log, clock = self.config, self.run_log, self.clock
        saved_at = clock()
        began_at = saved_at - run_log.seconds
        progress = self._progress()
        while progress < 1 and not self._signal():
            metrics, is_slow = self._iterate(progress)
            run_log.note(metrics)
            run_log.seconds = clock() - began_at

            before, progress = progress, self._progress()
            is_checked = _passes_mark(before, progress, config.evaluation.times) and self._check()
            if is_checked or _passes_mark(before, progress, LOG_ROWS):
                self._log()
            if is_kept := _passes_mark(before, progress, config.snapshots):
                self.folder.write_snapshot(self._latest())
            # A signal may give up the next slow iteration, and then loses no more than that one.
            if is_kept or is_slow or clock() - saved_at > SECONDS_BETWEEN_SAVES:
                self._save()
                saved_at = clock()

            self.figures |= metrics | {"steps": self.learner.steps, "seconds": run_log.seconds}
            if progress_bar:
                call_user_code("progress_bar", progress_bar, progress, dict(self.figures))
            if on_progress:
                self._write_agent(self._latest())
                call_user_code("on_progress", on_progress, progress, dict(self.figures))

    def _finish(self) -> None:
        self._save()
        self.leader.stop()
        title = f"{self.game.title}, {self.table.players} players, against {self.yardstick.name}"
        picture = draw_curve(self.run_log.rows, title, 1 / self.table.players)
        self.folder.write_report(self.folder.curve, picture)

    def _final_evaluation(self, progress_bar: ProgressCallback | None) -> Evaluation:
        deals, played = deal_count(self.config.evaluation.final_games, self.table.players), 0

        def report(games: int) -> None:
            nonlocal played
            played += games
            if progress_bar:
                progress_bar(1.0, self.figures | {"measured": played / deals / self.table.players})

        report(0)
        agent = self._latest().agent(str(self.folder.agent))
        match = Match(agent, self.yardstick, self.table, self.config.seed, must_stop=self._signal)
        with self.interrupts.impatient():
            return Evaluation.of(match, match.play(deals, usable_cores(), report))

    def _signal(self) -> int:
        return self.interrupts.signal or self.leader.workers_signal

    def _progress(self) -> float:
        return self.budget.spent(self.learner.steps, self.run_log.seconds)

    def _iterate(self, progress: float) -> tuple[Metrics, bool]:
        """Its figures, and whether it took longer than a signal waits."""
        steps, length = self.learner.steps, self.budget.rollout_length(progress)
        began_at = self.clock()
        with self.interrupts.impatient():
            metrics = self.leader.iterate(progress, length)
        seconds = self.clock.since(began_at)
        if not all(map(math.isfinite, metrics.values())):
            raise DivergenceError
        self.budget.note_iteration(length, seconds)
        speed = (self.learner.steps - steps) / seconds
        return {"decisions_per_second": speed} | metrics, seconds > PATIENCE

    def _latest(self) -> SavedAgent:
        network = self.config.network
        return self.learner.saved_agent(network.temperature, network.epsilon, self.shared_config)

    def _check(self, is_first: bool = False) -> bool:
        """Whether there was time for it."""
        times, latest = self.config.evaluation.times, cache(self._latest)
        to_come = times - int(self._progress() * times)
        with self.interrupts.impatient(), on_one_thread():
            evaluation = self.checks.play(
                lambda: self.learner.player(latest(), str(self.folder.agent)), to_come, is_first
            )
        if evaluation:
            self.run_log.judge(latest(), evaluation)
        return evaluation is not None

    def _log(self) -> None:
        self.figures |= (row := self.run_log.add_row(self.learner.steps))
        with self.folder.writing():
            self.tensorboard.add(self.learner.steps, row)

    def _save(self) -> None:
        """The state goes first. All else follows from it, so whatever fails, the run can go on."""
        latest, kept = self._latest(), self.run_log.kept
        best = self.run_log.best if self.run_log.has_slipped else None
        if best and (new := digest(best.to_bytes())) not in kept:
            kept.append(new)
        learner, run_log = self.leader.state(), self.run_log.state()
        data = learner.data | run_log.data | {"config": self.config.as_data()}
        self.folder.write_state(State(learner.tensors | run_log.tensors, data))
        self._write_agent(latest)
        self.best = self.folder.write_best(best, kept)
        if self.run_log.rows:
            self.folder.write_log(self.run_log.rows)

    def _write_agent(self, latest: SavedAgent) -> None:
        self.folder.write_agent(latest)
        self.saved = self.learner.steps, self.run_log.seconds


def _passes_mark(before: float, after: float, marks: int) -> bool:
    """Whether progress has reached another of `marks` even steps."""
    return int(after * marks) > int(before * marks)
