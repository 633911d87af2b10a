"""What all commands share: mistakes, consoles, and the first compile."""

import json
import re
import shutil
import subprocess
import sys
from unittest.mock import Mock

import pytest
from command_line import run
from runs import write_config

from vandtia_env.support.files import shipped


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
        ("train some.safetensors", "this is a checkpoint"),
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
def test_bench_measures_ours_beside_a_peer_and_draws_it(vandtia, tmp_path):
    flags = "--game", "vandatta", "--rounds", 1, "--seconds", 0, "--chart", "bilder/fart.png"
    parts = (word for part in ("aec", "act", "vecenv") for word in ("--only", part))
    rows = json.loads(vandtia("bench", *parts, *flags, "--json").stdout)["comparisons"]
    assert [row["part"] for row in rows] == ["aec", "act", "vecenv"]
    for row in rows:
        assert row["ratio"] == pytest.approx(row["rate"] / row["peer_rate"])
    assert (tmp_path / "bilder" / "fart.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_bench_measures_the_extras_beside_the_plain_batch():
    flags = "--game", "vandatta", "--rounds", "1", "--seconds", "0", "--only", "extras", "--json"
    rows = json.loads(run("bench", *flags).stdout)["comparisons"]
    assert [(row["ours"], row["peer"]) for row in rows] == [
        (ours, "batch of 1,024")
        for ours in (
            "_v1 batch of 1,024",
            "batch of 1,024, history=16",
            "roll-outs of 30 from imagine",
        )
    ]
    assert all(row["ratio"] == pytest.approx(row["rate"] / row["peer_rate"]) for row in rows)


@pytest.mark.slow
def test_bench_names_a_missing_peer():
    program = "import sys; sys.modules['rlcard'] = None; import vandtia_env.__main__"
    flags = "--game", "vandatta", "--rounds", "1", "--seconds", "0", "--only", "batch"
    command = [sys.executable, "-c", program, "bench", *flags]
    lines = subprocess.run(command, capture_output=True, encoding="utf-8").stdout.splitlines()
    assert any("RLCard" in line and "missing: rlcard" in line for line in lines)
    assert any("OpenSpiel" in line and "×" in line for line in lines)


@pytest.mark.slow
@pytest.mark.parametrize(("target", "is_reached"), [(0.0, True), (1.1, False)])
def test_bench_times_each_learner_to_its_target(target, is_reached, monkeypatch):
    monkeypatch.setattr("vandtia_env.bench.learners.TARGETS", {"vandatta": target})
    monkeypatch.setattr("vandtia_env.bench.learners.LIMIT", 0.01)
    report = json.loads(run("bench", "--game", "vandatta", "--only", "target", "--json").stdout)
    seconds = report["seconds_to_target"]["vandatta"]
    assert [bool(taken) for taken in seconds.values()] == [is_reached] * 3
