"""Training configs: TOML files, checked before anything starts. docs/training.md has the keys.

Reading a config imports nothing that it names.
"""

import math
import os
import re
from collections import ChainMap
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from vandtia_env.agents.checkpoint import Widths
from vandtia_env.engine.options import Options
from vandtia_env.engine.registry import all_games, default_game, find_game, versions_of
from vandtia_env.errors import ConfigError, unknown
from vandtia_env.learning.references import (
    AgentReference,
    FunctionReference,
    is_code,
    label,
    resolved_agent,
    resolved_function,
)
from vandtia_env.learning.tables import table_mix
from vandtia_env.support.files import read_toml
from vandtia_env.support.schema import AnyCase, Real, Schema, Whole, plain_name, refuse_newer

MAX_PARAMETERS = 100_000_000
MAX_DECISIONS_A_ROLLOUT = 2**24

_LARGEST_FLOAT32 = float(np.finfo(np.float32).max)
_FORMER_KEYS = {"whim": "epsilon"}


def _fits_float32(number: float) -> float:
    if number > _LARGEST_FLOAT32:
        raise ValueError(f"should be at most {_LARGEST_FLOAT32:.2g} (float32), not {number:g}")
    return number


Float32 = Annotated[Real, AfterValidator(_fits_float32)]


def listed(value: object) -> object:
    """One value stands for a list of one. None becomes text, as TOML has no null."""
    values = value if isinstance(value, list | tuple) else [value]
    return ["none" if item is None else item for item in values]


def standard_key(key: object) -> str:
    name = plain_name(key)
    return _FORMER_KEYS.get(name, name)


def with_standard_keys(table: Mapping[Any, Any]) -> dict[str, Any]:
    named: dict[str, Any] = {}
    for key, value in table.items():
        if (name := standard_key(key)) in named:
            raise ConfigError(f"{name} is given twice")
        named[name] = value
    return named


class NetworkSettings(Schema):
    hidden: Annotated[Widths, BeforeValidator(listed)] = [128, 64]
    activation: AnyCase[Literal["relu", "tanh"]] = "relu"
    module: FunctionReference = None
    features: bool = True
    temperature: Real = Field(default=0.5, ge=0, le=100)
    epsilon: Real = Field(default=0.003, ge=0, le=1)

    @model_validator(mode="before")
    @classmethod
    def _former_keys(cls, data: Any) -> Any:
        return with_standard_keys(data) if isinstance(data, Mapping) else data

    @model_validator(mode="after")
    def _not_huge(self) -> Self:
        if sum(map(math.prod, zip(self.hidden, self.hidden[1:], strict=False))) > MAX_PARAMETERS:
            raise ValueError(f"hidden is past the limit of {MAX_PARAMETERS:,} weights")
        return self

    @property
    def whim(self) -> float:
        """The released name of `epsilon`."""
        return self.epsilon


class PPOSettings(Schema):
    games: Whole = Field(default=512, ge=1, le=2**20)
    rollout: Whole = Field(default=96, ge=16, le=2**16)
    minibatch: Whole = Field(default=4096, ge=2, lt=2**63)
    overlap: bool = False
    epochs: Whole = Field(default=1, ge=1, le=1_000)
    learning_rate: Float32 = Field(default=3e-3, gt=0)
    muon_rate: Float32 = Field(default=8e-3, gt=0)
    weight_decay: Float32 = Field(default=0.0, ge=0)
    entropy: Float32 = Field(default=0.03, ge=0)
    entropy_fade: Real = Field(default=0.0, ge=0, le=1)
    clip: Float32 = Field(default=0.2, gt=0)
    gamma: Real = Field(default=1.0, ge=0, le=1)
    gae_lambda: Real = Field(default=0.7, ge=0, le=1)
    sample_share: Real = Field(default=1.0, gt=0, le=1)
    value_weight: Float32 = Field(default=0.5, ge=0)
    max_grad_norm: Float32 = Field(default=0.5, gt=0)
    move_cost: Float32 = Field(default=0.003, ge=0)
    free_moves: Whole = Field(default=0, ge=0, le=10**7)
    move_limit: Whole = Field(default=1_000, ge=1, le=10**7)

    @model_validator(mode="after")
    def _not_huge(self) -> Self:
        if self.games * self.rollout > MAX_DECISIONS_A_ROLLOUT:
            raise ValueError(f"games * rollout is past the limit of {MAX_DECISIONS_A_ROLLOUT:,}")
        return self


class FineTuningSettings(Schema):
    """How a run with `init` differs from one that starts from scratch."""

    rate_share: Real = Field(default=0.2, gt=0, le=1)
    entropy_share: Real = Field(default=0.25, ge=0, le=1)
    widen: Whole = Field(default=1, ge=1, le=64)
    warm_up: Whole = Field(default=8, ge=1, le=10**7)


class PoolSettings(Schema):
    size: Whole = Field(default=8, ge=1, le=1_000)
    every: Whole = Field(default=1_000_000, ge=1, lt=2**63)


class EvaluationSettings(Schema):
    against: AgentReference = "greedy"
    times: Whole = Field(default=10, ge=1, le=1_000)
    games: Whole = Field(default=2_000, ge=1, le=10**7)
    final_games: Whole = Field(default=20_000, ge=1, le=10**7)


FORMAT_VERSION = 1
BUDGETS = ("minutes", "steps")

SELF, POOL = "self", "pool"
"""The opponents that are no agent's name: the policy being trained, and its past selves."""


def _by_plain_name(rules: object) -> object:
    return with_standard_keys(rules) if isinstance(rules, Mapping) else rules


Choices = Annotated[list[bool | int | str], BeforeValidator(listed), Field(min_length=1)]
"""One value, or a list from which each game draws one."""
Variant = Annotated[dict[str, bool | int | str], BeforeValidator(_by_plain_name)]
"""Rules that go together."""


class Config(Schema):
    format_version: Whole = Field(default=FORMAT_VERSION, ge=1)
    game: str = Field(default_factory=default_game)
    players: Annotated[list[Whole], BeforeValidator(listed)] = []
    seed: Whole = Field(default=0, ge=0, lt=2**63)
    algorithm: AnyCase[Literal["selfplay", "sb3"]] = "selfplay"
    init: AgentReference | None = None
    shaping: FunctionReference = None
    minutes: Real | None = Field(default=None, gt=0, le=10**7)
    steps: Whole | None = Field(default=None, ge=1, lt=2**63)
    snapshots: Whole = Field(default=0, ge=0, le=10_000)
    device: AnyCase[Annotated[str, Field(pattern=r"^(auto|cpu|mps|cuda(:[0-9]+)?)$")]] = "auto"
    threads: Whole | None = Field(default=None, ge=1, le=1_024)
    rules: Annotated[dict[str, Choices], BeforeValidator(_by_plain_name)] = {}
    variants: list[Variant] = []
    rule_variety: Real = Field(default=1.0, ge=0, le=1)
    network: NetworkSettings = NetworkSettings()
    ppo: PPOSettings = PPOSettings()
    fine_tuning: FineTuningSettings = FineTuningSettings()
    opponents: dict[AgentReference, Annotated[Real, Field(ge=0, le=10**9)]] = {SELF: 1.0}
    pool: PoolSettings = PoolSettings()
    evaluation: EvaluationSettings = EvaluationSettings()

    @model_validator(mode="before")
    @classmethod
    def _with_dependent_defaults(cls, data: Any) -> Any:
        """The budget, the game's version, and stand-ins for what the game does not have."""
        if not isinstance(data, Mapping):
            return data
        data = {name: _stated(value) for name, value in with_standard_keys(data).items()}
        if not data.keys() & BUDGETS:
            data["minutes"] = 3
        rules, network, evaluation = (data.get(k, {}) for k in ("rules", "network", "evaluation"))
        name = data.get("game", default_game())
        if not (isinstance(name, str) and all(map(_is_table, (rules, network, evaluation)))):
            return data  # The fields' own checks name the fault.
        game = find_game(name, dict(ChainMap(rules, *_tables_in(data.get("variants")))))
        if game.features is None:
            data["network"] = with_standard_keys(network) | {"features": False}
        if "greedy" not in game.scripted:
            data["evaluation"] = {"against": "random"} | with_standard_keys(evaluation)
        return data | {"game": game.short_id}

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if (self.minutes is None) == (self.steps is None):
            raise ValueError("give the budget as minutes or as steps, not both")
        if not any(self.opponents.values()):
            raise ValueError("opponents: at least one share must be above 0")
        if "players" in self.rules or any("players" in variant for variant in self.variants):
            raise ValueError("players belongs at the top of the file, not in [rules] or variants")
        if self.algorithm == "sb3" and not (self.network.module is self.shaping is None):
            raise ValueError('an own network and shaping need algorithm = "selfplay"')
        self.tables()
        return self

    def tables(self) -> list[Options]:
        """Every possible combination of variant, players and rules, with repeats.

        Evaluation uses the first.
        """
        choices: dict[str, list[Any]] = {"players": self.players} if self.players else {}
        return table_mix(find_game(self.game), choices | self.rules, self.variants)

    def code_names(self) -> set[str]:
        """What it names of a user's code, for a run to import."""
        named = (*self.opponents, self.evaluation.against, self.network.module, self.shaping)
        return set(filter(is_code, named))

    def as_data(self) -> dict[str, Any]:
        """Every key with its value, as plain data that reads back."""
        data = self._with_references(label, label, label).model_dump(exclude_none=True)
        data["players"] = _single(self.players or [self.tables()[0].players])
        data["rules"] = {name: _single(values) for name, values in self.rules.items()}
        return data

    def without_folders(self) -> Self:
        """For an agent's file, which is shared: each path becomes a label with the file's name."""
        return self._with_references(_without_folders, _without_folders, _without_folders)

    def replace(self, **changes: Any) -> "Config":
        """A checked copy. None changes nothing, a dict is merged, and a budget replaces the old."""
        data = _stated(self)
        changes = {key: value for key, value in changes.items() if value is not None}
        if changes.keys() & BUDGETS:
            data = {key: value for key, value in data.items() if key not in BUDGETS}
        for key, value in changes.items():
            if _is_table(value) and _is_table(data.get(key)) and key != "opponents":
                value = data[key] | with_standard_keys(value)
            data[key] = value
        return Config.parse(data, ConfigError)

    def found_from(self, folder: Path) -> Self:
        """With agents' names in their standard spelling, and files as found from `folder`."""
        game = find_game(self.game)
        return self._with_references(
            lambda opponent: resolved_agent(opponent, game, folder, [SELF, POOL]),
            lambda agent: resolved_agent(agent, game, folder),
            lambda function: resolved_function(function, folder),
        )

    def _with_references(self, opponent: Any, agent: Any, function: Any) -> Self:
        """A copy in which each reference has gone through the function for its kind."""

        def changed(record: Schema, **kinds: Any) -> Any:
            old = {key: getattr(record, key) for key in kinds}
            new = {key: kinds[key](value) for key, value in old.items() if value is not None}
            return record.model_copy(update={k: v for k, v in new.items() if v != old[k]})

        def shares(opponents: dict[Any, float]) -> dict[Any, float]:
            summed: dict[Any, float] = {}
            for name, share in zip(map(opponent, opponents), opponents.values(), strict=True):
                summed[name] = summed.get(name, 0.0) + share
            return summed

        return changed(
            self,
            init=agent,
            shaping=function,
            opponents=shares,
            network=lambda network: changed(network, module=function),
            evaluation=lambda evaluation: changed(evaluation, against=agent),
        )


def _without_folders(reference: object) -> str:
    """A path that is found is absolute. One with no known ending is taken for a run's folder."""
    text = label(reference)
    if not re.search(r"[/\\]", text):
        return text
    file = re.search(r"[^/\\]+\.(py:[\w.]+|safetensors|onnx|zip)(?=>?$)", text, re.IGNORECASE)
    return f"<{file[0] if file else 'a run'}>"


def _is_table(value: object) -> bool:
    return isinstance(value, Mapping)


def _tables_in(value: object) -> list[Any]:
    return list(filter(_is_table, value)) if isinstance(value, list) else []


def _stated(value: Any) -> Any:
    """A record as the keys that were given to it, with users' objects as they are."""
    if not isinstance(value, Schema):
        return value
    return {key: _stated(item) for key, item in value if key in value.model_fields_set}


def _single(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else values


def shipped_configs() -> dict[str, Path]:
    return {plain_name(path.stem): path for game in all_games() for path in game.configs}


def default_config(game: str) -> Config:
    """The config that is shipped for this game, or for a game that has none, the defaults."""
    path = shipped_configs().get(find_game(game).name)
    return Config.parse(
        (read_toml(path, ConfigError) if path else {}) | {"game": game}, ConfigError
    )


def load_config(name_or_path: str | os.PathLike[str]) -> Config:
    """Read a TOML file, the shipped config of that name, or the default one for that game."""
    path = Path(os.path.expanduser(name_or_path))
    if not os.path.isfile(path) and len(path.parts) == 1:
        configs, name = shipped_configs(), plain_name(path.name).removesuffix(".toml")
        if name in configs:
            path = configs[name]
        elif versions_of(re.sub(r"_v\d+$", "", name)):
            return default_config(name)
        elif not path.suffix:
            names = [path.stem for path in configs.values()]
            raise ConfigError(f"{unknown('config', str(path), names)} (nor is it a file)")
    data = read_toml(path, ConfigError)
    refuse_newer(data, FORMAT_VERSION, ConfigError, path)
    config = Config.parse(data, ConfigError, path)
    try:
        return config.found_from(path.parent)
    except ConfigError as fault:
        raise ConfigError(f"{path}: {fault}") from None
