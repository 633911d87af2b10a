"""The batch environment. That it plays as the AEC one does is in test_properties.py."""

import dataclasses

import numpy as np
import pytest

from vandtia_env import load_agent
from vandtia_env.errors import IllegalMoveError, NotResetError, OptionError


def as_bytes(result):
    return [getattr(result, field.name).tobytes() for field in dataclasses.fields(result)]


def random_play(batch, steps):
    batch.reset()
    return [as_bytes(batch.step(batch.sample())) for _ in range(steps)]


@pytest.mark.parametrize("size", [1, 37, 5_000])
def test_results_follow_from_the_seed_and_not_from_threads(module, size):
    def played(seed, threads):
        return random_play(module.batch(size, seed=seed, threads=threads, max_moves=12), 30)

    assert played(1, threads=1) == played(1, threads=2) == played(1, threads=5) != played(2, 1)


def test_a_game_that_ends_reports_its_result_and_is_dealt_again(module, game):
    batch, greedy = module.batch(64, seed=0, players=3), load_agent("greedy", game=game, seed=0)
    result, endings = batch.reset(), 0
    for _ in range(300):
        result = batch.step(greedy.act(result))
        assert result.rewards.shape == (64, 3)
        assert np.array_equal(result.rewards.max(axis=1) == 1, result.terminated)
        assert result.action_mask.any(axis=1).all()
        for row in np.flatnonzero(result.terminated):
            endings += 1
            assert result.player[row] == 0
            assert module.LAYOUT.decode(result.observation[row])["pile_size"] <= 1
            assert not any(module.LAYOUT.decode(result.final_observation[row])["phase"])
    assert endings > 64


def test_sample_is_uniform_over_the_legal_moves(module):
    batch = module.batch(50, seed=0, players=5)
    mask = batch.reset().action_mask
    counts = np.zeros(mask.shape)
    for _ in range(2_000):
        counts[np.arange(50), batch.sample()] += 1
    assert not counts[mask == 0].any()
    assert np.abs(counts / 2_000 - mask / mask.sum(axis=1, keepdims=True)).max() < 0.05


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("wrong", ["masked", -1, 2**40])
def test_a_batch_that_raises_has_moved_no_game(module, wrong, threads):
    batch, twin = module.batch(5_000, seed=0, threads=threads), module.batch(5_000, seed=0)
    result, _ = batch.reset(), twin.reset()
    before, actions = as_bytes(result), batch.sample()
    spoilt = actions.copy()
    spoilt[-1] = result.action_mask[-1].argmin() if wrong == "masked" else wrong
    with pytest.raises(IllegalMoveError, match="in game 4999"):
        batch.step(spoilt)
    assert as_bytes(result) == before
    assert as_bytes(batch.step(actions)) == as_bytes(twin.step(actions))


def test_a_forfeit_ends_that_game_alone(module):
    batch = module.batch(3, seed=0, players=3, illegal="forfeit")
    batch.reset()
    actions = batch.sample()
    actions[1] = 9_999
    with pytest.warns(UserWarning, match="forfeited"):
        result = batch.step(actions)
    assert result.illegal.tolist() == result.terminated.tolist() == [False, True, False]
    assert result.rewards[1].tolist() == [-1, 0.5, 0.5]
    assert not batch.step(batch.sample()).illegal.any()


@pytest.mark.parametrize("actions", [[0], [[0, 0]], [0.0, 0.0], None, "ab", [True, True], [0, [0]]])
def test_actions_of_the_wrong_shape_or_kind(module, actions):
    batch = module.batch(2)
    batch.reset()
    with pytest.raises(IllegalMoveError, match="2 integers"):
        batch.step(actions)


def test_any_integer_array_will_do(module):
    batch, twin = module.batch(4, seed=0), module.batch(4, seed=0)
    batch.reset()
    twin.reset()
    actions = batch.sample()
    strided = np.repeat(actions, 2).astype(np.uint8)[::2]
    assert as_bytes(batch.step(strided)) == as_bytes(twin.step(actions.tolist()))


@pytest.mark.parametrize(
    "arguments", [{"size": 0}, {"size": 10**12}, {"size": 2, "threads": 0}, {"size": 2, "seed": -1}]
)
def test_numbers_out_of_range(module, arguments):
    with pytest.raises(OptionError, match=f"{list(arguments)[-1]} must be a whole number from"):
        module.batch(**arguments)


def test_use_before_reset_says_so(module):
    with pytest.raises(NotResetError):
        module.batch(2).step([0, 0])
    with pytest.raises(NotResetError):
        module.batch(2).sample()
