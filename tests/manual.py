"""The manual's pages, and following one as a reader would."""

import glob
import io
import re
import shlex
import subprocess
import sys
import tomllib
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import command_line
import typer.main

from vandtia_env.cli.main import app

ROOT = Path(__file__).parent.parent
PAGES = [
    str(path.relative_to(ROOT))
    for pattern in ("*.md", "docs/*.md", "checkpoints/*.md")
    for path in sorted(ROOT.glob(pattern))
]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
SHELLS = ("sh", "bash", "console")

_SHORT_RUN = "--steps 500 --set ppo.games=16 --set ppo.rollout=16 --set ppo.minibatch=128"
_FEW_CHECKS = "--set evaluation.times=1 --set evaluation.games=4"
CUT_DOWN = {
    "train": f"{_SHORT_RUN} {_FEW_CHECKS} --set evaluation.final_games=4",
    "exploit": f"{_SHORT_RUN} {_FEW_CHECKS} --games 4",
    "imitate": "--epochs 1",
    "export": "--games 4",
    "eval": "--games 4",
    "compare": "--games 4",
    "tournament": "--games 4",
    "collect": "--games 4",
    "play": "--port 0 --no-browser",
    "bench": "--only aec --rounds 1 --seconds 0",
    "examples/train_kuhn.py": "--steps 500",
    "training/train_sb3.py": "--steps 500 --games 4",
    "training/calibrate_compare.py": "--trials 2 --games 4 --runs 6 --steps 1",
    "training/calibrate_review.py": "--positions 3",
    "training/make_endgames.py": "--each 2",
    "training/try_history.py": "--steps 500",
    "training/unmet_stallers.py": "--games 2",
    "training/rate_agents.py": "--games 2 --positions tests/fixtures/endgames.json",
}
"""What is added to each command. The last value of a flag counts, and `--minutes` is dropped."""


class Block(NamedTuple):
    language: str
    file: str
    """The name that the reader saves it under, from `title="..."`, or else empty."""
    content: str


def text(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, *languages):
    found = re.findall(r'^```(\w+)(?: title="(.+?)")?\n((?s:.*?))^```', text(page), re.MULTILINE)
    return [Block(*parts) for parts in found if not languages or parts[0] in languages]


def commands(block):
    """The words of each command, and the output that a console shows for it."""
    content = block.content.replace("\\\n", "")
    if block.language == "console":
        lines = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", content, re.MULTILINE)
    else:
        lines = [(line, "") for line in content.splitlines()]
    return [(words, shown) for line, shown in lines if (words := shlex.split(line, comments=True))]


def follow(page):
    """Saves its files and runs its examples in order, in the working folder, as in a clone."""
    for folder in ("examples", "tests", "training"):
        Path(folder).symlink_to(ROOT / folder)
    for block in blocks(page):
        if block.file:
            Path(block.file).write_text(block.content, encoding="utf-8")
        if block.language == "python":
            exec(compile(block.content, page, "exec"), {"__name__": "__main__"})
        for words, shown in commands(block) if block.language in SHELLS else []:
            print("$", shlex.join(words))
            assert shown in run([file for word in words for file in _expanded(word, block)])


def _expanded(word, block):
    is_bare = "*" in word and f"'{word}'" not in block.content
    return sorted(glob.glob(word)) if is_bare else [word]


def run(words):
    """Returns the output. The first three cannot run in a test, so only their words are checked."""
    match words:
        case ["pip", "install", wanted]:
            extras = set(re.findall(r"\w+", "".join(re.findall(r"\[.*\]", wanted))))
            unknown = extras - PROJECT["project"]["optional-dependencies"].keys()
            assert not unknown, f"no such extra: {unknown}"
        case ["./run", "test"]:
            pass
        case ["torchrun", *arguments]:
            from torch.distributed.run import get_args_parser

            parsed = get_args_parser().parse_args(arguments)
            assert (parsed.module, parsed.training_script) == (True, "vandtia_env")
            _parse(*parsed.training_script_args)
        case ["python", script, *arguments]:
            return _in_own_process(script, *arguments, *CUT_DOWN[script].split())
        case ["vandtia" | "./run", command, *arguments]:
            return _vandtia(command, arguments)
        case _:
            raise AssertionError(f"the tests do not know how to run {shlex.join(words)}")
    return ""


def _parse(command, *arguments):
    typer.main.get_command(app).commands[command].make_context(command, list(arguments))


def _vandtia(command, arguments):
    _parse(command, *arguments)  # With the values that are about to be replaced.
    if "--minutes" in arguments:
        at = arguments.index("--minutes")
        del arguments[at : at + 2]
    words = [command, *arguments, *CUT_DOWN.get(command, "").split()]
    if command == "play" and "--terminal" not in words:
        return _visit_table(words)
    if any(word.endswith(":GAME") for word in words):  # Or the next command would know the game.
        return _in_own_process("-m", "vandtia_env", *words)
    with mock.patch.object(sys, "stdin", io.StringIO()):
        return command_line.run(*words).stdout


def _in_own_process(*arguments):
    result = subprocess.run(
        [sys.executable, *arguments], input="", capture_output=True, encoding="utf-8", timeout=600
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


def _visit_table(words):
    """Starts the server, asks for what its page shows first, and stops it."""
    command = [sys.executable, "-m", "vandtia_env", *words]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            address = re.search(r"127\.0\.0\.1:\d+", said := server.stdout.readline())
            assert address, "the server did not start"
            with closing(HTTPConnection(address[0], timeout=600)) as table:
                table.request("GET", "/api/menu")
                assert table.getresponse().status == 200
        finally:
            server.terminate()
    return said
