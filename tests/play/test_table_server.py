import json
import re
import socket
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pytest
from clients import deal, go_on, new_lobby

from vandtia_env import load_agent
from vandtia_env.envs.records import Record
from vandtia_env.envs.replaying import Replay
from vandtia_env.errors import OptionError
from vandtia_env.play.server import create_app, listen

FIXTURES = Path(__file__).parents[1] / "fixtures"
CARD = re.compile(r"\b(10|[2-9JQKA])([CDHS♣♦♥♠])(?![a-z])")


@pytest.fixture
def lobby(tmp_path):
    return new_lobby(tmp_path / "state", seed=1, records=tmp_path)


@pytest.fixture
def client(lobby):
    return create_app(lobby).test_client()


def cards_in(data):
    found = CARD.findall(json.dumps(data, ensure_ascii=False))
    return {rank + suit.translate(str.maketrans("♣♦♥♠", "CDHS")) for rank, suit in found}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "rules"),
    [("vandtia", {"swap": True, "max_moves": 200}), ("vandatta", {"lappen": "manual"})],
)
def test_no_response_holds_a_card_that_the_person_has_not_seen(client, tmp_path, game, rules):
    path = deal(client, game, ["random", "greedy"], **rules)
    states, hints = [client.get(path).json], {}
    while states[-1]["scene"]["turn"] is not None:
        assert client.get(f"{path}/record").status_code == 409
        hints[len(states) - 1] = client.get(f"{path}/hint").json
        states.append(go_on(client, path, states[-1]))

    record = client.get(f"{path}/record").json
    assert json.loads(next(tmp_path.glob(f"{game}-*.json")).read_text("utf-8")) == record
    frames = client.post("/api/replays", json=record).json["frames"]
    positions = list(Replay(Record.from_data(record, "")).positions())
    seen, step = set(), 0
    if rules.get("swap"):  # Three cards of each hand were dealt face up.
        seen = cards_in([seat["hand"] for seat in states[0]["scene"]["seats"]])
        assert len(seen) == 6 + 3 + 3
    for frame, position in zip(frames[:-1], positions, strict=False):
        whole = frame["scene"]
        turned = [event for event in whole["events"] if event["kind"] in ("chance", "flip")]
        in_sight = [seat["up"] for seat in whole["seats"]], whole["pile"], whole["seats"][0]["hand"]
        laid = [event for event in whole["events"] if event["kind"] == "play"]
        seen |= cards_in([in_sight, turned, laid])
        if position["phase"] != "more" or position["turn"] == 0:
            assert cards_in([states[step], hints[step]]) <= seen
            assert states[step]["scene"]["pile"] == whole["pile"]
            step += 1
    assert step == len(states) - 1 > 20
    assert len(cards_in(states[0])) < 13


@pytest.mark.slow
def test_an_opponent_that_stops_short_takes_one_step_like_any_other(client):
    path = deal(client, "vandatta", ["random"] * 3, max_moves=250)
    state = client.get(path).json
    while state["scene"]["turn"] is not None:
        assert state["scene"]["phase"] == "play" or state["scene"]["turn"] == 0
        before, state = state, go_on(client, path, state)
        assert state["step"] == before["step"] + 1
        assert state["log"] != before["log"] or before["choices"]
    assert "done" in client.get(f"{path}/record").json["moves"]


def test_a_refused_move_changes_nothing(client, game):
    path = deal(client, game)
    start = client.get(path).json
    for request, status, message in [
        ({"step": 0, "move": "flip" if game == "vandtia" else "pass"}, 400, "not legal now"),
        ({"step": 0, "move": "shuffle"}, 400, "not a move"),
        ({"step": 0}, 400, "no opponent is on turn"),
        ({"step": 1, "move": start["choices"][0]["move"]}, 409, "moved on"),
        ({"step": 0, "move": "draw", "cards": ["x" * 1_000]}, 400, "at most 16 characters"),
        ({"move": "draw"}, 400, "step: is required"),
        ([], 400, "table of keys"),
    ]:
        response = client.post(f"{path}/moves", json=request)
        assert (response.status_code, message in response.json["error"]) == (status, True)
        assert client.get(path).json == start

    twice = {"step": 0, "move": start["choices"][-1]["move"], "cards": ["nonsense"]}
    after = client.post(f"{path}/moves", json=twice).json
    assert client.post(f"{path}/moves", json=twice).status_code == 409
    while after["choices"]:
        after = go_on(client, path, after)
    out_of_turn = client.post(f"{path}/moves", json=twice | {"step": after["step"]})
    assert out_of_turn.json == {"error": "it is not your turn"}
    assert client.get(path).json == after


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "cards.example"},
        {"Host": "localhost.example"},
        {"Host": "cards.example", "Origin": "http://cards.example"},
        {"Origin": "http://cards.example"},
        {"Origin": "http://localhost:9"},
        {"Origin": "null"},
    ],
)
def test_other_sites_are_refused(client, headers):
    path = deal(client)
    for page in ("/", "/static/main.js", "/cards.png", "/api/menu", path):
        assert client.get(page, headers=headers).status_code in (400, 403)
    move = {"step": 0, "move": "done"}
    assert client.post(f"{path}/moves", json=move, headers=headers).status_code in (400, 403)
    assert client.post(f"{path}/moves", data=json.dumps(move)).status_code == 415
    own = {"Origin": "http://localhost"}
    assert client.post(f"{path}/moves", json=move, headers=own).status_code == 200


def test_the_page_can_name_only_files_that_the_command_line_named(lobby, client):
    path = str(Path(__file__).parents[2] / "checkpoints" / "vandtia_v0.safetensors")
    order = {"game": "vandtia", "opponents": [path]}
    assert "unknown opponent" in client.post("/api/games", json=order).json["error"]
    assert client.get("/static/../server.py").status_code == 404
    assert (
        client.post("/api/replays", json=str(FIXTURES / "record_vandtia.json")).status_code == 400
    )
    lobby.opponents = [load_agent(path, game="vandtia")]
    assert client.post("/api/games", json=order).status_code == 200


def test_requests_are_capped(client):
    assert client.post("/api/replays", json="x" * 2**20).status_code == 413
    long = json.loads((FIXTURES / "record_vandtia.json").read_text()) | {"moves": ["flip"] * 20_001}
    assert "20,000 moves at most" in client.post("/api/replays", json=long).json["error"]


@pytest.mark.parametrize(("size", "status"), [(2**20, 200), (2**20 + 1, 413)])
def test_a_request_in_chunks_has_the_same_limit(server, size, status):
    body = json.dumps({"game": "vandtia", "opponents": ["greedy"]}).encode().ljust(size)
    with closing(HTTPConnection("127.0.0.1", server.port)) as table:
        table.request("POST", "/api/games", iter([body]), {"Content-Type": "application/json"})
        assert table.getresponse().status == status
    assert len(server.lobby.listing()) == (status == 200)


@pytest.mark.parametrize("route", ["replays", "reviews"])
@pytest.mark.parametrize(
    ("query", "name", "cause"),
    [
        ("seat=abc", b"you", "seat must be a whole number from 0 to 2, not 'abc'"),
        ("seat=1.5", b"you", "not '1.5'"),
        ("seat=3", b"you", "not 3"),
        ("seat=0", "Åsa".encode("cp1252"), "not in UTF-8"),
    ],
)
def test_an_odd_request_is_refused_and_not_made_to_fit(client, route, query, name, cause):
    record = json.loads((FIXTURES / "record_vandtia.json").read_text()) | {"agents": ["NAME"] * 3}
    body = json.dumps(record).encode().replace(b"NAME", name)
    response = client.post(f"/api/{route}?{query}", data=body, content_type="application/json")
    assert response.status_code == 400
    assert cause in response.json["error"]


def test_a_hint_ranks_the_legal_moves_in_the_language_asked_for(client):
    path = deal(client, "vandatta")
    choices = client.get(f"{path}?language=sv").json["choices"]
    hint = client.get(f"{path}/hint?language=sv").json
    shares = [move["share"] for move in hint["moves"]]
    assert {move["label"] for move in hint["moves"]} == {choice["label"] for choice in choices}
    assert choices[-1]["label"] == "Dra"
    assert shares == sorted(shares, reverse=True)
    assert sum(shares) == pytest.approx(1, abs=0.01)
    assert (hint["agent"], abs(hint["value"]) < 2) == ("champion", True)


def test_it_listens_on_loopback_and_names_a_port_that_is_taken(lobby):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(OptionError, match=f"port {port}: address already in use"):
            listen(lobby, port)
    server, links = listen(lobby, 0)
    with server:
        assert links == [f"http://127.0.0.1:{server.port}/"]
        assert server.socket.getsockname()[0] == "127.0.0.1"
