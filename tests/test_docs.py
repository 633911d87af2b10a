"""The manual: its Python examples run, its links lead somewhere, and its tables are true."""

import json
import re
from pathlib import Path

import pytest
from pydantic import BaseModel

import vandtia_env
from vandtia_env import authoring, errors, sb3, vandatta_v0, vandtia_v0
from vandtia_env.learning.config import Config

ROOT = Path(__file__).parent.parent
PAGES = [
    *sorted(ROOT.glob("*.md")),
    *sorted(ROOT.glob("docs/*.md")),
    ROOT / "checkpoints" / "README.md",
]


def text(name):
    return (ROOT / name).read_text(encoding="utf-8")


def examples(name, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text(name), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [str(page.relative_to(ROOT)) for page in PAGES if examples(page, "python")]
)
@pytest.mark.filterwarnings("error:.*forfeited")
@pytest.mark.slow
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for example in examples(page, "python"):
        exec(compile(example, page, "exec"), {})


def test_example_positions_are_possible():
    for module, example in zip(
        (vandtia_v0, vandatta_v0), examples("docs/formats.md", "json"), strict=True
    ):
        env = module.env(players=2)
        env.reset(options={"position": json.loads(example)})
        assert env.position()["pile"] == json.loads(example)["pile"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_a_games_page_has_its_layouts_its_options_and_its_events(version):
    game, page = version.GAME, text(f"docs/{version.GAME.name}.md")
    for row, size in (
        ("Observation, int8 numbers", game.layout.size),
        ("Actions", len(game.moves)),
    ):
        assert re.search(rf"\| {row} \| (\d+) \| (\d+) \|", page)[1 + game.version] == str(size)
    for layout in (version.LAYOUT, version.HIDDEN):
        fields = zip(
            (*layout.table_fields, *layout.seat_fields), (*layout.table, *layout.seat), strict=True
        )
        for field, start in fields:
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


def test_the_training_page_has_every_key_with_its_default():
    page = text("docs/training.md")
    for name, value in Config():
        if isinstance(value, BaseModel):
            for key, default in value:
                assert f"| `{name}.{key}` | `{json.dumps(default)}` |" in page
        else:
            assert f"`{name}`" in page or f"`[{name}]`" in page
