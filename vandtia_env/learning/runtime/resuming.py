"""What `--resume` may change. It replaces no file that is not the run's own."""

import os
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from vandtia_env.engine.registry import find_game
from vandtia_env.errors import ConfigError, InputError, RunError
from vandtia_env.files import read_toml
from vandtia_env.learning.config import BUDGETS, Config, default_config
from vandtia_env.learning.learner import State
from vandtia_env.learning.references import label
from vandtia_env.learning.runtime.run_folder import RunFolder
from vandtia_env.learning.warm_start import as_started

_FREE = {*BUDGETS, "device", "threads", "snapshots", "format_version"}
_RETUNED = {
    "overlap": False,
    "sample_share": 1.0,
    "weight_decay": 0.0,
    "entropy_fade": 0.0,
    "value_weight": 0.5,
    "free_moves": 0,
}
"""The keys of `[ppo]` that an earlier release's default configs had other values for."""


def continued(given: Config, folder: RunFolder, state: State) -> Config:
    """The config to go on by, once it is known to mean what the run's own does."""
    used = _found_from_here(folder.used_config(state))
    config = _as_first_tuned(as_started(given, find_game(used.game), used.network), used)
    if change := _change(used, config):
        raise RunError(f"{folder.path}: --resume cannot change {change}")
    if os.path.lexists(folder.config) and (change := _change(used, _as_written(folder))):
        raise RunError(
            f"{folder.config}: this file has been edited, and --resume cannot change {change}"
        )
    if _holds_another_agent(folder, used):
        raise RunError(f"{folder.agent}: this is not the run's agent; move it away, and try again")
    # The order of the rules and of the opponents decides which games get which.
    order = list(used.opponents)
    opponents = sorted(config.opponents.items(), key=lambda item: order.index(label(item[0])))
    return config.model_copy(update={"rules": used.rules, "opponents": dict(opponents)})


def _as_first_tuned(config: Config, used: Config) -> Config:
    """The default config also goes on with a run that an earlier release began by it."""
    today = default_config(config.game).ppo
    retuned = {key: old for key, old in _RETUNED.items() if getattr(today, key) != old}
    is_default = all(getattr(config.ppo, key) == getattr(today, key) for key in retuned)
    was_default = all(getattr(used.ppo, key) == old for key, old in retuned.items())
    return config.replace(ppo=retuned) if is_default and was_default else config


def is_written(config: Config, folder: RunFolder) -> bool:
    """Whether `config.toml` says this already, perhaps with a user's comments."""
    return os.path.exists(folder.config) and _as_written(folder).as_data() == config.as_data()


def _as_written(folder: RunFolder) -> Config:
    data = read_toml(folder.config, ConfigError)
    return _found_from_here(Config.parse(data, ConfigError, folder.config))


def _found_from_here(config: Config) -> Config:
    """A released run that was started from Python may have stored relative paths."""
    with suppress(ConfigError):
        return config.found_from(Path())
    return config


def _holds_another_agent(folder: RunFolder, used: Config) -> bool:
    """An agent that is missing or damaged is written again."""
    try:
        agent = folder.read_agent()
    except InputError:
        return False
    try:
        own = _found_from_here(Config.parse(agent.config, ConfigError))
        return bool(_change(used.without_folders(), own.without_folders()))
    except ConfigError:
        return True


def _change(used: Config, given: Config) -> str | None:
    """The first difference in meaning, in words."""
    old, new = _flat(used), _flat(given)
    for key in dict.fromkeys([*old, *new]):
        if old.get(key) != new.get(key):
            was, wanted = (data.get(key, "not set") for data in (old, new))
            return f"{key}, which is {was} in this run, to {wanted}"
    if _tables(used) != _tables(given):
        was, wanted = (config.as_data()["rules"] or "the standard ones" for config in (used, given))
        return f"rules, which are {was} in this run, to {wanted}"
    return None


def _flat(config: Config) -> dict[str, Any]:
    """By dotted keys. An own network may be given by name one time, and as an object the next."""
    data = {key: value for key, value in config.as_data().items() if key not in {*_FREE, "rules"}}
    if "module" in data["network"]:
        data["network"]["module"] = "an own network"
    flat: dict[str, Any] = {}
    for key, value in data.items():
        is_settings = isinstance(value, dict) and key != "opponents"
        flat |= {f"{key}.{k}": v for k, v in value.items()} if is_settings else {key: value}
    return flat


def _tables(config: Config) -> tuple[object, Counter[object]]:
    """What the rules come to, however they are spelt and in whichever order."""
    tables: list[object] = [tuple(table.settings().items()) for table in config.tables()]
    return tables[0], Counter(tables)
