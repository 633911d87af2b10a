"""The generations of champions, and their network for each kind of table."""

import numpy as np
import pytest
from runs import situations

from vandtia_env import evaluate, load_agent, regret, vandatta_v1, vandtia_v1
from vandtia_env.support.files import shipped

HOUSE_RULES = {"vandtia": {"preset": "shithead"}, "vandatta": {"draw_two_card": "2"}}
V1 = {"vandtia": vandtia_v1, "vandatta": vandatta_v1}


def member(game, kind):
    return load_agent(shipped("checkpoints") / f"{game}-{kind}.safetensors", game=game)


@pytest.mark.parametrize("generation", [2, 3])
def test_each_row_is_played_by_the_network_for_its_table(game, generation):
    tables = [
        (f"{generation}-two", {"players": 2}),
        (f"{generation}-many", {"players": 3}),
        ("2-house", {"players": 2, **HOUSE_RULES[game]}),
        (f"{generation}-many", {"players": 8}),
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
    champion = load_agent(f"champion:{generation}", game=game, temperature=0)
    found = champion.assess(mixed)
    np.testing.assert_array_equal(found[0], probabilities[order])
    np.testing.assert_array_equal(found[1], values[order])
    np.testing.assert_array_equal(champion.act(mixed), found[0].argmax(axis=1))


@pytest.mark.parametrize(
    ("name", "table", "second", "third"),
    [
        ("vandtia", {"players": 2, "free_pickup": True}, "2-many", "3-two"),
        ("vandatta", {"players": 4, "reward": "points"}, "2-points", "3-many"),
        ("vandatta", {"players": 2, "reward": "points"}, "2-two", "3-two"),
        ("vandatta", {"players": 4, "reward": "points", "draws": 1}, "2-house", "2-house"),
    ],
)
def test_each_generation_shares_out_the_tables_in_its_own_way(name, table, second, third):
    seen = situations(V1[name], **table)
    for champion, kind in {"champion:2": second, "champion:3": third}.items():
        found = load_agent(champion, game=name).assess(seen)
        np.testing.assert_array_equal(found[0], member(name, kind).assess(seen)[0])


def test_its_network_is_the_one_for_the_default_table(module, game):
    champion = load_agent("champion", game=game)
    usual = member(game, "3-two" if game == "vandtia" else "3-many")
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


@pytest.mark.slow
def test_the_second_generation_beats_the_first_with_two_players(game):
    result = evaluate("champion:2", "champion:1", game=game, players=2, games=2_000, seed=7)
    assert result.ci95[0] > 0.5


@pytest.mark.slow
def test_the_third_generation_outscores_the_second_with_two_players(game):
    table = {"players": 2, "max_moves": 1_000}
    result = evaluate("champion:3", "champion:2", game=game, games=2_000, seed=7, **table)
    assert result.reward_ci95[0] > 0


@pytest.mark.slow
def test_the_third_generation_beats_the_first_as_often_as_the_second_does(game):
    table = {"game": game, "players": 2, "max_moves": 1_000, "games": 4_000, "seed": 7}
    third, second = (evaluate(f"champion:{n}", "champion:1", **table) for n in (3, 2))
    assert third.ci95[1] > second.win_rate


@pytest.mark.slow
def test_the_third_generation_gives_away_less_in_endgames():
    assert regret("champion:3").regret < 0.6 * regret("champion:2").regret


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
