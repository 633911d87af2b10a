"""Shared by the tests: games set up and played in card notation, and random tables."""

import numpy as np
from hypothesis import strategies as st

from vandtia_env import load_agent, vandatta_v0, vandatta_v1, vandtia_v0, vandtia_v1


class Table:
    """A game from a position. Each seat is a dict, or just the cards of its hand."""

    def __init__(self, module, *seats, rules=None, **position):
        self.names = module.MOVES
        self.env = module.env(players=len(seats), **(rules or {}))
        seats = [{"hand": seat} if isinstance(seat, str) else seat for seat in seats]
        self.env.reset(seed=0, options={"position": position | {"seats": seats}})

    def play(self, *moves):
        for move in moves:
            self.env.step(self.names.index(move))
        return self

    @property
    def legal(self):
        return {self.names[move] for move in legal_moves(self.env)}

    @property
    def rewards(self):
        assert all(self.env.terminations.values())
        return list(self.env.rewards.values())

    def shows(self, **expected):
        position = self.env.position()
        assert {key: position.get(key) for key in expected} == expected
        return self

    def seat_shows(self, number, **expected):
        """Cards are compared in any order."""
        seat = self.env.position()["seats"][number]
        for key, value in expected.items():
            if isinstance(value, str):
                assert sorted(seat[key].split()) == sorted(value.split()), key
            else:
                assert seat[key] == value, key
        return self


def endgame(mine, theirs, pile="", **more):
    """A position of Vändtia in which both hands are known. A seat is `hand/up/down`."""
    seats = [dict(zip(("hand", "up", "down"), s.split("/"), strict=False)) for s in (mine, theirs)]
    return {"pile": pile, "seats": [seat | {"known": seat["hand"]} for seat in seats], **more}


def legal_moves(env):
    return np.flatnonzero(env.observe(env.agent_selection)["action_mask"]).tolist()


def is_over(env):
    return env.terminations[env.agent_selection] or env.truncations[env.agent_selection]


def choices(env, seed, strays=0.3):
    """Moves for `env` until its game ends: random ones, and greedy's so that it does end."""
    rng, greedy = np.random.default_rng(seed), load_agent("greedy", game=env.game, seed=seed)
    while not is_over(env):
        if rng.random() < strays:
            yield int(rng.choice(legal_moves(env)))
        else:
            yield greedy.act(env.observe(env.agent_selection))


HOUSE_RULES = (
    *("stacking", "swap", "jokers", "sevens_reset"),
    *("no_special_finish", "free_pickup", "play_to_last"),
)
_RULES = {
    vandtia_v0: dict.fromkeys(HOUSE_RULES, st.booleans()),
    vandatta_v0: {
        "lappen": st.sampled_from(["auto", "manual"]),
        "deals": st.integers(1, 3),
        "reward": st.sampled_from(["win", "points"]),
    },
}
_RULES[vandtia_v1] = _RULES[vandtia_v0] | {
    "reward": st.sampled_from(["win", "loser"]),
    **dict.fromkeys(("two_again", "chance_card", "lowest_starts", "pickup_with_up"), st.booleans()),
}
_RULES[vandatta_v1] = _RULES[vandatta_v0] | {
    "hand_size": st.integers(4, 8),
    "draws": st.integers(1, 5),
    "free_draw": st.booleans(),
    "eight_on_eight": st.booleans(),
    "points": st.sampled_from(["standard", "face"]),
}
_RANK_OPTIONS = {
    vandtia_v1: (("low_card", "glass_card", "skip_card", "reverse_card"), "3456789"),
    vandatta_v1: (("skip_card", "reverse_card", "draw_two_card"), [*"2345679JQK", "10"]),
}
VERSIONS = (vandtia_v0, vandtia_v1, vandatta_v0, vandatta_v1)


@st.composite
def tables(draw, module):
    """Options for any table of this game."""
    players = draw(st.integers(2, 8))
    decks = draw(st.integers(1 if players <= 5 else 2, 2))
    max_moves = draw(st.sampled_from([600, 600, 600, 25]))
    rules = draw(st.fixed_dictionaries(_RULES[module]))
    names, ranks = _RANK_OPTIONS.get(module, ((), ()))
    free = draw(st.permutations([r for r in ranks if r != "7" or not rules.get("sevens_reset")]))
    rules |= {name: free.pop() for name in names if draw(st.booleans())}
    if rules.get("reward") == "loser":
        rules["play_to_last"] = True
    return {"players": players, "decks": decks, "max_moves": max_moves, **rules}


SEEDS = st.integers(0, 2**32)
