"""Walks down the tree, each in an imagined game. Many are under way at once, in a *wave*.

A walk that comes to a new node waits there. When all are waiting, the kernel returns, and Python
asks the guide about those leaves together.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from vandtia_env.agents.search import race as racing
from vandtia_env.agents.search import tree as trees
from vandtia_env.agents.search import tuning
from vandtia_env.agents.search.guides import Guide
from vandtia_env.agents.search.race import Race
from vandtia_env.agents.search.tree import MOOD, STEP, Tree
from vandtia_env.agents.search.tuning import MANNERS, MOVES_A_PASS, MOVES_A_WORLD, PROBES
from vandtia_env.engine import referee
from vandtia_env.engine.contract import Determinization, Observer, Rules, Weights
from vandtia_env.engine.determinization import Determinizer, deal_unseen
from vandtia_env.engine.game import Game
from vandtia_env.engine.jit import Struct, inlined, kernel, specialized
from vandtia_env.engine.rng import digest
from vandtia_env.engine.state import MAX_PLAYERS, RUNNING, Rewards, struct
from vandtia_env.support.arrays import Floats, Int8s, Int64s, Structs

WALKS = 64
"""In a wave, at most."""
LEAST_WORK = PROBES * MOVES_A_WORLD
"""What it takes to begin."""

_MAX_DEPTH = 200
_MAX_FORCED = 64
"""Moves in a row with no choice, after which an imagined game counts as endless."""
_FEWEST_WORLDS = 8
"""Before any move drops out."""
_GROWTH = 3
"""A wave has about one walk for every this many before it."""
_SAME_VALUE = 1e-3
_FIRST_PAIRS, _INHERITED_PAIRS = 2, 30

_SEARCH = struct(
    ("work_left", np.int64),
    ("budget", np.int64),
    ("worst", np.float64),  # The ends of the table's rewards.
    ("best", np.float64),
    ("least_worlds", np.int64),
    ("work_to_spare", np.int64),  # The most that may be left when it stops.
    ("is_real", np.bool_),  # Whether the move will be made.
    ("has_begun", np.bool_),
    ("root", np.int64),
    ("manner", np.int64),
    ("mood", MOOD),
    ("pairs", np.int64),  # On how many pairs of values the optimism rests.
    ("worlds", np.int64),  # Before this wave.
    ("wave", np.int64),  # Its worlds.
    ("walks", np.int64),
    ("horizon", np.int64),
    ("waiting", np.int64),
    ("leaves", np.int64, WALKS),
    ("probes", np.int64, PROBES),
)
_WALK = struct(
    ("world", np.int64),  # In this wave.
    ("runner", np.int64),
    ("at", np.int64),  # A node, or -1 once it is back.
    ("depth", np.int64),
    ("beyond", np.int64),  # The nodes that it has met from the first new one on.
    ("rewards", np.float64, MAX_PLAYERS),
    ("path", STEP, _MAX_DEPTH),
)


class Effort(NamedTuple):
    work: int
    budget: int
    least_worlds: int
    is_real: bool
    least_work: int = 0


class _Desk(NamedTuple):
    """What one search works with."""

    search: Structs
    seen: Int8s
    blank: Structs
    rng: Structs
    walks: Structs
    games: Structs
    observations: Int8s
    masks: Int8s
    """These two have a row for each leaf."""
    words: Int64s
    """For a key: an observation, and then the legal moves. The next two are views of it."""
    columns: Int8s
    legal: Int64s
    traces: Int64s
    """The columns that a key leaves out."""


def run_race(
    race: Race,
    tree: Tree,
    root: Determinizer,
    opinion: tuple[Floats, Floats],
    guide: Guide,
    weights: Weights | None,
    effort: Effort,
    rng: Structs,
) -> Struct:
    """`opinion` is the guide's of the root, which has been paid for. Returns the manner chosen."""
    game, search = root.game, np.zeros(1, _SEARCH)
    search["work_left"], search["budget"] = effort.work, effort.budget
    search["worst"], search["best"] = root.options.reward_range
    search["least_worlds"], search["is_real"] = effort.least_worlds, effort.is_real
    search["work_to_spare"] = effort.work - effort.least_work
    words = np.zeros(-(-game.layout.size // 8) + game.kernels.words, np.int64)
    desk = _Desk(
        search,
        root.observation,
        root.blank,
        rng,
        np.empty(WALKS, _WALK),
        np.empty(WALKS, game.state),
        np.empty((WALKS, game.layout.size), np.int8),
        np.empty((WALKS, len(game.moves)), np.int8),
        words,
        words.view(np.int8)[: game.layout.size],
        words[-game.kernels.words :],
        game.layout.traces,
    )
    parts = tuple(desk), tuple(tree), tuple(race), weights
    if (kind := (game, weights is None)) not in _typed:
        _typed[kind] = specialized(_kernel(game), *parts, *opinion)
    while waiting := _typed[kind](*parts, *opinion):
        opinion = guide(desk.observations[:waiting], desk.masks[:waiting])
    return MANNERS[search["manner"][0]]


_typed: dict[tuple[Game, bool], Callable[..., int]] = {}
"""Typing the kernel's arguments would take longer than a few passes."""


@cache
def _kernel(description: Game) -> Callable[..., int]:
    rules, observer, parts = description.rules, description.observation, description.determinization
    assert parts

    @kernel(description.id)
    def grow(
        desk_parts: tuple[Any, ...],
        tree_parts: tuple[Any, ...],
        race_parts: tuple[Any, ...],
        weights: Weights | None,
        logits: Floats,
        values: Floats,
    ) -> int:
        """Take the guide's answers, and go on. Returns how many leaves wait, or 0 at the end."""
        desk, tree, race = _Desk(*desk_parts), Tree(*tree_parts), Race(*race_parts)
        search = desk.search[0]
        if not search.has_begun:
            _choose_manner(parts, observer, desk, weights)
            _begin(rules, observer, desk, tree, race, values[0])
        manner, me = MANNERS[search.manner], tree.nodes[search.root].seat
        for row in range(search.waiting):
            node = tree.nodes[search.leaves[row]]
            temperature = manner.own_temperature if node.seat == me else manner.temperature
            trees.expand(tree, node, logits[row], values[row], temperature, search)
        search.waiting = 0
        while True:
            for number in range(search.walks):
                _walk(rules, observer, desk, tree, race, number)
            if search.waiting or not _next_wave(parts, desk, race, weights):
                return search.waiting

    return grow


# The start


@inlined
def _choose_manner(parts: Determinization, observer: Observer, desk: _Desk, weights: Any) -> None:
    search, game, different = desk.search[0], desk.games[0], 0
    for probe in range(PROBES):
        _imagine(parts, desk, 0, weights)
        key, is_new = 0, True
        for seat in range(game.players):
            key ^= _key(observer, desk, game, seat)
        for earlier in range(probe):
            is_new &= search.probes[earlier] != key
        search.probes[probe], different = key, different + is_new
    search.manner = different <= tuning.MOST_WORLDS_IF_OPEN


@inlined
def _begin(
    rules: Rules, observer: Observer, desk: _Desk, tree: Tree, race: Race, value: float
) -> None:
    """Find the root. If the guide no longer says of it what it did, all that it said is dropped."""
    search, game = desk.search[0], desk.games[0]
    referee.list_moves(rules, game, desk.legal, len(desk.legal))
    key = _key(observer, desk, game, game.turn)
    search.root, search.pairs = trees.find(tree, key), _INHERITED_PAIRS
    if search.root >= 0 and abs(tree.nodes[search.root].as_told - value) > _SAME_VALUE:
        trees.clear(tree)
        search.root = -1
    if search.root < 0:
        search.root, search.pairs = _add_leaf(observer, desk, tree, game, key), _FIRST_PAIRS
    root, search.has_begun = tree.nodes[search.root], True
    if search.is_real:
        boredom = root.mood.boredom
        root.mood.boredom = boredom + 1 if root.was_played else boredom * tuning.BOREDOM_KEPT
        root.was_played = True
    _copy_mood(root, search)
    for runner in race.runners:
        reach = MANNERS[search.manner].reach * np.log(search.budget)
        runner.is_dropped = -runner.logit > reach and not runner.is_kept


@inlined
def _next_wave(parts: Determinization, desk: _Desk, race: Race, weights: Any) -> bool:
    """Judge the last wave, and send out another unless the race or the budget is at its end."""
    search, running = desk.search[0], 0
    manner = MANNERS[search.manner]
    for world in range(search.wave):
        search.worlds += 1
        racing.tally(race, world, search.worlds**manner.recency)
    racing.judge(race, manner, search.budget, search.worlds >= _FEWEST_WORLDS)
    for runner in race.runners:
        running += not runner.is_dropped
    passes = (search.work_left - _MAX_FORCED) // MOVES_A_PASS // running  # For each runner.
    has_done_enough = (
        search.worlds >= search.least_worlds and search.work_left <= search.work_to_spare
    )
    if passes < 2 or (running == 1 and has_done_enough):
        return False

    search.horizon = min(manner.horizon, passes)
    wanted = max(_FEWEST_WORLDS - search.worlds, search.worlds // _GROWTH + 1)
    affordable = passes // (search.horizon + desk.blank[0].players - 1)
    search.wave, search.walks = max(min(wanted, affordable, WALKS // running), 1), 0
    for world in range(search.wave):
        first = search.walks
        _imagine(parts, desk, first, weights)
        for runner in range(len(race.runners)):
            race.gains[world, runner] = np.nan
            if not race.runners[runner].is_dropped:
                desk.games[search.walks], walk = desk.games[first], desk.walks[search.walks]
                walk.world, walk.runner, walk.at = world, runner, search.root
                walk.depth = walk.beyond = 0
                for seat in range(MAX_PLAYERS):
                    walk.rewards[seat] = 0
                search.walks += 1
    return True


@inlined
def _imagine(parts: Determinization, desk: _Desk, number: int, weights: Any) -> None:
    desk.games[number] = desk.blank[0]
    deal_unseen(parts, desk.seen, desk.rng[0], desk.games[number], True, weights, 0)
    desk.search[0].work_left -= MOVES_A_WORLD


# One walk


@inlined
def _walk(
    rules: Rules, observer: Observer, desk: _Desk, tree: Tree, race: Race, number: int
) -> None:
    """Go on until it waits for the guide, or is back."""
    search, walk, game = desk.search[0], desk.walks[number], desk.games[number]
    manner, me = MANNERS[search.manner], tree.nodes[search.root].seat
    while walk.at >= 0 and not trees.is_waiting(tree.nodes[walk.at]):
        node = tree.nodes[walk.at]
        search.work_left *= trees.has_room(tree, desk.masks.shape[1])
        # Among more than two, another seat's value says little of one's own.
        has_arrived = walk.beyond >= search.horizon and (game.players == 2 or node.seat == me)
        has_arrived |= walk.depth == _MAX_DEPTH or search.work_left < MOVES_A_PASS + _MAX_FORCED
        if has_arrived:
            total = walk.rewards[node.seat] + trees.mean(node)
            for seat in range(game.players):
                walk.rewards[seat] = np.nan
            trees.credit(walk.rewards, node.seat, total, game.players)
        else:
            step, walk.depth = walk.path[walk.depth], walk.depth + 1
            step.node, step.banked, step.is_beyond = walk.at, walk.rewards[node.seat], walk.beyond
            if walk.depth == 1:
                step.edge = trees.edge_of(tree, node, race.runners[walk.runner].move)
            else:
                exploration = manner.own_exploration if node.seat == me else manner.exploration
                step.edge = trees.select(tree, node, exploration, manner.virtual_loss)
            node.started += 1
            tree.edges[step.edge].started += 1
            _play(rules, desk, game, tree.edges[step.edge].move, walk.rewards)
            if game.status == RUNNING:
                _arrive(rules, observer, desk, tree, number)
        if has_arrived or game.status != RUNNING:
            path = walk.path[: walk.depth]
            gain = trees.back_up(tree, path, walk.rewards, game.players, manner.recency)
            race.gains[walk.world, walk.runner], walk.at = gain, -1


@inlined
def _play(rules: Rules, desk: _Desk, game: Struct, move: int, rewards: Rewards) -> None:
    """That move and the forced ones after it. The next choice is left in `desk.legal`."""
    game.moves, game.max_moves = 0, _MAX_FORCED
    while True:
        referee.advance(rules, game, move, rewards, None)
        desk.search[0].work_left -= 1
        referee.list_moves(rules, game, desk.legal, len(desk.legal))
        if referee.legal_count(desk.legal, len(desk.legal)) != 1:
            return
        move = referee.first_legal(desk.legal)


@inlined
def _arrive(rules: Rules, observer: Observer, desk: _Desk, tree: Tree, number: int) -> None:
    """Find the walk's next node. If play has gone round in a circle, it might for ever."""
    search, walk, game = desk.search[0], desk.walks[number], desk.games[number]
    key, last = _key(observer, desk, game, game.turn), walk.path[walk.depth - 1]
    walk.at = trees.find(tree, key)
    if walk.at < 0:
        walk.at, parent = _add_leaf(observer, desk, tree, game, key), tree.nodes[last.node]
        search.work_left -= MOVES_A_PASS
        if game.players == 2 and game.turn != parent.seat and tree.edges[last.edge].is_first_choice:
            tree.nodes[walk.at].rivals = parent.as_told
    node, is_repeated = tree.nodes[walk.at], False
    walk.beyond += walk.beyond > 0 or trees.is_waiting(node)
    _copy_mood(search, node)
    for depth in range(walk.depth):
        is_repeated |= walk.path[depth].node == walk.at
    if is_repeated:
        referee.truncate(game)
        referee.settle(rules, game, walk.rewards)
        me = tree.nodes[search.root].seat
        cost = tuning.COST_OF_BOREDOM * max(search.mood.boredom - tuning.PATIENCE, 0)
        trees.credit(walk.rewards, me, walk.rewards[me] - min(cost, tuning.MOST_COST), game.players)


@inlined
def _key(observer: Observer, desk: _Desk, game: Struct, seat: int) -> int:
    observer.observe(game, seat, desk.columns)
    for column in desk.traces:
        desk.columns[column] = 0
    return digest(desk.words)


@inlined
def _add_leaf(observer: Observer, desk: _Desk, tree: Tree, game: Struct, key: int) -> int:
    search = desk.search[0]
    row, search.waiting = search.waiting, search.waiting + 1
    observer.observe(game, game.turn, desk.observations[row])
    search.leaves[row] = trees.add_leaf(tree, key, game.turn, desk.legal, desk.masks[row])
    return search.leaves[row]


@inlined
def _copy_mood(source: Struct, target: Struct) -> None:
    target.mood.boredom, target.mood.optimism = source.mood.boredom, source.mood.optimism
