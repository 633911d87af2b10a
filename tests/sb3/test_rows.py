"""The list of masks that SB3 gets behaves as any list of arrays does."""

import numpy as np
import pytest

from vandtia_env.sb3.vec_env import rows_of


@pytest.mark.parametrize(
    "use",
    [
        np.stack,
        np.array,
        np.concatenate,
        lambda rows: np.stack(rows, 1),
        lambda rows: np.stack(rows, axis=1),
        lambda rows: np.stack(rows[:2]),
        lambda rows: np.stack(rows[::-1]),
        lambda rows: np.stack([rows[0], rows[2], rows[1]]),
        lambda rows: np.stack([rows[0][::-1], *rows[1:]]),
        lambda rows: (rows[1].fill(7), np.stack(rows))[1],
        lambda rows: rows[0].sum(),
        lambda rows: rows[0] + 1,
        repr,
    ],
)
def test_it_gives_what_a_plain_list_gives(use):
    ours, plain = (use(split(np.arange(12).reshape(3, 4))) for split in (rows_of, list))
    np.testing.assert_equal(ours, plain)
    assert type(ours) is type(plain)
