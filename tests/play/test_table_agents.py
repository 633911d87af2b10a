"""Which agents the browser table offers, and how a user's own sits at it."""

import sys
from pathlib import Path

import pytest
from clients import deal, go_on, play
from typer.testing import CliRunner

from vandtia_env.cli.main import app
from vandtia_env.play.server import create_app

CHECKPOINTS = Path(__file__).parents[2] / "checkpoints"
MINE = """
asked, forgotten = [], []

class Diarist:
    history, remembers = 4, True

    def act(self, observation):
        asked.append((observation["episode"], observation["history"].tolist()))
        return observation["action_mask"].argmax()

    def forget(self, episode):
        forgotten.append(episode)

class Fragile:
    name, is_broken = "fragile", True

    def act(self, observation):
        if self.is_broken:
            raise KeyError("no such feature")
        return observation["action_mask"].argmax()

class Twin(Fragile):
    pass
"""


@pytest.fixture
def serve(monkeypatch, tmp_path):
    """A client of the server that `vandtia play` starts with these flags."""
    monkeypatch.setenv("VANDTIA_STATE_DIR", str(tmp_path))
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.chdir(tmp_path)
    (tmp_path / "table_agents.py").write_text(MINE)
    lobbies = []
    monkeypatch.setattr("vandtia_env.play.server.serve", lambda lobby, *_: lobbies.append(lobby))

    def client(*flags):
        CliRunner().invoke(app, ["play", "--seed", "1", *map(str, flags)], catch_exceptions=False)
        return create_app(lobbies[-1]).test_client()

    yield client
    sys.modules.pop("table_agents", None)


def test_an_agent_that_remembers_is_shown_its_game_again_after_a_restart(serve):
    name = "table_agents.py:Diarist"
    client, mine = serve("--against", name), sys.modules["table_agents"]
    path = deal(client, "vandtia", [name], max_moves=30)
    play(client, path, 12)
    (episode,), seen = {episode for episode, _ in mine.asked}, [rows for _, rows in mine.asked]
    assert len(seen) > 3
    assert all(len(rows) == 4 and any(rows[-1]) for rows in seen)

    assert serve().get(path).json["cause"] == {"kind": "noAgent", "agent": name}
    mine.asked.clear()
    again = serve("--against", name)
    again.get(path)
    assert [rows for _, rows in mine.asked] == seen
    play(again, path)
    (later,) = {episode for episode, _ in mine.asked}
    assert mine.forgotten == [later] != [episode]
    client.delete(path)
    assert mine.forgotten == [later, episode]


def test_a_users_own_agent_advises(serve):
    client = serve("--adviser", "table_agents.py:Diarist", "--against", "greedy")
    path = deal(client, stacking=False)
    hint = client.get(f"{path}/hint").json
    first = client.get(path).json["choices"][0]["label"]
    assert (hint["agent"], hint["instead_of"]) == ("table_agents.py:Diarist", None)
    assert hint["moves"][0] == {"label": first, "share": 1}
    assert client.get(f"{deal(client, 'vandatta')}/hint").json["agent"] == "champion"


def test_an_agent_that_fails_is_named_and_the_game_waits_for_it(serve, capsys):
    client = serve("--against", "table_agents.py:Fragile", "--adviser", "table_agents.py:Fragile")
    path = deal(client, "vandtia", ["fragile"])
    failure = {"kind": "agentFailed", "agent": "fragile"}
    assert client.get(f"{path}/hint").json["cause"] == failure
    state = client.post(f"{path}/moves", json={"step": 0, "move": "done"}).json
    assert client.post(f"{path}/moves", json={"step": 1}).json["cause"] == failure
    terminal = capsys.readouterr().err
    for part in ("fragile failed", 'table_agents.py", line', "no such feature", '"seats"'):
        assert part in terminal

    sys.modules["table_agents"].Fragile.is_broken = False
    assert go_on(client, path, state)["step"] == 2


def test_agents_that_call_themselves_the_same_are_told_apart(serve):
    names = ["table_agents.py:Fragile", "table_agents.py:Twin"]
    menu = serve("--against", names[0], "--against", names[1]).get("/api/menu").json["games"][0]
    assert menu["opponents"] == menu["agents"][-2:] == names


def test_the_game_is_that_of_the_file(serve):
    file = CHECKPOINTS / "vandatta_v0.safetensors"
    menu = serve("--against", file).get("/api/menu?language=sv").json
    assert (menu["game"], menu["games"][1]["opponents"]) == ("vandatta", [str(file)] * 3)
    assert menu["games"][1]["labels"]["champion"] == "mästare"
    assert str(file) not in menu["games"][0]["agents"]


@pytest.mark.slow
def test_where_an_agent_cannot_see_a_rule_another_plays_and_advises(serve):
    menu = serve("--rule", "low_card=7").get("/api/menu").json
    assert menu["games"][0]["opponents"] == ["greedy"]
    client = serve("--against", "champion:1", "--adviser", "champion:1")
    order = {"game": "vandtia", "opponents": ["champion:1"], "rules": {"low_card": "7"}}
    unable = client.post("/api/tables", json=order).json["unable"]
    assert unable == {"champion:1": ["low_card"]}
    for name in set(client.get("/api/menu").json["games"][0]["agents"]) - set(unable):
        play(client, deal(client, "vandtia", [name], low_card="7", stacking=False), 6)
    assert "cannot see the rule low_card" in client.post("/api/games", json=order).json["error"]
    hint = client.get(f"{deal(client, low_card='7')}/hint").json
    assert (hint["agent"], hint["instead_of"]) == ("champion", "champion:1")


def test_a_form_with_no_new_rule_on_deals_the_first_version(serve):
    client = serve()
    rules = {
        rule["name"]: rule["value"] for rule in client.get("/api/menu").json["games"][0]["rules"]
    }
    path = deal(client, "vandtia", ["champion"], **rules | {"max_moves": 2})
    play(client, path)
    assert client.get(f"{path}/record").json["game"] == "vandtia"
