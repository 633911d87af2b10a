"""`vandtia play`, and mistakes in the commands that show a game."""

import json
import re
import subprocess
import sys
from http.client import HTTPConnection
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["replay", "broken.json"], "broken.json: not valid JSON: Expecting value: line 2"),
        (["replay", FIXTURES / "record_vandtia.json", "--gif", "broken.json"], "ends in .gif"),
        (["advise", FIXTURES / "record_vandtia.json"], "vandtia.json: this is a record"),
        (["play", "--against", "gredy"], "did you mean 'greedy'"),
        (["play", "--terminal", "--records", "broken.json"], "it is a file, not a folder"),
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
