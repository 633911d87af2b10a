"""The generations of champions, and the newest one's network for each kind of table."""

from unittest import mock

import numpy as np
import pytest
from runs import situations

from vandtia_env import evaluate, load_agent, vandatta_v1, vandtia_v1
from vandtia_env.support.files import shipped

HOUSE_RULES = {"vandtia": {"preset": "shithead"}, "vandatta": {"draw_two_card": "2"}}
V1 = {"vandtia": vandtia_v1, "vandatta": vandatta_v1}


def member(game, kind):
    return load_agent(shipped("checkpoints") / f"{game}-2-{kind}.safetensors", game=game)


def test_each_row_is_played_by_the_network_for_its_table(game):
    tables = [
        ("two", {"players": 2}),
        ("many", {"players": 3}),
        ("house", {"players": 2, **HOUSE_RULES[game]}),
        ("many", {"players": 8}),
    ]
    parts = [situations(V1[game], 50, **table) for _, table in tables]
    wanted = [
        member(game, kind).assess(seen) for (kind, _), seen in zip(tables, parts, strict=True)
    ]
    probabilities, values = map(np.concatenate, zip(*wanted, strict=True))
    order = np.random.default_rng(0).permutation(200)
    mixed = {
        key: np.concatenate([getattr(seen, key) for seen in parts])[order]
        for key in ("observation", "action_mask")
    }
    champion = load_agent("champion:2", game=game, temperature=0)
    found = champion.assess(mixed)
    np.testing.assert_array_equal(found[0], probabilities[order])
    np.testing.assert_array_equal(found[1], values[order])
    np.testing.assert_array_equal(champion.act(mixed), found[0].argmax(axis=1))


def test_tables_of_many_that_play_for_points_have_their_own_network():
    champion = load_agent("champion", game="vandatta")
    for kind, table in {
        "points": {"players": 4},
        "two": {"players": 2},
        "house": {"players": 4, "draws": 1},
    }.items():
        seen = situations(vandatta_v1, reward="points", **table)
        wanted = member("vandatta", kind).assess(seen)
        np.testing.assert_array_equal(champion.assess(seen)[0], wanted[0])


def test_its_network_is_the_one_for_the_default_table(module, game):
    champion = load_agent("champion", game=game)
    usual = member(game, "two" if game == "vandtia" else "many")
    assert champion.game is module.GAME
    np.testing.assert_array_equal(champion.network.policy.weight, usual.network.policy.weight)


def test_a_network_that_is_assigned_plays_at_every_table(module, game):
    champion, old = (load_agent(name, game=game) for name in ("champion", "champion:1"))
    champion.network = old.network
    for players in (2, 5):
        seen = situations(module, players=players)
        np.testing.assert_array_equal(champion.assess(seen)[0], old.assess(seen)[0])


def test_a_temperature_that_is_assigned_holds_at_every_table_of_that_copy(module, game):
    champion, cold = (load_agent("champion", game=game, temperature=t) for t in (None, 0))
    twin = champion.reseeded(0)
    twin.temperature = twin.epsilon = 0
    for players in (2, 5):
        seen = situations(module, players=players)
        np.testing.assert_array_equal(twin.act(seen), cold.act(seen))
    assert champion.temperature > 0


def test_an_older_generation_may_have_specialists_of_its_own_number():
    game = vandtia_v1.GAME
    older = game.champions.generations[1]
    champions = game.champions._replace(generations=[older, [*older, *older]])
    seen = situations(vandtia_v1, preset="shithead")
    with mock.patch.dict(vars(game), champions=champions):
        found = load_agent("champion:1", game=game).assess(seen)
    np.testing.assert_array_equal(found[0], member("vandtia", "house").assess(seen)[0])


@pytest.mark.slow
def test_the_second_generation_beats_the_first_with_two_players(game):
    result = evaluate("champion:2", "champion:1", game=game, players=2, games=2_000, seed=7)
    assert result.ci95[0] > 0.5


@pytest.mark.slow
def test_it_beats_heuristic_with_two_players_who_may_pick_up_freely():
    table = {"players": 2, "free_pickup": True}
    result = evaluate("champion", "heuristic", game="vandtia", games=1_000, seed=7, **table)
    assert result.ci95[0] > 0.5


@pytest.mark.slow
def test_it_beats_heuristic_under_a_house_rule(game):
    table = {"players": 2, **HOUSE_RULES[game]}
    result = evaluate("champion", "heuristic", game=game, games=1_000, seed=7, **table)
    assert result.ci95[0] > 0.55
