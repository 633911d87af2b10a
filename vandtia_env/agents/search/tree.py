"""The search tree, and its three steps: select, expand and back up.

A node is what one seat sees when it has a choice, so no seat decides on more than it knows, and
lines that meet again share a node. The tree is kept from move to move.
"""

from typing import NamedTuple

import numpy as np

from vandtia_env.agents.search.tuning import (
    DISCOUNT,
    FIRST_PLAY_DOUBT,
    LAMBDA,
    LEAST_LOGIT,
    PAIRS_FOR_OPTIMISM,
)
from vandtia_env.engine import referee
from vandtia_env.engine.jit import Struct, index, inlined
from vandtia_env.engine.state import MoveSet, Rewards, struct
from vandtia_env.support.arrays import Floats, Int8s, Int32s, Structs

MOOD = struct(
    ("boredom", np.float32),  # About how often play has lately come back to a position.
    ("optimism", np.float32),  # What the guide gives the mover beyond what it takes from the other.
)
"""Of one real game. A search leaves it in every node that it meets, for the next to find there."""

_NODE = struct(
    ("key", np.int64),
    ("first", np.int32),  # Its edges lie from `first` up to `stop`.
    ("stop", np.int32),
    ("started", np.int32),  # Walks that have gone on from it, and those of them that are back.
    ("visits", np.int32),
    ("total", np.float64),  # Of `value` and what those brought. Rewards are the mover's.
    ("value", np.float32),  # The guide's, less the optimism.
    ("as_told", np.float32),  # The guide's own, or NaN until it has answered.
    ("rivals", np.float32),  # The other seat's, if the guide's own move led here. Otherwise NaN.
    ("mood", MOOD),
    ("seat", np.uint8),
    ("was_played", np.bool_),  # Whether a real move was made from it.
)
_EDGE = struct(
    ("value", np.float32),  # The mean of what its walks brought, the later ones weighing more.
    ("started", np.int32),
    ("visits", np.int32),
    ("prior", np.float32),
    ("move", np.int16),
    ("is_first_choice", np.bool_),
)
STEP = struct(
    ("node", np.int32),
    ("edge", np.int32),
    ("banked", np.float32),  # What the mover had been paid before it.
    ("is_beyond", np.bool_),  # Whether the walk had left the old tree.
)
_COUNTS = struct(("nodes", np.int64), ("edges", np.int64))

_SEARCHES_KEPT, _USUAL_NODES, _MOST_NODES = 64, 2**18, 2**22
_EDGES_A_NODE = 16


class Tree(NamedTuple):
    nodes: Structs
    edges: Structs
    slots: Int32s
    """A hash table of the nodes' numbers, each plus 1. At most half are taken."""
    counts: Structs


def tree_with_room(tree: Tree | None, nodes: int, moves: int) -> Tree:
    """With room for that many more nodes. It is a new one if the old has reached its limit."""
    nodes = min(nodes, _MOST_NODES)
    limit = min(max(min(_SEARCHES_KEPT * nodes, _USUAL_NODES), 2 * nodes), _MOST_NODES)
    if tree is None or tree.counts["nodes"][0] + nodes > len(tree.slots) // 2:
        slots = np.zeros(2 << (limit - 1).bit_length(), np.int32)
        tree = Tree(np.zeros(0, _NODE), np.zeros(0, _EDGE), slots, np.zeros(1, _COUNTS))
    used_nodes, used_edges = tree.counts.item()
    return tree._replace(
        nodes=_at_least(tree.nodes, used_nodes + nodes),
        edges=_at_least(tree.edges, used_edges + _EDGES_A_NODE * nodes + moves),
    )


def _at_least(array: Structs, size: int) -> Structs:
    if len(array) >= size:
        return array
    larger = np.zeros(max(size, 3 * len(array)), array.dtype)
    larger.view(np.uint8)[: array.nbytes] = array.view(np.uint8)
    return larger


@inlined
def clear(tree: Tree) -> None:
    tree.counts[0].nodes = tree.counts[0].edges = 0
    for slot in range(len(tree.slots)):
        tree.slots[slot] = 0


@inlined
def _slot_of(tree: Tree, key: int) -> int:
    """Where that node is noted, or would be."""
    slot = key & (len(tree.slots) - 1)
    while tree.slots[slot] and tree.nodes[tree.slots[slot] - 1].key != key:
        slot = (slot + 1) & (len(tree.slots) - 1)
    return slot


@inlined
def find(tree: Tree, key: int) -> int:
    """The node's number, or -1."""
    return tree.slots[_slot_of(tree, key)] - 1


@inlined
def edge_of(tree: Tree, node: Struct, move: int) -> int:
    number = node.first
    while tree.edges[number].move != move and number + 1 < node.stop:
        number += 1
    return number


@inlined
def has_room(tree: Tree, moves: int) -> bool:
    counts = tree.counts[0]
    is_sparse = 2 * counts.nodes < len(tree.slots)
    return is_sparse and counts.nodes < len(tree.nodes) and counts.edges + moves <= len(tree.edges)


@inlined
def add_leaf(tree: Tree, key: int, seat: int, legal: MoveSet, mask: Int8s) -> int:
    """A node that waits for the guide. The moves go from `legal`, which is emptied, to `mask`."""
    counts = tree.counts[0]
    number, node = counts.nodes, tree.nodes[counts.nodes]
    tree.slots[_slot_of(tree, key)] = counts.nodes = number + 1
    node.key, node.seat, node.first = key, seat, counts.edges
    node.started = node.visits = node.was_played = node.mood.boredom = node.mood.optimism = 0
    node.as_told = node.rivals = np.nan
    for move in range(len(mask)):
        mask[move] = 0
    while referee.legal_count(legal, len(legal)):
        edge, move = tree.edges[counts.edges], referee.take_first(legal)
        edge.move, edge.started, edge.visits, edge.value = move, 0, 0, 0
        mask[move] = 1
        counts.edges += 1
    node.stop = counts.edges
    return number


@inlined
def is_waiting(node: Struct) -> bool:
    return np.isnan(node.as_told)


@inlined
def mean(node: Struct) -> float:
    return node.total / (node.visits + 1)


@inlined
def select(tree: Tree, node: Struct, exploration: float, virtual_loss: float) -> int:
    """An edge, by PUCT. A walk that is not yet back makes its edge look a little worse."""
    untried, bonus = mean(node) - FIRST_PLAY_DOUBT, exploration * np.sqrt(node.started + 1.0)
    best, best_score = node.first, -np.inf
    for number in range(node.first, node.stop):
        edge = tree.edges[index(number)]
        score = edge.value if edge.visits else untried
        under_way = edge.started - edge.visits
        score += (bonus * edge.prior - virtual_loss * under_way) / (1 + edge.started)
        if score > best_score:
            best, best_score = number, score
    return best


@inlined
def expand(
    tree: Tree, node: Struct, logits: Floats, value: float, temperature: float, search: Struct
) -> None:
    """Take in the guide's answer.

    Between two, a move that passes the turn should turn the value round. What is left over is
    optimism, which would make any line that ends on one's own turn look the better.
    """
    mood = search.mood
    if not np.isnan(node.rivals):
        search.pairs = min(search.pairs + 1, PAIRS_FOR_OPTIMISM)
        mood.optimism += ((value + node.rivals) / 2 - mood.optimism) / search.pairs
    node.as_told = value
    node.value = node.total = min(max(value - mood.optimism, search.worst), search.best)
    edges, highest, total = tree.edges[node.first : node.stop], -np.inf, 0.0
    for edge in edges:
        highest = max(highest, logits[edge.move])
    for edge in edges:
        edge.is_first_choice = logits[edge.move] == highest
        edge.prior = np.exp(max(logits[edge.move] - highest, LEAST_LOGIT) / temperature)
        total += edge.prior
    for edge in edges:
        edge.prior /= total


@inlined
def back_up(tree: Tree, path: Structs, totals: Rewards, players: int, recency: float) -> float:
    """Give each step what its mover got from there on, and return that of the first.

    `totals` has each seat's rewards for the whole walk, or NaN where the end does not tell. Beyond
    the old tree the guide's values are blended in, as TD(lambda) does, which takes out much luck.
    """
    gain = np.nan
    for depth in range(len(path) - 1, -1, -1):
        step = path[depth]
        node, edge = tree.nodes[step.node], tree.edges[step.edge]
        total = totals[node.seat]
        gain = node.value if np.isnan(total) else DISCOUNT * (total - step.banked)
        node.visits, node.total = node.visits + 1, node.total + gain
        edge.visits += 1
        edge.value += (gain - edge.value) * (1 + recency) / (edge.visits + recency)
        blend = LAMBDA * gain + (1 - LAMBDA) * node.value if step.is_beyond else gain
        credit(totals, node.seat, step.banked + blend, players)
    return gain


@inlined
def credit(totals: Rewards, seat: int, total: float, players: int) -> None:
    totals[seat] = total
    if players == 2:
        totals[1 - seat] = -total
