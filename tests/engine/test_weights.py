"""`imagine` with a caller's weights."""

from collections import Counter
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import SEEDS, tables

from vandtia_env import vandatta_v0, vandatta_v1, vandtia_v0
from vandtia_env.errors import OptionError


def imagined(module, position, weights, games=300):
    """`weights` has a dict for each other seat, with `None` for the cards that it does not name."""
    batch = module.batch(games, players=len(position["seats"]))
    table = [[of.get(card, of.get(None, 1)) for card in module.CARDS] for of in ({}, *weights)]
    seen = batch.reset(positions=[position] + [position] * (games - 1))
    batch.imagine(seen, seed=0, weights=np.tile(table, (games, 1, 1)))
    return [[seat["hand"] for seat in game["seats"]] for game in batch.positions()]


@pytest.mark.slow
@settings(max_examples=10)
@given(data=st.data(), seed=SEEDS)
def test_the_games_agree_with_their_observations_whatever_the_weights(version, data, seed):
    options, rng = data.draw(tables(version)), np.random.default_rng(seed)
    source, batch = version.batch(16, seed=seed, **options), version.batch(16, **options)
    seen = source.reset()
    for _ in range(seed % 300):
        seen = source.step(source.sample())
    weights = rng.choice([0, 1e-300, 1, 5, 1e300], (16, options["players"], len(version.CARDS)))
    result = batch.imagine(seen, seed, weights=weights)
    assert np.array_equal(result.observation, seen.observation)
    assert np.array_equal(batch.reset(positions=batch.positions()).observation, seen.observation)


@pytest.mark.slow
def test_a_deal_comes_in_proportion_to_the_product_of_its_weights():
    """Seat 1 is on turn, so seat 2 comes first."""
    seats = [{"hand": "3", "down": "4 5"}, {"hand": "A"}, {"hand": "6 7"}]
    first, second = {"3": 8, "4": 3, "5": 0.5}, {"3": 4, "6": 0, "7": 0.3}
    exact = Counter()
    for one, two, three in permutations("34567", 3):
        odds = first.get(one, 1) * first.get(two, 1) * second.get(three, 1)
        exact[three, " ".join(sorted((one, two)))] += odds
    hands = imagined(vandtia_v0, {"turn": 1, "seats": seats}, [first, second], games=4_000)
    found = Counter((game[0], game[2]) for game in hands)
    assert not found.keys() - (+exact).keys()
    for deal, odds in exact.items():
        expected = 4_000 * odds / exact.total()
        assert found[deal] == pytest.approx(expected, abs=4 * expected**0.5)


def test_zeros_are_kept_even_if_only_one_deal_does():
    """Each seat but the last could also take the next one's card."""
    seats = [{"hand": "A"}, *({"hand": rank} for rank in "3456")]
    allowed = [{None: 0} | dict.fromkeys(ranks, 1) for ranks in ("34", "45", "56", "6")]
    hands = imagined(vandtia_v0, {"seats": seats}, allowed)
    assert {tuple(game) for game in hands} == {tuple("A3456")}


def test_the_observation_comes_before_a_zero():
    seats = [{"hand": "A"}, {"hand": "3 4 K", "known": "K", "down": "5"}]
    hands = imagined(vandtia_v0, {"seats": seats}, [{"K": 0, "3": 0, "4": 0}])
    assert {game[1] for game in hands} == {"3 5 K", "4 5 K"}

    seats = [{"hand": "2S"}, {"hand": "KC", "lappen": True}]
    position = {"pile": "5H", "stock": "8D AD 4D", "seats": seats}
    hands = imagined(vandatta_v0, position, [{"KC": 0, "4D": 0}])
    assert {game[1] for game in hands} == {"KC", "4D"}

    seats = [{"hand": "2S"}, {"hand": "KC 3D"}]
    position = {"pile": "5H", "stock": "6D 7D", "recycled": "3D 6D 7D", "seats": seats}
    hands = imagined(vandatta_v1, position, [{"KC": 0, "3D": 0, "6D": 0}])
    assert {game[1] for game in hands} == {"7D KC"}


def test_faulty_weights_are_refused_and_change_nothing(module):
    batch = module.batch(2, players=3, seed=0)
    seen, before = batch.reset().observation.copy(), batch.positions()
    ones = np.ones((2, 3, len(module.CARDS)))
    for weights, cause in [
        (ones[0], r"rows by players by cards, here \(2, 3, "),
        (ones[:, :2], "not of the shape"),
        ("heavy", "not 'heavy'"),
        (-ones, r"row 0: .* seat \+1 is -1"),
        (ones * np.nan, "is nan"),
        (ones * np.inf, "is inf"),
    ]:
        with pytest.raises(OptionError, match=cause):
            batch.imagine(seen, weights=weights)
    with pytest.raises(OptionError, match="not both"):
        batch.imagine(seen, weighted=True, weights=ones)
    assert batch.positions() == before
