from collections import Counter

import numpy as np
import pytest

from vandtia_env import load_agent, vandatta_v0, vandtia_v0
from vandtia_env.engine.determinization import imagine
from vandtia_env.errors import PositionError

TABLES = {
    "vandtia": [
        {"players": 2},
        {"players": 3, "swap": True, "jokers": True, "play_to_last": True, "sevens_reset": True},
        {"players": 8, "no_special_finish": True, "free_pickup": True, "stacking": False},
    ],
    "vandatta": [
        {"players": 2},
        {"players": 3, "lappen": "manual", "deals": 3, "reward": "points"},
        {"players": 8},
    ],
}


def turns(module, options, most=250):
    """The environment at each turn of a game between players that are sometimes random."""
    env, rng = module.env(**options), np.random.default_rng(1)
    players = [load_agent(name, game=module.GAME, seed=1) for name in ("random", "greedy")]
    env.reset(seed=1)
    for _ in env.agent_iter(most):
        observation, _, terminated, truncated, _ = env.last()
        if terminated or truncated:
            return
        yield env
        env.step(players[rng.random() < 0.8].act(observation))


def observation_at(module, position, **options):
    env = module.env(players=len(position["seats"]), **options)
    env.reset(options={"position": position})
    return env.last()[0]


@pytest.mark.parametrize("table", range(3))
def test_an_imagined_game_looks_the_same_to_the_observer(module, game, table):
    for seed, env in enumerate(turns(module, TABLES[game][table])):
        seen = env.last()[0]
        position, options = imagine(seen, game=game, seed=seed)
        twin = module.env(**options)
        twin.reset(options={"position": position})
        assert twin.agent_selection == env.agent_selection
        for key, numbers in twin.last()[0].items():
            assert np.array_equal(numbers, seen[key])


def test_the_seed_decides_the_unseen_cards(module, game):
    seen = next(turns(module, {})).last()[0]
    first, again, other = (imagine(seen, game=game, seed=seed) for seed in (1, 1, 2))
    assert first == again != other
    assert imagine(seen["observation"].astype(np.float32), game=game, seed=1) == first


def test_known_cards_stay_and_the_others_go_anywhere():
    seats = [{"hand": "3", "down": "4"}, {"hand": "K K 5", "known": "K K", "down": "6"}]
    seen = observation_at(vandtia_v0, {"seats": seats})
    imagined = (imagine(seen, game="vandtia", seed=seed).position for seed in range(40))
    assert {position["seats"][1]["hand"] for position in imagined} == {"4 K K", "5 K K", "6 K K"}


def test_a_hand_that_has_taken_the_pile_is_likely_to_be_low():
    seats = [{"hand": "5", "down": "2"}, {"hand": "K 3", "known": "K"}]
    seen = observation_at(vandtia_v0, {"seats": seats})
    imagined = (imagine(seen, game="vandtia", seed=seed).position for seed in range(200))
    hands = Counter(position["seats"][1]["hand"] for position in imagined)
    assert 0 < hands["2 K"] < hands["3 K"] / 5


def other_hands(seat, stock):
    position = {"pile": "2C", "stock": stock, "seats": [{"hand": "3C 4C"}, seat]}
    seen = observation_at(vandatta_v0, position)
    imagined = (imagine(seen, game="vandatta", seed=seed).position for seed in range(200))
    return Counter(position["seats"][1]["hand"] for position in imagined)


def test_lappen_tells_whether_a_last_card_is_ordinary():
    assert set(other_hands({"hand": "5H", "lappen": True}, "6S 8D AD")) == {"5H", "6S"}
    assert set(other_hands({"hand": "8D"}, "5H 6S AD")) == {"8D", "AD"}


def test_a_draw_makes_a_suit_unlikely_but_not_impossible():
    hands = other_hands({"hand": "5H", "lappen": True, "drew_on": {"S": 0}}, "6S")
    assert 0 < hands["6S"] < hands["5H"] / 2
    hands = other_hands({"hand": "5H", "lappen": True, "drew_on": {"S": 1}}, "6S")
    assert hands["6S"] == pytest.approx(100, abs=25)


def test_a_small_hand_is_likely_to_be_a_set():
    hands = other_hands({"hand": "5H 5S"}, "6H")
    assert hands["5H 5S"] > 1.3 * max(hands["5H 6H"], hands["5S 6H"]) > 0


def test_imagined_hands_hold_as_many_aces_and_sets_as_the_champion_s():
    def aces_and_pairs(position, seat):
        ranks = Counter(card[:-1] for card in position["seats"][seat].get("hand", "").split())
        return ranks["A"], sum(held * (held - 1) // 2 for held in ranks.values())

    env, champion = vandatta_v0.env(players=2), load_agent("champion:1", game="vandatta", seed=0)
    real, imagined = [], []
    for seed in range(40):
        env.reset(seed=seed)
        for move, agent in enumerate(env.agent_iter(150)):
            seen, _, terminated, _, _ = env.last()
            if terminated:
                break
            if move % 15 == 14:
                other = 1 - env.possible_agents.index(agent)
                position, _ = imagine(seen, game="vandatta", seed=len(real))
                real.append(aces_and_pairs(env.position(), other))
                imagined.append(aces_and_pairs(position, other))
            env.step(champion.act(seen))
    assert np.mean(imagined, axis=0) == pytest.approx(np.mean(real, axis=0), rel=0.1)


def test_a_changed_observation_is_refused_or_is_one_that_a_game_gives(module, game):
    rng, refused = np.random.default_rng(0), 0
    for env in turns(module, TABLES[game][1], most=60):
        for _ in range(15):
            numbers = env.last()[0]["observation"].copy()
            columns = rng.integers(len(numbers) // 2 + 40, size=rng.integers(1, 4))
            numbers[columns] += rng.choice(np.array([-1, 1, 1, 7, 100], np.int8), len(columns))
            try:
                position, options = imagine(numbers, game=game, seed=0)
            except PositionError:
                refused += 1
                continue
            twin = module.env(**options)
            twin.reset(options={"position": position})
            assert np.array_equal(twin.last()[0]["observation"], numbers)
    assert refused > 500


def test_a_refusal_names_the_cause(module, game):
    env = next(turns(module, {}))
    seen, at = env.last()[0], module.GAME.layout.table

    def changed(column, value):
        numbers = seen["observation"].astype(float)
        numbers[column] = value
        return numbers

    for observation, cause in [
        (env.observe("player_1"), "not the observer's turn"),
        (seen | {"action_mask": 1 - seen["action_mask"]}, "action mask"),
        (changed(at.stock_size, 1), "cards are unseen, but"),
        (changed(at.pile_size, 9), "pile_size does not agree"),
        (changed(at.players, 100), "players .* from 0 to 8"),
        (changed(at.players, 0), "players"),
        (changed(at.seat, 7), "not at the table"),
        (changed(at.hand, np.nan), "hand .* is nan"),
        (seen["observation"][:-1], "numbers, not"),
        ("cards", "numbers, not"),
    ]:
        with pytest.raises(PositionError, match=cause):
            imagine(observation, game=game)
