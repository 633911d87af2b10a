"""The numbers that steer `search`. docs/architecture.md says how they were chosen."""

import numpy as np

from vandtia_env.engine.state import struct

# Work, which is counted in moves of the engine

MOVES_A_PASS = 64
"""About as many as take the time of one pass through the two-player champion."""
MOVES_A_WORLD = 8
"""For imagining a game."""
SHARE_FOR_SOLVING = 0.5
"""Of the budget, at most."""

# The tree

DISCOUNT = 0.998
"""For each decision, so that the quicker win is the better."""
LAMBDA = 0.93
FIRST_PLAY_DOUBT = 0.1
"""An untried move is taken to be worth this much less than its node."""
LEAST_LOGIT = -15.0
"""Against the guide's first choice. So a large enough budget tries every move."""
PAIRS_FOR_OPTIMISM = 100
PATIENCE, COST_OF_BOREDOM = 40, 0.04
"""A repetition is a draw until the real game has come back to that many positions, which gives the
other time to err. Each further one adds this to its cost, so that search plays on in the end."""
MOST_COST = 1.2
"""A little more than a loss."""
BOREDOM_KEPT = 0.98
"""After a move from a new position."""

# Two manners of searching

PROBES, MOST_WORLDS_IF_OPEN = 16, 12
"""A position is *open* if, in that many imagined games, the seats see no more different things."""

_MANNERS = {
    # Each is (hidden, open). In a hidden position a walk seldom meets a node twice, so it goes on
    # as a roll-out, for this many decisions from the first new node.
    "horizon": (20, 1),
    "exploration": (3, 25),  # Of PUCT. The higher, the nearer a seat stays to the guide's policy.
    "own_exploration": (3, 1),
    "temperature": (1, 1),  # Of the priors.
    "own_temperature": (1, 2.5),
    "virtual_loss": (0, 0.3),
    "recency": (0, 1.5),  # The nth walk has the weight n to this power, as the tree knows more.
    # The race takes the moves that are at most this many times ln(budget) logits behind.
    "reach": (1.3, 1.8),
    "reward_a_logit": (0.008, 0.02),  # Before any walk, a move's lead is its logit's times this,
    "doubt": (0.05, 0.3),  # give or take this.
    "value_error": (0.045, 0.1),  # What the guide leaves in a lead, however many walks are made.
    "surprise": (0.25, 1.5),  # A made-up squared gap, for rare worlds that have not come up yet.
    "usual_budget": (6_000, 1_000),  # Beyond it the surprise grows in step, so that errors shrink.
    "deviations": (1.5, 3),  # A move drops out if, even that much better, it would lead by less
    "indifference": (0.01, 0.015),  # than this.
}
MANNERS = np.array(
    list(zip(*_MANNERS.values(), strict=True)), struct(*((name, np.float64) for name in _MANNERS))
)
