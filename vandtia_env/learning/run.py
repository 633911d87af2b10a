"""A training run: it spends the budget, evaluates, logs and saves, whatever the algorithm."""

import math
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from vandtia_env.agents.checkpoint import Checkpoint
from vandtia_env.agents.loading import load_agent
from vandtia_env.arena.evaluation import Evaluation
from vandtia_env.arena.matches import Match, deal_count, usable_cores
from vandtia_env.engine.options import Options
from vandtia_env.engine.registry import find_game
from vandtia_env.engine.rng import Purpose
from vandtia_env.errors import RunError
from vandtia_env.files import write_atomically
from vandtia_env.learning.algorithms import start_learner
from vandtia_env.learning.config import Config
from vandtia_env.learning.learner import Metrics, Snapshot
from vandtia_env.learning.runtime.curve import draw_curve
from vandtia_env.learning.runtime.interrupts import Interrupts
from vandtia_env.learning.runtime.process_group import MAX_WORKERS, ProcessGroup, assemble
from vandtia_env.learning.runtime.run_folder import RunFolder
from vandtia_env.learning.runtime.run_log import RunLog
from vandtia_env.learning.runtime.tensorboard import TensorBoardWriter
from vandtia_env.learning.runtime.worker import ITERATE, SNAPSHOT, STOP, StartMessage, serve
from vandtia_env.learning.tables import limited
from vandtia_env.schema import whole_number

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
    out: str | os.PathLike[str],
    *,
    resume: bool = False,
    workers: int = 1,
    on_progress: ProgressCallback | None = None,
) -> TrainingResult | None:
    """Train into the folder `out`. Under `torchrun`, every rank but the first returns None.

    To `resume`, the config must be the run's own, except for its budget, device and threads.
    `on_progress` gets the spent share of the budget and the latest figures.
    """
    folder = RunFolder(Path(out))
    whole_number("workers", workers, 1, MAX_WORKERS)
    if int(os.environ.get("RANK", 0)) > 0:
        with assemble(workers) as group:
            serve(group)
        return None
    with folder.claimed(resume):
        if resume:
            _require_same(config, folder)
        snapshot = folder.read_state() if resume else None
        with assemble(workers) as group:
            return _Run(config, folder, group, snapshot).complete(on_progress)


def _require_same(config: Config, folder: RunFolder) -> None:
    given, stored = config.as_data(), folder.read_config().as_data()
    for key in sorted(given.keys() - {"minutes", "steps", "device", "threads", "format_version"}):
        if given[key] != stored.get(key):
            raise RunError(
                f"{folder.path}: --resume cannot change {key}, which is {stored.get(key)} "
                f"in this run, to {given[key]}"
            )


class _Run:
    def __init__(
        self, config: Config, folder: RunFolder, group: ProcessGroup, snapshot: Snapshot | None
    ) -> None:
        self.config = config
        self.folder = folder
        self.group = group
        self.game = find_game(config.game)
        self.table = config.tables()[0]
        self.yardstick = load_agent(config.evaluation.against, game=self.game)
        self.run_log = RunLog()
        group.broadcast(StartMessage(config, snapshot))
        self.learner = start_learner(config, group)
        if snapshot:
            with folder.reading_state():
                self.learner.restore(snapshot)
                self.run_log = RunLog.restored(snapshot, config.game)

    def complete(self, on_progress: ProgressCallback | None) -> TrainingResult:
        folder, run_log = self.folder, self.run_log
        with Interrupts() as interrupts, folder.writing():
            folder.write_agent(run_log.to_keep(self._latest()))
            folder.write_config(self.config)
            self.tensorboard = TensorBoardWriter(folder.tensorboard, self.learner.steps)
            if not run_log.rows:
                self._evaluate()
                self._log()
                self._save()
            signal = self._spend_budget(interrupts, on_progress)
            self._save()
            self.group.broadcast((STOP, 1.0))
            self._draw()
        games = self.config.evaluation.final_games
        kept = Checkpoint.load(folder.agent)
        evaluation = None if signal else self._measure(kept, self.table, games, Purpose.EVALUATION)
        return TrainingResult(folder.agent, self.learner.steps, run_log.seconds, evaluation, signal)

    def _spend_budget(self, interrupts: Interrupts, on_progress: ProgressCallback | None) -> int:
        """Returns the signal that cut it short, or 0."""
        run_log, signal = self.run_log, 0
        latest = {name: value for row in run_log.rows for name, value in row.items()}
        saved_at = time.monotonic()
        began_at = saved_at - run_log.seconds
        progress = self._progress()
        while progress < 1 and not signal:
            metrics = self._iterate(progress)
            signal = max(self.group.gather(interrupts.signal))
            run_log.note(metrics)
            run_log.seconds = time.monotonic() - began_at

            before, progress = progress, self._progress()
            is_judged = _passes_mark(before, progress, self.config.evaluation.times)
            if is_judged:
                self._evaluate()
            if is_judged or _passes_mark(before, progress, LOG_ROWS):
                latest |= self._log()
            if time.monotonic() - saved_at > SECONDS_BETWEEN_SAVES:
                self._save()
                saved_at = time.monotonic()
            if on_progress:
                on_progress(progress, latest)
        return signal

    def _iterate(self, progress: float) -> Metrics:
        steps, began_at = self.learner.steps, time.perf_counter()
        self.group.broadcast((ITERATE, progress))
        metrics = self.learner.iterate(progress)
        if not all(map(math.isfinite, metrics.values())):
            raise self._diverged()
        speed = (self.learner.steps - steps) / (time.perf_counter() - began_at)
        return {"decisions_per_second": speed} | metrics

    def _progress(self) -> float:
        if self.config.minutes:
            return min(1.0, self.run_log.seconds / (60 * self.config.minutes))
        return min(1.0, self.learner.steps / (self.config.steps or 1))

    def _latest(self) -> Checkpoint:
        network, config = self.learner.network(), self.config
        if not network.is_finite():
            raise self._diverged()
        temperature, whim = config.network.temperature, config.network.whim
        return Checkpoint(
            self.game, network, temperature, self.learner.steps, config.as_data(), whim=whim
        )

    def _diverged(self) -> RunError:
        return RunError(
            f"training diverged to NaN or infinity after {self.learner.steps:,} steps; the last "
            f"good agent is intact in {self.folder.agent}. Try a lower learning_rate"
        )

    def _evaluate(self) -> None:
        """With the learner's move limit, since a few endless games would take most of the time."""
        latest, games = self._latest(), self.config.evaluation.games
        table = limited(self.table, self.config.ppo.move_limit)
        self.run_log.judge(latest, self._measure(latest, table, games, Purpose.SELECTION))

    def _measure(
        self, checkpoint: Checkpoint, table: Options, games: int, purpose: Purpose
    ) -> Evaluation:
        agent = checkpoint.agent(str(self.folder.agent))
        match = Match(agent, self.yardstick, table, self.config.seed, purpose)
        return Evaluation.of(match, match.play(deal_count(games, table.players), usable_cores()))

    def _log(self) -> Metrics:
        row = self.run_log.add_row(self.learner.steps)
        self.tensorboard.add(self.learner.steps, row)
        return row

    def _save(self) -> None:
        agent = self.run_log.to_keep(self._latest())
        self.group.broadcast((SNAPSHOT, 0.0))
        learner, run_log = self.learner.snapshot(), self.run_log.snapshot()
        self.folder.write_state(
            Snapshot(learner.tensors | run_log.tensors, learner.data | run_log.data)
        )
        self.folder.write_agent(agent)
        self.folder.write_log(self.run_log.rows)

    def _draw(self) -> None:
        title = f"{self.game.title}, {self.table.players} players, against {self.yardstick.name}"
        picture = draw_curve(self.run_log.rows, title, 1 / self.table.players)
        write_atomically(self.folder.curve, picture)


def _passes_mark(before: float, after: float, marks: int) -> bool:
    """Whether progress has reached another of `marks` even steps."""
    return int(after * marks) > int(before * marks)
