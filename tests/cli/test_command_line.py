"""What all commands share: mistakes, consoles, and the first compile."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest
from command_line import run
from runs import write_config

from vandtia_env.support.files import shipped

KUHN = f"{Path(__file__).parents[2] / 'examples' / 'kuhn_poker.py'}:GAME"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("eval gredy", "did you mean 'greedy'"),
        ("eval greedy --rule joker", "did you mean 'jokers'"),
        ("eval greedy --players 9", "players"),
        ("eval greedy --games 0", "games must be"),
        ("eval gone.safetensors", "gone.safetensors: no such file"),
        ("eval \x1b[2Jgone.zip", "?[2Jgone.zip: no such file"),
        ("eval gone\udcff.zip", "gone?.zip: no such file"),
        pytest.param(f"eval greedy --records {'x' * 300}", "name too long", id="long"),
        ("train some.safetensors", "this is not a text file"),
        ("train vantia", "did you mean 'vandtia'"),
        ("train bad.toml", "bad.toml: not valid TOML: Invalid value (at line 2"),
        ("train --minutes 0", "minutes"),
        ("train --game vandatta --rule jokers", "unknown option 'jokers'"),
        ("bench --only batsh", "did you mean 'batch'"),
    ],
)
def test_a_mistake_is_one_line_and_status_2(tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bad.toml").write_text("seed = 1\nminutes = three\n")
    shutil.copy(shipped("checkpoints") / "vandtia_v0.safetensors", "some.safetensors")
    result = run(*arguments.split(), status=2)
    (line,) = result.stderr.splitlines()
    assert line.startswith("error: ")
    assert cause in line
    assert result.stdout == ""
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (MemoryError("Unable to allocate 9 TiB"), "out of memory (Unable to allocate 9 TiB)"),
        (OSError(28, "No space left on device", "log"), "log: no space left on device"),
        (UnicodeEncodeError("utf-8", "k\udcf6r", 1, 2, "surrogate"), "not valid UTF-8"),
    ],
)
def test_what_the_system_refuses_is_named(monkeypatch, fault, cause):
    monkeypatch.setattr("vandtia_env.arena.evaluation.evaluate", Mock(side_effect=fault))
    assert cause in run("eval", "greedy", status=2).stderr


def test_no_control_character_is_printed(monkeypatch):
    monkeypatch.setattr("vandtia_env.arena.evaluation.evaluate", Mock(return_value="\x1b]0;å\a"))
    assert run("eval", "greedy").stdout == "?]0;å?\n"


def test_a_terminal_gets_the_progress_bar_whole(monkeypatch):
    def evaluate(*_, **__):
        print("\x1b[31mred", file=sys.stderr)

    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("vandtia_env.arena.evaluation.evaluate", evaluate)
    shown = run("eval", "greedy").stderr
    assert "\x1b[2KPlaying" in shown
    assert re.findall(r"(?<!\[)\?\[\w+", shown) == ["?[31mred"]


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["ascii", "cp437"])
def test_output_survives_a_console_that_is_not_utf8(vandtia, encoding):
    console = {"PYTHONIOENCODING": encoding}
    assert "wins" in vandtia("eval", "GREEDY", "--games", 4, environment=console).stdout
    assert "Usage" in vandtia("--help", environment=console).stdout
    assert "unknown agent" in vandtia("eval", "♥", status=2, environment=console).stderr


@pytest.mark.slow
def test_a_folder_in_the_way_of_a_run_is_named(tmp_path):
    (tmp_path / "taken").write_text("notes")
    result = run("train", write_config(tmp_path), "--out", tmp_path / "taken", status=2)
    assert "taken: cannot write here" in result.stderr
    assert (tmp_path / "taken").read_text() == "notes"


@pytest.mark.slow
def test_help_loads_nothing_heavy():
    program = "import sys, vandtia_env.cli.main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "vandtia_env.cli.training" in loaded.stdout.split()
    assert not {"numba", "torch", "pydantic", "flask", "PIL"} & set(loaded.stdout.split())


@pytest.mark.slow
def test_a_game_from_outside_is_measured_collected_and_exported(vandtia, tmp_path):
    def printed(*arguments):
        return json.loads(vandtia(*arguments, "--game", KUHN, "--games", 40, "--json").stdout)

    result = printed("eval", "random", "--records", "games", "--record-games", 2)
    assert (result["game"], result["against"], result["games"]) == ("kuhn", "random", 40)
    records = [json.loads(path.read_text("utf-8")) for path in (tmp_path / "games").iterdir()]
    assert [record["game"] for record in records] == ["kuhn", "kuhn"]

    vandtia("collect", "random", "--game", KUHN, "--games", 60, "--out", "games.npz")
    vandtia("imitate", "games.npz", "--game", KUHN, "--epochs", 1, "--out", "copy")
    assert printed("export", "copy", "copy.onnx")["differing"] == 0
    ratings = printed("tournament", "random", "copy.onnx")["ratings"]
    assert {entry["agent"] for entry in ratings} == {"random", "copy.onnx"}
    refusal = vandtia("eval", "champion", "--game", KUHN, status=2).stderr
    assert "Kuhn poker has no champion" in refusal
