"""Prioritised sampling, overlapped rollouts, and variants of the rules."""

import signal

import numpy as np
import pytest
import safetensors.numpy
from runs import TINY, at_step, tiny, weights, write_config

from vandtia_env.errors import ConfigError, InputError
from vandtia_env.learning.config import load_config
from vandtia_env.learning.ppo.selfplay import SelfPlay
from vandtia_env.learning.ppo.update import prioritised_sample
from vandtia_env.learning.process_group import ProcessGroup
from vandtia_env.learning.run import train


def test_a_sample_favours_large_advantages_and_its_weights_undo_that():
    rng = np.random.default_rng(0)
    advantages, usable = rng.standard_t(3, 40_000).astype(np.float32), np.arange(0, 40_000, 2)
    drawn, importance = prioritised_sample(advantages, usable, 0.25, rng)
    sizes = np.abs(advantages)
    assert len(drawn) == 5_000
    assert set(drawn) <= set(usable)
    assert sizes[drawn].mean() > 1.5 * sizes[usable].mean()
    assert (importance * sizes)[drawn].mean() == pytest.approx(sizes[usable].mean(), rel=0.02)


def test_advantages_of_nothing_are_sampled_evenly():
    rows = np.arange(100)
    drawn, importance = prioritised_sample(np.zeros(100), rows, 0.5, np.random.default_rng(0))
    assert len(set(drawn)) == 50
    np.testing.assert_allclose(importance, 1)


def test_a_share_of_the_decisions_takes_that_share_of_the_steps():
    def steps(share):
        learner = SelfPlay(tiny(ppo={"sample_share": share, "minibatch": 96}), ProcessGroup())
        learner.iterate(0.0)
        return {int(moments["step"]) for moments in learner.ppo.optimisers[1].state.values()}

    assert (steps(1), steps(0.25)) == ({8}, {2})


def overlapped(**changes):
    opponents = {"self": 1, "pool": 1, "greedy": 1}
    return tiny(ppo={"overlap": True}, opponents=opponents, pool={"every": 900}, **changes)


def test_an_overlapped_run_is_the_same_on_one_thread_or_two_and_after_a_stop(tmp_path):
    train(overlapped(threads=1), tmp_path / "one")
    stop = at_step(2, lambda: signal.raise_signal(signal.SIGINT))
    assert train(overlapped(threads=2), tmp_path / "two", on_progress=stop).signal
    train(overlapped(threads=2), tmp_path / "two", resume=True)
    train(overlapped().replace(ppo={"overlap": False}), tmp_path / "plain")
    assert weights(tmp_path / "one") == weights(tmp_path / "two") != weights(tmp_path / "plain")


@pytest.mark.parametrize("part", ["masks", "usable"])
def test_a_stored_rollout_that_does_not_fit_is_refused(part, tmp_path):
    train(overlapped(steps=1), tmp_path)
    path = tmp_path / "state.safetensors"
    with safetensors.safe_open(path, "numpy") as file:
        metadata = file.metadata()
    tensors = safetensors.numpy.load_file(path)
    tensors[f"collected.{part}"] = np.array([10**6])
    safetensors.numpy.save_file(tensors, path, metadata)
    with pytest.raises(InputError, match=r"state\.safetensors"):
        train(overlapped(), tmp_path, resume=True)


def test_variants_are_rules_that_go_together(tmp_path):
    variants = [{"preset": "shithead"}, {"low_card": "7", "jokers": True}, {}]
    changes = {"players": [2, 3], "rules": {"jokers": False}, "variants": variants, "steps": 1}
    config = load_config(write_config(tmp_path, **changes))
    tables = [(t.players, t.swap, t.low_card, t.jokers) for t in config.tables()]
    rules = [(True, None, False), (False, "7", True), (False, None, False)]
    assert config.game == "vandtia_v1"
    assert tables == [(players, *rule) for rule in rules for players in (2, 3)]
    train(config, tmp_path / "run")
    assert train(config.replace(steps=1_000), tmp_path / "run", resume=True).steps >= 1_000


@pytest.mark.parametrize(
    ("variant", "cause"), [({"players": 3}, "players belongs at the top"), ({"jokrs": 1}, "jokers")]
)
def test_a_wrong_variant_is_named(variant, cause):
    with pytest.raises(ConfigError, match=cause):
        tiny(variants=[variant])


SECOND = {"rollout": 96, "move_cost": 0.005}
FIRST = SECOND | {"overlap": False, "sample_share": 1, "weight_decay": 0, "entropy_fade": 0}
FIRST |= {"value_weight": 0.5, "free_moves": 0}


@pytest.mark.parametrize("then", [FIRST, SECOND])
def test_a_run_by_an_earlier_releases_default_config_goes_on_by_todays(game, then, tmp_path):
    today = load_config(game).replace(**TINY | {"steps": 1, "ppo": {"games": 8}})
    train(today.replace(ppo=then), tmp_path)
    assert train(today.replace(steps=1_000), tmp_path, resume=True).steps >= 1_000
    assert load_config(tmp_path / "config.toml").ppo == today.replace(ppo=then).ppo
