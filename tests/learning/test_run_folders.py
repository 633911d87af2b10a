"""A run replaces no file that is not its own, and runs no code that its folder names."""

import dataclasses
import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from command_line import run as command
from runs import files, saved_steps, tiny, write_config

from vandtia_env.agents.checkpoint import Checkpoint
from vandtia_env.errors import ConfigError, RunError
from vandtia_env.learning.run import train
from vandtia_env.learning.run_folder import RunFolder
from vandtia_env.support.files import shipped

CHAMPION = shipped("checkpoints") / "vandtia_v0.safetensors"
RELEASED = Path(__file__).parents[1] / "fixtures" / "run_vandtia"
BOT = """
import pathlib
pathlib.Path("imported").touch()

class Bot:
    batched = True
    def act(self, observation):
        return observation["action_mask"].argmax(axis=1)
"""


def refused(folder, cause, *arguments):
    before = files(folder)
    assert re.search(cause, command("train", *arguments, "--out", folder, status=2).stderr)
    assert files(folder) == before


@pytest.mark.slow
@pytest.mark.parametrize(
    "changes", [{}, {"steps": 0, "config": {}}, {"steps": 0, "config": tiny().as_data()}]
)
def test_a_users_checkpoint_is_no_run_to_resume(changes, tmp_path):
    dataclasses.replace(Checkpoint.load(CHAMPION), **changes).save(tmp_path / "agent.safetensors")
    refused(tmp_path, "no run here to resume.*--init", "--resume", "--steps", 1)


def test_a_users_config_is_no_run_to_resume(tmp_path):
    (tmp_path / "config.toml").write_text("seed = 3  # Mine.")
    refused(tmp_path, "no run here to resume", "--resume", "--steps", 1)


@pytest.mark.parametrize(
    "name", ["agent.onnx", "best.safetensors", "config.toml", "curve.png", "snapshots"]
)
def test_a_new_run_replaces_nothing(name, tmp_path):
    (tmp_path / name).write_text("Mine")
    refused(tmp_path, f"{name}: a run here would replace this")


@pytest.fixture(params=["released", pytest.param("new", marks=pytest.mark.slow)])
def folder(request, tmp_path):
    if request.param == "released":
        return shutil.copytree(RELEASED, tmp_path / "run")
    return train(tiny(), tmp_path / "run").agent.parent


def test_an_edited_config_is_compared_with_what_the_run_used(folder):
    original = shutil.copy(folder / "config.toml", folder.parent)
    text = Path(original).read_text()
    for old, new, key in [
        ("seed = 0", "seed = 1", "seed"),
        ("features = true", "features = false", "network.features"),
        ("max_moves = 300", "max_moves = 300\njokers = true", "rules"),
    ]:
        (folder / "config.toml").write_text(text.replace(old, new))
        refused(folder, f"cannot change {key}", "--resume")
        refused(folder, f"has been edited.*cannot change {key}", original, "--resume")


def test_an_agent_that_was_put_in_a_runs_folder_is_left_alone(folder):
    shutil.copy(CHAMPION, folder / "agent.safetensors")
    refused(folder, "this is not the run's agent", "--resume")


@pytest.mark.slow
def test_a_budget_may_be_edited_and_comments_stay(folder):
    config, steps = folder / "config.toml", saved_steps(folder)
    lines = [line for line in config.read_text().splitlines() if not line.startswith("steps")]
    config.write_text(text := "\n".join([f"steps = {steps + 1}  # A little more.", *lines]))
    command("train", "--resume", "--out", folder)
    assert saved_steps(folder) > steps
    assert config.read_text() == text


@pytest.mark.slow
def test_rules_are_compared_by_what_they_mean(here):
    config = write_config(here, steps=1)
    command("train", config, "--rule", "jokers", "--rule", "decks=2")
    for rules in (["decks=02", "jokers=true"], ["jokers=YES", "swap=false", "decks=2"]):
        command("train", config, "--resume", *(f"--rule={rule}" for rule in rules))
    refused(here / "runs/vandtia-1", "cannot change rules", "--resume", "--rule", "jokers=false")


def test_runs_that_start_together_get_different_folders(here):
    with ThreadPoolExecutor(8) as pool:
        found = pool.map(lambda _: RunFolder.numbered("vandtia", resume=False).path, range(40))
    assert sorted(found) == sorted(Path(f"runs/vandtia-{number}") for number in range(1, 41))


def test_the_last_run_is_the_last_folder_that_holds_one(here):
    shutil.copytree(RELEASED, "runs/vandtia-2")
    assert RunFolder.numbered("vandtia", resume=False).path.name == "vandtia-3"
    assert RunFolder.numbered("vandtia", resume=True).path.name == "vandtia-2"


def test_a_run_that_cannot_start_leaves_no_folder(here):
    with pytest.raises(ConfigError, match="no cuda:99"):
        train(tiny(device="cuda:99"))
    assert not list((here / "runs").iterdir())


@pytest.mark.parametrize(
    ("out", "cause"), [("x" * 300, "too long"), ("a\0b", "no file can"), ("file/run", "written")]
)
def test_a_folder_that_cannot_be_is_named(out, cause, here):
    (here / "file").touch()
    with pytest.raises(RunError, match=cause):
        train(tiny(), out)
    with pytest.raises(RunError, match="no run here"):
        train(tiny(), out, resume=True)


@pytest.mark.slow
def test_folder_names_need_not_be_utf_8(here):
    first, second = os.fsdecode(b"k\xf6rning"), os.fsdecode(b"n\xe4sta")
    train(tiny(steps=1), first)
    config = tiny(steps=1, init=first, opponents={first: 1}, evaluation={"against": first})
    train(config, second)
    assert train(config.replace(steps=2_000), second, resume=True).steps >= 2_000


@pytest.mark.slow
@pytest.mark.parametrize("key", ["opponents.{}=1", "evaluation.against={}"])
def test_code_is_never_imported_from_a_run_folder(key, here):
    (here / "bot.py").write_text(BOT)
    own, config = key.format("bot.py:Bot"), write_config(here, steps=1)
    command("train", config, "--set", own, "--out", "run")
    (here / "imported").unlink()
    shutil.copy("bot.py", "other.py")
    stored = here / "run/config.toml"
    stored.write_text((text := stored.read_text()).replace("bot.py", "other.py"))
    refused(here / "run", "other.py:Bot.*never imported from a run folder", "--resume")
    stored.unlink()
    refused(here / "run", "bot.py:Bot.*never imported from a run folder", "--resume")
    assert not (here / "imported").exists()

    stored.write_text(text)
    command("train", "--resume", "--out", "run", "--set", own, "--steps", 2_000)
    assert saved_steps(here / "run") >= 2_000
