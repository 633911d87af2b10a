import copy
import pickle
import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from tables import endgame, is_over
from training_scripts import FOLDER

from vandtia_env import evaluate, load_agent, regret, solve, vandtia_v0, vandtia_v1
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
    table, name = BUSY_TABLES[game], "search:30:champion:2"  # The next guide holds some draws.
    one, many = (
        evaluate(name, game=game, games=5 * table["players"], workers=workers, **table)
        for workers in (1, 3)
    )
    assert one == many
    assert (one.agent, one.truncated) == (name, 0)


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
    assert (abs(values) <= 1).all()


def test_a_copy_goes_on_as_the_original_does_tree_and_all(module):
    seen, agent = midgames(module), load_agent("search:100", game=module.GAME, seed=1)
    first = agent.assess(seen)
    twins = copy.deepcopy(agent), pickle.loads(pickle.dumps(agent))
    afresh, second = agent.reseeded(1).assess(seen), agent.assess(seen)
    assert np.array_equal(afresh[1], first[1])
    assert all(np.array_equal(twin.assess(seen)[1], second[1]) for twin in twins)


def at(position, module=vandtia_v0, **options):
    env = module.env(players=len(position["seats"]), **options)
    env.reset(seed=0, options={"position": position})
    return env


@pytest.mark.slow
@pytest.mark.parametrize("may_solve", [True, False])
def test_more_budget_comes_nearer_to_the_exact_values(may_solve, monkeypatch):
    """Not on the shipped suite, which nothing may be tuned on."""
    if not may_solve:
        monkeypatch.setitem(vars(vandtia_v0.GAME), "endgames", None)
    sample = Path(__file__).parents[1] / "fixtures" / "endgames.json"
    guide, small, large = (regret(it, sample).regret for it in ("champion", "search:60", "search"))
    assert guide > small > large
    assert large < 0.01


def test_it_gives_the_exact_value_of_a_small_endgame():
    position = endgame("5 K//3", "9//A 4", "4")
    probabilities, value = load_agent("search", game="vandtia").assess(at(position).last()[0])
    assert value == pytest.approx(max(solve(position).values()), abs=1e-6)
    assert probabilities[vandtia_v0.MOVES.index("play 5x1")] == 1


@pytest.mark.parametrize("version", [vandtia_v0, vandtia_v1])
@pytest.mark.parametrize("may_solve", [True, False])
def test_it_turns_a_won_endgame_into_a_win_against_the_best_defence(
    version, may_solve, monkeypatch
):
    """Most moves keep these wins, but not all bring them nearer."""
    defender = load_agent("search", game=version.GAME, seed=0)
    agent = SearchAgent(version.GAME, clueless(version.GAME), seed=0)
    for mine, theirs in ("2 5 K A", "4 4 6"), ("3 3 Q A A", "5 6 7"), ("2 2 4 K", "3 8 8 9"):
        env = at(endgame(mine, theirs), version, max_moves=40)
        assert max(solve(env.position(), version.GAME).values()) == 1
        while not is_over(env):
            with monkeypatch.context() as patch:
                if not may_solve and env.agent_selection == "player_0":
                    patch.setitem(vars(version.GAME), "endgames", None)
                env.step(
                    (agent if env.agent_selection == "player_0" else defender).act(env.last()[0])
                )
        assert env.rewards["player_0"] == 1


def test_a_win_that_it_has_played_before_is_not_taken_for_a_circle(monkeypatch):
    monkeypatch.setitem(vars(vandtia_v0.GAME), "endgames", None)
    agent = load_agent("search:600", game="vandtia", seed=0)
    for _ in range(5):
        env = at(endgame("2 5 K A", "4 4 6"), max_moves=12)
        while not is_over(env):
            env.step(agent.act(env.last()[0]))
        assert env.rewards["player_0"] == 1


def test_it_holds_a_draw_for_a_while_and_then_plays_on(monkeypatch):
    """Only the 7 does not lose, and it leads round in a circle."""
    monkeypatch.setitem(vars(vandtia_v0.GAME), "endgames", None)
    env = at(endgame("7 K", "Q Q K K A"), max_moves=2_000)
    agents = {player: load_agent("search:600", game="vandtia", seed=0) for player in env.agents}
    moves = 0
    while not is_over(env):
        env.step(agents[env.agent_selection].act(env.last()[0]))
        moves += 1
    assert 30 < moves < 2_000


@pytest.mark.parametrize(
    ("table", "ends"),
    [({"players": 4}, (-1 / 3, 1)), ({"players": 3, "preset": "shithead"}, (-1, 0.5))],
)
@pytest.mark.parametrize("budget", [1, 100])
def test_its_values_stay_within_the_tables_rewards(table, ends, budget):
    games, network = vandtia_v1.batch(6, seed=0, **table), clueless(vandtia_v1.GAME)
    for wild in (-9, 9):
        guide = replace(network, value=network.value._replace(bias=np.float32([wild])))
        _, values = SearchAgent(vandtia_v1.GAME, guide, budget).assess(games.reset())
        assert values == pytest.approx(values.clip(*ends))
        assert values == pytest.approx(ends[wild > 0], abs=0.2)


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
