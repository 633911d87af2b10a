"""What users' programs and files depend on. A release may add to all of this, and change none."""

import hashlib
import inspect
import json
import shutil
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
import typer.main
from runs import log

from vandtia_env import load_agent, vandatta_v1, vandtia_v1
from vandtia_env.cli.main import app
from vandtia_env.learning.config import load_config
from vandtia_env.learning.inputs import Encoding
from vandtia_env.learning.run import train

FIXTURES = Path(__file__).parent / "fixtures"
SHOWN, INTERFACE, INTERFACE_V1 = (
    json.loads((FIXTURES / f"{name}.json").read_text(encoding="utf-8"))
    for name in ("public_names", "interface", "interface_v1")
)


def find(name):
    module, _, path = name.partition(":")
    found = import_module(module)
    for attribute in path.split("."):
        found = getattr(found, attribute)
    return found


def flags(command):
    return [flag for parameter in command.params for flag in parameter.opts]


def layout_of(module):
    return {
        "moves": list(module.MOVES),
        "cards": list(module.CARDS),
        "columns": [f"{field.name} {field.high}" for field in module.LAYOUT.columns],
    }


@pytest.mark.parametrize(("name", "arguments"), SHOWN["arguments"].items())
def test_what_the_manual_has_shown_can_be_called_so(name, arguments):
    found = find(name)
    if arguments:
        assert [p for p in inspect.signature(found).parameters if p in arguments] == arguments


@pytest.mark.parametrize(("name", "fields"), SHOWN["fields"].items())
def test_results_keep_the_fields_that_the_manual_has_shown(name, fields):
    assert set(fields) <= set(inspect.get_annotations(find(name)))


@pytest.mark.parametrize(
    ("name", "known"), [*INTERFACE["commands"].items(), *INTERFACE_V1["commands"].items()]
)
def test_commands_keep_their_flags(name, known):
    assert set(known) <= set(flags(typer.main.get_command(app).commands[name]))


def test_moves_and_observations_keep_their_places(module):
    recorded = INTERFACE["layouts"][module.GAME.id]
    assert {key: ", ".join(names) for key, names in layout_of(module).items()} == recorded


def test_a_stored_position_opens(module, game):
    position = json.loads((FIXTURES / f"position_{game}.json").read_text(encoding="utf-8"))
    env = module.env(players=len(position["seats"]))
    env.reset(options={"position": position})
    assert position.items() <= env.position().items()


def test_a_stored_config_opens():
    config = load_config(FIXTURES / "config.toml")
    tables = [(table.players, table.lappen) for table in config.tables()]
    assert tables == [(2, "auto"), (2, "manual"), (5, "auto"), (5, "manual")]
    assert (config.minutes, config.network.hidden, config.ppo.entropy) == (90, [64, 32], 0.05)
    assert config.opponents == {"self": 3, "pool": 1, str(FIXTURES / "run_vandatta"): 1}


def situations(module):
    """The same few thousand observations, from all sorts of tables."""
    playthroughs = json.loads((FIXTURES / f"{module.GAME.id}_playthroughs.json").read_text())
    seen = {"observation": [], "action_mask": []}
    for recorded in playthroughs:
        batch = module.batch(20, seed=0, **recorded["options"])
        batch.reset()
        for move in range(400):
            result = batch.step(batch.sample())
            if move % 9 == 0:
                seen["observation"].append(result.observation.copy())
                seen["action_mask"].append(result.action_mask.copy())
    return {key: np.concatenate(arrays) for key, arrays in seen.items()}


def opinion(module, path):
    odds, values = load_agent(path, game=module.GAME).assess(situations(module))
    return [*odds.mean(axis=0, dtype=float), values.mean(dtype=float), values.std(dtype=float)]


def test_a_stored_checkpoint_plays_as_it_did(module, game):
    folder = FIXTURES / f"run_{game}"
    recorded = json.loads((FIXTURES / f"opinion_{game}.json").read_text())
    assert opinion(module, folder / "agent.safetensors") == pytest.approx(recorded, abs=2e-6)


def features_digest(module):
    game, seen = module.GAME, situations(module)
    columns = np.array([(c, 0, 127) for c in range(len(game.columns(features=True)))], np.int32)
    encoding = Encoding(game, True, columns, None, None, None, np.arange(len(module.MOVES)))
    inputs = np.zeros((len(seen["observation"]), len(columns)), np.int8)
    moves = encoding.encode(*seen.values(), inputs, allowed := np.zeros_like(seen["action_mask"]))
    assert np.array_equal(allowed.sum(axis=1), seen["action_mask"].sum(axis=1))
    return hashlib.sha256(inputs.tobytes() + moves.tobytes()).hexdigest()


def test_the_features_that_checkpoints_read_stay_the_same(module):
    assert features_digest(module) == INTERFACE["features"][module.GAME.id]


@pytest.mark.parametrize("module", [vandtia_v1, vandatta_v1], ids=lambda module: module.GAME.id)
def test_moves_columns_events_and_features_of_v1_keep_their_places(module):
    assert described(module) == INTERFACE_V1["games"][module.GAME.id]


def described(module):
    tail = [f"{field.name} {field.width} {field.high}" for field in module.LAYOUT.tail_fields]
    return {
        "moves": ", ".join(layout_of(module)["moves"]),
        "tail": ", ".join(tail),
        "layout": module.LAYOUT.digest,
        "hidden": module.HIDDEN.digest,
        "events": ", ".join(module.HISTORY.events),
        "features": features_digest(module),
    }


@pytest.mark.parametrize("name", ["run_vandtia", "run_vandatta", "run_sb3", "run_2"])
def test_a_stored_run_resumes(name, tmp_path):
    folder = shutil.copytree(FIXTURES / name, tmp_path / name)
    before = log(folder)
    config = load_config(folder / "config.toml")
    result = train(config.replace(steps=2 * config.steps), folder, resume=True)
    assert log(folder)[: len(before)] == before
    assert before[-1]["steps"] < log(folder)[len(before)]["steps"] <= result.steps
