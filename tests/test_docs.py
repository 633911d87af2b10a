"""The manual: its examples run, its links lead somewhere, and its tables are true."""

import ast
import json
import re
from importlib import import_module

import pytest
from manual import PAGES, PROJECT, ROOT, SHELLS, blocks, follow, run, text
from pydantic import BaseModel

import vandtia_env
from vandtia_env import authoring, errors, sb3, vandatta_v0, vandtia_v0
from vandtia_env.learning.config import Config

SOURCES = (".py", ".toml", ".js")


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python", *SHELLS)])
@pytest.mark.filterwarnings("error:.*forfeited")
@pytest.mark.slow
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    follow(page)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("vandtia eval greedy --gmaes 10", "No such option"),
        ("vandtia replay missing.json", "no such file"),
        ("vandtia train --minutes many", "valid"),
        ("vandtia play --against nobody", "did not start"),
        ("torchrun --nnodes 2 -m vandtia_env train --gmae vandtia", "No such option"),
        ("pip install .[training]", "no such extra"),
        ("make", "do not know"),
    ],
)
@pytest.mark.slow
def test_a_wrong_example_fails(command, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(Exception, match=cause):
        run(command.split())


@pytest.mark.parametrize("page", PAGES)
def test_no_example_is_passed_over(page):
    assert 2 * len(blocks(page)) == text(page).count("```")
    assert blocks(page) == blocks(page, "python", *SHELLS, "json", "toml", "text")


def test_example_positions_are_possible():
    examples = [block.content for block in blocks("docs/formats.md", "json") if not block.file]
    for module, example in zip((vandtia_v0, vandatta_v0), examples, strict=True):
        env = module.env(players=2)
        env.reset(options={"position": json.loads(example)})
        assert env.position()["pile"] == json.loads(example)["pile"]


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text(page)):
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    table = text("README.md").partition("## Documentation")[2]
    assert [page for page in PAGES if page.startswith("docs") and f"({page})" not in table] == []


def test_the_code_names_only_pages_that_exist():
    folders = "vandtia_env", "training", "examples", "configs"
    files = [file for f in folders for file in (ROOT / f).rglob("*") if file.suffix in SOURCES]
    named = [(file, page) for file in files for page in re.findall(r"docs/[\w-]+\.md", text(file))]
    assert [(file, page) for file, page in named if not (ROOT / page).exists()] == []


def test_the_architecture_names_only_paths_that_exist(game):
    paths = re.findall(r"`([\w<>/]+(?:/|\.py|\.toml))`", text("docs/architecture.md"))
    paths = [path.replace("<game>", game) for path in paths]
    homes = ROOT, ROOT / "vandtia_env"
    assert [path for path in paths if not any((home / path).exists() for home in homes)] == []


def test_the_architecture_has_the_layers_that_are_checked():
    rows = re.findall(r"^\| ((?:`\w+/`(?:, )?)+) \|", text("docs/architecture.md"), re.MULTILINE)
    _, *rooms, _ = PROJECT["tool"]["importlinter"]["contracts"][0]["layers"]
    assert [re.findall(r"\w+", row) for row in rows] == [layer.split(" | ") for layer in rooms]


def test_a_games_page_has_its_layouts_its_options_and_its_events(version):
    game, page = version.GAME, text(f"docs/{version.GAME.name}.md")
    for row, size in (
        ("Observation, int8 numbers", game.layout.size),
        ("Actions", len(game.moves)),
    ):
        assert re.search(rf"\| {row} \| (\d+) \| (\d+) \|", page)[1 + game.version] == str(size)
    for layout in (version.LAYOUT, version.HIDDEN):
        for field in (*layout.table_fields, *layout.seat_fields):
            start = getattr(
                layout.table if field in layout.table_fields else layout.seat, field.name
            )
            columns = f"{start}–{start + field.width - 1}" if field.width > 1 else start
            high = 3 if field.name == "drawn" else field.high
            assert f"| {columns} | `{field.name}` | {high} | {field.meaning} |" in page
    for option in game.options.model_fields.keys() - {"players"}:
        assert re.search(rf"\b{option}[`=]", page), option
    for code, event in enumerate(version.HISTORY.events[1:], 2):
        assert f"| {code} | `{event}` |" in page


def test_the_reference_has_every_public_name():
    page = text("docs/reference.md")
    training = [name for names in vandtia_env._TRAINING.values() for name in names]
    for name in (*vandtia_env.__all__, *training):
        assert f"`{name}`" in page
        assert getattr(vandtia_env, name)
    for module in (vandtia_v0, authoring, sb3):
        assert [name for name in module.__all__ if f"`{name}`" not in page] == []
    for name, kind in vars(errors).items():
        assert f"`{name}`" in page or not (isinstance(kind, type) and issubclass(kind, Exception))


def listed_names():
    """What the reference lists, by module."""
    page = text("docs/reference.md")
    top = page.partition("## In `vandtia_env`")[2].partition("\n## ")[0]
    listed = {"vandtia_env": re.findall(r"`(\w+)`", " ".join(re.findall(r"\n\|(.*?)\|", top)))}
    row = r"^\| (?:`(vandtia_env\.[\w.]+)` )?\|(.*?)\|"
    module = None
    for named, names in re.findall(row, page, re.MULTILINE):
        module = named or module  # A row that names none goes on from the one above.
        listed.setdefault(module, []).extend(re.findall(r"`(\w+)`", names))
    return listed


@pytest.mark.parametrize(("path", "names"), listed_names().items())
def test_what_the_reference_lists_can_be_imported(path, names):
    assert [name for name in names if not hasattr(import_module(path), name)] == []


def test_the_reference_has_all_that_examples_and_scripts_import():
    programs = [block.content for page in PAGES for block in blocks(page, "python")]
    programs += map(text, [*ROOT.glob("training/*.py"), *ROOT.glob("examples/*.py")])
    imported = {
        (node.module, alias.name)
        for program in programs
        for node in ast.walk(ast.parse(program))
        if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "vandtia_env"
        for alias in node.names
    }
    listed = {(path, name) for path, names in listed_names().items() for name in names}
    listed |= {path.rpartition(".")[::2] for path in listed_names()}
    assert imported - listed == set()


def test_the_training_page_has_every_key_with_its_default():
    page = text("docs/training.md")
    for name, value in Config():
        if isinstance(value, BaseModel):
            for key, default in value:
                shown = "none" if default is None else f"`{json.dumps(default)}`"
                assert f"| `{name}.{key}` | {shown} |" in page
        else:
            assert f"`{name}`" in page or f"`[{name}]`" in page
