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


def test_it_beats_greedy_and_ends_its_own_games_at_every_table(game):
    for table in [{"players": players} for players in range(2, 9)] + RULES[game]:
        result = evaluate("heuristic", game=game, until_clear=True, games=50_000, **table)
        assert result.verdict == "stronger", table
        assert evaluate("heuristic", "heuristic", game=game, games=400, **table).truncated <= 1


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
