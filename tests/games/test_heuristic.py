import numpy as np
import pytest

from vandtia_env import evaluate, load_agent, vandatta_v0, vandtia_v0

RULES = {
    "vandtia": [
        {"stacking": False},
        {"swap": True},
        {"jokers": True},
        {"sevens_reset": True},
        {"no_special_finish": True},
        {"free_pickup": True},
        {"play_to_last": True, "players": 3},
    ],
    "vandatta": [{"lappen": "manual"}, {"deals": 3}, {"reward": "points"}, {"decks": 2}],
}


@pytest.mark.slow
def test_it_beats_greedy_and_ends_its_own_games_at_every_table(game):
    for table in [{"players": players} for players in range(2, 9)] + RULES[game]:
        result = evaluate("heuristic", game=game, until_clear=True, games=50_000, **table)
        assert result.verdict == "stronger", table
        assert evaluate("heuristic", "heuristic", game=game, games=400, **table).truncated <= 1


NEW_RULES = {
    "vandtia": [
        *({rule: False} for rule in ("two_again", "chance_card")),
        *({rule: True} for rule in ("lowest_starts", "pickup_with_up")),
        *({rule: 8} for rule in ("low_card", "glass_card", "skip_card", "reverse_card")),
        {"reward": "loser", "play_to_last": True, "players": 3},
        *({"preset": "shithead", "players": players} for players in (2, 3, 4)),
    ],
    "vandatta": [
        *({rule: "J"} for rule in ("skip_card", "reverse_card", "draw_two_card")),
        *({"hand_size": 5}, {"draws": 1}, {"free_draw": False}, {"eight_on_eight": True}),
        {"points": "face", "reward": "points"},
    ],
}


@pytest.mark.slow
def test_it_earns_more_than_greedy_under_every_rule_of_v1(game):
    for table in NEW_RULES[game]:
        result = evaluate("heuristic", game=game, games=3_000, **table)
        assert 0 < result.reward_ci95[0] < result.mean_reward < result.reward_ci95[1], table
        assert ("mean reward" in str(result)) == bool({"reward", "preset"} & table.keys())


def test_it_answers_any_numbers_with_a_move_of_the_mask(version):
    module = version
    rng, shape = np.random.default_rng(0), (2_000, module.GAME.layout.size)
    masks = rng.random((shape[0], len(module.MOVES))) < 0.05
    masks[:, 0] = True
    noise = {
        "observation": rng.integers(0, module.LAYOUT.high.astype(int) + 1, shape),
        "action_mask": masks,
    }
    actions = load_agent("heuristic", game=module.GAME, seed=0).act(noise)
    assert masks[np.arange(len(masks)), actions].all()


@pytest.mark.parametrize(
    ("module", "pile", "seats", "move"),
    [
        (vandtia_v0, "4", [{"hand": "5 K"}, {"up": "9"}], "play Kx1"),
        (vandtia_v0, "K", [{"hand": "3 10"}, {"up": "A"}], "play 10x1"),
        (vandtia_v0, "6 6 6", [{"hand": "3 6 7", "down": "4"}, {"up": "A"}], "play 6x1"),
        (vandatta_v0, "2H", [{"hand": "AH 5H 5S"}, {"hand": "3C"}], "play AH"),
        (vandatta_v0, "2H", [{"hand": "8C 5H 5S 5D"}, {"hand": "3C 4C 6D 9S"}], "play 8C as"),
    ],
    ids=["blocks a last card", "burns to go out", "completes a four", "ace first", "eight first"],
)
def test_it_finds_the_plain_moves(module, pile, seats, move):
    env = module.env(players=2)
    env.reset(options={"position": {"pile": pile, "seats": seats}})
    agent = load_agent("heuristic", game=module.GAME, seed=0)
    assert module.MOVES[agent.act(env.last()[0])].startswith(move)
