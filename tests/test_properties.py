"""What holds in every game, at any table and under any rules."""

import random
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import SEEDS, choices, is_over, tables

from vandtia_env.authoring import CHECKS, with_unseen_shuffled

pytestmark = pytest.mark.slow
any_game = given(data=st.data(), seed=SEEDS)


@pytest.fixture(scope="module")
def module(version):
    return version


def start(module, data, seed):
    options = data.draw(tables(module))
    env = module.env(**options)
    env.reset(seed=seed)
    return env, options


def moments(env, seed, every):
    """Plays the game, and stops at some of its moves and at its end."""
    for number, move in enumerate(choices(env, seed)):
        if number < 4 or number % every == seed % every:
            yield
        env.step(move)
    yield


def all_that_is_seen(env, agent):
    observation = {key: value.tolist() for key, value in env.observe(agent).items()}
    return observation, env.infos[agent], env.view(agent)


def story(env, seed):
    return [(env.position(), dict(env.rewards)) for _ in moments(env, seed, 20)]


def all_cards(position):
    zones = [position[key] for key in ("pile", "stock", "gone")]
    zones += [seat.get(key, "") for seat in position["seats"] for key in ("hand", "up", "down")]
    return Counter(" ".join(zones).split())


@any_game
def test_cards_are_conserved(module, data, seed):
    env, options = start(module, data, seed)
    deck = all_cards(env.position())
    assert deck.total() == options["decks"] * (54 if options.get("jokers") else 52)
    for _ in moments(env, seed, 3):
        assert all_cards(env.position()) == deck


@pytest.mark.parametrize("check", CHECKS, ids=lambda check: check.__name__)
@settings(max_examples=15)
@any_game
def test_conformance(module, check, data, seed):
    check(module.GAME, data.draw(tables(module)), seed)


@any_game
def test_only_points_are_paid_before_the_end(module, data, seed):
    env, options = start(module, data, seed)
    for move in choices(env, seed):
        env.step(move)
        assert is_over(env) or options.get("reward") == "points" or not any(env.rewards.values())


@any_game
def test_other_seeds_give_other_games_and_unseen_cards_can_lie_otherwise(module, data, seed):
    env, options = start(module, data, seed)
    position, view = env.position(), env.view("player_0")
    shuffled = with_unseen_shuffled(position, view, random.Random(seed))
    assert shuffled != position
    assert all_cards(shuffled) == all_cards(position)
    other = module.env(**options)
    other.reset(seed=seed + 1)
    assert other.position() != position


@any_game
def test_a_reset_forgets_the_game_and_keeps_the_options(module, data, seed):
    env, options = start(module, data, seed)
    first = env.position()
    story(env, seed)
    env.reset()
    assert env.position() != first
    assert not any([*env.rewards.values(), *env.terminations.values(), *env.truncations.values()])
    fresh = module.env(**options)
    fresh.reset(options={"position": env.position()})
    assert all_that_is_seen(env, "player_0") == all_that_is_seen(fresh, "player_0")
    assert all_cards(env.position()) == all_cards(first)
    assert env.position()["gone"] == ""
    assert not any(seat.get("score") or seat.get("lappen") for seat in env.position()["seats"])


@any_game
def test_the_observation_says_what_the_view_shows(module, data, seed):
    env, options = start(module, data, seed)
    players = options["players"]
    for _ in moments(env, seed, 25):
        observer = seed % players
        view = env.view(f"player_{observer}")
        seen = module.LAYOUT.decode(env.observe(f"player_{observer}")["observation"])
        assert (seen["seat"], seen["players"], seen["decks"]) == (
            observer,
            players,
            options["decks"],
        )
        own = view["seats"][observer]["hand"].split()
        assert seen["hand"] == [own.count(card) for card in module.CARDS]
        for key in ("pile", "gone"):
            assert seen[key] == [view[key].split().count(card) for card in module.CARDS]
        assert seen["stock_size"] == view["stock"].count("?")
        for steps, block in enumerate(seen["seats"]):
            number = (observer + steps) % players
            seat = view["seats"][number]
            assert block["hand_size"] == len(seat["hand"].split())
            assert block["on_turn"] == (number == view["turn"] and view["phase"] != "over")
            for key in {"up", "known"} & block.keys():
                assert block[key] == [seat[key].split().count(card) for card in module.CARDS]
            if "score" in block:
                assert block["score"][0] + 128 * block["score"][1] == seat["score"]
                assert block["lappen"] == seat["lappen"]
                assert block["drew_on"] == [suit in seat["drew_on"] for suit in "CDHS"]
