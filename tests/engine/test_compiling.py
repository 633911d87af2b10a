"""The cache of compiled code, tried on a copy of the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import vandtia_env

pytestmark = pytest.mark.slow

PROGRAM = """
from vandtia_env.cli.progress import announce_compiling
from vandtia_env import vandatta_v0
announce_compiling()
env = vandatta_v0.env()
env.reset(seed=1)
print(min(len(seat["hand"].split()) for seat in env.position()["seats"]))
"""


@pytest.fixture
def install(tmp_path):
    source, folder = Path(vandtia_env.__file__).parent, tmp_path / "install"
    shutil.copytree(source, folder / "vandtia_env", ignore=shutil.ignore_patterns("__pycache__"))
    return folder


def deal(install, cache):
    """The size of a hand, and whether anything had to be compiled."""
    settings = {"PYTHONPATH": str(install), "NUMBA_CACHE_DIR": str(cache)}
    command = [sys.executable, "-B", "-c", PROGRAM]
    result = subprocess.run(
        command, cwd=install, env=os.environ | settings, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    return int(result.stdout), "Compiling" in result.stderr


def test_the_cache_is_used_and_never_stale(install, tmp_path):
    cache, shipped = tmp_path / "cache", set(install.rglob("*"))
    assert deal(install, cache) == (7, True)
    assert deal(install, cache) == (7, False)
    assert set(install.rglob("*")) == shipped
    compiled = [path.name for path in cache.rglob("*.kernel")]
    assert len(compiled) == 1
    assert "vandatta" in compiled[0]

    rules = install / "vandtia_env" / "games" / "vandatta" / "rules.py"
    before = rules.stat()
    rules.write_bytes(rules.read_bytes().replace(b"range(game.hand_size)", b"range(5)"))
    os.utime(rules, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert deal(install, cache) == (5, True)


def test_it_works_with_nowhere_to_write(install, tmp_path):
    (tmp_path / "a file").touch()
    shipped = set(install.rglob("*"))
    assert deal(install, tmp_path / "a file" / "cache") == (7, True)
    assert set(install.rglob("*")) == shipped


OUTSIDE = {
    "numbers_of_mine.py": "BASE = 2\n",
    "helpers.py": """
from numbers_of_mine import BASE
from vandtia_env.engine.jit import inlined

@inlined
def total():
    return BASE + 10
""",
    "main.py": """
import helpers
from vandtia_env.cli.progress import announce_compiling
from vandtia_env.engine.jit import inlined, kernel

@inlined
def ask(module):
    return module.total()

@kernel()
def answer():
    return ask(helpers)

announce_compiling()
print(answer())
""",
}


@pytest.fixture
def outside(tmp_path):
    """Runs a kernel from outside the package. Gives its answer, and whether it was compiled."""
    for name, text in OUTSIDE.items():
        (tmp_path / name).write_text(text)

    def run(**settings):
        settings = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")} | settings
        command = [sys.executable, "-B", "main.py"]
        result = subprocess.run(command, cwd=tmp_path, env=settings, capture_output=True, text=True)
        return result.stdout.strip() or result.stderr, "Compiling" in result.stderr

    return run


def test_the_cache_follows_code_and_constants_outside_the_package(outside, tmp_path):
    assert [outside(), outside()] == [("12", True), ("12", False)]
    (tmp_path / "numbers_of_mine.py").write_text("BASE = 3\n")
    assert outside() == ("13", True)
    (tmp_path / "helpers.py").write_text(OUTSIDE["helpers.py"].replace("+", "*"))
    assert outside() == ("30", True)


def test_the_cache_follows_a_part_that_is_named_like_a_library(outside, tmp_path):
    as_part = "import helpers\nfrom vandtia_env.authoring import part\n"
    as_part += "helpers = part('random', total=helpers.total)\n"
    (tmp_path / "main.py").write_text(OUTSIDE["main.py"].replace("import helpers\n", as_part))
    assert outside() == ("12", True)
    (tmp_path / "numbers_of_mine.py").write_text("BASE = 3\n")
    assert outside() == ("13", True)


@pytest.mark.parametrize("damage", [lambda _: b"", lambda old: old[:-200] + bytes(200)])
def test_a_damaged_cache_is_compiled_anew(outside, tmp_path, damage):
    outside()
    [file] = (tmp_path / "cache").rglob("*.kernel")
    file.write_bytes(damage(file.read_bytes()))
    assert [outside(), outside()] == [("12", True), ("12", False)]


def test_a_cache_file_that_cannot_be_written_is_left_alone(outside, tmp_path):
    outside()
    [file] = (tmp_path / "cache").rglob("*.kernel")
    file.unlink()
    file.mkdir()
    assert outside() == ("12", True)


NO_ACCOUNT = """
import pwd

def no_entry(uid):
    raise KeyError(uid)

pwd.getpwuid = no_entry
"""


@pytest.mark.parametrize("named", ["", "~/cache"])
def test_with_no_home_folder_it_compiles_and_writes_nothing(outside, tmp_path, monkeypatch, named):
    (tmp_path / "main.py").write_text(NO_ACCOUNT + OUTSIDE["main.py"])
    monkeypatch.delenv("HOME", raising=False)
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    assert outside(NUMBA_CACHE_DIR=named, TMPDIR=str(tmp_path)) == ("12", True)
    assert {path.name for path in tmp_path.iterdir()} == set(OUTSIDE)


def test_another_users_file_in_the_cache_is_not_read(outside, tmp_path):
    outside()
    [file] = (tmp_path / "cache").rglob("*.kernel")
    if os.geteuid() == 0:
        os.chown(file, 1_234, -1)
    else:
        pretence = "import os\nos.geteuid = lambda: os.getuid() + 1\n"
        (tmp_path / "main.py").write_text(pretence + OUTSIDE["main.py"])
    assert outside() == ("12", True)


def test_disabling_the_compiler_is_refused_with_the_cause(outside):
    assert "NUMBA_DISABLE_JIT is set" in outside(NUMBA_DISABLE_JIT="1")[0]


def test_python_cannot_call_a_helper(module):
    with pytest.raises(TypeError, match="only compiled code"):
        module.GAME.features.encode(bytes(3), bytes(3))
