"""How a run has gone: its log, and the best agent that it has evaluated."""

from dataclasses import dataclass, field
from statistics import fmean

import numpy as np

from vandtia_env.arena.evaluation import Evaluation
from vandtia_env.engine.registry import find_game
from vandtia_env.learning.config import Config
from vandtia_env.learning.learner import Metrics, State
from vandtia_env.learning.saved_agents import SavedAgent, saved_kind


@dataclass
class RunLog:
    seconds: float = 0.0
    """Spent on training, in all sittings."""
    rows: list[Metrics] = field(default_factory=list)
    best: SavedAgent | None = None
    best_low: float = 0.0
    """The lower end of the best agent's interval."""
    has_slipped: bool = False
    """Whether the last evaluation was clearly worse than the best."""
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
        low, high = evaluation.ci95
        self.note({"win_rate": evaluation.win_rate, "win_rate_low": low, "win_rate_high": high})
        self.has_slipped = high < self.best_low
        if low >= self.best_low:
            self.best, self.best_low = candidate, low

    def to_keep(self, latest: SavedAgent) -> SavedAgent:
        return self.best if self.has_slipped and self.best else latest

    def state(self) -> State:
        tensors = {"best": np.frombuffer(self.best.to_bytes(), np.uint8)} if self.best else {}
        return State(tensors, {"journal": {name: getattr(self, name) for name in _PLAIN}})

    @classmethod
    def restored(cls, state: State, config: Config) -> "RunLog":
        run_log = cls(**{name: state.data["journal"][name] for name in _PLAIN})
        if "best" in state.tensors:
            content, game = state.tensors["best"].tobytes(), find_game(config.game)
            run_log.best = saved_kind(config).from_bytes(content, "the best agent", game)
        return run_log


_PLAIN = ("seconds", "rows", "best_low", "has_slipped")
