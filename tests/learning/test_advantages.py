"""Advantages, worked by hand."""

import numpy as np
import pytest

from vandtia_env.learning.ppo.advantages import seat_advantages


def advantages(steps, gamma, gae_lambda):
    """For one table. Each step is (seat, value, rewards by seat, whether the game ended)."""
    types = (np.int64, np.float32, np.float32, np.bool_)
    columns = [
        np.array(c, t)[:, None] for c, t in zip(zip(*steps, strict=True), types, strict=True)
    ]
    found, is_known = seat_advantages(*columns, gamma, gae_lambda)
    return [a if known else None for a, known in zip(found[:, 0], is_known[:, 0], strict=True)]


NOTHING = (0, 0, 0)
GAME = [
    (0, 0.1, NOTHING, False),
    (1, 0.2, NOTHING, False),
    (1, 0.4, NOTHING, False),  # Seat 1 goes again.
    (2, -0.3, NOTHING, False),
    (0, -0.2, NOTHING, False),
    (1, 0.8, (-0.5, 1, -0.5), True),
]


def test_credit_follows_each_seats_own_decisions():
    # With gamma 0.9 and lambda 0.5, an advantage is its td_error plus 0.45 of the seat's next one.
    # Seat 0:  -0.5 + 0.2 = -0.3      0.9 * -0.2 - 0.1 + 0.45 * -0.3 = -0.415
    # Seat 1:  1 - 0.8 = 0.2          0.9 * 0.8 - 0.4 + 0.45 * 0.2 = 0.41
    #                                 0.9 * 0.4 - 0.2 + 0.45 * 0.41 = 0.3445
    # Seat 2:  -0.5 + 0.3 = -0.2
    assert advantages(GAME, 0.9, 0.5) == pytest.approx([-0.415, 0.3445, 0.41, -0.2, -0.3, 0.2])


def test_the_next_game_lends_nothing_and_an_open_end_is_not_learned_from():
    unfinished = [
        (0, 0.5, NOTHING, False),
        (1, 0.3, (0.2, 0.1, -0.3), False),  # Points for a deal, on another seat's move.
        (0, 0.6, NOTHING, False),
    ]
    found = advantages(GAME + unfinished, 1, 1)
    assert found[:6] == pytest.approx([-0.6, 0.8, 0.6, -0.2, -0.3, 0.2])
    assert found[6:] == [pytest.approx(0.2 + 0.6 - 0.5), None, None]
