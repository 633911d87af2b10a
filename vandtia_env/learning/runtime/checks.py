"""A run's checks: matches against its yardstick, on deals that nothing else uses."""

from collections.abc import Callable
from math import inf

from vandtia_env.agents.base import Agent
from vandtia_env.arena.evaluation import Evaluation
from vandtia_env.arena.matches import CutShort, Match, deal_count, usable_cores
from vandtia_env.engine.rng import Purpose
from vandtia_env.learning.config import Config
from vandtia_env.learning.runtime.budget import Clock
from vandtia_env.learning.tables import limited

TIME_SHARE = 0.09
"""Of a budget of minutes, for all checks. It leaves the last time to stop within a tenth."""

_CAUTION = 0.7
"""The part of its time that a match is planned to fill."""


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
        return int(
            max(1, min(self._deals, _CAUTION * self._deals_a_second * (end - self._clock())))
        )

    def _match(self, agent: Agent, deals: int, end: float) -> Evaluation:
        def must_stop() -> object:
            return self._must_stop() or self._clock() > end

        sides = agent, self._yardstick
        match = Match(*sides, self._table, self._seed, Purpose.SELECTION, must_stop=must_stop)
        return Evaluation.of(match, match.play(deals, usable_cores()))
