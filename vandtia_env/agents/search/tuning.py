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
COST_OF_BOREDOM = 0.04
"""What a repetition costs, for each time that the real game has lately come back to a position.
The further behind, the longer search holds a draw, but it plays on in the end."""
BOREDOM_KEPT = 0.9
"""After a move from a new position."""

# Two manners of searching

PROBES, MOST_WORLDS_IF_OPEN = 16, 12
"""A position is *open* if, in that many imagined games, the seats see no more different things."""

_MANNERS = {
    # In a hidden position a walk seldom meets a node twice, so it goes on as a roll-out.
    # Name: hidden, open.
    "horizon": (16, 1),  # Decisions from the first new node on.
    "exploration": (3, 4),  # Of PUCT. The higher, the nearer a seat stays to the guide's policy.
    "own_exploration": (3, 0.6),
    "temperature": (1, 1),  # Of the priors.
    "own_temperature": (1, 1.5),
    "virtual_loss": (0, 0.3),
    # For the race at the root.
    "reach": (
        1.3,
        1.8,
    ),  # A move enters if it is this many times ln(budget) logits behind, or less.
    "reward_a_logit": (0.008, 0.02),  # Before any walk, a move's lead is its logit's times this,
    "doubt": (0.05, 0.3),  # give or take this.
    "value_error": (0.045, 0.1),  # What the guide leaves in a lead, however many walks are made.
    "surprise": (0.25, 1),  # A made-up squared gap, for the rare worlds that have not come up yet.
    "usual_budget": (6_000, 400),  # Beyond it the surprise grows in step, so that errors shrink.
    "deviations": (1.5, 3),  # A move drops out if, even that much better, it would lead by less
    "indifference": (0.01, 0.03),  # than this.
    "recency": (0, 1),  # The nth world has the weight n to this power, as the tree knows more.
}
MANNERS = np.array(
    list(zip(*_MANNERS.values(), strict=True)), struct(*((name, np.float64) for name in _MANNERS))
)
