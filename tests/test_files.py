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

from vandtia_env import errors
from vandtia_env.errors import InputError, command_line
from vandtia_env.support.files import (
    make_new_folder,
    read_text,
    save_file,
    save_new_file,
    saving,
    shipped,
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


def test_a_file_that_windows_holds_open_is_waited_for_and_then_named(tmp_path, monkeypatch):
    def replace(draft, target):
        if next(is_open):
            raise PermissionError(13, "Access is denied")
        os.replace(draft, target)

    monkeypatch.setattr(Path, "replace", replace)
    monkeypatch.setattr("time.sleep", lambda _: None)
    is_open = iter([True, True, False])
    save_file(tmp_path / "log.csv", b"first")
    is_open = itertools.repeat(True)
    with pytest.raises(InputError, match="open in another program"):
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


def test_a_binary_file_is_called_what_it_is(tmp_path):
    np.savez(archive := io.BytesIO(), action=np.zeros(3))
    for content, kind in [
        ((shipped("checkpoints") / "vandtia_v0.safetensors").read_bytes(), "a checkpoint"),
        (archive.getvalue(), "a NumPy archive"),
        (pickle.dumps({"seed": 1}), "a pickle"),
        (bytes(range(256)), "not a text file"),
    ]:
        (tmp_path / "given").write_bytes(content)
        with pytest.raises(InputError, match=f"given: this is {kind}"):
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
