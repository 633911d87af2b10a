"""How a run has gone: its log, and the best agent that it has evaluated."""

from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

import numpy as np

from vandtia_env.arena.evaluation import Evaluation
from vandtia_env.arena.statistics import Scale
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

    @property
    def clearly_better(self) -> SavedAgent | None:
        """An earlier agent that was, than the one that was evaluated last."""
        return self.best if self.has_slipped else None

    def state(self) -> State:
        tensors = {"best": np.frombuffer(self.best.to_bytes(), np.uint8)} if self.best else {}
        return State(tensors, {"journal": {name: getattr(self, name) for name in _PLAIN}})

    @classmethod
    def restored(cls, state: State, config: Config) -> "RunLog":
        journal = state.data["journal"]
        if state.data["format_version"] == 1:
            journal = _from_format_1(journal, config)
        run_log = cls(**{name: journal[name] for name in _PLAIN})
        if "best" in state.tensors:
            content, game = state.tensors["best"].tobytes(), find_game(config.game)
            run_log.best = saved_kind(config).from_bytes(content, "the best agent", game)
        return run_log


_PLAIN = ("seconds", "rows", "best_reward_low", "has_slipped", "kept")


def _with_ends(name: str, value: float, low: float, high: float) -> Metrics:
    return {name: value, f"{name}_low": low, f"{name}_high": high}


def _from_format_1(journal: dict[str, Any], config: Config) -> dict[str, Any]:
    """Its checks went by the win rate, which tells the reward only where the aim is to win."""
    table = config.tables()[0]
    low, _ = Scale.of(table, table.max_reward).rewards((journal["best_low"], 1.0))
    return journal | {"best_reward_low": low if table.aim == "win" else None, "kept": []}
