"""The yardsticks, the champions, and what `act` takes."""

import numpy as np
import pytest
from tables import Table

from vandtia_env import evaluate, load_agent, vandatta_v0, vandtia_v0
from vandtia_env.errors import AgentError

NAMES = ["random", "greedy", "champion"]


def greedys_moves(table):
    """Every move that greedy makes here, in many tries."""
    greedy = load_agent("greedy", game=table.env.game, seed=0)
    return {table.names[greedy.act(table.env.last()[0])] for _ in range(60)}


@pytest.mark.parametrize(
    ("seat", "position", "rules", "move"),
    [
        ("4 6 6 9 2", {"pile": "5"}, {}, "play 6x2"),
        ("A A 2 10", {"pile": "K"}, {}, "play Ax2"),
        ("4 2 2 10", {"pile": "5"}, {}, "play 2x1"),
        ("X X 10 4", {"pile": "5"}, {"jokers": True}, "play Xx1"),
        ("7 7 8", {"pile": "5"}, {"sevens_reset": True}, "play 8x1"),
        ("7 7 2", {"pile": "K"}, {"sevens_reset": True}, "play 7x1"),
        ("4 4 4", {"pile": "K", "stock": "5"}, {}, "chance"),
        ("A 4 4", {"pile": "K", "stock": "5"}, {"free_pickup": True}, "play Ax1"),
        ({"hand": "4 5 6", "up": "4"}, {"phase": "stack", "stock": "5"}, {}, "done"),
    ],
)
def test_greedy_in_vandtia(seat, position, rules, move):
    assert greedys_moves(Table(vandtia_v0, seat, "3 3 3", rules=rules, **position)) == {move}


def test_greedy_lays_its_best_cards_face_up():
    table = Table(vandtia_v0, "2 5 10 K A 3", "3 4 5 6 7 8", phase="swap", rules={"swap": True})
    for move in ("table 10", "table 2", "table A"):
        assert greedys_moves(table) == {move}
        table.play(move)


@pytest.mark.parametrize(
    ("hand", "moves"),
    [
        ("9H 5S AH 8C", {"play 9H", "play 5S"}),
        ("AH 8C 2C", {"play AH"}),
        ("8C 2S 3S AD 4D", {"play 8C as S"}),
        ("8C 2S 4D", {"play 8C as S", "play 8C as D"}),
        ("2S 4D", {"draw"}),
    ],
)
def test_greedy_in_vandatta(hand, moves):
    assert greedys_moves(Table(vandatta_v0, hand, "3C", pile="5H", stock="KC")) == moves


def test_greedy_finishes_a_set_and_says_lappen():
    table = Table(vandatta_v0, "9H 9S 2C", "3C", pile="5H", rules={"lappen": "manual"})
    assert greedys_moves(table.play("play 9H")) == {"play 9S"}
    assert greedys_moves(table.play("play 9S")) == {"lappen"}


@pytest.mark.slow
@pytest.mark.parametrize(("game", "rate"), [("vandtia", 0.934), ("vandatta", 0.839)])
def test_greedy_beats_random_as_often_as_it_is_known_to(game, rate):
    result = evaluate("greedy", "random", game=game, games=20_000)
    assert result.win_rate == pytest.approx(rate, abs=0.008)


@pytest.mark.slow
@pytest.mark.parametrize(("players", "games"), [(2, 500), (4, 20_000)])
@pytest.mark.parametrize("against", ["greedy", "heuristic"])
def test_the_champion_beats_the_scripted_players(game, players, against, games):
    result = evaluate("champion", against, game=game, players=players, games=games)
    assert result.ci95[0] > 1 / players


@pytest.mark.slow
def test_the_second_champion_finishes_its_games_against_itself(game):
    result = evaluate("champion:2", "champion:2", game=game, players=2, games=3_000)
    assert result.truncated < 0.005 * result.games


@pytest.mark.slow
def test_the_champion_finishes_its_games_against_itself(game):
    """It holds a draw where it can, which is often if the rules let it hoard."""
    rules = {"free_draw": False} if game == "vandatta" else {}
    result = evaluate("champion", "champion", game=game, players=2, games=3_000, **rules)
    assert result.truncated < 0.01 * result.games


@pytest.mark.parametrize("name", NAMES)
def test_act_takes_one_observation_or_many(module, game, name):
    batch = module.batch(20, seed=0, players=7)
    agent, result = load_agent(name, game=game, seed=0), batch.reset()
    for _ in range(40):
        many = {"observation": result.observation, "action_mask": result.action_mask}
        assert result.action_mask[np.arange(20), agent.act(many)].all()
        one = agent.act({key: value[3].astype(np.float32) for key, value in many.items()})
        assert type(one) is int
        assert result.action_mask[3, one]
        result = batch.step(agent.act(result))


@pytest.mark.parametrize("name", ["random", "champion"])
def test_a_seed_fixes_an_agents_choices(module, game, name):
    result = module.batch(500, seed=0).reset()
    first, again, other = (load_agent(name, game=game, seed=s).act(result) for s in (1, 1, 2))
    assert first.tolist() == again.tolist() != other.tolist()


@pytest.mark.parametrize("name", NAMES)
def test_an_agent_refuses_what_it_cannot_act_on(name):
    agent, own, other = load_agent(name, game="vandtia"), vandtia_v0.env(), vandatta_v0.env()
    own.reset()
    other.reset()
    for observation, cause in [
        (own.observe("player_1"), "no legal move"),
        (other.last()[0], "plays Vändtia"),
        (own.last()[0]["observation"], "takes a dict"),
    ]:
        with pytest.raises(AgentError, match=cause):
            agent.act(observation)


@pytest.mark.parametrize("name", [*NAMES, "search:5"])
def test_an_agent_refuses_numbers_that_no_environment_gives(module, name):
    agent, seen = load_agent(name, game=module.GAME), module.batch(3, seed=0).reset()
    numbers, mask = seen.observation, seen.action_mask
    for observation, action_mask, cause in [
        (numbers / module.LAYOUT.high, mask, r"row 0: .* is 0\.\d+, not a whole .* scaled"),
        (numbers[0] + np.float32("nan"), mask[0], "is nan"),
        (numbers[0].astype(int) + 256, mask[0], r"is 2\d\d, not"),
        (numbers[0] - 1, mask[0], "is -1, not"),
        (np.full_like(numbers, 127), mask, "is 127, not"),
        (numbers, np.where(mask, 0, -np.inf), "mask with -inf at action"),
        (numbers, mask / 2, "mask with 0.5 at action"),
        (numbers, mask * np.array([[1], [1], [0]]), "row 2: an action mask with no legal"),
        (numbers.astype(str), mask, "takes a dict"),
    ]:
        with pytest.raises(AgentError, match=cause):
            agent.act({"observation": observation, "action_mask": action_mask})


def test_act_reads_the_same_numbers_in_any_type(module):
    agent = load_agent("champion", game=module.GAME, temperature=0)
    seen = module.batch(9, seed=0).reset()
    for numbers, mask in [
        (seen.observation.tolist(), seen.action_mask.astype(bool)),
        (np.asfortranarray(seen.observation, np.float16), seen.action_mask.astype(np.uint8)),
    ]:
        assert np.array_equal(
            agent.act({"observation": numbers, "action_mask": mask}), agent.act(seen)
        )


def test_champions_have_generations(game):
    assert load_agent("Champion:1", game=game).name == "champion:1"
    with pytest.raises(AgentError, match=r"no 'champion:0'.* has champion:1"):
        load_agent("champion:0", game=game)


@pytest.mark.parametrize(
    "spelling", ["Vändåtta", "VANDATTA", "vandatta_v0", "Va\u0308nda\u030atta"]
)
def test_names_in_any_spelling(spelling):
    agent = load_agent(" Greedy", game=spelling)
    assert (agent.name, agent.game.name) == ("greedy", "vandatta")


def test_a_misspelt_name_gets_the_nearest_right_one():
    with pytest.raises(ValueError, match="unknown agent 'gredy'; did you mean 'greedy'"):
        load_agent("gredy", game="vandtia")
    with pytest.raises(ValueError, match="unknown game 'vantia'; did you mean 'vandtia'"):
        load_agent("greedy", game="vantia")
