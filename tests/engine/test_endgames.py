"""`solve`, against worked examples and against a second method."""

import json
import random
from fractions import Fraction
from functools import cache

import pytest
from tables import HOUSE_RULES, endgame, is_over, legal_moves

from vandtia_env import solve, vandtia_v0, vandtia_v1
from vandtia_env.errors import OptionError, PositionError


@pytest.mark.parametrize(
    ("position", "rules", "values"),
    [
        (endgame("5 K", "9", "4"), {}, {"play 5x1": -1, "play Kx1": 1}),
        (endgame("9", "5 K", "4", turn=1), {}, {"play 5x1": -1, "play Kx1": 1}),
        (endgame("5 7", "K"), {}, {"play 5x1": -1, "play 7x1": -1}),
        (endgame("5 7", "K"), {"low_card": "7"}, {"play 5x1": -1, "play 7x1": 1}),
        # The ace and the 3 are equally likely, wherever the position has them.
        (endgame("//A", "9//3", "8"), {}, {"flip": 0}),
        (endgame("//3", "9//A", "8"), {}, {"flip": 0}),
        (endgame("3", "A", "2"), {"no_special_finish": True}, {"play 3x1": 1}),
        # Burning the last plain card leaves both as winners.
        (endgame("10 A", "A", "3"), {"no_special_finish": True}, {"play 10x1": 0, "play Ax1": -1}),
    ],
)
def test_worked_examples(position, rules, values):
    assert solve(position, **rules) == values


def by_the_environment(position, rules, limit):
    """The same values, from AEC environments and exact fractions; or None past `limit` states.

    A state is a whole position, with its pile in order. Between flips nothing is left to chance,
    and there a player can get some reward if there is a way to force it in finitely many moves.
    """
    env = vandtia_v1.env(**rules)

    def state_of(position):
        down = sorted(card for seat in position["seats"] for card in seat["down"].split())
        seats = [
            {"hand": s["hand"], "up": s["up"], "down": len(s["down"].split())}
            for s in position["seats"]
        ]
        return json.dumps([position["turn"], position["pile"], seats, down])

    def start(state, first=0):
        turn, pile, seats, down = json.loads(state)
        down = down[first:] + down[:first]
        for seat in (seats[turn], seats[1 - turn]):
            seat["down"], down = down[: seat["down"]], down[seat["down"] :]
        env.reset(options={"position": {"turn": turn, "pile": pile, "seats": seats}})

    def after(state, move, first=0):
        start(state, first)
        env.step(move)
        return Fraction(env.rewards["player_0"]) if is_over(env) else state_of(env.position())

    @cache
    def moves_of(state):
        if moves_of.cache_info().currsize > limit:
            raise OverflowError
        start(state)
        found = {}
        for move in legal_moves(env):
            if vandtia_v1.MOVES[move] == "flip":
                outcomes = [after(state, move, k) for k in range(len(json.loads(state)[3]))]
                found[move] = sum(map(value_of, outcomes)) / len(outcomes)
            else:
                found[move] = after(state, move)
        return found

    known = {}

    def value_of(state):
        """For seat 0."""
        if isinstance(state, str) and state not in known:
            reached, waiting = {}, [state]
            while waiting:
                if isinstance(next_one := waiting.pop(), str) and next_one not in reached:
                    reached[next_one] = list(moves_of(next_one).values())
                    waiting += reached[next_one]
            ends = {end for ends in reached.values() for end in ends if not isinstance(end, str)}
            values = dict.fromkeys(reached, Fraction(0))
            for prize in sorted(ends - {0}, key=abs):
                winner = int(prize < 0)
                forced = {end for end in ends if end / prize >= 1}
                while more := {
                    one
                    for one, results in reached.items()
                    if one not in forced
                    and (any if int(one[1]) == winner else all)(r in forced for r in results)
                }:
                    forced |= more
                    values |= dict.fromkeys(more, prize)
            known.update(values)
        return known.get(state, state)

    env.reset(options={"position": position})
    root, sign = state_of(env.position()), 1 - 2 * position.get("turn", 0)
    try:
        return {vandtia_v1.MOVES[m]: sign * value_of(end) for m, end in moves_of(root).items()}
    except OverflowError:
        return None


def random_endgame(rng, rules):
    ranks = rng.sample([*"23456789JA", "10", *"X" * rules.get("jokers", False)], 3)
    ranks += [rank for name, rank in rules.items() if name.endswith("_card") and rank]
    ranks += "7" * rules.get("sevens_reset", False)
    deck = [rank for rank in sorted(set(ranks)) for _ in range(2 if rank == "X" else 4)]
    cards = rng.sample(deck, rng.randint(4, 6))
    zones = [[cards.pop()], [], [], [cards.pop()], [], [], []]
    for card in cards:
        rng.choice([zone for zone in zones if len(zone) < 3]).append(card)
    text = [" ".join(zone) for zone in zones]
    return endgame("/".join(text[:3]), "/".join(text[3:6]), text[6], turn=rng.randrange(2))


TABLES = [
    {},
    *({rule: True} for rule in HOUSE_RULES[2:]),
    {"two_again": False, "pickup_with_up": True},
    {"low_card": "7", "glass_card": "3"},
    {"skip_card": "8", "reverse_card": "9"},
    {"preset": "shithead"},
]


@pytest.mark.slow
@pytest.mark.parametrize("rules", TABLES, ids=str)
def test_a_second_method_gives_the_same_values(rules):
    rng, compared, values = random.Random(str(rules)), 0, set()
    while compared < 15:
        position = random_endgame(rng, rules)
        try:
            solve(position, max_states=150, **rules)
        except PositionError:
            continue
        if exact := by_the_environment(position, rules, limit=600):
            assert solve(position, **rules) == pytest.approx(exact, abs=1e-11), position
            compared, values = compared + 1, values | set(exact.values())
    assert {-1, 1} <= values


CYCLES = [
    (endgame("7 K", "Q Q K K A"), {"play 7x1": 0, "play Kx1": -1}),
    # In these, value iteration over all states at once goes wrong.
    (endgame("4 5 9//5 Q", "//7", "3"), {"play 4x1": -1, "play 5x1": -1, "play 9x1": -2 / 3}),
    (endgame("5 8//2", "5 5 5 A A//K"), {"play 5x1": -1, "play 8x1": 0}),
    (endgame("5 Q Q//4", "5 7 7 7//10"), {"play 5x1": 1, "play Qx1": 0, "play Qx2": 0}),
]


@pytest.mark.slow
@pytest.mark.parametrize(("position", "values"), CYCLES)
def test_positions_with_cycles(position, values):
    assert solve(position) == pytest.approx(values)
    assert by_the_environment(position, {}, limit=20_000) == pytest.approx(values)


def test_a_position_from_an_environment_is_taken_as_it_is():
    env = vandtia_v1.env(max_moves=1)
    env.reset(options={"position": endgame("5 K//3", "9//A 4", "4")})
    values = solve(env.position(), "vandtia_v1", max_moves=1)
    assert values == pytest.approx({"play 5x1": 1 / 3, "play Kx1": -1 / 3})
    assert list(values) == [vandtia_v0.MOVES[move] for move in legal_moves(env)]


LARGE = endgame("3 4 5 6 7 8 9/J Q K/2 2 A", "3 4 5 6 7 8 9/J Q K/10 10 A")
UNSEEN = {"seats": [{"hand": "5", "known": "5"}, {"hand": "9 K", "known": "9"}]}


@pytest.mark.parametrize(
    ("position", "options", "cause"),
    [
        (endgame("3 4 5", "6 7 8", stock="9"), {}, "cards in the stock"),
        (UNSEEN, {}, "not all of seat 1's hand is known"),
        (endgame("3", "4", phase="stack"), {}, "set-up is not over"),
        (endgame("", "4", phase="over", out=[0]), {}, "game is over"),
        ({"seats": [{"hand": rank, "known": rank} for rank in "345"]}, {}, "two players"),
        (endgame("3", "4"), {"players": 3}, "two players, not 3"),
        (endgame("3H", "4H"), {"game": "vandatta", "players": 2}, "Vändåtta has no endgames"),
        (endgame("3 3 3", "3 3"), {}, "impossible position"),
        (LARGE, {"max_states": 5_000}, "more than max_states=5,000"),
        (LARGE, {}, "more than max_states=1,000,000"),
    ],
)
def test_any_other_position_is_refused_with_the_cause(position, options, cause):
    with pytest.raises(PositionError, match=cause):
        solve(position, **options)


def test_the_limit_counts_states():
    """After the king come the pickup, the 5, and then the end. After the 5, the 9 goes out."""
    position = endgame("5 K", "9", "4")
    assert solve(position, max_states=4)
    with pytest.raises(PositionError, match="max_states"):
        solve(position, max_states=3)
    with pytest.raises(OptionError, match="max_states"):
        solve(position, max_states=0)
