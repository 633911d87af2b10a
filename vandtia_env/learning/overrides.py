"""Changes to a config from the command line: `--set KEY=VALUE`, and the flags that do the same."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from vandtia_env.engine.game import find_game
from vandtia_env.errors import ConfigError, brief, unknown
from vandtia_env.learning.config import BUDGETS, POOL, SELF, Config, default_config, standard_key
from vandtia_env.learning.references import resolved_agent
from vandtia_env.support.files import parse_toml
from vandtia_env.support.schema import Schema

Key = tuple[str, ...]
"""A key at the top, or a table and a key in it."""

_NAMES = {("game",), ("init",), ("shaping",), ("network", "module"), ("evaluation", "against")}
"""Their values are names or paths, even if they look like numbers or lists."""


def parse_assignments(assignments: Iterable[str]) -> list[tuple[str, Any]]:
    """The dotted key and the value of each `KEY=VALUE`."""
    pairs = []
    for assignment in assignments:
        key, has_value, text = assignment.partition("=")
        if not has_value:
            raise ConfigError(
                f"--set takes KEY=VALUE, as in ppo.entropy=0.05, not {brief(assignment)}"
            )
        value = _value(text.strip())
        is_name = _key(key) in _NAMES and not isinstance(value, str)
        pairs.append((key, text if is_name else value))
    return pairs


def keyed(pairs: Iterable[tuple[str, Any]]) -> dict[Key, Any]:
    """Values by their checked keys. None is a flag that was not given."""
    overrides: dict[Key, Any] = {}
    for dotted, value in pairs:
        if value is not None and str(overrides.setdefault(_key(dotted), value)) != str(value):
            raise ConfigError(f"{dotted} is given twice, with different values")
    if all((budget,) in overrides for budget in BUDGETS):
        raise ConfigError("give the budget as minutes or as steps, not both")
    return overrides


def _key(dotted: str) -> Key:
    top, has_more, rest = dotted.strip().partition(".")
    table = standard_key(top)
    if table not in Config.model_fields:
        inner = [
            f"{name}.{key}"
            for name, field in Config.model_fields.items()
            if isinstance(field.default, Schema)
            for key, _ in field.default
        ]
        meant = [key for key in inner if key.endswith(f".{table}")]
        if meant:
            raise ConfigError(f"--set: unknown key {brief(dotted)}; did you mean {meant[0]!r}?")
        raise ConfigError(f"--set: {unknown('key', dotted, [*Config.model_fields, *inner])}")
    if not has_more:
        return (table,)
    if not isinstance(Config.model_fields[table].default, Schema | dict):
        raise ConfigError(f"--set: {table} is no table, so it has no key {brief(rest)}")
    return table, rest.strip("\"'") if table == "opponents" else standard_key(rest)


def _value(text: str) -> Any:
    """As TOML reads it. A shell takes the quotes off, so text may be bare, in a list too."""
    value, is_list = _toml_or_text(text), text.startswith("[") and text.endswith("]")
    if value == text and (is_list or "," in text):
        return [
            _toml_or_text(item.strip()) for item in (text[1:-1] if is_list else text).split(",")
        ]
    return value


def _toml_or_text(text: str) -> Any:
    try:
        (value,) = parse_toml(f"value = {text}", ConfigError, "--set").values()
    except ValueError:
        return text
    return value


def overridden(config: Config, overrides: Mapping[Key, Any]) -> Config:
    """Files that the overrides name are found from the working folder."""
    changes: dict[str, Any] = {key[0]: value for key, value in overrides.items() if len(key) == 1}
    for (table, *inner), value in overrides.items():
        if inner:
            old = changes.get(table, config.opponents if table == "opponents" else {})
            if not isinstance(old, dict):
                raise ConfigError(f"{table}: should be a table, not {brief(old)}")
            (name,) = inner
            if table == "opponents":
                name = resolved_agent(name, find_game(config.game), Path(), [SELF, POOL])
            changes[table] = old | {name: value}
    return config.replace(**changes).found_from(Path())


def code_named_by(overrides: Mapping[Key, Any], game: str) -> set[str]:
    """The code that these overrides name themselves, whichever config they are put on."""
    keys = {"shaping", "network", "evaluation", "opponents"}
    own = {key: value for key, value in overrides.items() if key[0] in keys}
    return overridden(default_config(game), own).code_names()
