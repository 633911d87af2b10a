"""The batch as searches and learners use it: copied, set, imagined and looked into."""

import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import SEEDS, tables

from vandtia_env import load_agent, vandatta_v0, vandatta_v1, vandtia_v0, vandtia_v1
from vandtia_env.errors import InputError, NotResetError, OptionError, PositionError


def played(batch, moves):
    result = batch.reset()
    for _ in range(moves):
        result = batch.step(batch.sample())
    return result


def everything(result):
    arrays = {name: array for name, array in vars(result).items() if "final" not in name}
    return {name: array.tolist() for name, array in arrays.items()}


def future(batch, moves=60):
    return [everything(batch.step(batch.sample())) for _ in range(moves)]


def test_a_state_brings_back_the_games_their_histories_and_their_luck(module):
    batch = module.batch(8, seed=0, history=5, max_moves=40)
    then = played(batch, 30)
    seen, saved = then.observation.copy(), pickle.dumps(batch.get_state())
    expected = future(batch)
    other = module.batch(8, seed=1, history=5, max_moves=40)
    assert np.array_equal(other.set_state(pickle.loads(saved)).observation, seen)
    assert future(other) == expected


def test_states_are_indexed_like_an_array(module):
    small, big = module.batch(6, seed=0, history=8), module.batch(4, history=3)
    source = played(small, 20)
    states = small.get_state()
    result = big.set_state(states[[3] * big.size])
    assert big.positions() == [small.positions()[3]] * 4
    assert (result.history == source.history[3, -3:]).all()
    assert [len(part) for part in (states, states[2], states[1:3], states[source.player >= 0])] == [
        *(6, 1, 2, 6)
    ]
    with pytest.raises(IndexError):
        states[6]


def test_a_refusal_leaves_the_batch_as_it_was(module):
    batch, twin = (module.batch(4, seed=0, players=3, history=2) for _ in range(2))
    seen = played(batch, 9).observation.copy()
    played(twin, 9)
    other_game = vandatta_v0 if module is vandtia_v0 else vandtia_v0
    wrong = seen.copy()
    wrong[2, module.LAYOUT.table.stock_size] += 1

    def state_of(game, size, **options):
        source = game.batch(size, **options)
        source.reset()
        return source.get_state()

    good = batch.positions()
    for attempt, cause in [
        (lambda: batch.set_state(state_of(other_game, 4, players=3)), "these states are of"),
        (lambda: batch.set_state(state_of(module, 4, players=2)), "another players"),
        (lambda: batch.set_state(state_of(module, 5, players=3)), "given 5 states"),
        (lambda: batch.set_state(state_of(module, 4, players=3)), "keep only 0"),
        (lambda: batch.set_state(np.zeros(4, module.GAME.state)), "what get_state gave"),
        (lambda: batch.imagine(seen[:3]), "given 3 observations"),
        (lambda: batch.imagine(seen[0]), "are rows of"),
        (lambda: batch.imagine(wrong), "row 2: .*cards are unseen"),
        (lambda: batch.imagine(seen / 2), "row 0: .*not a whole number"),
        (lambda: batch.imagine(seen.astype(int) + 256), "row 0: .*not a whole number"),
        (lambda: batch.imagine(played(module.batch(4, players=2), 0)), "players=2, not 3"),
        (lambda: batch.imagine(seen, seed=-1), "seed"),
        (lambda: batch.reset(positions=good[:3]), "a list of 4 positions"),
        (lambda: batch.reset(seed=5, positions=[*good[:3], {"seats": []}]), "game 3: "),
        (lambda: batch.reset(positions=[*good[:3], None]), "game 3: "),
        (lambda: batch.observe([0, 1, 2, 3]), "a seat from 0 to 2"),
        (lambda: batch.observe([0, 1]), "a seat from 0 to 2"),
        (lambda: batch.observe([[0], [1, 1]]), "a seat from 0 to 2"),
    ]:
        with pytest.raises(InputError, match=cause):
            attempt()
    assert future(batch) == future(twin)


@pytest.mark.parametrize("method", ["get_state", "positions", "sample"])
def test_there_is_nothing_to_read_before_a_reset(method):
    with pytest.raises(NotResetError):
        getattr(vandtia_v0.batch(2), method)()


def test_positions_go_in_and_out_and_every_seat_can_be_observed(module):
    source, batch = module.batch(5, seed=0, players=3), module.batch(5, players=3)
    seen = played(source, 25)
    result = batch.reset(positions=source.positions())
    assert batch.positions() == source.positions()
    assert np.array_equal(result.observation, seen.observation)
    seats, env = [0, 1, 2, 0, 1], module.env(players=3)
    for position, seat, row in zip(batch.positions(), seats, batch.observe(seats), strict=True):
        env.reset(options={"position": position})
        assert np.array_equal(env.observe(f"player_{seat}")["observation"], row)


def test_without_autoreset_a_game_stays_over_and_is_paid_once(module):
    batch, greedy = (
        module.batch(64, seed=0, autoreset=False),
        load_agent("greedy", game=module.GAME),
    )
    result, paid = batch.reset(), np.zeros(64)
    while not (result.terminated | result.truncated).all():
        was_over = result.terminated.copy()
        result = batch.step(np.where(was_over, -5, greedy.act(result)))
        assert result.terminated[was_over].all()
        assert not result.illegal.any()
        paid += result.rewards.any(axis=1)
    assert paid[result.terminated].max() == 1
    assert not batch.sample().any()
    assert batch.set_state(batch.get_state()).terminated.sum() == result.terminated.sum() > 60
    with pytest.raises(PositionError, match="is over, which needs autoreset=False"):
        module.batch(64).set_state(batch.get_state())


@pytest.mark.parametrize("max_moves", [1, 2, 3, 10_000])
def test_skipping_forced_moves_loses_no_reward_and_no_ending(module, max_moves):
    def endings(**settings):
        batch = module.batch(24, seed=3, players=3, max_moves=max_moves, **settings)
        result, found, asked = batch.reset(), [[] for _ in range(24)], Counter()
        greedy = load_agent("greedy", game=module.GAME)
        for _ in range(500 if max_moves > 3 else 12):
            asked.update(result.action_mask.sum(axis=1).tolist())
            first = result.action_mask.argmax(axis=1)
            result = batch.step(greedy.act(result) if module is vandtia_v0 else first)
            for row in np.flatnonzero(result.terminated | result.truncated):
                found[row].append(
                    (result.rewards[row].tolist(), result.final_observation[row].tolist())
                )
        return found, asked

    (plain, forced), (skipping, asked) = endings(), endings(skip_forced=True)
    assert sum(map(len, plain)) > 24
    assert [games[: len(all_)] for games, all_ in zip(skipping, plain, strict=True)] == plain
    assert max_moves <= 3 or asked[1] == 0 < forced[1]


def test_hidden_holds_the_cards_that_the_player_cannot_see(module):
    batch = module.batch(6, seed=0, players=3, hidden=True)
    result = played(batch, 12)
    for row, position in enumerate(batch.positions()):
        hidden = module.HIDDEN.decode(result.hidden[row])
        assert [module.CARDS[card - 1] for card in hidden["stock"] if card] == position[
            "stock"
        ].split()
        for steps, block in enumerate(hidden["seats"]):
            seat = position["seats"][(position["turn"] + steps) % 3]
            unseen = Counter(seat["hand"].split()) - Counter(seat.get("known", "").split())
            assert block["hand"] == [unseen[card] * (steps > 0) for card in module.CARDS]
            down = [module.CARDS[card - 1] for card in block.get("down", []) if card]
            assert down == seat.get("down", "").split()


def test_a_batch_of_observations_decodes_to_arrays(version):
    result = played(version.batch(7, seed=0, players=3), 10)
    many, one = (
        version.LAYOUT.decode(result.observation),
        version.LAYOUT.decode(result.observation[4]),
    )
    assert many["hand"].shape == (7, len(version.CARDS))
    assert [seat["hand_size"][4] for seat in many["seats"]] == [
        s["hand_size"] for s in one["seats"]
    ]
    with pytest.raises(OptionError, match="decode takes"):
        version.LAYOUT.decode(result.action_mask)


@pytest.mark.slow
@settings(max_examples=20)
@given(data=st.data(), seed=SEEDS, weighted=st.booleans())
def test_imagined_games_agree_with_their_observations(version, data, seed, weighted):
    options = data.draw(tables(version))
    source, batch = version.batch(32, seed=seed, **options), version.batch(32, **options)
    seen = played(source, seed % 300)
    result = batch.imagine(seen.observation, seed, weighted=weighted)
    for name in ("observation", "action_mask", "player"):
        assert np.array_equal(getattr(result, name), getattr(seen, name))
    positions = batch.positions()
    assert np.array_equal(batch.reset(positions=positions).observation, seen.observation)
    batch.imagine(seen.observation, seed, weighted=weighted)
    assert batch.positions() == positions


@pytest.mark.slow
@settings(max_examples=15)
@given(data=st.data(), seed=SEEDS)
def test_a_changed_observation_is_refused_or_gives_a_possible_position(version, data, seed):
    options, rng = data.draw(tables(version)), np.random.default_rng(seed)
    batch, source = version.batch(1, **options), version.batch(60, seed=seed, **options)
    for numbers in played(source, seed % 200).observation.copy():
        columns = rng.integers(len(numbers), size=rng.integers(1, 3))
        numbers[columns] += rng.choice(np.array([-1, 1, 1, 2], np.int8), len(columns))
        try:
            batch.imagine([numbers], seed)
        except PositionError:
            continue
        assert np.array_equal(batch.reset(positions=batch.positions()).observation[0], numbers)


@pytest.mark.parametrize("weighted", [False, True])
def test_imagined_hands_hold_the_cards_that_were_not_reshuffled(weighted):
    seats = [{"hand": "2S"}, {"hand": "KC 3D"}, {"hand": "KD 4D"}]
    position = {"pile": "5H", "stock": "6D 7D", "recycled": "3D 4D 6D 7D", "seats": seats}
    batch = vandatta_v1.batch(400, players=3)
    batch.imagine(batch.reset(positions=[position] * 400), seed=0, weighted=weighted)
    imagined = batch.positions()
    assert not any("K" in game["stock"] for game in imagined)
    assert 160 < sum("KC" in game["seats"][1]["hand"] for game in imagined) < 240


def test_unseen_cards_are_imagined_uniformly():
    seats = [{"hand": "4 4 4"}, {"hand": "2 3 3 5", "known": "3 3 5", "down": "K"}]
    batch = vandtia_v1.batch(900)
    batch.imagine(batch.reset(positions=[{"stock": "A", "seats": seats}] * 900), seed=0)
    counts = Counter(game["stock"] for game in batch.positions())
    assert [counts[card] for card in "2KA"] == pytest.approx([300] * 3, abs=50)
