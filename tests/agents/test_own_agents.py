"""A user's own agent: named by its code, and reported when it fails."""

import json
import sys
from dataclasses import replace

import kuhn_poker
import numpy as np
import pytest
from command_line import run

from vandtia_env import Checkpoint, evaluate, load_agent, tournament, vandtia_v0
from vandtia_env.agents.loading import game_of, names_code
from vandtia_env.agents.network import Layer, Network, whole_observation
from vandtia_env.errors import AgentError, IllegalMoveError, UserCodeError

CODE = """
from neighbour import lowest

class First:
    def act(self, observation):
        return lowest(observation["action_mask"])

class Broken:
    def act(self, observation):
        raise EOFError("no weights")

class Cheat:
    def act(self, observation):
        return observation["action_mask"].argmin()

class Fussy(First):
    def __init__(self, weights): ...

def make():
    return First()

ready, number = First(), 5
"""


class First:
    def act(self, observation):
        return observation["action_mask"].argmax()


class Failing(First):
    def __init__(self, fault, turn=0):
        self.fault, self.turns = fault, iter(range(turn))

    def act(self, observation):
        self.last = observation
        if next(self.turns, None) is None:
            raise self.fault
        return super().act(observation)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The working folder, with the user's code in it."""
    (tmp_path / "mybots.py").write_text(CODE)
    (tmp_path / "neighbour.py").write_text("def lowest(mask): return mask.argmax()")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield tmp_path
    for name in ("mybots", "neighbour"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize("home", ["mybots", "mybots.py", "./mybots.py"])
@pytest.mark.parametrize("name", ["First", "make", "ready"])
def test_code_is_named_by_module_or_by_file(home, name):
    result = evaluate(f"{home}:{name}", game="vandtia", games=4)
    assert result.agent == f"{home}:{name}"
    assert result.mean_length == evaluate(First(), game="vandtia", games=4).mean_length


@pytest.mark.parametrize("name", ["random.py", "my bots/v1.2.py"])
def test_a_file_may_have_any_name(folder, name):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text("class A:\n    def act(self, seen): return 7")
    assert load_agent(f"{name}:A", game="vandtia").actor.act(None) == 7
    assert hasattr(sys.modules["random"], "shuffle")


def test_a_stored_name_imports_nothing(folder):
    (folder / "trap.py").write_text("open('sprung', 'w').close()")
    for name in ("trap.py:A", "trap:A"):
        assert names_code(name)
        assert game_of(name) is None
        with pytest.raises(AgentError, match="names code"):
            load_agent(name, game="vandtia", allow_code=False)
    assert not (folder / "sprung").exists()
    assert not any(map(names_code, ["search:200", "champion:1", "greedy", "runs/a:b", First()]))


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("mybots.py:Frist", "did you mean 'First'"),
        ("mybots.py:number", "gives 5, which is not an object with act"),
        ("mybots.py:Fussy", "called with no arguments.*\n.*'weights'"),
        ("mybots.py", "as in mybots.py:MyAgent"),
        ("lost.py:A", "there is no file lost.py"),
        ("lost:A", "No module named 'lost'"),
        ("quits.py:A", r'(?s)quits.py", line 2.*SystemExit: 3'),
        ("typo.py:A", r'(?s)typo.py", line 1.*SyntaxError'),
    ],
)
def test_code_that_gives_no_agent_is_refused_with_the_cause(folder, name, cause):
    (folder / "quits.py").write_text("import sys\nsys.exit(3)")
    (folder / "typo.py").write_text("class A(:")
    with pytest.raises(AgentError, match=cause):
        load_agent(name, game="vandtia")


def test_an_exception_keeps_its_type_and_gains_the_name_and_the_position():
    agent = Failing(KeyError("lost"), turn=25)
    with pytest.raises(KeyError) as caught:
        evaluate(agent, game="vandtia", games=10)
    who, where = caught.value.__notes__
    assert who.endswith("the agent Failing")
    env = vandtia_v0.env()
    env.reset(options={"position": json.loads(where.partition(": ")[2])})
    assert np.array_equal(env.last()[0]["observation"], agent.last["observation"])


@pytest.mark.parametrize("fault", [StopIteration, GeneratorExit])
@pytest.mark.parametrize("workers", [1, 2])
def test_what_would_end_a_loop_ends_no_match_early(fault, workers):
    def on_progress(_):
        raise fault

    with pytest.raises(UserCodeError, match=f"(?s)Failing failed.*{fault.__name__}"):
        evaluate(Failing(fault, turn=3), game="vandtia", games=4, workers=workers)
    with pytest.raises(UserCodeError, match="on_progress failed"):
        tournament(["greedy"] * 2, game="vandtia", games=4, on_progress=on_progress)


def test_an_illegal_move_names_the_agent_and_the_position():
    with pytest.raises(IllegalMoveError, match=r'(?s)mybots:Cheat may not.*position: \{"phase"'):
        evaluate("mybots:Cheat", game="vandtia", games=2)


def test_the_command_line_shows_the_agent_s_own_traceback():
    said = run("eval", "greedy", "--against", "mybots.py:Broken", status=2).stderr
    assert 'mybots.py", line 10, in act' in said
    assert "EOFError: no weights\nThis was raised by the agent mybots.py:Broken" in said
    assert 'The position: {"phase"' in said
    assert said.count('File "') == 1
    assert "The position" in run("eval", "mybots:Cheat", status=2).stderr


def test_a_history_that_is_no_number_is_the_agent_s_own_affair():
    agent = First()
    agent.history = []
    assert load_agent(agent, game="vandtia").history == 0


def test_a_subclass_of_our_agent_is_asked_through_its_own_act():
    class Stubborn(type(load_agent("greedy", game="vandtia"))):
        def act(self, observation):
            return observation["action_mask"].argmax(axis=-1)

    agents = Stubborn(vandtia_v0.GAME, "greedy", 0), First(), "greedy"
    own, first, greedy = (evaluate(it, game="vandtia", games=10).mean_length for it in agents)
    assert own == first != greedy


@pytest.mark.parametrize("number", [-1, 2**15, 0.5])
def test_a_history_that_no_game_gives_is_refused(number):
    agent, env = First(), vandtia_v0.env(history=2)
    agent.history = 2
    env.reset(seed=0)
    with pytest.raises(AgentError, match="not the environment's whole numbers"):
        load_agent(agent, game="vandtia").act(env.last()[0] | {"history": np.full((2, 5), number)})


def test_a_game_s_own_scripted_players_decide_which_names_are_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    game = replace(kuhn_poker.GAME, scripted={"bluffer": kuhn_poker.GAME.scripted["random"]})
    heads = Layer(np.zeros((len(game.moves), game.layout.size)), np.zeros(len(game.moves)))
    for name in ("greedy", "bluffer"):
        Checkpoint(game, Network(whole_observation(game), (), heads)).save(name)
    assert hasattr(load_agent("greedy", game=kuhn_poker.GAME), "network")
    assert not hasattr(load_agent("bluffer", game=game), "network")
    assert game_of("greedy") is None
    assert game_of("bluffer") is kuhn_poker.GAME


@pytest.mark.parametrize("name", ["champion", "search:5"])
def test_a_game_with_no_champion_says_so(name):
    with pytest.raises(AgentError, match="Kuhn poker has no champion"):
        load_agent(name, game=kuhn_poker.GAME)
