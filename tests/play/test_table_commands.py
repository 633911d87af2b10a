"""`vandtia replay`, `vandtia advise` and `vandtia play`."""

import json
import os
import re
import subprocess
import sys
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from vandtia_env import load_agent
from vandtia_env.agents.loading import builtin_names
from vandtia_env.envs.records import Record
from vandtia_env.envs.replaying import Replay
from vandtia_env.errors import InputError
from vandtia_env.play.advice import advise
from vandtia_env.play.questions import Question

FIXTURES = Path(__file__).parents[1] / "fixtures"
AT_A_REAL_TABLE = {
    "pile": "5 6",
    "stock": "?x20",
    "seats": [
        {"hand": "4, 7, 7, t", "up": "K K 2", "down": "? ? ?"},
        {"hand": "5 5 ? ?", "up": "4 8 10", "down": "?x3"},
    ],
}


def test_replay_prints_every_move_also_where_there_is_no_utf8(vandtia):
    path = FIXTURES / "record_vandatta.json"
    record = Record.load(path)
    ascii_only = {"PYTHONIOENCODING": "ascii"}
    text = vandtia("replay", path, "--seat", 1, "--language", "SV", environment=ascii_only).stdout
    moments = text.split("\n\n")[:-1]
    assert len(moments) == len(record.moves) + 1
    assert f"girig 1 lade {record.moves[0].split()[1]}." in moments[1]
    assert "girig 1  hand ? ? ? ? ? ? ?\n" in moments[0]
    assert f"girig {record.result.winners[0] + 1} vann" in moments[-1]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no pseudo-terminals")
def test_replay_waits_for_each_step_in_a_terminal():
    command = [sys.executable, "-m", "vandtia_env", "replay", FIXTURES / "record_vandtia.json"]
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"\n\nq\n")
    subprocess.run(command, stdin=terminal, stdout=terminal, check=True, timeout=120)
    os.write(terminal, b"END")
    text = b""
    while not text.endswith(b"END"):
        text += os.read(keyboard, 4096)
    for end in (keyboard, terminal):
        os.close(end)
    assert re.findall(rb"\[(\d+)/", text) == [b"0", b"1", b"2"]


def test_replay_writes_a_gif_of_a_part(vandtia, tmp_path):
    path = FIXTURES / "record_vandtia.json"
    vandtia("replay", path, "--gif", "ut/spel å.gif", "--first", 20, "--last", 25, "--seconds", 0.5)
    with Image.open(tmp_path / "ut" / "spel å.gif") as gif:
        assert (gif.n_frames, gif.size, gif.info["duration"]) == (6, (1024, 736), 500)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["replay", "broken.json"], "broken.json: not valid JSON: Expecting value: line 2"),
        (["replay", FIXTURES / "record_vandtia.json", "--gif", "broken.json"], "ends in .gif"),
        (["advise", FIXTURES / "record_vandtia.json"], "vandtia.json: this is a record"),
        (["play", "--against", "gredy"], "did you mean 'greedy'"),
        (["play", "--terminal", "--records", "broken.json"], "broken.json: cannot be written"),
    ],
)
def test_a_mistake_is_one_short_message(vandtia, tmp_path, arguments, message):
    (tmp_path / "broken.json").write_text('{"game":\n}')
    assert message in vandtia(*arguments, status=2).stderr.splitlines()[-1]


def test_play_serves_the_page_and_suggests_what_the_flags_say():
    flags = "--game Vändåtta --against greedy --against random --rule deals=3 --port 0 --no-browser"
    command = [sys.executable, "-m", "vandtia_env", "play", *flags.split()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            table = HTTPConnection(re.search(r"127\.0\.0\.1:\d+", server.stdout.readline())[0])
            table.request("GET", "/api/menu")
            menu = json.load(table.getresponse())
            table.request("GET", "/api/menu", headers={"Host": "cards.example"})
            assert table.getresponse().status == 400
            table.close()
        finally:
            server.terminate()
    assert (menu["game"], menu["games"][1]["opponents"]) == ("vandatta", ["greedy", "random"])
    assert {"name": "deals", "value": 3, "choices": None} in menu["games"][1]["rules"]


def test_a_whole_game_in_the_terminal(vandtia, module, game, tmp_path):
    """The typist tries one move after another, and is told off for those that are not legal."""
    moves = [move.upper() for move in module.MOVES if not move.endswith(("x5", "x6", "x7", "x8"))][
        :72
    ]
    typed = "\n".join(["hint", "nonsense", *moves * 300])
    flags = ["--game", game, "--players", 2, "--against", "greedy", "--seed", 3, "--seat", 0]
    text = vandtia("play", "--terminal", *flags, "--records", "mina spel", stdin=typed).stdout
    replay = Replay(Record.load(next((tmp_path / "mina spel").iterdir())))
    assert (replay.agents, replay.result.ending) == (["you", "greedy"], "finished")
    assert f": {['You', 'greedy'][replay.result.winners[0]]} won" in text
    for part in ("Expected reward", "'nonsense' is not a move", "not legal now", "greedy played"):
        assert part in text
    assert "greedy  hand ? ? ?" in text


def test_leaving_the_terminal_keeps_the_game_so_far(vandtia, tmp_path):
    vandtia("play", "--terminal", "--seat", 0, "--records", ".", stdin="done\nsluta\n")
    record = Record.load(next(tmp_path.glob("vandtia-*.json")))
    assert (record.moves[0], record.result.ending) == ("done", "unfinished")


def test_advise_reads_a_position_as_a_person_writes_it(vandtia, tmp_path):
    position = {"Rules": {"Free-Pickup": True}} | AT_A_REAL_TABLE
    text = json.dumps(position, indent=1).replace("\n", "\r\n") + "\r\n\r\n"
    (tmp_path / "läge 1.json").write_bytes(text.encode("utf-8-sig"))
    result = vandtia("advise", "läge 1.json", "--agent", "Greedy", "--json")
    advice = json.loads(result.stdout)
    assert advice["moves"][0] == {"move": "play 7x2", "probability": 1}
    others = {move["move"] for move in advice["moves"][1:]}
    assert others == {"play 7x1", "play 10x1", "chance", "pickup"}
    assert "average over 32 guesses" in result.stderr


def midgame(module, moves):
    env = module.env(players=3)
    env.reset(seed=2)
    agent = load_agent("random", game=module.GAME, seed=0)
    for _ in range(moves):
        env.step(agent.act(env.last()[0]))
    return env


@pytest.mark.parametrize("moves", [0, 30, 60])
def test_a_view_gives_exactly_the_observation_of_its_seat(module, moves):
    env = midgame(module, moves)
    seen = env.last()[0]
    view = env.view(env.agent_selection)
    unmarked = [
        {key: part for key, part in seat.items() if key != "known" or number == view["turn"]}
        for number, seat in enumerate(view["seats"])
    ]
    for position in (env.position(), view, view | {"seats": unmarked}):
        question = Question(position, None, {})
        assert question.game is module.GAME
        assert np.array_equal(question.observations, [seen["observation"]])
        assert np.array_equal(question.mask, seen["action_mask"])


def test_every_agent_advises(module):
    env = midgame(module, 30)
    question = Question(env.view(env.agent_selection), None, {})
    legal = {module.MOVES[action] for action in np.flatnonzero(question.mask)}
    for name in builtin_names(module.GAME):
        agent = load_agent(name, game=module.GAME, seed=0)
        advice = advise(agent, question.observations, question.mask)
        assert {move for move, _ in advice.moves} == legal
        assert sum(share for _, share in advice.moves) == pytest.approx(1, abs=0.01)


def test_naming_what_is_gone_leaves_nothing_to_guess():
    assert len(Question(AT_A_REAL_TABLE, None, {}).observations) == 32
    counted = AT_A_REAL_TABLE | {"gone": "3 3 3 3 9 9 9 9 J J"}
    assert len(Question(counted, None, {}).observations) == 1


def test_the_game_is_told_from_cards_however_they_are_written():
    position = {"pile": ["t♥"], "seats": [{"hand": "th", "score": 2}, {"hand": "?x7", "score": 5}]}
    assert Question(position, None, {"decks": 2}).game.name == "vandatta"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"pile": "5 ?"}, "top card of the pile must be named"),
        ({"turn": 1}, "hand of seat 1, which is on turn, must be named"),
        ({"stock": "?x31"}, "39 question marks, but only 38 cards are not named"),
        ({"gone": "5 5"}, "5 copies of 5"),
        ({"pile": "5 1"}, "unknown card '1'"),
        ({"stok": ""}, "did you mean 'stock'"),
        ({"rules": {"joker": True}}, "did you mean 'jokers'"),
        ({"players": 3}, "2 seats, but the table has 3"),
        ({"seats": [{"hand": "3"}]}, "greater than or equal to 2"),
        ({"seats": [{"hand": "3"}, {"up": "?"}]}, "face-up cards of seat 1 must be named"),
        ({"seats": [{"hand": "3"}, {}], "out": [1], "phase": "over", "stock": ""}, "is over"),
    ],
)
def test_a_mistake_in_a_question_is_named(change, message):
    with pytest.raises(InputError, match=message):
        Question(AT_A_REAL_TABLE | change, None, {})


@settings(max_examples=60)
@given(st.data())
def test_a_changed_question_gets_advice_or_a_clear_error(module, data):
    env = midgame(module, 12)
    position = env.view(env.agent_selection) | {"game": module.GAME.name, "rules": {}}
    holder = data.draw(st.sampled_from([position, *position["seats"]]))
    key = data.draw(st.sampled_from(list(holder)))
    cards = st.lists(st.sampled_from(["?", "?x2", "?x999", "7", "8h", "X", "♥"]), max_size=4)
    holder[key] = data.draw(cards | st.integers(-1, 9) | st.text(max_size=5) | st.none())
    try:
        outcome = Question(position, None, {}).mask.any()
    except InputError as error:
        outcome = 0 < len(str(error)) < 200
    assert outcome
