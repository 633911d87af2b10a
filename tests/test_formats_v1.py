"""The names, layouts and features that came with `_v1`. Like the older ones, they never change."""

import json

import pytest
import typer.main
from test_formats import FIXTURES, features_digest, find, flags, layout_of, parameters

from vandtia_env import vandatta_v1, vandtia_v1
from vandtia_env.cli.main import app

INTERFACE = json.loads((FIXTURES / "interface_v1.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize(("name", "arguments"), INTERFACE["python"].items())
def test_public_names_keep_their_arguments(name, arguments):
    assert [p for p in parameters(find(name)) if p in arguments] == arguments


@pytest.mark.parametrize(("name", "known"), INTERFACE["commands"].items())
def test_commands_keep_their_flags(name, known):
    assert set(known) <= set(flags(typer.main.get_command(app).commands[name]))


@pytest.mark.parametrize("module", [vandtia_v1, vandatta_v1], ids=lambda module: module.GAME.id)
def test_moves_columns_events_and_features_keep_their_places(module):
    assert described(module) == INTERFACE["games"][module.GAME.id]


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
