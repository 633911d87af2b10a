"""What all commands share: mistakes, consoles, and the first compile."""

import json
import subprocess
import sys

import pytest
from runs import write_config


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("eval gredy", "did you mean 'greedy'"),
        ("eval greedy --rule joker", "did you mean 'jokers'"),
        ("eval greedy --players 9", "players"),
        ("eval greedy --games 0", "games must be"),
        ("eval gone.safetensors", "gone.safetensors: no such file"),
        ("train vantia", "did you mean 'vandtia'"),
        ("train bad.toml", "bad.toml: not valid TOML: Invalid value (at line 2"),
        ("train --minutes 0", "minutes"),
        ("train --game vandatta --rule jokers", "unknown option 'jokers'"),
        ("bench --only batsh", "did you mean 'batch'"),
    ],
)
def test_a_mistake_is_one_line_and_status_2(vandtia, tmp_path, arguments, cause):
    (tmp_path / "bad.toml").write_text("seed = 1\nminutes = three\n")
    result = vandtia(*arguments.split(), status=2)
    (line,) = (line for line in result.stderr.splitlines() if not line.startswith("Compiling"))
    assert line.startswith("error: ")
    assert cause in line
    assert result.stdout == ""
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize("encoding", ["ascii", "cp437"])
def test_output_survives_a_console_that_is_not_utf8(vandtia, encoding):
    console = {"PYTHONIOENCODING": encoding}
    assert "wins" in vandtia("eval", "GREEDY", "--games", 4, environment=console).stdout
    assert "Usage" in vandtia("--help", environment=console).stdout
    assert "unknown agent" in vandtia("eval", "♥", status=2, environment=console).stderr


def test_a_folder_in_the_way_of_a_run_is_named(vandtia, tmp_path):
    (tmp_path / "taken").write_text("notes")
    result = vandtia("train", write_config(tmp_path), "--out", "taken", status=2)
    assert "taken: cannot write here" in result.stderr
    assert (tmp_path / "taken").read_text() == "notes"


def test_help_loads_nothing_heavy():
    program = "import sys, vandtia_env.cli.main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "vandtia_env.cli.commands.train" in loaded.stdout.split()
    assert not {"numba", "torch", "pydantic", "flask", "PIL"} & set(loaded.stdout.split())


def test_bench_measures_ours_beside_a_peer_and_draws_it(vandtia, tmp_path):
    flags = "--game", "vandatta", "--rounds", 1, "--seconds", 0, "--chart", "bilder/fart.png"
    parts = (word for part in ("aec", "act", "vecenv") for word in ("--only", part))
    rows = json.loads(vandtia("bench", *parts, *flags, "--json").stdout)["comparisons"]
    assert [row["part"] for row in rows] == ["aec", "act", "vecenv"]
    for row in rows:
        assert row["ratio"] == pytest.approx(row["rate"] / row["peer_rate"])
    assert (tmp_path / "bilder" / "fart.png").read_bytes().startswith(b"\x89PNG")


def test_bench_names_a_missing_peer():
    program = "import sys; sys.modules['rlcard'] = None; import vandtia_env.__main__"
    flags = "--game", "vandatta", "--rounds", "1", "--seconds", "0", "--only", "batch"
    command = [sys.executable, "-c", program, "bench", *flags]
    lines = subprocess.run(command, capture_output=True, encoding="utf-8").stdout.splitlines()
    assert any("RLCard" in line and "missing: rlcard" in line for line in lines)
    assert any("OpenSpiel" in line and "×" in line for line in lines)
