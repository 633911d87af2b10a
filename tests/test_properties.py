"""What holds in every game, at any table and under any rules."""

import copy
import json
import pickle
import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import SEEDS, choices, is_over, legal_moves, tables

from vandtia_env.errors import IllegalMoveError

any_game = given(data=st.data(), seed=SEEDS)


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


@any_game
def test_a_running_game_has_a_move_and_every_observation_is_in_its_space(module, data, seed):
    env, _ = start(module, data, seed)
    for _ in moments(env, seed, 1):
        assert bool(legal_moves(env)) != is_over(env)
        agent = env.possible_agents[seed % env.num_agents]
        seen = env.observe(agent)
        assert ((seen["observation"] >= 0) & (seen["observation"] <= module.LAYOUT.high)).all()
        assert agent == env.agent_selection or not seen["action_mask"].any()


@settings(max_examples=12)
@any_game
def test_the_mask_is_exactly_the_moves_that_step_takes(module, data, seed):
    env, _ = start(module, data, seed)
    for _ in moments(env, seed, 40):
        before, legal = env.position(), legal_moves(env)
        for move in range(-1, len(module.MOVES) + 1):
            if move in legal:
                pickle.loads(pickle.dumps(env)).step(move)
            else:
                with pytest.raises(IllegalMoveError):
                    env.step(move)
        assert env.position() == before


@any_game
def test_rewards_sum_to_zero_and_all_seats_end_together(module, data, seed):
    env, options = start(module, data, seed)
    for move in choices(env, seed):
        env.step(move)
        assert sum(env.rewards.values()) == pytest.approx(0, abs=1e-9)
        assert len(set(env.terminations.values())) == len(set(env.truncations.values())) == 1
        assert is_over(env) or options.get("reward") == "points" or not any(env.rewards.values())


@any_game
def test_a_position_reads_back(module, data, seed):
    env, options = start(module, data, seed)
    twin = module.env(**options)
    for _ in moments(env, seed, 25):
        twin.reset(options={"position": json.loads(json.dumps(env.position()))})
        assert twin.position() == env.position()
        assert twin.terminations == env.terminations
        if not any(env.truncations.values()):
            for agent in env.possible_agents:
                assert all_that_is_seen(twin, agent) == all_that_is_seen(env, agent)


@any_game
def test_a_seed_gives_the_same_game_whatever_was_played_before(module, data, seed):
    env, options = start(module, data, seed)
    used = module.env(**options)
    used.reset(seed=seed + 1)
    other = story(used, seed)
    used.reset(seed=seed)
    assert story(used, seed) == story(env, seed) != other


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


@settings(max_examples=15)
@any_game
def test_a_copy_goes_on_as_the_original_does(module, data, seed):
    env, _ = start(module, data, seed)
    for _, move in zip(range(20), choices(env, seed), strict=False):
        env.step(move)
    stories = []
    for game in (copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env):
        rest = story(game, seed)
        game.reset()
        stories.append((rest, game.position()))
    assert stories[0] == stories[1] == stories[2]


@any_game
def test_the_batch_and_the_aec_environment_agree_move_for_move(module, data, seed):
    env, options = start(module, data, seed)
    batch = module.batch(3, seed=seed, **options)
    result = batch.reset()
    for _ in range(2):
        for move in choices(env, seed):
            seen = env.last()[0]
            assert env.possible_agents[result.player[0]] == env.agent_selection
            assert result.observation[0].tobytes() == seen["observation"].tobytes()
            assert result.action_mask[0].tobytes() == seen["action_mask"].tobytes()
            env.step(move)
            result = batch.step([move, *batch.sample()[1:]])
            assert abs(result.rewards[0] - list(env.rewards.values())).max() < 1e-5
            assert result.terminated[0] == env.terminations["player_0"]
            assert result.truncated[0] == env.truncations["player_0"]
        last = env.observe(env.possible_agents[result.final_player[0]])["observation"]
        assert np.array_equal(result.final_observation[0], last)
        env.reset()


def shuffle_unseen(position, observer, rng):
    """The position, with the cards that `observer` has not seen dealt out anew."""
    position = copy.deepcopy(position)
    places = [(position, "stock", Counter())]
    for number, seat in enumerate(position["seats"]):
        if "down" in seat:
            places.append((seat, "down", Counter()))
        if number != observer:
            places.append((seat, "hand", Counter(seat.get("known", "").split())))
    hidden = [list((Counter(owner[key].split()) - seen).elements()) for owner, key, seen in places]
    pool = [card for cards in hidden for card in cards]
    rng.shuffle(pool)
    for (owner, key, seen), cards in zip(places, hidden, strict=True):
        owner[key] = " ".join([*seen.elements(), *(pool.pop() for _ in cards)])
    return position


@any_game
def test_unseen_cards_do_not_show(module, data, seed):
    env, options = start(module, data, seed)
    twin, rng, changed = module.env(**options), random.Random(seed), 0
    for _ in moments(env, seed, 20):
        position = env.position()
        if is_over(env):
            break
        # In these phases the hand on turn must fit the phase, so it cannot be dealt anew.
        is_private = position["phase"] in ("more", "lappen")
        observer = position["turn"] if is_private else rng.randrange(options["players"])
        twin.reset(options={"position": shuffle_unseen(position, observer, rng)})
        changed += twin.position() != position
        agent = f"player_{observer}"
        assert all_that_is_seen(twin, agent) == all_that_is_seen(env, agent)
    assert changed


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
