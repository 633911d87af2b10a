"""Potential-based shaping."""

import numpy as np
import pytest
from runs import tiny

from vandtia_env.errors import ConfigError, RunError
from vandtia_env.learning.learner import MoveCosts
from vandtia_env.learning.ppo.advantages import estimate_advantages, seat_advantages
from vandtia_env.learning.ppo.selfplay import SelfPlay
from vandtia_env.learning.process_group import ProcessGroup
from vandtia_env.learning.run import train

pytestmark = pytest.mark.slow


def potential(observations):
    return observations.sum(axis=1) / 100


def test_each_decision_earns_the_change_in_potential_up_to_that_seats_next_one():
    config = tiny(game="vandatta", players=3, shaping=potential, ppo={"gamma": 0.9, "rollout": 64})
    learner = SelfPlay(config, ProcessGroup())
    first = potential(learner.games.arrays.observation)
    learner.iterate(0.0)
    rollout = learner.rollout
    assert rollout.potentials[0] == pytest.approx(first)
    assert rollout.ended.any()

    costs = MoveCosts(learner.tables, config.ppo).between(rollout.moves_before, rollout.moves_after)
    shaped = rollout.rewards - costs[..., None]
    for (t, game), seat in np.ndenumerate(rollout.players):
        later = np.flatnonzero(rollout.players[t + 1 :, game] == seat) + t + 1
        goes_on = len(later) and not rollout.ended[t : later[0], game].any()
        following = rollout.potentials[later[0], game] if goes_on else 0
        shaped[t, game, seat] += 0.9 * following - rollout.potentials[t, game]
    values = rollout.values.sum(axis=-1)
    wanted, _ = seat_advantages(rollout.players, values, shaped, rollout.ended, 0.9, 0.7)

    experience, usable = estimate_advantages(rollout, config.ppo)
    assert experience.advantages[usable] == pytest.approx(wanted.ravel()[usable], abs=1e-4)
    returns = experience.returns.sum(axis=1)
    assert returns[usable] == pytest.approx((wanted + values).ravel()[usable], abs=1e-4)


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        (lambda rows: 1.0, "a number for each of its 32 observations"),
        (lambda rows: rows, r"the shape \(32, "),
        (lambda rows: np.full(len(rows), 1e39), "NaN or infinity"),
        (lambda rows: "much", "not numbers"),
    ],
)
def test_a_wrong_potential_is_reported_before_anything_is_written(wrong, cause, tmp_path):
    with pytest.raises(ConfigError, match=cause):
        train(tiny(), tmp_path / "run", shaping=wrong)
    assert not (tmp_path / "run").exists()


def test_a_shaped_run_needs_its_potential_to_resume(tmp_path):
    train(tiny(steps=1), tmp_path, shaping=potential)
    with pytest.raises(RunError, match="cannot change shaping"):
        train(tiny(), tmp_path, resume=True)
    assert train(tiny(), tmp_path, resume=True, shaping=potential).steps >= 4_000
