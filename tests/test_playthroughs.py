"""Recorded games, which show any change to a deal, a rule, an observation or a reward.

Run this file to record those of a new version. It leaves the files that exist alone.
"""

import hashlib
import json
from pathlib import Path

import pytest
from tables import HOUSE_RULES, choices

from vandtia_env import vandatta_v0, vandatta_v1, vandtia_v0, vandtia_v1

FOLDER = Path(__file__).parent / "fixtures"
TABLES = {
    vandtia_v0: [
        {"players": 2},
        {"players": 4, "swap": True, "jokers": True, "sevens_reset": True},
        {"players": 3, "stacking": False, "no_special_finish": True, "free_pickup": True},
        {"players": 8, "max_moves": 400} | dict.fromkeys(HOUSE_RULES, True),
    ],
    vandatta_v0: [
        {"players": 2},
        {"players": 4, "lappen": "manual"},
        {"players": 5, "deals": 2, "reward": "points"},
        {"players": 8},
    ],
    vandtia_v1: [
        {"players": 2},
        {"players": 4, "preset": "shithead"},
        {"players": 3, "low_card": "7", "glass_card": "3", "skip_card": "8", "reverse_card": "9"},
        {"players": 6, "preset": "shithead", "jokers": True, "glass_card": "8", "max_moves": 400},
    ],
    vandatta_v1: [
        {"players": 2},
        {"players": 4, "skip_card": "J", "reverse_card": "Q", "draw_two_card": "2"},
        {"players": 3, "hand_size": 5, "draws": 1, "free_draw": False, "eight_on_eight": True},
        {"players": 6, "deals": 2, "points": "face", "reward": "points", "draws": 5},
    ],
}


def one_game(module, options, moves=None):
    env, digest, made = module.env(**options), hashlib.sha256(), []
    env.reset(seed=2026)
    start = env.position()
    for move in map(module.MOVES.index, moves.split(", ")) if moves else choices(env, 0):
        env.step(move)
        made.append(module.MOVES[move])
        for agent in env.possible_agents:
            digest.update(b"".join(part.tobytes() for part in env.observe(agent).values()))
    return {
        "start": start,
        "moves": ", ".join(made),
        "end": env.position(),
        "rewards": [round(reward, 6) for reward in env.rewards.values()],
        "observations": digest.hexdigest(),
    }


def many_games(module, options):
    batch, digest = module.batch(100, seed=2026, **options), hashlib.sha256()
    batch.reset()
    for _ in range(1_000):
        result = batch.step(batch.sample())
        for part in ("observation", "action_mask", "player", "rewards", "terminated", "truncated"):
            digest.update(getattr(result, part).tobytes())
    return digest.hexdigest()


def file_of(module):
    return FOLDER / f"{module.GAME.id}_playthroughs.json"


@pytest.mark.parametrize("number", range(4))
def test_games_go_as_they_were_recorded(version, number):
    module = version
    recorded = json.loads(file_of(module).read_text())[number]
    options = recorded["options"]
    assert one_game(module, options, recorded["game"]["moves"]) == recorded["game"]
    assert many_games(module, options) == recorded["batch"]


if __name__ == "__main__":
    for module, tables in TABLES.items():
        if file_of(module).exists():
            continue
        games = [
            {"options": table, "game": one_game(module, table), "batch": many_games(module, table)}
            for table in tables
        ]
        file_of(module).write_text(json.dumps(games, indent=1) + "\n")
