"""The race between the moves at the root.

All of them are walked in the same imagined games, so luck mostly cancels in the gap between two.
That gap is weighed against the guide's own preference, and a move that is clearly behind drops out.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vandtia_env.engine.jit import Struct, inlined
from vandtia_env.engine.state import struct
from vandtia_env.support.arrays import Floats, Int64s, Structs

_A_HAIR = 1e-4

_RUNNER = struct(
    ("move", np.int64),
    ("logit", np.float64),  # The guide's, less that of the first runner.
    ("lead", np.float64),  # Over the best, with all the evidence weighed, in logits.
    ("is_dropped", np.bool_),
    ("is_kept", np.bool_),  # Whether it runs on, however far behind it is.
    ("weight", np.float64),  # These three are sums over the worlds that it ran in.
    ("squared_weight", np.float64),
    ("total", np.float64),
)


class Race(NamedTuple):
    runners: Structs
    """The guide's likeliest first."""
    squared_gaps: NDArray[np.float64]
    """Runners by runners, summed."""
    gains: NDArray[np.float64]
    """The latest worlds by runners. NaN where the budget ran out first."""


def new_race(moves: Int64s, logits: Floats, worlds_at_once: int) -> Race:
    runners = np.zeros(len(moves), _RUNNER)
    runners["move"] = moves
    runners["logit"] = runners["lead"] = logits - logits[0]
    return Race(runners, np.zeros((len(moves),) * 2), np.empty((worlds_at_once, len(moves))))


def revised(race: Race, logits: Floats) -> Floats:
    """The leads. A move that did not run stays as far behind the guide's first as it was."""
    moves, leads = race.runners["move"], race.runners["lead"]
    logits = logits + (leads[0] - logits[moves[0]] - _A_HAIR)
    logits[moves] = leads
    return logits


def winner_of(race: Race) -> int:
    return int(race.runners["lead"].argmax())


def value_of(race: Race, number: int, otherwise: float) -> float:
    runner = race.runners[number]
    return float(runner["total"] / runner["weight"]) if runner["weight"] else otherwise


def gap_of(race: Race, manner: Struct) -> tuple[float, float]:
    """How much more the first runner got than the second, if both were kept, and the standard error
    of that: from the luck of the worlds, and from what the guide misjudges in all of them."""
    first, gap = race.runners[0], value_of(race, 0, 0) - value_of(race, 1, 0)
    worlds = first["weight"] ** 2 / first["squared_weight"]
    spread = race.squared_gaps[0, 1] / first["weight"] - gap**2
    return gap, float(np.sqrt(spread / worlds + manner["value_error"] ** 2))


@inlined
def tally(race: Race, row: int, weight: float) -> None:
    runners, gains = race.runners, race.gains[row]
    for one in range(len(runners)):
        if not runners[one].is_dropped and np.isnan(gains[one]):
            return
    for one in range(len(runners)):
        runner = runners[one]
        if not runner.is_dropped:
            runner.weight += weight
            runner.squared_weight += weight**2
            runner.total += weight * gains[one]
            for other in range(len(runners)):
                race.squared_gaps[one, other] += weight * (gains[one] - gains[other]) ** 2


@inlined
def judge(race: Race, manner: Struct, budget: int, may_drop: bool) -> None:
    """Find the best runner, and drop those that are unlikely to pass it."""
    runners, best = race.runners, 0
    while runners[best].lead < 0:
        best += 1
    if not runners[best].weight:
        return
    for one in range(len(runners)):
        if not runners[one].is_dropped and _lead(race, manner, budget, one, best)[0] > 0:
            best = one
    for one in range(len(runners)):
        runner = runners[one]
        if not runner.is_dropped and one != best:
            lead, doubt = _lead(race, manner, budget, one, best)
            runner.lead = min(lead / manner.reward_a_logit, -_A_HAIR)
            is_behind = lead + manner.deviations * doubt < manner.indifference
            runner.is_dropped = may_drop and is_behind and not runner.is_kept
    runners[best].lead = 0


@inlined
def _lead(race: Race, manner: Struct, budget: int, one: int, other: int) -> tuple[float, float]:
    """One runner's likely lead over another, and how far more walks are likely to move it."""
    runner, rival = race.runners[one], race.runners[other]
    gap, worlds = (
        (runner.total - rival.total) / runner.weight,
        runner.weight**2 / runner.squared_weight,
    )
    surprise = manner.surprise * max(budget / manner.usual_budget, 1)
    spread = race.squared_gaps[one, other] / runner.weight - gap**2 + surprise / worlds
    prior, error = manner.doubt**2, manner.value_error**2
    trust, most_trust = prior / (prior + error + spread / worlds), prior / (prior + error)
    lead = trust * gap + (1 - trust) * manner.reward_a_logit * (runner.logit - rival.logit)
    return lead, manner.doubt * np.sqrt(max(most_trust - trust, 0.0))
