"""`vandtia replay`."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from command_line import run
from PIL import Image

from vandtia_env.envs.records import Record

FIXTURES = Path(__file__).parents[1] / "fixtures"
pytestmark = pytest.mark.slow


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


def test_replay_writes_a_gif_of_a_part(tmp_path):
    path = FIXTURES / "record_vandtia.json"
    gif = tmp_path / "ut" / "spel å.gif"
    run("replay", path, "--gif", gif, "--first", 20, "--last", 25, "--seconds", 0.5)
    with Image.open(gif) as gif:
        assert (gif.n_frames, gif.size, gif.info["duration"]) == (6, (1024, 736), 500)


def test_replay_shows_each_deal_s_end_and_a_name_only_as_text(tmp_path):
    record = json.loads((FIXTURES / "record_vandatta_v1.json").read_text("utf-8"))
    record |= {"agents": ["you", "\x1b[2J\x9b\u202eA", "B\nC", "D"], "result": None}
    (tmp_path / "part.json").write_text(json.dumps(record | {"moves": record["moves"][:90]}))
    text = run("replay", tmp_path / "part.json", "--seat", 0).stdout
    assert all(line.isprintable() for line in text.split("\n"))
    assert re.search(r"\[80/90\] B C played .*\n.*The hands are counted", text)
    assert "The record ends here, unfinished" in text.split("\n\n")[-2]
