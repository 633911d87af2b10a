"""Saving never loses a file, and reading says what is wrong with one."""

import io
import itertools
import os
import pickle
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from vandtia_env import errors
from vandtia_env.errors import InputError, command_line
from vandtia_env.support.files import (
    make_new_folder,
    read_text,
    save_file,
    save_new_file,
    saving,
    shipped,
    text_of,
)

posix = pytest.mark.skipif(os.name != "posix", reason="needs links, pipes and permissions")


@posix
@pytest.mark.parametrize("exists", [True, False])
def test_a_link_is_followed(tmp_path, exists):
    target, link = tmp_path / "target.csv", tmp_path / "link.csv"
    if exists:
        target.write_text("old")
    link.symlink_to(target.name)
    save_file(link, b"new")
    assert link.is_symlink()
    assert target.read_bytes() == b"new"


@posix
def test_a_pipe_is_written_to(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    save_file(pipe, b"figures")
    assert os.read(reader, 100) == b"figures"
    assert pipe.is_fifo()
    os.close(reader)


@posix
def test_our_own_output_is_added_to(capfd):
    os.write(1, b"first ")
    save_file(Path("/dev/stdout"), b"second")
    assert capfd.readouterr().out == "first second"


@posix
def test_a_file_keeps_its_permissions(tmp_path):
    (path := tmp_path / "private").touch(0o600)
    save_file(path, b"new")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_save_that_fails_leaves_the_old_file_and_no_draft(tmp_path):
    def interrupted():
        with saving(path) as file:
            file.write(b"half")
            raise KeyboardInterrupt

    (path := tmp_path / "data").write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {"data": b"old"}


def test_a_file_that_cannot_be_replaced_is_named_and_kept(tmp_path, monkeypatch):
    def replace(draft, target):
        raise PermissionError(13, "Access is denied")

    save_file(tmp_path / "log.csv", b"first")
    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(InputError, match=r"log\.csv: cannot be written: access is denied"):
        save_file(tmp_path / "log.csv", b"second")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"first"]


def test_savers_at_the_same_time_each_get_a_name_of_their_own(tmp_path):
    def claim(saver):
        folder = make_new_folder(tmp_path / "runs" / str(n) for n in itertools.count())
        names = (tmp_path / f"game-{n}" for n in itertools.count())
        return folder, save_new_file(names, bytes([saver]))

    with ThreadPoolExecutor(8) as pool:
        folders, files = zip(*pool.map(claim, range(8)), strict=True)
    assert len(set(folders)) == 8
    assert [file.read_bytes()[0] for file in files] == list(range(8))
    with pytest.raises(InputError, match="exists already"):
        save_new_file(files, b"late")


@pytest.mark.parametrize(
    ("name", "cause"), [("x" * 300, "name too long"), ("a\0b", "no file can have this name")]
)
def test_an_impossible_name_is_refused(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        save_file(tmp_path / "new" / name, b"content")
    with pytest.raises(InputError, match=cause):
        read_text(tmp_path / name, InputError)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "å",
        "a = 1",
        'game = "Vändtia"\n',
        '{"Ö":[[],{}]}\n\n',
        "# coding: cp1252\n# encoding=utf-8\n# kör\n",
        "§¤°±€…“”–ÅÄÖåäöÉ" * 9,
        "0,1," * 2_600_000 + "ä\n",
    ],
    ids=len,
)
def test_text_reads_the_same_in_each_encoding_and_with_any_line_ends(tmp_path, encoding, text):
    mark = "\ufeff" if encoding == "utf-16-be" else ""
    for ending in ("\n", "\r\n", "\r"):
        (tmp_path / "given").write_bytes((mark + text).replace("\n", ending).encode(encoding))
        assert read_text(tmp_path / "given", InputError, 2**26) == text


@settings(max_examples=300)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff")))
@example("♠♥♦♣")
@example("+/v8 Ã¥")
def test_utf_8_is_never_taken_for_another_encoding(text):
    assert text_of(text.encode(), InputError, "given") == text


def test_a_binary_file_is_no_text(tmp_path):
    np.savez(archive := io.BytesIO(), action=np.zeros(3))
    for content in [
        (shipped("checkpoints") / "vandtia_v0.safetensors").read_bytes(),
        archive.getvalue(),
        pickle.dumps({"seed": 1}),
        bytes(range(256)),
        "seed = 1".encode("utf-16-le"),
        "seed = 1".encode("utf-32"),
    ]:
        (tmp_path / "given").write_bytes(content)
        with pytest.raises(InputError, match="given: this is not a text file"):
            read_text(tmp_path / "given", InputError)


def test_an_error_holds_no_control_characters():
    assert str(InputError("å\x1b[2J\x9b\u202e\rb\nc")) == "å?[2J???b\nc"


@pytest.mark.parametrize(
    ("system", "line"),
    [
        ("posix", "vandtia --out 'my runs\\' 'a&b'"),
        ("nt", 'vandtia --out "my runs\\\\" "a&b"'),
    ],
)
def test_a_hint_is_quoted_for_the_platform(monkeypatch, system, line):
    monkeypatch.setattr(errors, "os", type("System", (), {"name": system}))
    assert command_line("vandtia", "--out", "my runs\\", "a&b") == line
