import pickle
import runpy
from dataclasses import replace

import numpy as np
import pytest
from training_scripts import FOLDER

from vandtia_env import evaluate, load_agent, vandtia_v0
from vandtia_env.agents.network import Layer, Network, NetworkAgent, whole_observation
from vandtia_env.agents.search import SearchAgent
from vandtia_env.errors import InputError

BUSY_TABLES = {
    "vandtia": {"players": 3, "swap": True, "play_to_last": True, "no_special_finish": True},
    "vandatta": {"players": 6, "lappen": "manual", "deals": 2, "reward": "points"},
}


def clueless(game):
    """A network that likes all moves alike, and calls every position even."""
    heads = [
        Layer(np.zeros((outputs, game.layout.size), np.float32), np.zeros(outputs, np.float32))
        for outputs in (len(game.moves), 1)
    ]
    return Network(whole_observation(game), (), *heads)


def midgames(module, size=12):
    games = module.batch(size, seed=0)
    seen = games.reset()
    for _ in range(15):
        seen = games.step(games.sample())
    return {"observation": seen.observation.copy(), "action_mask": seen.action_mask.copy()}


def test_it_finds_a_forced_win_that_its_guide_knows_nothing_of():
    """After the 5, the 9 goes out. After the king the 9 is stuck, and the 5 goes out."""
    env = vandtia_v0.env()
    env.reset(options={"position": {"pile": "4", "seats": [{"hand": "5 K"}, {"hand": "9"}]}})
    agent = SearchAgent(vandtia_v0.GAME, clueless(vandtia_v0.GAME), budget=200, seed=0)
    king = vandtia_v0.MOVES.index("play Kx1")
    assert {agent.act(env.last()[0]) for _ in range(10)} == {king}
    probabilities, value = agent.assess(env.last()[0])
    assert probabilities[king] > 0.99
    assert value > 0.5


@pytest.mark.slow
def test_it_beats_random_moves_with_a_guide_that_knows_nothing(module):
    guide = clueless(module.GAME)
    searcher = SearchAgent(module.GAME, guide, budget=1_500)
    plain = NetworkAgent(module.GAME, "guide", guide, temperature=1)
    result = evaluate(searcher, plain, game=module.GAME, players=2, games=30, max_moves=400)
    assert result.mean_reward > 0.2


@pytest.mark.slow
def test_it_beats_its_guide():
    guide = load_agent("champion:1", game="vandtia")
    searcher = SearchAgent(guide.game, guide, budget=200)
    table = {"game": "vandtia", "players": 2, "max_moves": 400}
    assert evaluate(searcher, guide, games=400, seed=0, **table).ci95[0] > 0.5


@pytest.mark.slow
def test_it_plays_whole_games_alike_on_any_number_of_workers(game):
    table = BUSY_TABLES[game]
    one, many = (
        evaluate("search:30", game=game, games=5 * table["players"], workers=workers, **table)
        for workers in (1, 3)
    )
    assert one == many
    assert (one.agent, one.truncated) == ("search:30", 0)


def test_its_moves_are_legal_and_repeat(module):
    seen, agent = midgames(module), load_agent("search", game=module.GAME, seed=1, budget=300)
    twin = pickle.loads(pickle.dumps(agent))
    actions = agent.act(seen)
    assert seen["action_mask"][np.arange(12), actions].all()
    assert np.array_equal(actions, twin.act(seen))
    assert np.array_equal(actions, load_agent(" Search:300", game=module.GAME, seed=1).act(seen))


def test_assess_is_shaped_like_a_network_s(module):
    seen = midgames(module)
    probabilities, values = load_agent("search:300", game=module.GAME, seed=0).assess(seen)
    assert probabilities.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert not probabilities[seen["action_mask"] == 0].any()
    assert values.shape == (12,)
    assert (abs(values) < 1.2).all()


def test_it_refuses_an_observation_that_no_game_gives(module):
    seen, agent = midgames(module), load_agent("search:10", game=module.GAME)
    seen["observation"][:, module.GAME.layout.table.stock_size] = 100
    with pytest.raises(InputError, match="impossible observation"):
        agent.act(seen)
    for method in (agent.act, agent.assess):
        with pytest.raises(InputError, match="no legal move"):
            method(seen | {"action_mask": 0 * seen["action_mask"]})


@pytest.mark.parametrize(
    ("name", "settings", "cause"),
    [
        ("search:fast", {}, "should be a whole number"),
        ("search:0", {}, "from 1 to"),
        ("search", {"budget": 1.5}, "from 1 to"),
        ("search:5", {"budget": 5}, "given twice"),
        ("search", {"temperature": 0}, "temperature is for checkpoints"),
        ("champion", {"budget": 5}, "budget is for search"),
    ],
)
def test_a_bad_budget_is_refused(name, settings, cause):
    with pytest.raises(InputError, match=cause):
        load_agent(name, game="vandtia", **settings)


def test_a_guide_needs_a_value():
    with pytest.raises(InputError, match="has none"):
        SearchAgent(vandtia_v0.GAME, replace(clueless(vandtia_v0.GAME), value=None))


@pytest.mark.slow
def test_openspiel_s_search_has_a_name_too():
    seen, agent = midgames(vandtia_v0), load_agent("ISMCTS:4", game="vandtia", seed=0)
    assert agent.name == "ismcts:4"
    assert seen["action_mask"][np.arange(12), agent.act(seen)].all()


@pytest.mark.slow
def test_the_monte_carlo_script_finds_the_forced_win_and_plays_whole_games(capsys):
    script = runpy.run_path(str(FOLDER / "monte_carlo.py"))
    env = vandtia_v0.env()
    env.reset(options={"position": {"pile": "4", "seats": [{"hand": "5 K"}, {"hand": "9"}]}})
    assert vandtia_v0.MOVES[script["MonteCarlo"]().act(env.last()[0])] == "play Kx1"
    script["main"]("vandatta", players=4, games=4)
    assert "MonteCarlo wins" in capsys.readouterr().out
