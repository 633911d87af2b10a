"""`search`: tries a network's likeliest moves in games imagined from the observation.

Each move is played out in the same imagined games with the same random numbers, so luck mostly
cancels in the difference between two moves. That difference is weighed against the network's own
preference, which stands unless the evidence is clear. A move that falls clearly behind is dropped.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vandtia_env.agents.base import Agent
from vandtia_env.agents.champions import Specialists
from vandtia_env.agents.inference import FAST_MATH
from vandtia_env.agents.lookahead import (
    MOVES_AN_EVALUATION,
    RolloutMemory,
    new_rollout_memory,
    play_out,
)
from vandtia_env.agents.network import Network, NetworkAgent, gumbel, softmax
from vandtia_env.agents.versions import converted
from vandtia_env.engine.determinization import Determinizer
from vandtia_env.engine.game import Game
from vandtia_env.engine.jit import Struct, inlined, kernel
from vandtia_env.engine.rng import next_word
from vandtia_env.engine.state import struct
from vandtia_env.errors import AgentError
from vandtia_env.support.arrays import Actions, Floats, Int8s
from vandtia_env.support.schema import whole_number

DEFAULT_BUDGET = 6_000
MAX_BUDGET = 10**7

_MAX_CANDIDATES = 6
_MIN_PROBABILITY = 1e-5
"""Against the network's first choice, for a move to be tried."""
_REWARD_A_LOGIT = 0.008
_DOUBT = 0.05
"""Before any play-out, a move's lead is its lead in logits times `_REWARD_A_LOGIT`, give or take
this much reward."""
_VALUE_ERROR = 0.045
"""The error that the network's values leave in a lead, however many games are imagined."""
_MAX_TRUST = _DOUBT**2 / (_DOUBT**2 + _VALUE_ERROR**2)
_CLEARLY = 1.5
"""In standard deviations."""
_TOO_SMALL_TO_MATTER = 0.002
_FEWEST_WORLDS = 16
_WORLDS_FOR_A_VALUE = 200
_NOISE = 0.2
"""The temperature of the noise on the network's preference, which keeps games from cycling."""

_CANDIDATE = struct(
    ("move", np.int64),
    ("prior", np.float64),  # The network's preference, in reward.
    ("lead", np.float64),  # Over the best move, with all the evidence weighed.
    ("is_dropped", np.bool_),
    ("worlds", np.int64),  # The imagined games in which it was played out.
    ("latest", np.float64),
    ("total", np.float64),
    ("squared_gaps", np.float64, _MAX_CANDIDATES),  # Summed, to each other candidate.
)
Candidates = NDArray[np.void]


class _Effort(NamedTuple):
    work: int
    least_worlds: int
    noise: float


class SearchAgent(Agent):
    """Improves on `guide`, with at most about `budget` passes through it for a move.

    The budget counts work and not time, so the same seed gives the same moves.
    """

    is_slow = True

    def __init__(
        self,
        game: Game,
        guide: Network | NetworkAgent,
        budget: int = DEFAULT_BUDGET,
        seed: int | None = None,
    ) -> None:
        self.budget = whole_number("the budget of search", budget, 1, MAX_BUDGET)
        super().__init__(game, "search" if budget == DEFAULT_BUDGET else f"search:{budget}", seed)
        if not isinstance(guide, Specialists):
            network = guide.network if isinstance(guide, NetworkAgent) else guide
            guide = NetworkAgent(self.game, self.name, network, temperature=1)
        self.guide: NetworkAgent = guide
        if self.guide.network.value is None:
            raise AgentError("search needs a network with a value, and this one has none")
        if self.game.determinization is None:
            raise AgentError(f"search cannot play {self.game.title}, which has no determinization")
        self._later_guides: dict[Game, NetworkAgent] = {}

    def choose(self, observations: Int8s, masks: Int8s) -> Actions:
        given, choices = self.version_of(observations, masks), np.count_nonzero(masks, axis=1)
        actions: Actions = np.where(choices, (masks != 0).argmax(axis=1), -1)
        effort = _Effort(self.budget * MOVES_AN_EVALUATION, least_worlds=0, noise=_NOISE)
        for row in np.flatnonzero(choices > 1):
            candidates, _ = self._search(given, observations[row], masks[row], effort)
            actions[row] = candidates["move"][candidates["lead"].argmax()]
        return actions

    def assess(self, observation: Any) -> tuple[Floats, Any]:
        """The guide's probability for each move as the search revises it, and the expected reward
        of the best move. Takes what `act` takes."""
        observations, masks, is_single = self.unpack(observation)
        given = self.version_of(observations, masks)
        effort = _Effort(self.budget * MOVES_AN_EVALUATION, _WORLDS_FOR_A_VALUE, noise=0.0)
        logits, values = np.empty(masks.shape, np.float32), np.empty(len(masks), np.float32)
        for row in range(len(masks)):
            candidates, logits[row] = self._search(given, observations[row], masks[row], effort)
            leads = candidates["lead"] / _REWARD_A_LOGIT
            logits[row] += leads[0]  # Moves that were not tried stay as far behind the first.
            logits[row, candidates["move"]] = leads
            best = candidates[leads.argmax()]
            values[row] = best["total"] / best["worlds"]
        probabilities = softmax(logits)
        return (probabilities[0], float(values[0])) if is_single else (probabilities, values)

    def _guide_for(self, given: Game, numbers: Int8s, mask: Int8s) -> NetworkAgent:
        """One whose version has every rule in force. Under a rule that the network has not met,
        its opinions are poorer, but the games are played out by the true rules."""
        if isinstance(self.guide, Specialists):
            return next(self.guide.shared_out(numbers[None], mask[None]))[0]
        if given.version <= self.game.version or not given.rules_in_tail(numbers):
            return self.guide
        if given not in self._later_guides:
            network = self.guide.network.widened(self.game, given)
            self._later_guides[given] = NetworkAgent(given, self.name, network, temperature=1)
        return self._later_guides[given]

    def _search(
        self, given: Game, numbers: Int8s, mask: Int8s, effort: _Effort
    ) -> tuple[Candidates, Floats]:
        """The moves that were tried, and the guide's logits less their highest."""
        guide = self._guide_for(given, numbers, mask)
        game, rows = guide.game, (numbers[None], (mask[None] != 0).view(np.int8))
        (seen,), (legal,) = converted(*rows, given, game, self.name)
        determinizer = Determinizer(game, {"observation": seen, "action_mask": legal})
        (probabilities,) = softmax(guide.outputs(*rows)[0])
        if np.isnan(probabilities).any():
            raise AgentError(f"the guide of {self.name} gives logits that are not finite")
        likeliest = np.argsort(-probabilities, kind="stable")[:_MAX_CANDIDATES]
        with np.errstate(divide="ignore"):
            logits = np.log(probabilities / probabilities.max())
        moves = likeliest[logits[likeliest] >= np.log(_MIN_PROBABILITY)]
        candidates = np.zeros(len(moves), _CANDIDATE)
        candidates["move"], candidates["prior"] = moves, _REWARD_A_LOGIT * logits[moves]
        memory = new_rollout_memory(game, guide.network.packed_for(game))
        states = determinizer.blank.repeat(2)
        search = _search_kernel(game, bool(guide.network.features))
        search(memory, effort, determinizer.observation, states, self.rng, candidates)
        return candidates, logits


@cache
def _search_kernel(description: Game, features: bool) -> Callable[..., None]:
    rules, observation = description.rules, description.observation
    determinization, encoder = description.determinization, description.encoder(features)
    assert determinization

    @kernel(f"{description.id}_{'features' if features else 'plain'}", fastmath=FAST_MATH)
    def search(
        memory: RolloutMemory,
        effort: _Effort,
        seen: Int8s,
        states: Struct,
        rng: Struct,
        candidates: Candidates,
    ) -> None:
        """`states` are two blank ones. The second holds each imagined game in turn."""
        for candidate in candidates:
            candidate.prior += _REWARD_A_LOGIT * effort.noise * gumbel(rng[0])
        best, left, worlds = 0, len(candidates), 0
        while left > 1 or worlds < effort.least_worlds:
            states[1] = states[0]
            determinization.determinize(seen, rng[0], states[1], True)
            memory.work[0] += MOVES_AN_EVALUATION // 2
            luck = next_word(rng[0])
            for candidate in candidates:
                if not candidate.is_dropped:
                    memory.state[0] = states[1]
                    memory.rng[0].random = luck
                    candidate.latest = play_out(rules, observation, encoder, memory, candidate.move)
            worlds += 1
            _tally(candidates)
            best, left = _judge(candidates, best)
            if memory.work[0] >= effort.work:
                return

    return search


@inlined
def _tally(candidates: Candidates) -> None:
    for candidate in candidates:
        if not candidate.is_dropped:
            candidate.worlds += 1
            candidate.total += candidate.latest
            for other in range(len(candidates)):
                candidate.squared_gaps[other] += (candidate.latest - candidates[other].latest) ** 2


@inlined
def _judge(candidates: Candidates, best: int) -> tuple[int, int]:
    """Find the best move, and drop those clearly behind it. Returns it, and how many are left."""
    for index in range(len(candidates)):
        if not candidates[index].is_dropped and _lead(candidates, index, best)[0] > 0:
            best = index
    left = 0
    for index in range(len(candidates)):
        candidate = candidates[index]
        if not candidate.is_dropped:
            lead, doubt = _lead(candidates, index, best)
            candidate.lead = 0 if index == best else min(lead, -1e-9)
            is_behind = lead + _CLEARLY * doubt < _TOO_SMALL_TO_MATTER
            candidate.is_dropped = (
                is_behind and index != best and candidate.worlds >= _FEWEST_WORLDS
            )
            left += not candidate.is_dropped
    return best, left


@inlined
def _lead(candidates: Candidates, index: int, other: int) -> tuple[float, float]:
    """One move's likely lead over another's, and how far more play-outs are likely to move it."""
    one, rival, worlds = candidates[index], candidates[other], candidates[index].worlds
    gap = (one.total - rival.total) / worlds
    # A made-up world with a gap of 1/2 stands for the rare ones that have not come up yet.
    noise = ((one.squared_gaps[other] + 0.25) / worlds - gap**2) / worlds
    trust = _DOUBT**2 / (_DOUBT**2 + _VALUE_ERROR**2 + noise)
    lead = trust * gap + (1 - trust) * (one.prior - rival.prior)
    return lead, _DOUBT * np.sqrt(max(_MAX_TRUST - trust, 0.0))
