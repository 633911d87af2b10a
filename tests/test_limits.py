"""Limits come before the work, and odd input is refused whole."""

import json
import os
import threading
import tracemalloc
import zipfile
import zlib
from contextlib import contextmanager

import numpy as np
import pytest
import safetensors.numpy
from command_line import run

from vandtia_env import Record, load_config, vandatta_v1, vandtia_v1
from vandtia_env.arena.collecting import collect
from vandtia_env.errors import ConfigError, InputError, OptionError, PositionError, RecordError
from vandtia_env.learning import run_folder
from vandtia_env.learning.imitation import imitate
from vandtia_env.learning.overrides import parse_assignments
from vandtia_env.support.files import read_bytes, read_json, read_toml

DOTTED = "a" + ".a" * 5_000


@contextmanager
def within_megabytes(most):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < most * 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{DOTTED} = 1", "nested deeper"),
        (f"[{DOTTED}]", "nested deeper"),
        (f"[[{DOTTED}]]", "nested deeper"),
        (f"ppo = {{{DOTTED} = 1}}", "nested deeper"),
        ("a" + """ . "#=\\"" . '\\' .\t''""" * 2_000 + " = 1", "nested deeper"),
        (f'a = """\'\'\'\\\\"""" # "\n{DOTTED} = 1', "nested deeper"),
        ("".join(f"[t{n}{'.a' * 15}]\n" for n in range(7_000)), "more values"),
        ("players = [" + "[]," * 100_000 + "]", "more values"),
        ("a=1\n" * 400_001, "more values"),
        ("seed = 0x" + "f" * 100_000, "1,000 letters"),
        ("minutes = 1." + "0_0" * 100_000, "1,000 letters"),
    ],
    ids=lambda value: value[:16],
)
def test_a_config_is_refused_before_memory_is_taken_for_it(tmp_path, text, cause):
    (tmp_path / "odd.toml").write_text(text)
    with within_megabytes(6), pytest.raises(ConfigError, match=cause):
        load_config(tmp_path / "odd.toml")


@pytest.mark.parametrize(
    "line",
    [
        "a = 1 # {}",
        "a = '{}'",
        'a = "\\"{}\\\\"',
        "a = ['\\', '{}']",
        'a = """\n""\\"\n{}""""',
        "a = '''\n''\n{}''''",
        'a = {{"{}" = 1}}',
    ],
)
@pytest.mark.parametrize("text", [DOTTED, "9" * 5_000, "," * 200_000], ids=lambda text: text[:3])
def test_strings_and_comments_may_hold_anything(tmp_path, line, text):
    (tmp_path / "valid.toml").write_text(line.format(text) + f"\nb = {[0.5] * 50}")
    assert read_toml(tmp_path / "valid.toml", ConfigError).keys() == {"a", "b"}


@pytest.mark.parametrize(
    "text", [f"1\n{DOTTED} = 1", f"{{{DOTTED} = 1}}", "0x" + "f" * 5_000], ids=lambda text: text[:3]
)
def test_a_value_of_set_that_is_past_a_limit_stays_text(text):
    with within_megabytes(3):
        assert parse_assignments([f"seed={text}"]) == [("seed", text)]


@pytest.mark.parametrize("key", ["seed", "players", "rules.decks", "opponents.greedy", "init"])
def test_the_deepest_value_within_the_limits_is_refused_as_any_wrong_one(tmp_path, key):
    opening = "{a" + ".a" * 19 + " = "
    (tmp_path / "odd.toml").write_text(f"{key} = {opening * 20}1{'}' * 20}")
    with pytest.raises(ConfigError, match=r"odd\.toml: .*should be"):
        load_config(tmp_path / "odd.toml")


@pytest.mark.parametrize("depth", [21, 900, 100_000])
def test_deep_json_is_refused_but_a_string_may_hold_brackets(tmp_path, depth):
    (path := tmp_path / "odd.json").write_text("[" * depth + "]" * depth)
    assert "nested deeper" in run("advise", path, status=2).stderr
    path.write_text(json.dumps(texts := ["\\", "'#", '"' + "[" * depth, "", "{" * depth]))
    assert read_json(path, InputError) == texts


def test_a_wrong_choice_of_a_rule_does_not_pass_for_a_right_one():
    with pytest.raises(ConfigError, match="decks: should be a number"):
        load_config("vandtia").replace(rules={"decks": [1, True]})


def test_a_record_of_too_many_values_is_not_parsed(tmp_path):
    (tmp_path / "odd.json").write_text("[" + "[]," * 2_000_000 + "0]")
    with within_megabytes(30), pytest.raises(RecordError, match="more values than the limit"):
        Record.load(tmp_path / "odd.json")


@pytest.mark.parametrize(
    ("module", "position"),
    [
        (vandtia_v1, {"seats": [{}] * 1_000}),
        (vandtia_v1, {"seats": [], "out": ["x"] * 1_000}),
        (vandatta_v1, {"seats": [{}] * 1_000}),
        (vandatta_v1, {"seats": [{"drew_on": dict.fromkeys(map(str, range(1_000)))}]}),
    ],
)
def test_the_items_of_a_position_are_counted_first(module, position, tmp_path):
    with pytest.raises(PositionError, match="holds 1,000 items"):
        module.env().reset(options={"position": position | {"pile": "5H"}})
    (tmp_path / "odd.json").write_text(json.dumps(position | {"pile": "5H"}))
    assert "far more" in run("advise", tmp_path / "odd.json", status=2).stderr


@pytest.mark.parametrize(
    "table", [{"players": 3, "Players": 2}, {"rules": {"jokers": True, "Jokers": False}}]
)
def test_a_question_that_contradicts_itself_gets_no_advice(table, tmp_path):
    position = {"seats": [{"hand": "4"}, {"hand": "5"}]}
    (tmp_path / "odd.json").write_text(json.dumps(position | table))
    assert "is given twice" in run("advise", tmp_path / "odd.json", status=2).stderr


@pytest.mark.parametrize("name", ["7" + " " * 200 + "8", "7" + "\u0301\u0316" * 200], ids=len)
def test_a_long_rank_is_not_cut_to_fit(name):
    with pytest.raises(OptionError, match="should be a rank"):
        vandtia_v1.env(low_card=name)


@pytest.mark.skipif(os.name != "posix", reason="needs a pipe")
def test_a_pipe_is_read_whole_or_refused(tmp_path):
    def through_pipe(content):
        threading.Thread(target=pipe.write_bytes, args=[content]).start()
        return read_bytes(pipe, InputError, 2**20)

    os.mkfifo(pipe := tmp_path / "pipe")
    assert through_pipe(bytes(2**20)) == bytes(2**20)
    with pytest.raises(InputError, match="larger than the limit of 1 MiB"):
        through_pipe(bytes(2**20 + 1))


@pytest.mark.parametrize(
    ("method", "surplus", "cause"),
    [(zipfile.ZIP_DEFLATED, b"more", "more than its header"), (zipfile.ZIP_BZIP2, b"", "deflate")],
)
def test_an_odd_archive_of_decisions_is_refused(tmp_path, method, surplus, cause):
    with (
        zipfile.ZipFile(tmp_path / "odd.npz", "w", method) as archive,
        archive.open("action.npy", "w") as member,
    ):
        np.save(member, np.zeros(3))
        member.write(surplus)
    with pytest.raises(InputError, match=cause):
        imitate(tmp_path / "odd.npz", tmp_path / "agent")


def test_text_is_no_flag_of_collect():
    with pytest.raises(OptionError, match="forced must be True or False"):
        collect("greedy", game="vandtia", games=1, forced="false")


def test_the_place_of_a_gif_is_checked_before_the_record_is_read(tmp_path):
    (tmp_path / "game.gif").mkdir()
    said = run("replay", tmp_path / "missing.json", "--gif", tmp_path / "game.gif", status=2)
    assert "game.gif: is a folder" in said.stderr


def test_a_number_too_long_to_write_is_refused_like_any_other():
    with pytest.raises(OptionError, match="not a huge number"):
        collect("greedy", game="vandtia", games=10**5_000)


def test_a_runs_state_that_unpacks_past_its_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(run_folder, "MAX_DATA_BYTES", 2**20)
    packed = np.frombuffer(zlib.compress(b" " * 2**26), np.uint8)
    safetensors.numpy.save_file({"data.json.zlib": packed}, tmp_path / "state.safetensors")
    with within_megabytes(16):
        said = run("train", "--resume", "--out", tmp_path, status=2).stderr
    assert "larger than the limit of 1 MiB" in said


def test_a_runs_state_that_lacks_its_checksum_is_damaged(tmp_path):
    packed = np.frombuffer(zlib.compress(b"{}")[:-4], np.uint8)
    safetensors.numpy.save_file({"data.json.zlib": packed}, tmp_path / "state.safetensors")
    assert "is cut off" in run("train", "--resume", "--out", tmp_path, status=2).stderr
