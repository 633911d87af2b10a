"""Agents at the tables of both versions."""

from importlib import import_module

import gymnasium
import numpy as np
import pytest

from vandtia_env import evaluate, load_agent, vandtia_v0, vandtia_v1
from vandtia_env.agents.checkpoint import Checkpoint
from vandtia_env.errors import AgentError

NEW_RULES = [
    *(("vandtia", {name: True}) for name in ("two_again", "lowest_starts", "pickup_with_up")),
    ("vandtia", {"preset": "shithead"}),
    ("vandtia", {"skip_card": "8", "reverse_card": "9", "players": 3}),
    ("vandatta", {"draw_two_card": "2", "skip_card": "Q", "reverse_card": "J", "players": 3}),
    ("vandatta", {"hand_size": 5, "draws": 1, "players": 2}),
]


def midgames(module, **table):
    games = module.batch(6, seed=0, **table)
    seen = games.reset()
    for _ in range(15):
        seen = games.step(np.argmax(seen.action_mask, axis=1))
    return seen


@pytest.mark.parametrize("name", ["random", "greedy", "heuristic", "champion:1", "search:20"])
def test_an_agent_plays_alike_in_either_version_whichever_it_was_loaded_for(game, name):
    modules = [import_module(f"vandtia_env.{game}_v{version}") for version in (0, 1)]
    moves = {
        tuple(load_agent(name, game=loaded.GAME, seed=0).act(midgames(shown)))
        for loaded in modules
        for shown in modules
    }
    assert len(moves) == 1


def test_a_match_at_an_old_table_is_the_same_in_both_versions(game):
    old, new = (evaluate("champion:1", game=f"{game}_v{v}", games=40) for v in (0, 1))
    assert (old.game, new.game) == (game, f"{game}_v1")
    assert (old.win_rate, old.mean_length) == (new.win_rate, new.mean_length)


def test_an_old_checkpoint_is_refused_by_the_name_of_the_rule_that_it_cannot_see():
    champion, refusal = load_agent("champion:1", game="vandtia"), "rule low_card.*--init"
    seen = midgames(vandtia_v1, low_card="7")
    for attempt in (
        lambda: champion.act(seen),
        lambda: champion.assess(seen),
        lambda: evaluate("greedy", champion, game="vandtia", low_card="7"),
        lambda: gymnasium.make("vandtia_env/Vandtia-v1", opponents="champion:1", low_card="7"),
    ):
        with pytest.raises(AgentError, match=refusal):
            attempt()


def test_a_new_checkpoint_is_stored_and_reads_either_version(tmp_path):
    old = load_agent("champion:1", game="vandtia")
    network = old.network.widened(vandtia_v0.GAME, vandtia_v1.GAME)
    Checkpoint(vandtia_v1.GAME, network).save(tmp_path / "agent.safetensors")
    new = load_agent(tmp_path, game="vandtia")
    assert new.game is vandtia_v1.GAME
    for seen in (midgames(vandtia_v0), midgames(vandtia_v1)):
        assert new.assess(seen)[0] == pytest.approx(old.assess(seen)[0])
    assert evaluate(new, game="vandtia", preset="shithead", games=4).games == 4


@pytest.mark.slow
@pytest.mark.parametrize(("name", "table"), NEW_RULES, ids=str)
def test_search_plays_whole_games_under_the_new_rules(name, table):
    result = evaluate("search:10", game=name, games=2, max_moves=300, workers=1, **table)
    assert result.mean_length > 10


def test_search_goes_by_the_rules_that_the_observation_shows():
    """On a low 7 the king is stuck, so the 7 wins. On any other 7, the king goes out."""
    position = {"pile": "4", "seats": [{"hand": "5 7"}, {"hand": "K", "known": "K"}]}
    agent, values = load_agent("search:200", game="vandtia", seed=0), []
    for rules in ({"low_card": "7"}, {}):
        env = vandtia_v1.env(**rules)
        env.reset(options={"position": position})
        probabilities, value = agent.assess(env.last()[0])
        values.append(round(value))
        assert not rules or vandtia_v1.MOVES[probabilities.argmax()] == "play 7x1"
    assert values == [1, -1]
