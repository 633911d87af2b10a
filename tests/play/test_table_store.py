"""The games of the browser table outlive its server."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from clients import deal, go_on, new_client, new_lobby, play

from vandtia_env.envs.records import Record
from vandtia_env.envs.replaying import Replay
from vandtia_env.play.lobby import Order, usual_folder
from vandtia_env.play.refusals import Refusal
from vandtia_env.play.server import create_app

SAMPLE = Path(__file__).parents[1] / "fixtures" / "table_game.json"


def unfinished(client):
    return [f"/api/games/{game['key']}" for game in client.get("/api/games").json["games"]]


@pytest.mark.parametrize(
    ("game", "rules"),
    [
        ("vandtia", {"jokers": True}),
        ("vandtia", {"preset": "shithead", "glass_card": "3"}),
        ("vandatta", {"deals": 2, "hand_size": 4, "draw_two_card": "2"}),
    ],
)
def test_a_game_goes_on_after_a_restart_just_as_it_was(tmp_path, game, rules):
    first = new_client(tmp_path)
    path = deal(first, game, ["heuristic", "greedy"], max_moves=60, **rules)
    before = play(first, path, 15)

    second = new_client(tmp_path)
    assert unfinished(second) == [path]
    assert second.get(path).json == before
    end = play(second, path)

    third = new_client(tmp_path)
    replay = Replay(Record.from_data(third.get(f"{path}/record").json, ""))
    assert replay.result.ending == end["scene"]["ending"] != "unfinished"
    assert unfinished(third) == []


def test_a_game_that_was_stored_in_format_1_goes_on(tmp_path):
    shutil.copy(SAMPLE, tmp_path / "sample.json")
    state = new_client(tmp_path).get("/api/games/sample").json
    assert state["scene"]["seats"][0]["hand"] == ["4S", "7C"]
    assert state["scene"]["pile"][-1] == "KH"


def test_a_stored_game_keeps_the_suits_and_the_very_cards_that_were_picked(tmp_path):
    shutil.copy(SAMPLE.with_name("table_game_picked.json"), tmp_path / "sample.json")
    state = new_client(tmp_path).get("/api/games/sample").json
    assert " ".join(state["scene"]["seats"][0]["hand"]) == "5C 6D 6H 6S 7H 8H 9C KC KH KS AC"
    assert (state["step"], state["log"][-1]) == (40, "greedy played 7♣ 7♠.")


def test_two_servers_share_a_game_and_neither_undoes_the_others_move(tmp_path):
    one, other = new_lobby(tmp_path), new_lobby(tmp_path)
    key = one.open(Order(game="vandatta", opponents=["greedy"], seat=0))

    def draw_at_both():
        with one.moving(key) as slow:
            with other.moving(key) as quick:
                quick.sitting.play("draw")
                quick.sitting.play("draw")
            slow.sitting.play("draw")

    with pytest.raises(Refusal, match="moved on"):
        draw_at_both()
    assert one.find(key).sitting.moves == ["draw", "draw"]
    with one.moving(key) as opened:
        opened.sitting.play("draw")
    assert other.find(key).sitting.legal_moves()[-1] == "pass"


def test_nothing_that_a_stored_game_or_a_request_names_is_loaded(tmp_path):
    (tmp_path / "mine.py").write_text(f"open({str(tmp_path / 'imported')!r}, 'w')")
    client = new_client(tmp_path)
    champion = Path(__file__).parents[2] / "checkpoints" / "vandtia_v0.safetensors"
    for name in (f"{tmp_path / 'mine.py'}:Agent", str(champion)):
        stored = json.loads(SAMPLE.read_text()) | {"opponents": [name]}
        (tmp_path / "key.json").write_text(json.dumps(stored))
        order = {"game": "vandtia", "opponents": [name]}
        for response in (client.get("/api/games/key"), client.post("/api/games", json=order)):
            assert response.json["cause"] == {"kind": "noAgent", "agent": name}
    assert not (tmp_path / "imported").exists()


@pytest.mark.parametrize(
    ("change", "kind"),
    [
        ({"format_version": 2, "unknown": 1}, "newerGame"),
        ({"moves": ["pass"]}, "damagedGame"),
        ({"seed": -1}, "damagedGame"),
        ({"seat": 9}, "damagedGame"),
        ({"game": "poker"}, "damagedGame"),
        (None, "damagedGame"),
    ],
)
def test_a_stored_game_that_cannot_go_on_is_refused_and_left_alone(tmp_path, change, kind):
    text = json.dumps(json.loads(SAMPLE.read_text()) | change) if change else '{"game": '
    (tmp_path / "key.json").write_text(text)
    client = new_client(tmp_path)
    assert client.get("/api/games/key").json["cause"] == {"kind": kind}
    assert deal(client) in unfinished(client)
    assert (tmp_path / "key.json").read_text() == text


def test_a_game_goes_on_where_nothing_can_be_written_and_says_so(tmp_path, capsys):
    (tmp_path / "file").touch()
    state, records = tmp_path / "file" / "state", tmp_path / "file" / "records"
    client = new_client(state, records=records)
    path = deal(client, max_moves=4)
    assert play(client, path, 2)["unsaved"] == {"game": str(state)}
    assert capsys.readouterr().err.count("cannot be written") == 1

    (tmp_path / "file").unlink()
    assert play(client, path, 1)["unsaved"] == {}
    records.touch()
    assert play(client, path)["unsaved"] == {"record": str(records)}
    assert len(client.get(f"{path}/record").json["moves"]) == 4


def test_only_finished_games_make_way_for_new_ones(tmp_path):
    client = new_client(tmp_path)
    play(client, ended := deal(client, max_moves=1))
    waiting = [deal(client) for _ in range(99)]
    assert new_client(tmp_path).get(ended).status_code == 200
    waiting += [deal(client) for _ in range(3)]

    restarted = new_client(tmp_path)
    assert sorted(unfinished(restarted)) == sorted(waiting)
    assert [restarted.get(path).status_code for path in (waiting[0], ended)] == [200, 404]


def test_games_that_only_memory_holds_are_kept_offered_and_saved_at_last(tmp_path):
    (tmp_path / "file").touch()
    lobby = new_lobby(state := tmp_path / "file" / "state")
    client = create_app(lobby).test_client()
    before = play(client, first := deal(client), 3)
    waiting = sorted([first, *(deal(client) for _ in range(40))])
    assert sorted(unfinished(client)) == waiting
    assert client.get(first).json == before

    (tmp_path / "file").unlink()
    lobby.close()
    assert sorted(unfinished(new_client(state))) == waiting


def test_a_finished_game_stays_until_its_record_is_saved(tmp_path, monkeypatch):
    monkeypatch.setattr("vandtia_env.play.lobby.MAX_STORED_GAMES", 1)
    (records := tmp_path / "records").touch()
    client = new_client(tmp_path, records=records)
    play(client, ended := deal(client, max_moves=2))
    other = deal(client)

    records.unlink()
    restarted = new_client(tmp_path, records=records)
    assert sorted(unfinished(restarted)) == sorted([ended, other])
    for _ in range(2):
        assert restarted.get(ended).json["unsaved"] == {}
    assert [len(Record.load(path).moves) for path in records.iterdir()] == [2]
    assert unfinished(restarted) == [other]


def test_a_game_is_discarded_only_when_asked(tmp_path):
    client = new_client(tmp_path)
    kept, discarded = deal(client), deal(client)
    go_on(client, discarded, client.get(discarded).json)
    assert client.delete(discarded).status_code == 200
    assert unfinished(client) == [kept]
    assert client.get(discarded).json["cause"] == {"kind": "gone"}


def test_records_that_are_saved_at_once_get_a_file_each(lobby, tmp_path):
    sitting = lobby.find(lobby.open(Order(game="vandtia", opponents=["greedy"]))).sitting
    with ThreadPoolExecutor(4) as savers:
        paths = list(savers.map(sitting.save_in, [tmp_path / "records"] * 12))
    assert len(set(paths)) == 12
    assert all(Record.load(path) == sitting.record() for path in paths)


def test_the_folder_can_be_set(monkeypatch, tmp_path):
    monkeypatch.setenv("VANDTIA_STATE_DIR", str(tmp_path))
    assert usual_folder() == tmp_path / "games"


def test_without_a_home_folder_games_are_kept_in_the_working_folder(monkeypatch, tmp_path):
    monkeypatch.setattr(pytest.importorskip("pwd"), "getpwuid", {}.__getitem__)
    for name in ("HOME", "XDG_STATE_HOME", "VANDTIA_STATE_DIR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)
    assert usual_folder() == tmp_path / ".vandtia_env" / "games"
