"""One user's code is never taken for another's."""

import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

import pytest
from runs import tiny

from vandtia_env import evaluate, load_agent, train, vandtia_v0
from vandtia_env.errors import UserCodeError
from vandtia_env.support.user_code import import_code

BOT = """
import importlib, pathlib, pickle, sys
{at_top}

class Bot:
    def __init__(self):
        self.made_with, self.seen = {at_start}, set()

    def act(self, observation):
        {in_act}
        self.seen.add(settings.VERSION)
        return observation["action_mask"].argmax()
"""
WAYS = {
    "plain": {"at_top": "import settings"},
    "through a neighbour": {"at_top": "from helper import settings"},
    "package": {"at_top": "from package import settings"},
    "folder": {"at_top": "from plain_folder import settings"},
    "late": {"in_act": "import settings"},
    "late package": {"in_act": "import package.settings as settings"},
    "late folder": {"in_act": "import plain_folder.settings as settings"},
    "by name": {"in_act": "settings = importlib.import_module('settings')"},
    "pickled": {
        "at_start": "pickle.loads(b'csettings\\nSaved\\n.')",
        "in_act": "settings = self.made_with",
    },
    "own path": {
        "at_top": "sys.path.insert(0, str(pathlib.Path(__file__).parent / 'lib'))\nimport deep",
        "in_act": "import deep as settings",
    },
}


def write(version, at_top="", at_start="None", in_act="pass"):
    settings = f"VERSION = {version!r}\nclass Saved: VERSION = VERSION"
    homes = "settings", "package/settings", "plain_folder/settings", "lib/deep"
    texts = dict.fromkeys(homes, settings) | {"helper": "import settings", "package/__init__": ""}
    texts["bot"] = BOT.format(at_top=at_top, at_start=at_start, in_act=in_act)
    for name, text in texts.items():
        (path := Path(version, f"{name}.py")).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def load(name):
    return load_agent(name, game="vandtia")


def seen_by(*agents):
    env = vandtia_v0.env()
    env.reset(seed=0)
    for agent in agents * 2:
        agent.act(env.last()[0])
    return [agent.actor.seen for agent in agents]


@pytest.fixture(autouse=True)
def _as_in_a_new_process(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    names = "bot", "settings", "helper", "package", "plain_folder", "deep"
    for name in [name for name in sys.modules if name.partition(".")[0] in names]:
        del sys.modules[name]


@pytest.mark.parametrize("way", WAYS)
def test_each_agent_gets_the_modules_beside_it(way):
    versions = "old", "new", "third"
    for version in versions:
        write(version, **WAYS[way])
    agents = [load(f"{version}/bot.py:Bot") for version in versions]
    assert seen_by(*agents[::-1]) == [{"third"}, {"new"}, {"old"}]


@pytest.mark.parametrize("has_imported", [True, False])
def test_the_program_and_the_agent_each_keep_their_own(has_imported, tmp_path):
    for version in ("program", "new"):
        write(version, **WAYS["late"])
    sys.path.insert(0, str(tmp_path / "program"))
    if has_imported:
        import_module("settings")
    assert seen_by(load("new/bot.py:Bot")) == [{"new"}]
    assert import_module("settings").VERSION == "program"


def test_a_missing_module_is_not_taken_from_another_agent():
    for version in ("old", "new"):
        write(version, **WAYS["plain"])
    Path("new/settings.py").unlink()
    load("old/bot.py:Bot")
    with pytest.raises(UserCodeError, match="No module named 'settings'"):
        load("new/bot.py:Bot")


def test_a_module_is_that_of_the_working_folder_of_the_moment(tmp_path, monkeypatch):
    agents = []
    for version in ("old", "new"):
        monkeypatch.chdir(tmp_path)
        write(version, **WAYS["late"])
        monkeypatch.chdir(version)
        agents.append(load("bot:Bot"))
    assert seen_by(*agents) == [{"old"}, {"new"}]


def test_an_agent_may_load_another():
    write("old", **WAYS["late"])
    loading = "__import__('vandtia_env').load_agent('old/bot.py:Bot', game='vandtia')"
    write("new", at_start=loading, in_act="self.made_with.act(observation); import settings")
    agent = load("new/bot.py:Bot")
    assert (seen_by(agent), agent.actor.made_with.actor.seen) == ([{"new"}], {"old"})


def test_copies_and_threads_keep_their_own():
    for version in ("old", "new"):
        write(version, **WAYS["late"])
    agents = [pickle.loads(pickle.dumps(load(f"{name}/bot.py:Bot"))) for name in ("old", "new")]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda agent: evaluate(agent, game="vandtia", games=20), agents))
    assert [agent.actor.seen for agent in agents] == [{"old"}, {"new"}]


def test_shared_code_can_be_pickled_inside_an_agent():
    write("game")
    import_code("game/lib/deep.py:Saved", shared=True)
    write("new", in_act="import settings; pickle.dumps(self.made_with)")
    agent = load("new/bot.py:Bot")
    agent.actor.made_with = sys.modules["deep"].Saved()
    assert seen_by(agent) == [{"new"}]


def test_a_neighbour_hides_no_installed_package():
    write("old", at_top="import colorsys as settings")
    Path("old/colorsys.py").write_text("raise SystemExit")
    load("old/bot.py:Bot")
    assert hasattr(sys.modules["colorsys"], "rgb_to_hsv")


@pytest.mark.slow
def test_a_runs_potential_is_apart_from_its_opponent():
    for version in ("old", "new"):
        write(version, at_top="import settings\nassert settings.VERSION in __file__")
    Path("new/shaping.py").write_text(
        "def level(seen):\n    import settings\n"
        "    return seen[:, 0] * {'new': 0}[settings.VERSION]"
    )
    config = tiny(steps=1, opponents={"old/bot.py:Bot": 1}, shaping="new/shaping.py:level")
    assert train(config, "run").steps
