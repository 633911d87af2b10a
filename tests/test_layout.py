"""What `lint-imports` cannot see of the package's layout."""

import ast
import re
from pathlib import Path

import pytest

import vandtia_env

PACKAGE = Path(vandtia_env.__file__).parent
MAY_NAME_GAMES = re.compile(r"games/|__init__\.py|\w+_v\d+\.py")
COMMAND = re.compile(
    r"""vandtia_env | VANDTIA_ | `vandtia` | >vandtia< | (prog_name=|command_line\()["']vandtia["']
    | vandtia\ (train|exploit|imitate|export|plot|eval|tournament|collect)
    | vandtia\ (compare|regret|play|replay|advise|bench)""",
    re.VERBOSE,
)
"""The package and its command have the name of a game too."""


def sources(*suffixes):
    paths = (path for path in sorted(PACKAGE.rglob("*")) if path.suffix in suffixes)
    return {path.relative_to(PACKAGE).as_posix(): path.read_text("utf-8") for path in paths}


def lines_that_name_a_game(text):
    named = re.compile("v[aä]nd(tia|[aå]tta)|shithead|lappen", re.IGNORECASE)
    return [line for line in COMMAND.sub("", text).splitlines() if named.search(line)]


def test_only_the_public_modules_name_a_built_in_game():
    naming = {
        name: lines
        for name, text in sources(".py", ".js", ".html", ".css", ".toml").items()
        if (lines := lines_that_name_a_game(text))
    }
    assert {"__init__.py", "vandatta_v1.py", "games/vandtia/__init__.py"} <= naming.keys()
    assert {name: lines for name, lines in naming.items() if not MAY_NAME_GAMES.match(name)} == {}


@pytest.mark.parametrize("function", ["import_module", "resolve_name", "__import__"])
def test_only_the_top_and_a_users_code_are_imported_by_name(function):
    users = {
        name
        for name, text in sources(".py").items()
        for node in ast.walk(ast.parse(text))
        if function in (getattr(node, "id", None), getattr(node, "attr", None))
    }
    assert users <= {"__init__.py", "support/user_code.py"}
