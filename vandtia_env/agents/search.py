"""`search`: tries a network's likeliest moves in games imagined from the observation.

Each move is played out in the same imagined games with the same random numbers, so luck mostly
cancels in the difference between two moves. That difference is weighed against the network's own
preference, which stands unless the evidence is clear. A move that falls clearly behind is dropped.

A play-out has the network in every seat, and stops after some decisions. Its result blends the
network's values along the way, as TD(lambda) does, which has far less noise than a game's end.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vandtia_env.agents.base import Agent, converted
from vandtia_env.agents.champions import Specialists
from vandtia_env.agents.inference import FAST_MATH, Packed, Scratch, new_scratch, output, run
from vandtia_env.agents.network import Network, NetworkAgent, assessment, gumbel, softmax
from vandtia_env.engine import referee
from vandtia_env.engine.bits import lowest_bit
from vandtia_env.engine.contract import Encoder, Observer, Rules
from vandtia_env.engine.determinization import Determinizer
from vandtia_env.engine.game import Game
from vandtia_env.engine.jit import Struct, inlined, kernel
from vandtia_env.engine.rng import RNG, STRIDE, fraction, next_word, scramble
from vandtia_env.engine.state import MAX_PLAYERS, RUNNING, struct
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

_MOVES_AN_EVALUATION = 16
"""Work is counted in moves of the engine, and a pass through the network counts as this many."""

_HORIZON = 48
"""In decisions."""
_DECAY = 0.96
"""Lambda: how much of the weight each decision passes on to later values."""
_COST_OF_A_REPEAT = 0.05
"""For coming back to a position. Without it, a player who is behind would stall for ever."""
_MAX_MOVES = 400
_TEMPERATURE = 0.5
_MEMORY_SIZE = 2**13

_CACHE_ENTRY = struct(
    ("key", np.uint64),
    ("met_in", np.int64),  # The last play-out that met it.
    ("value", np.float32),
    ("best", np.int16),
    ("second", np.int16),
    ("second_probability", np.float32),
)
"""What the network makes of an observation. Many play-outs meet the same ones, endgames most."""


class _Memory(NamedTuple):
    """The memory that play-outs work in."""

    network: Packed
    scratch: Scratch
    cache: NDArray[np.void]
    state: NDArray[np.void]
    rng: NDArray[np.void]
    legal: NDArray[np.int64]
    rewards: NDArray[np.float64]
    observation: NDArray[np.int8]
    observation_words: NDArray[np.uint64]
    work: NDArray[np.int64]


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
        effort = _Effort(self.budget * _MOVES_AN_EVALUATION, least_worlds=0, noise=_NOISE)
        for row in np.flatnonzero(choices > 1):
            candidates, _ = self._search(given, observations[row], masks[row], effort)
            actions[row] = candidates["move"][candidates["lead"].argmax()]
        return actions

    def assess(self, observation: Any) -> tuple[Floats, Any]:
        """The guide's probability for each move as the search revises it, and the expected reward
        of the best move. Takes what `act` takes."""
        (observations, masks, *_), is_single = self.unpack(observation)
        given = self.version_of(observations, masks)
        effort = _Effort(self.budget * _MOVES_AN_EVALUATION, _WORLDS_FOR_A_VALUE, noise=0.0)
        logits, values = np.empty(masks.shape, np.float32), np.empty(len(masks), np.float32)
        for row in range(len(masks)):
            candidates, logits[row] = self._search(given, observations[row], masks[row], effort)
            leads = candidates["lead"] / _REWARD_A_LOGIT
            logits[row] += leads[0]  # Moves that were not tried stay as far behind the first.
            logits[row, candidates["move"]] = leads
            best = candidates[leads.argmax()]
            values[row] = best["total"] / best["worlds"]
        return assessment(logits, values, is_single)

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
        memory = _new_memory(game, guide.network.packed_for(game))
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
        memory: _Memory,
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
            memory.work[0] += _MOVES_AN_EVALUATION // 2
            luck = next_word(rng[0])
            for candidate in candidates:
                if not candidate.is_dropped:
                    memory.state[0] = states[1]
                    memory.rng[0].random = luck
                    candidate.latest = _play_out(
                        rules, observation, encoder, memory, candidate.move
                    )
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


def _new_memory(game: Game, network: Packed) -> _Memory:
    words = np.zeros(-(-game.layout.size // 8), np.uint64)
    return _Memory(
        network,
        new_scratch(network),
        cache=np.zeros(_MEMORY_SIZE, _CACHE_ENTRY),
        state=np.zeros(1, game.state),
        rng=np.zeros(1, RNG),
        legal=np.zeros(game.kernels.words, np.int64),
        rewards=np.zeros(MAX_PLAYERS),
        observation=words.view(np.int8),
        observation_words=words,
        work=np.zeros(1, np.int64),
    )


@inlined
def _play_out(
    rules: Rules, observation: Observer, encoder: Encoder, memory: _Memory, move: int
) -> float:
    """What `move` earns the player on turn in `memory.state`, which this uses up."""
    game, legal, rewards = memory.state[0], memory.legal, memory.rewards
    me, decisions, estimate = game.turn, 0, 0.0
    result, weight_left, weight_ahead = 0.0, 1.0, 1.0
    rewards[me] = 0
    number = memory.work[0] + 1
    referee.list_moves(rules, game, legal, len(legal))
    entry = _look_up(observation, encoder, memory)
    entry.met_in = number
    as_i_see_it = as_they_see_it = entry.value
    for _ in range(_MAX_MOVES):
        referee.advance(rules, game, move, rewards, None)
        memory.work[0] += 1
        if game.status != RUNNING:
            estimate = rewards[me]
            break
        referee.list_moves(rules, game, legal, len(legal))
        if referee.legal_count(legal, len(legal)) == 1:
            move = referee.first_legal(legal)
            continue
        entry = _look_up(observation, encoder, memory)
        result -= _COST_OF_A_REPEAT * weight_ahead * (entry.met_in == number)
        entry.met_in = number
        decisions += 1
        weight_ahead *= _DECAY
        if game.turn == me:
            as_i_see_it = rewards[me] + entry.value
        else:
            as_they_see_it = rewards[me] - entry.value
        if game.turn == me or game.players == 2:
            # With two, one's gain is the other's loss, and any optimism cancels in the mean.
            estimate = (as_i_see_it + as_they_see_it) / 2 if game.players == 2 else as_i_see_it
            if decisions >= _HORIZON:
                break
            result += (weight_left - weight_ahead) * estimate
            weight_left = weight_ahead
        move = entry.second if fraction(memory.rng[0]) < entry.second_probability else entry.best
    return result + weight_left * estimate


@inlined
def _look_up(observation: Observer, encoder: Encoder, memory: _Memory) -> Struct:
    """The network's two likeliest moves and its value, for the player on turn."""
    observation.observe(memory.state[0], memory.state[0].turn, memory.observation)
    key = np.uint64(0)
    for i in range(len(memory.observation_words)):
        key += scramble(memory.observation_words[i] + np.uint64(i) * STRIDE)
    entry = memory.cache[key % np.uint64(_MEMORY_SIZE)]
    if entry.key == key:
        return entry

    network, scratch = memory.network, memory.scratch
    renaming = encoder.encode(memory.observation, scratch.features)
    run(network, scratch.features, scratch)
    memory.work[0] += _MOVES_AN_EVALUATION
    entry.key, entry.met_in = key, 0
    entry.value = output(network, scratch, len(network.heads) - 1)
    entry.best = entry.second = referee.first_legal(memory.legal)
    highest = next_highest = -np.inf
    for word in range(len(memory.legal)):
        moves = np.uint64(memory.legal[word])
        while moves:
            move = 64 * word + lowest_bit(np.int64(moves))
            moves &= moves - np.uint64(1)
            logit = output(network, scratch, encoder.output_of(renaming, move))
            if logit > highest:
                entry.second, next_highest = entry.best, highest
                entry.best, highest = move, logit
            elif logit > next_highest:
                entry.second, next_highest = move, logit
    entry.second_probability = 1 / (1 + np.exp((highest - next_highest) / _TEMPERATURE))
    return entry
