"""The cache of compiled code, tried on a copy of the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import vandtia_env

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
    compiled = [path.name for path in cache.rglob("*.nbi")]
    assert len(compiled) == 1
    assert "vandatta" in compiled[0]

    rules = install / "vandtia_env" / "games" / "vandatta" / "rules.py"
    before = rules.stat()
    rules.write_bytes(rules.read_bytes().replace(b"HAND_SIZE = 7", b"HAND_SIZE = 5"))
    os.utime(rules, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert deal(install, cache) == (5, True)


def test_it_works_with_nowhere_to_write(install, tmp_path):
    (tmp_path / "a file").touch()
    shipped = set(install.rglob("*"))
    assert deal(install, tmp_path / "a file" / "cache") == (7, True)
    assert set(install.rglob("*")) == shipped
