"""The manual: its Python examples run, its links lead somewhere, and its tables are true."""

import json
import re
from pathlib import Path

import pytest
from pydantic import BaseModel

from vandtia_env import vandatta_v0, vandtia_v0
from vandtia_env.learning.config import Config

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "checkpoints" / "README.md"]


def text(name):
    return (ROOT / name).read_text(encoding="utf-8")


def examples(name, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text(name), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [str(page.relative_to(ROOT)) for page in PAGES if examples(page, "python")]
)
@pytest.mark.filterwarnings("error:.*forfeited")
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


def test_a_games_page_has_its_layout(module, game):
    layout, page = module.LAYOUT, text(f"docs/{game}.md")
    assert f"| {layout.size} int8 numbers |\n| Actions | {len(module.MOVES)} |" in page
    for fields, starts in ((layout.table_fields, layout.table), (layout.seat_fields, layout.seat)):
        for field, start in zip(fields, starts, strict=True):
            columns = f"{start}–{start + field.width - 1}" if field.width > 1 else start
            assert f"| {columns} | `{field.name}` | {field.high} | {field.meaning} |" in page


def test_the_training_page_has_every_key_with_its_default():
    page = text("docs/training.md")
    for name, value in Config():
        if isinstance(value, BaseModel):
            for key, default in value:
                assert f"| `{name}.{key}` | `{json.dumps(default)}` |" in page
        else:
            assert f"`{name}`" in page or f"`[{name}]`" in page
